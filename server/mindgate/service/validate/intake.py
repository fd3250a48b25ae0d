"""Reads all that a request says of one person. A fault in one part leaves the others read."""

from collections.abc import Sequence
from typing import NamedTuple

from mindgate.core import limits
from mindgate.core.errors import Fault
from mindgate.core.matching.labels import is_tick
from mindgate.core.messages import Message
from mindgate.service.validate.decoding import decode
from mindgate.service.validate.forms import Respondent, ValidForm, read_forms, read_respondent
from mindgate.text.questions import Reply, reply_of
from mindgate.v1 import screening_pb2 as pb

_LONGEST_LABEL = 30  # characters. A longer answer that begins like one is the person's own words.


class Text(NamedTuple):
    field: str
    answers: Sequence[str]
    explain: bool = False
    is_too_long: bool = False  # for the model, so that only the phrases read it


class Asked(NamedTuple):
    """A question whose answer is neither blank nor a plain no."""

    number: int  # among the request's questions, from 0
    wording: str
    answer: str
    is_clear: bool  # false for a bare code or a refusal
    is_chosen: bool


class Intake(NamedTuple):
    faults: list[Fault]
    texts: dict[str, Text]  # by part: interview, comments and questions, where there are any
    forms: Sequence[ValidForm] = ()
    previous: Sequence[ValidForm] = ()
    doubtful: Sequence[ValidForm] = ()
    questions: Sequence[Asked] = ()
    unread: Sequence[tuple[str, str]] = ()
    respondent: Respondent = (0, 0, 0)
    is_probe: bool = False


def read_interview(encoded: bytes, faults: list[Fault]) -> Intake:
    """An AssessTextRequest."""
    request = decode(pb.AssessTextRequest, encoded, faults)
    text = _read_text("answers", request.answers, faults, request.explain)
    if not _has_words(text):
        faults.append(Fault(Message("refusal.blank"), "answers"))
    return Intake(faults, {"interview": text} if _has_words(text) else {})


def read_intake(encoded: bytes, faults: list[Fault]) -> Intake:
    """A ScreenRequest."""
    request = decode(pb.ScreenRequest, encoded, faults)
    forms = read_forms("forms", request.forms, faults)
    previous = read_forms("previous", request.previous, faults) if request.previous else ()
    doubtful = read_forms("doubtful", request.doubtful, faults) if request.doubtful else ()
    texts = {}
    if request.interview:
        texts["interview"] = _read_text("interview", request.interview, faults, request.explain)
    if request.comments and _has_words(text := _read_text("comments", request.comments, faults)):
        texts["comments"] = text
    questions: Sequence[Asked] = ()
    if request.questions:
        questions = _read_questions(request.questions, faults)
        said = set(request.interview)
        if own := {
            q.number: q.answer for q in questions if not q.is_chosen and q.answer not in said
        }:
            # With a blank for each other question, so that a flag's index is its question's.
            answers = [own.get(number, "") for number in range(max(own) + 1)]
            texts["questions"] = _read_text("questions", answers, faults, count=len(own))
    unread = _read_notes(request.unread, faults) if request.unread else ()
    respondent = read_respondent(request.respondent, faults)
    if not (
        forms or doubtful or unread or request.questions or any(map(_has_words, texts.values()))
    ):
        faults.append(Fault(Message("refusal.empty"), "forms"))
    return Intake(
        faults, texts, forms, previous, doubtful, questions, unread, respondent, request.probe
    )


def _read_text(
    field: str, given: Sequence[str], faults: list[Fault], explain: bool = False, count: int = 0
) -> Text:
    """`count` is that of the answers, where `given` has blanks that are none."""
    answers, before = given[: limits.MAX_SCANNED_ANSWERS], len(faults)
    _check(
        field, "own_words" if count else "count", count or len(given), limits.MAX_ANSWERS, faults
    )
    _check(field, "characters", sum(map(len, answers)), limits.MAX_CHARACTERS, faults)
    if len(faults) == before:
        return Text(field, answers, explain)
    return Text(field, limits.within(answers, limits.MAX_SCANNED_CHARACTERS), is_too_long=True)


def _has_words(text: Text) -> bool:
    return any(map(str.strip, text.answers))


def _read_questions(given: Sequence[pb.Question], faults: list[Fault]) -> list[Asked]:
    _check("questions", "count", len(given), limits.MAX_QUESTIONS, faults)
    questions, size = [], 0
    for number, each in enumerate(given[: limits.MAX_SCANNED_ANSWERS]):
        wording, answer = each.question, each.answer
        size += len(wording) + len(answer)
        field = f"questions[{number}].question"
        _check(field, "characters", len(wording), limits.MAX_CHARACTERS, faults)
        if (reply := reply_of(answer)) is not Reply.NO:
            is_clear = reply is not Reply.UNCLEAR
            is_chosen = (
                each.chosen or not is_clear or (len(answer) <= _LONGEST_LABEL and is_tick(answer))
            )
            wording = wording[: limits.MAX_CHARACTERS]
            questions.append(Asked(number, wording, answer, is_clear, is_chosen))
    _check("questions", "characters", size, limits.MAX_QUESTION_CHARACTERS, faults)
    return questions


def _read_notes(given: Sequence[pb.Unread], faults: list[Fault]) -> list[tuple[str, str]]:
    _check("unread", "count", len(given), limits.MAX_UNREAD, faults)
    notes = [(each.note, each.part) for each in given[: limits.MAX_UNREAD]]
    for index, (note, part) in enumerate(notes):
        size = len(note) + len(part)
        _check(f"unread[{index}]", "characters", size, limits.MAX_NOTE_CHARACTERS, faults)
    return notes


def _check(field: str, key: str, count: int, most: int, faults: list[Fault]) -> None:
    if count > most:
        faults.append(Fault(Message(f"refusal.{key}", most=most, count=count), field))
