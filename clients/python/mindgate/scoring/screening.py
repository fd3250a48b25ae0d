"""Turns a survey's people into Screen requests, and the replies into outcomes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import tee
from typing import Any, TypeVar

from mindgate.client import MindgateError, Question, Reason, ScreenResult, Sitting
from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.core.limits import MAX_ANSWERS, MAX_CHARACTERS
from mindgate.core.messages import Language, Message
from mindgate.core.triage import Decision
from mindgate.scoring.outcome import Alert, Estimated, Outcome, Scored
from mindgate.scoring.pieces import Piece, gather, parts
from mindgate.scoring.replies import Replies, Reply
from mindgate.scoring.request import Request
from mindgate.tables import Column, Survey, TextCell
from mindgate.tables.people.answers import Filled
from mindgate.tables.people.roster import Respondent, Submission
from mindgate.tables.table import place

T = TypeVar("T")
Answers = Mapping[str, dict[int, int]]  # by instrument


class Screening:
    def __init__(self, survey: Survey, replies: Replies, language: Language) -> None:
        self._survey, self._replies, self._language = survey, replies, language
        self._shared: dict[Any, Any] = {}
        self._several = any(each.label for each in survey.questionnaires)

    def outcomes(
        self, people: Iterable[Respondent], previous: Mapping[Respondent, Answers]
    ) -> Iterator[list[Outcome]]:
        """For each person, an outcome for each of their sittings."""
        self._probe()
        ahead, behind = tee(list(self._plan(p, previous.get(p, {}))) for p in people)
        replies = self._replies.to(
            request.sitting(self._survey, self._language)
            for plan in ahead
            for _, requests in plan
            for request in requests
        )
        for plan in behind:
            for outcome, requests in plan:
                for request in requests:
                    self._record(outcome, request, next(replies))
                outcome.settle()
            yield [outcome for outcome, _ in plan]

    def _probe(self) -> None:
        words = self._survey.words
        wordings, strays, nowhere = words.wordings, [*words.strays], Column(0, "")
        asked = [TextCell("yes", n, nowhere, each, True) for n, each in enumerate(wordings)]
        given = [TextCell(each.words, n, nowhere, "", each.chosen) for n, each in enumerate(strays)]
        # A foreign name or town is no cause to read a person's row.
        found = self._noticed(given, ignoring=("not_chinese", "unclear_answer"))
        words.keep({wordings[n] for n in self._noticed(asked)}, [strays[n] for n in sorted(found)])

    def _noticed(self, answers: list[TextCell], ignoring: tuple[str, ...] = ()) -> set[int]:
        """The rows of the answers that the server gives a reason for, or gives no reply on."""
        split, found = parts(answers), set[int]()
        probes = (
            Sitting(
                questions=[Question(p.answer.question, p.text, p.answer.chosen) for p in part],
                probe=True,
            )
            for part in split
        )
        for part, reply in zip(split, self._replies.to(probes), strict=True):
            places: Iterable[int] = range(len(part))
            if isinstance(reply, ScreenResult):
                places = (
                    n for r in reply.reasons if r.code not in ignoring for n in r.answer_indices
                )
            found.update(part[n].answer.row for n in places)
        return found

    def _plan(
        self, person: Respondent, previous: Answers
    ) -> Iterator[tuple[Outcome, list[Request]]]:
        for sitting in person.sittings:
            outcome = Outcome(person, [row for rows in sitting.submissions for row in rows])
            each = [self._requests(outcome, rows, previous) for rows in sitting.submissions]
            outcome.submissions = _count_submissions(each)
            requests = [request for requests in each for request in requests]
            if blanks := self._blanks(outcome, requests):
                requests = requests or [Request(outcome.rows[0])]
                requests[0].unread += blanks
            yield outcome, requests
            if self._survey.roster.ordered:
                previous = {**previous, **gravest_answers(self._survey, sitting.submissions)}

    def _requests(self, outcome: Outcome, rows: Submission, previous: Answers) -> list[Request]:
        """One, unless the row has an instrument twice or more words than a request may hold."""
        row, seconds = rows[0], self._survey.seconds(rows)
        requests: defaultdict[int, Request] = defaultdict(lambda: Request(row, seconds))
        seen: defaultdict[Instrument, list[Filled]] = defaultdict(list)
        errors = []
        for form in self._survey.forms(rows):
            instrument = form.questionnaire.instrument
            errors += [form.fault] if form.fault else []
            if not form.answers:
                continue
            before = seen[instrument]
            request = requests[len(before)]
            request.forms.append(form)
            in_order = before and form.questionnaire.ordered
            if earlier := before[-1].answers if in_order else previous.get(instrument.id):
                request.previous[instrument.id] = earlier
            before.append(form)

        interview, comments, questions, error = self._survey.said(rows)
        if error := error or _over_limit(rows, interview):
            errors.append(error)
            interview, comments = [], interview + comments  # no estimate, but still checked
        outcome.wrote |= bool(interview or comments) or not all(q.chosen for q in questions)
        if interview:
            requests[0].interview = [Piece(answer, 0, answer.text) for answer in interview]
        for index, part in enumerate(parts(comments)):
            requests[index].comments = part
        for index, part in enumerate(parts(questions)):
            requests[index].questions = part

        outcome.errors += tuple(errors)
        for each in rows:
            for instrument, item, answer in self._survey.alerts.of(each):
                held = requests[0].doubtful.setdefault(instrument.id, {})
                held[item] = instrument.items[item].gravest([answer, held.get(item, answer)])
        for error in errors:
            requests[0].unread.append((error, ""))
        return list(requests.values())

    def _blanks(self, outcome: Outcome, requests: list[Request]) -> list[tuple[Message, str]]:
        """What a sitting left empty, each with its part."""
        answered = {f.questionnaire.instrument for each in requests for f in each.forms}
        instruments = self._survey.instruments
        if not answered and outcome.errors:
            return []
        if not (answered or outcome.wrote or any(each.questions for each in requests)):
            return [
                (Message("score.no_answers"), instruments[0].id if instruments else "interview")
            ]
        blank = [each for each in instruments if not _is_covered(each, answered)]
        return [(Message("score.skipped", instrument=each.name), each.id) for each in blank]

    def _record(self, outcome: Outcome, request: Request, reply: Reply) -> None:
        if isinstance(reply, MindgateError):
            lost = Message("score.no_reply", row=request.row.number, why=str(reply))
            outcome.errors += (lost,)
            request.unread.append((lost, ""))
            decision, flags = request.decide_without(reply, self._language), reply.risk_flags
        else:
            decision = Decision(reply.priority, reply.urgency, self._one(reply.reasons))
            decision = self._shared.setdefault((decision.urgency, id(decision.reasons)), decision)
            flags = reply.interview.risk_flags if reply.interview else ()
            self._record_results(outcome, request, reply, decision)
        outcome.decisions += self._shared.setdefault(id(decision), (decision,))
        for reason in decision.reasons:
            if reason.code == "alert_item":
                outcome.alerts += tuple(
                    a for a in _alerts(request, reason) if a not in outcome.alerts
                )
            elif reason.code == "risk_question":
                outcome.admissions += (request.questions[reason.answer_indices[0]].answer,)
        if flags or reply.comment_flags or reply.question_flags:
            sent = request.interview, request.comments, request.questions
            own = zip(sent, (flags, reply.comment_flags, reply.question_flags), strict=True)
            found = gather((pieces[f.answer_index], f) for pieces, each in own for f in each)
            outcome.flagged = tuple(sorted((*outcome.flagged, *found), key=lambda f: -f.strength))

    def _record_results(
        self, outcome: Outcome, request: Request, reply: ScreenResult, decision: Decision[Reason]
    ) -> None:
        for form, result in zip(request.forms, reply.forms, strict=True):
            questionnaire = form.questionnaire
            scored = Scored(
                questionnaire.instrument,
                self._one(result.scales),
                decision,
                self._one(result.notices),
                result.model_version,
            )
            repeated = len(outcome.rows) > 1
            outcome.add_form(scored, later=questionnaire.ordered and not repeated)
            if self._several or repeated:
                outcome.each += ((request.row.number, questionnaire, scored),)
        if reply.interview:
            outcome.add_interview(Estimated(reply.interview, decision), later=False)
        if any(reason.code == "model_unavailable" for reason in reply.reasons):
            outcome.errors += (Message("score.model_down", row=request.row.number),)

    def _one(self, values: tuple[T, ...]) -> tuple[T, ...]:
        """A large file's people share a few hundred scores and reasons."""
        shared: tuple[T, ...] | None = self._shared.get(values)
        if shared is None:
            shared = tuple(self._shared.setdefault(each, each) for each in values)
            self._shared[shared] = shared
        return shared


