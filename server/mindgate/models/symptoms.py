"""The symptoms and bodily complaints in a person's answers, from the model's tag for each token."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from statistics import mode

from mindgate.models.findings import TAGS, Findings, Status, untag
from mindgate.text.answer import Answer
from mindgate.text.somatic import KINDS, Complaint, is_denied, mentions
from mindgate.text.windows import token_spans


@dataclass(frozen=True)
class Symptom:
    answer_index: int
    name: str
    status: Status
    start: int  # in the caller's text
    end: int


def find_symptoms(answers: Sequence[Answer], findings: Findings) -> list[Symptom]:
    """In order, those of the body among them. A run of tokens with one symptom makes one."""
    rows, found = iter(findings[:, TAGS].astype(int).tolist()), []
    for index, answer in enumerate(answers):
        # A row's first tag is for [CLS], and those past its last span are for padding.
        tokens = chain(*(zip(spans, next(rows)[1:], strict=False) for spans in token_spans(answer)))
        for name, run in groupby(tokens, lambda token: token[1] and untag(token[1])[0]):
            if name:
                spans, tags = zip(*run, strict=True)
                span = answer.original_span(spans[0][0], spans[-1][1])
                found.append(Symptom(index, str(name), untag(mode(tags))[1], *span))
    return found


def bodily_complaints(answer: Answer, symptoms: Sequence[Symptom]) -> Iterator[Complaint]:
    """Those that the speaker has now, given the answer's symptoms. A pattern names the kind."""
    statuses_at: defaultdict[int, set[Status]] = defaultdict(set)  # by place in the caller's text
    for symptom in symptoms:
        for at in range(symptom.start, symptom.end):
            statuses_at[at].add(symptom.status)
    named, covered = [], set[int]()
    for mention in mentions(answer):
        start, end = answer.original_span(mention.start, mention.end)
        statuses = {status for at in range(start, end) for status in statuses_at[at]}
        if Status.PRESENT in statuses or not (statuses or is_denied(answer, mention)):
            named.append(Complaint(mention.kind, start, end))
            covered.update(range(start, end))
    unnamed = [
        Complaint(symptom.name, symptom.start, symptom.end)
        for symptom in symptoms
        if symptom.name in KINDS
        and symptom.status is Status.PRESENT
        and covered.isdisjoint(range(symptom.start, symptom.end))
    ]
    yield from sorted(named + unnamed, key=lambda complaint: complaint.start)
