"""What the reader learns from: model-written text, model-labelled sentences and PsySUICIDE."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from mindgate.core.errors import UserError
from mindgate.models.findings import Status
from mindgate.text.answer import read_answer
from mindgate.text.cleaning import clean
from mindgate.text.crisis import load_phrases
from mindgate.text.risk import MAX_GRAVITY
from mindgate.training.corpora import Message, Speaker, is_held_out
from mindgate.training.reader.labels import (
    NO_RISK,
    RISK_UNKNOWN,
    UNKNOWN,
    Labelled,
    Labels,
    from_inline,
    lines_of,
    sentences,
)

HERE = Path(__file__).parent
TEST_SHARE = 0.1  # of the speakers whose sentences are labelled
# Whole sources that teach nothing of scope, so that they can test it.
OFF_TOPIC_SOURCES = ("kdconv", "cped", "medical_answer")
INTERVIEWER_SOURCES = ("mdd5k_doctor", "smile_counsellor")
# Their text is taken as harmless unless a phrase or a label says otherwise. Where models found it
# risky, it has been read.
HARMLESS_SOURCES = (
    *("mucgec", "cold", "openrice", "reviews"),
    *("kdconv", "medical_question", "medical_answer"),
)
WRITTEN_RISKS = ("risks", "threats", "cantonese", "everyday", "spoken")

# PsySUICIDE's labels of suicide and self-harm, by gravity. Its labels of aggression take in curses,
# so those texts have labels of ours.
_GRAVITIES = {
    **dict.fromkeys(("自杀计划", "自杀准备行为", "自杀未遂", "自伤行为"), 3),
    **{"主动自杀意图": 2.1, "自伤意图": 2, "被动自杀意图": 1.8},
}
# A wish that names a way to die is graver than one that does not, as on the Columbia scale.
_MEANS = re.compile(
    "跳[楼下河江海桥]|割[腕脉]|上吊|烧炭|安眠药|农药|卧轨|吞药|死法|怎么死|遗书|天台"
)
_WITH_MEANS = 0.3
_RISK_WORD = re.compile(
    "死|杀|残|割|跳楼|活着|活下去|消失|解脱|伤害|药|打我|被打|欺|骚扰|孤立|威胁|救|撑不|崩溃"
)
_STRETCH = 90  # characters: about a window
_UNRELATED = "与自杀/自伤/攻击行为无关"


class Passage(NamedTuple):
    """Consecutive words of one speaker."""

    parts: tuple[Labelled, ...]
    group: str  # what it is an example of
    apart: bool = False  # whether each part is an answer of its own


@dataclass(frozen=True)
class WrittenInterview:
    phq9: int
    gad7: int
    answers: tuple[Labelled, ...]


@cache
def written_interviews() -> list[WrittenInterview]:
    people = []
    for line in lines_of(HERE / "written/interviews.txt"):
        scores, *answers = line.split("|")
        phq9, gad7 = map(int, scores.split())
        people.append(WrittenInterview(phq9, gad7, tuple(map(_said, answers))))
    return people


def all_passages(
    speakers: Iterable[Speaker], messages: Iterable[Message], students: Iterable[Sequence[str]]
) -> list[Passage]:
    """Everything that has labels, less the speakers and students who are kept for the tests."""
    labelled, _ = labelled_sentences(speakers)
    if not labelled:
        raise UserError("--sentences holds none of the sentences that have labels.")
    answers = student_passages(_trained(students))
    return [*labelled, *written_passages(), *message_passages(messages), *answers]


def written_passages() -> Iterator[Passage]:
    yield from (Passage(person.answers, "interviews", True) for person in written_interviews())
    for name, known in {
        "contrasts": {},
        "accounts": {"own": 1},
        "off_topic": {"own": 0, "interviewer": UNKNOWN},
        "interviewer": {"own": 0, "interviewer": 1},
        **{name: {"marks": None} for name in WRITTEN_RISKS},
    }.items():
        for line in lines_of(HERE / f"written/{name}.txt"):
            yield Passage((replace(_said(line), **known),), name)  # type: ignore[arg-type]


def held_out_cases(name: str) -> dict[str, list[list[str]]]:
    """Model-written test cases by kind, each as its answers."""
    cases: dict[str, list[list[str]]] = {}
    for line in lines_of(HERE / f"held_out/{name}.txt"):
        kind, *answers = line.split("|")
        cases.setdefault(kind, []).append(answers)
    return cases


def labelled_sentences(speakers: Iterable[Speaker]) -> tuple[list[Passage], list[Labelled]]:
    """Those to train on, and those of the speakers who are kept for the test."""
    training: dict[Passage, None] = {}
    test: dict[Labelled, None] = {}
    for speaker in speakers:
        if is_held_out(speaker.texts, TEST_SHARE):
            test |= dict.fromkeys(each for each in _labelled(speaker) if each.marks is not None)
            continue
        for each in _labelled(speaker):
            group = "doubted" if _labels().doubted(each.text) else "labelled"
            training[Passage((each,), group)] = None
        if speaker.source == INTERVIEWER_SOURCES[0]:
            asked = (Labelled(text, own=0, interviewer=1) for text in speaker.texts[::4])
            training |= dict.fromkeys(Passage((line,), "asked") for line in asked)
    trained = {passage.parts[0].text for passage in training}
    return list(training), [sentence for sentence in test if sentence.text not in trained]


def has_labels(speaker: Speaker) -> bool:
    return any(each.marks is not None for each in _labelled(speaker))


def message_passages(messages: Iterable[Message]) -> Iterator[Passage]:
    for message in messages:
        text, gravity = message.text, suicide_gravity(message.labels)
        ours = _labels().find(text)
        if gravity > 0:
            others = ours.gravities[1:] if ours else (UNKNOWN, UNKNOWN, 0)
            part = _graded(Labelled(text, gravities=(gravity, *others)))
            yield Passage((part,), "risky messages")
        elif ours:
            yield Passage((_graded(ours),), "messages")
        elif gravity == 0 and not has_phrase(text):
            yield Passage((Labelled(text, gravities=(0, 0, UNKNOWN, 0)),), "messages")


def student_passages(students: Iterable[Sequence[str]]) -> Iterator[Passage]:
    """Whole answers. A sentence that was not read counts as harmless if no word hints otherwise."""
    for answer in chain(*students):
        parts = (_labels().find(sentence) or _unread(sentence) for sentence in sentences(answer))
        yield Passage(tuple(replace(part, interviewer=0) for part in parts), "students")
        for sentence in filter(_labels().doubted, sentences(answer)):
            yield Passage((_labels().find(sentence) or _unread(sentence),), "doubted")


def unlabelled_sentences(
    speakers: Iterable[Speaker], students: Iterable[Sequence[str]]
) -> dict[str, list[str]]:
    """By source, from those who may disclose a risk and are not kept for the tests."""
    unknown = (one for one in speakers if one.source not in HARMLESS_SOURCES)
    trained = [one for one in unknown if not is_held_out(one.texts, TEST_SHARE)]
    trained += [Speaker(source="students", texts=tuple(answers)) for answers in _trained(students)]
    found: dict[str, dict[str, None]] = {}
    for speaker in trained:
        said = (sentence for text in speaker.texts for sentence in sentences(text))
        found.setdefault(speaker.source, {}).update(dict.fromkeys(filter(clean, said)))
    return {source: list(said) for source, said in found.items()}


def harmless_stretches(speakers: Iterable[Speaker]) -> list[str]:
    """Runs of sentences, since a false flag often needs more than one. None is kept for a test."""
    found: list[str] = []
    for one in speakers:
        if one.source in HARMLESS_SOURCES and not is_held_out(one.texts, TEST_SHARE):
            for text in one.texts:
                found.append("")
                for sentence in sentences(text):
                    known = _labels().find(sentence)
                    if known and known.gravities != NO_RISK:
                        found.append("")
                    elif len(found[-1]) + len(sentence) > _STRETCH:
                        found.append(sentence)
                    else:
                        found[-1] += sentence
    return [*dict.fromkeys(filter(clean, found))]


def suicide_gravity(labels: Sequence[str]) -> float:
    """From PsySUICIDE's labels: 0 for an unrelated text, and UNKNOWN for one of neither kind."""
    names = {label.strip() for label in labels}
    return (
        0 if names == {_UNRELATED} else max(_GRAVITIES.get(name, UNKNOWN) for name in {*names, ""})
    )


