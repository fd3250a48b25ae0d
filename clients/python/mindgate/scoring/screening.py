"""Turns a survey's people into Screen requests, and the replies into outcomes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import tee
from typing import Any, TypeVar

from mindgate.client import MindgateError, ScreenResult, Sitting
from mindgate.core.instruments import Instrument
from mindgate.core.limits import MAX_ANSWERS, MAX_CHARACTERS
from mindgate.core.messages import Message
from mindgate.scoring.outcome import Alert, Estimated, Outcome, Scored
from mindgate.scoring.pieces import Piece, gather, parts
from mindgate.scoring.replies import Replies, Reply
from mindgate.tables import Answer, Column, Row, Survey
from mindgate.tables.people import Person, Submission
from mindgate.tables.questionnaires import Filled
from mindgate.tables.table import place

T = TypeVar("T")
Answers = Mapping[str, dict[int, int]]  # by instrument

_ABOUT_CHECKING = ("not_chinese", "model_unavailable")


@dataclass(slots=True)
class _Request:
    row: Row
    forms: list[Filled] = field(default_factory=list)
    previous: dict[str, dict[int, int]] = field(default_factory=dict)
    interview: list[Piece] = field(default_factory=list)
    comments: list[Piece] = field(default_factory=list)
    seconds: float | None = None


class Screening:
    def __init__(self, survey: Survey, replies: Replies) -> None:
        self._survey, self._replies = survey, replies
        self._shared: dict[Any, Any] = {}
        self._several = any(each.label for each in survey.questionnaires)

    def outcomes(
        self, people: Iterable[Person], previous: Mapping[Person, Answers]
    ) -> Iterator[list[Outcome]]:
        """For each person, an outcome for each of their sittings."""
        self._check_strays()
        ahead, behind = tee(list(self._plan(p, previous.get(p, {}))) for p in people)
        replies = self._replies.to(
            self._sitting(request) for plan in ahead for _, requests in plan for request in requests
        )
        for plan in behind:
            for outcome, requests in plan:
                for request in requests:
                    self._record(outcome, request, next(replies))
            yield [outcome for outcome, _ in plan]

    def _check_strays(self) -> None:
        """Each is asked about once, and for nobody in particular."""
        asked = parts([Answer(words, 0, Column(0, "")) for words in self._survey.strays])
        replies = self._replies.to(Sitting(comments=[p.text for p in part]) for part in asked)
        for part, reply in zip(asked, replies, strict=True):
            for flag in reply.comment_flags:
                self._survey.count_as_comment(
                    part[flag.answer_index].answer.text, surely=bool(flag.span)
                )

    def _plan(self, person: Person, previous: Answers) -> Iterator[tuple[Outcome, list[_Request]]]:
        for sitting in person.sittings:
            outcome = Outcome(person, [row for rows in sitting.submissions for row in rows])
            each = [self._requests(outcome, rows, previous) for rows in sitting.submissions]
            outcome.submissions = _count_submissions(each)
            yield outcome, [request for requests in each for request in requests]
            if self._survey.roster.ordered:
                previous = {**previous, **gravest_answers(self._survey, sitting.submissions)}

    def _requests(self, outcome: Outcome, rows: Submission, previous: Answers) -> list[_Request]:
        """One, unless the row has an instrument twice or more words than a request may hold."""
        row, seconds = rows[0], self._survey.seconds(rows)
        requests: defaultdict[int, _Request] = defaultdict(lambda: _Request(row, seconds=seconds))
        seen: defaultdict[Instrument, list[Filled]] = defaultdict(list)
        for form in self._survey.forms(rows):
            instrument = form.questionnaire.instrument
            outcome.errors += (form.fault,) if form.fault else ()
            if not form.answers:
                continue
            for item in instrument.alerts(form.answers):
                label = form.questionnaire.label
                outcome.alerts += (Alert(instrument, item, form.answers[item], row.number, label),)
            before = seen[instrument]
            request = requests[len(before)]
            request.forms.append(form)
            in_order = before and form.questionnaire.ordered
            if earlier := before[-1].answers if in_order else previous.get(instrument.id):
                request.previous[instrument.id] = earlier
            before.append(form)

        for each in rows:
            possible = self._survey.loose_ends.alerts(each)
            outcome.alerts += tuple(Alert(*alert, each.number, sure=False) for alert in possible)
            outcome.unchecked += tuple(self._survey.loose_ends.unchecked(each))

        interview, comments, error = self._survey.words(rows)
        if error := error or _over_limit(rows, interview):
            outcome.errors += (error,)
            interview, comments = [], interview + comments  # no estimate, but still checked
        outcome.wrote |= bool(interview or comments)
        if interview:
            requests[0].interview = [Piece(answer, 0, answer.text) for answer in interview]
        for index, part in enumerate(parts(comments)):
            requests[index].comments = part
        return list(requests.values())

    def _sitting(self, request: _Request) -> Sitting:
        forms = {form.questionnaire.instrument.id: form.answers for form in request.forms}
        return Sitting(
            forms,
            [piece.text for piece in request.interview],
            [piece.text for piece in request.comments],
            request.previous,
            dict.fromkeys(forms, request.seconds),
            *self._survey.demographics.of(request.row),
        )

    def _record(self, outcome: Outcome, request: _Request, reply: Reply) -> None:
        number = request.row.number
        if isinstance(reply, MindgateError):
            outcome.errors += (Message("score.no_reply", row=number, why=str(reply)),)
            if request.interview or request.comments:
                outcome.unchecked += (Message("score.unchecked.no_reply"),)
            flags = reply.risk_flags
        else:
            self._record_results(outcome, request, reply)
            flags = reply.interview.risk_flags if reply.interview else ()
        if flags or reply.comment_flags:
            own = ((request.interview, flags), (request.comments, reply.comment_flags))
            found = gather((pieces[f.answer_index], f) for pieces, each in own for f in each)
            outcome.flagged = tuple(sorted((*outcome.flagged, *found), key=lambda f: -f.strength))

    def _record_results(self, outcome: Outcome, request: _Request, reply: ScreenResult) -> None:
        by_part = defaultdict(list)
        for reason in reply.reasons:
            if reason.part in ("interview", "comments") and reason.code in _ABOUT_CHECKING:
                outcome.unchecked += (Message(f"score.unchecked.{reason.code}"),)
            elif reason.priority != "urgent":  # those are told with their place in the file
                by_part[reason.part].append(self._one(reason))
        for form, result in zip(request.forms, reply.forms, strict=True):
            questionnaire = form.questionnaire
            scored = Scored(
                questionnaire.instrument,
                self._one(tuple(map(self._one, result.scales))),
                tuple(by_part[result.instrument]),
                self._one(result.notices),
                result.model_version,
            )
            repeated = len(outcome.rows) > 1
            outcome.add_form(scored, later=questionnaire.ordered and not repeated)
            if self._several or repeated:
                outcome.each += ((request.row.number, questionnaire, scored),)
        if reply.interview:
            outcome.add_interview(
                Estimated(reply.interview, tuple(by_part["interview"])), later=False
            )
        if any(reason.code == "model_unavailable" for reason in reply.reasons):
            outcome.errors += (Message("score.model_down", row=request.row.number),)

    def _one(self, value: T) -> T:
        """A large file's people share a few hundred scores and reasons."""
        shared: T = self._shared.setdefault(value, value)
        return shared