def _is_covered(form: Instrument, answered: set[Instrument]) -> bool:
    """A school may give DASS-Y to its younger pupils and DASS-21 to the rest, and whoever
    answered a PHQ-9 has answered a PHQ-2."""
    if any((each.youth_form or each.id) == (form.youth_form or form.id) for each in answered):
        return True
    asked = {item.origin for each in answered for item in each.items.values()}
    return all(form.items[number].origin in asked for number in form.required)


def _alerts(request: Request, reason: Reason) -> Iterator[Alert]:
    """The answers in the file that an alert item's reason may stand for."""
    instrument, item, row = INSTRUMENTS[reason.part], reason.item or 0, request.row.number
    for questionnaire, answers, _ in request.forms:
        if questionnaire.instrument is instrument and item in instrument.alerts(answers):
            yield Alert(instrument, item, answers[item], row, questionnaire.label)
    if (highest := request.doubtful.get(instrument.id, {}).get(item)) is not None:
        yield Alert(instrument, item, highest, row, sure=False)


def gravest_answers(survey: Survey, submissions: Iterable[Submission]) -> Answers:
    """What a later sitting is compared with: the latest of each form, at its highest."""
    found: dict[str, Filled] = {}
    for submission in submissions:
        latest: dict[str, Filled] = {}
        for form in (form for form in survey.forms(submission) if form.answers):
            name = form.questionnaire.instrument.id
            held = form if form.questionnaire.ordered else latest.get(name, form)
            latest[name] = max(form, held, key=_points)
        found |= {name: max(f, found.get(name, f), key=_points) for name, f in latest.items()}
    return {name: form.answers for name, form in found.items()}


def _points(form: Filled) -> tuple[int, int]:
    items = form.questionnaire.instrument.items
    return sum(items[n].options[code].points for n, code in form.answers.items()), len(form.answers)


def _count_submissions(each: list[list[Request]]) -> int:
    """REDCap gives each instrument a row of its own, and those are one submission."""
    if len(each) == 1:
        return 1
    held = [{f.questionnaire for r in requests for f in r.forms} for requests in each if requests]
    if not any(held):
        return max(len(held), 1)
    return max(sum(form in own for own in held) for form in set().union(*held))


def _over_limit(rows: Submission, interview: list[TextCell]) -> Message | None:
    characters = sum(len(answer.text) for answer in interview)
    if characters <= MAX_CHARACTERS and len(interview) <= MAX_ANSWERS:
        return None
    where = place(rows, [max(interview, key=lambda answer: len(answer.text)).column])
    if characters > MAX_CHARACTERS:
        return Message("score.long_text", place=where, count=characters, limit=MAX_CHARACTERS)
    return Message("score.many_answers", place=where, count=len(interview), limit=MAX_ANSWERS)