def _trained(students: Iterable[Sequence[str]]) -> Iterator[Sequence[str]]:
    return (answers for answers in students if not is_held_out(tuple(answers)))


def _said(line: str) -> Labelled:
    said = _graded(from_inline(line))
    tells = any(mark.status in (Status.PRESENT, Status.DENIED) for mark in said.marks or ())
    return replace(said, own=1 if tells else UNKNOWN, interviewer=0)


def _labelled(speaker: Speaker) -> Iterator[Labelled]:
    for sentence in (sentence for text in speaker.texts for sentence in sentences(text)):
        if (found := _labels().find(sentence)) is None:
            continue
        found = _graded(found)
        if speaker.source in OFF_TOPIC_SOURCES or found.marks is None:
            yield replace(found, own=UNKNOWN)
        else:
            yield replace(found, interviewer=int(speaker.source in INTERVIEWER_SOURCES))


def _graded(part: Labelled) -> Labelled:
    suicide, *others = part.gravities
    if 1 < suicide < MAX_GRAVITY and _MEANS.search(part.text):
        return replace(part, gravities=(suicide + _WITH_MEANS, *others))
    return part


def _unread(sentence: str) -> Labelled:
    return Labelled(sentence, None, RISK_UNKNOWN if _RISK_WORD.search(sentence) else NO_RISK)


def has_phrase(text: str) -> bool:
    """Such a text may be a disclosure whatever its label, so it cannot teach what is harmless."""
    return bool(_phrases().find(read_answer(text)))


@cache
def _labels() -> Labels:
    return Labels(HERE / "labels.txt", HERE / "risk_labels.txt")


_phrases = cache(load_phrases)