def gravest_answers(survey: Survey, submissions: Iterable[Submission]) -> Answers:
    """What a later sitting is compared with: the latest of each form, at its highest."""
    found: dict[str, dict[int, int]] = {}
    for submission in submissions:
        latest: dict[str, dict[int, int]] = {}
        for questionnaire, answers, _ in survey.forms(submission):
            name = questionnaire.instrument.id
            if answers and (
                questionnaire.ordered or _total(answers) >= _total(latest.get(name, {}))
            ):
                latest[name] = answers
        found |= {name: a for name, a in latest.items() if _total(a) >= _total(found.get(name, {}))}
    return found


def _total(answers: dict[int, int]) -> tuple[int, int]:
    return sum(answers.values()), len(answers)


def _count_submissions(each: list[list[_Request]]) -> int:
    """REDCap gives each instrument a row of its own, and those are one submission."""
    if len(each) == 1:
        return 1
    held = [{f.questionnaire for r in requests for f in r.forms} for requests in each if requests]
    if not any(held):
        return max(len(held), 1)
    return max(sum(form in own for own in held) for form in set().union(*held))


def _over_limit(rows: Submission, interview: list[Answer]) -> Message | None:
    characters = sum(len(answer.text) for answer in interview)
    if characters <= MAX_CHARACTERS and len(interview) <= MAX_ANSWERS:
        return None
    where = place(rows, [max(interview, key=lambda answer: len(answer.text)).column])
    if characters > MAX_CHARACTERS:
        return Message("score.long_text", place=where, count=characters, limit=MAX_CHARACTERS)
    return Message("score.many_answers", place=where, count=len(interview), limit=MAX_ANSWERS)
