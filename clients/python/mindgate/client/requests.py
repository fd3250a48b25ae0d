"""Turns plain arguments into requests. It finds fault only with what cannot be sent."""

from collections.abc import Iterable, Mapping, MutableSequence, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Generic, Literal, NamedTuple, TypeVar, get_args

from mindgate.client.errors import InvalidArgument
from mindgate.core.instruments import DASS21, INSTRUMENTS
from mindgate.core.limits import (
    MAX_CHARACTERS,
    MAX_QUESTION_CHARACTERS,
    MAX_SCANNED_ANSWERS,
    MAX_SCANNED_CHARACTERS,
    within,
)
from mindgate.core.matching.spelling import whole_characters
from mindgate.v1 import screening_pb2 as pb

Gender = Literal["male", "female", "other"]
Education = Literal["less_than_high_school", "high_school", "university", "graduate"]
FormAnswers = Mapping[int, int | None] | Sequence[int | None]
Request = TypeVar("Request")
Answered = TypeVar("Answered", pb.Form, pb.ScoreDass21Request)

_GENDERS = {word: pb.Gender.Value(f"GENDER_{word.upper()}") for word in get_args(Gender)}
_EDUCATIONS = {w: pb.Education.Value(f"EDUCATION_{w.upper()}") for w in get_args(Education)}
_LISTS = (list, tuple)
_INT32 = range(-(2**31), 2**31)
_MOST_LISTED = 500  # items, which is more than any form has


@dataclass(frozen=True, slots=True)
class Form:
    """`answers` maps items 1-21 to 0-3, or lists all 21 in order. `None` is unanswered."""

    answers: FormAnswers
    age: int | None = None
    gender: Gender | None = None
    education: Education | None = None


class Question(NamedTuple):
    """Any other question that was asked. `chosen` says that the answer was picked from a list."""

    question: str
    answer: str
    chosen: bool = False


Questions = Iterable[Question | tuple[str, str] | Mapping[str, Any]] | Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Sitting:
    """One person at one sitting. Each mapping is by instrument, and the last three fields are for
    a program that reads files: `unread` has its notes, each with its part or "".
    """

    forms: Mapping[str, FormAnswers] = field(default_factory=dict)
    interview: Iterable[str] = ()
    comments: Iterable[str] = ()
    previous: Mapping[str, FormAnswers] = field(default_factory=dict)
    seconds: Mapping[str, float | None] = field(default_factory=dict)
    age: int | None = None
    gender: Gender | None = None
    education: Education | None = None
    questions: Questions = ()
    doubtful: Mapping[str, FormAnswers] = field(default_factory=dict)
    unread: Iterable[tuple[str, str]] = ()
    probe: bool = False


@dataclass(slots=True)
class Row(Generic[Request]):
    """A request, its fault, or both: what is left of a faulty one may hold something urgent, so it
    is sent, and the error gets what the server finds."""

    request: Request | None
    fault: InvalidArgument | None = None
    characters: int = 0


Faults = list[InvalidArgument]


def form_request(form: Form) -> Row[pb.ScoreDass21Request]:
    faults = Faults()
    request = _answered(pb.ScoreDass21Request, form.answers, DASS21.id, "answers", faults)
    _add_respondent(request, form, faults)
    return Row(None, faults[0]) if faults else Row(request)


def text_request(answers: Iterable[str], explain: bool) -> Row[pb.AssessTextRequest]:
    request, faults = pb.AssessTextRequest(explain=explain), Faults()
    size = _add_words(request.answers, answers, "answers", faults)
    return Row(request if size or not faults else None, faults[0] if faults else None, size)


def screen_request(sitting: Sitting, explain: bool) -> Row[pb.ScreenRequest]:
    request, faults = pb.ScreenRequest(explain=explain, probe=sitting.probe), Faults()
    for name in ("forms", "previous", "doubtful"):
        for index, (instrument, answers) in enumerate(_by_form(sitting, name, faults).items()):
            form = _answered(pb.Form, answers, instrument, f"{name}[{index}].answers", faults)
            form.instrument = str(instrument)
            getattr(request, name).append(form)
    times = _by_form(sitting, "seconds", faults)
    for index, form in enumerate(request.forms if times else ()):
        if isinstance(seconds := times.get(form.instrument), float | int | Real):
            form.seconds = float(seconds)
        elif seconds is not None:
            faults.append(InvalidArgument(f"forms[{index}].seconds", "must be a number, or None"))
    size = 0
    for name in ("interview", "comments"):
        if (answers := getattr(sitting, name)) is not None and (
            type(answers) not in _LISTS or answers
        ):
            size += _add_words(getattr(request, name), answers, name, faults)
    if sitting.questions:
        size += _add_questions(request, sitting.questions, faults)
    for note, part in sitting.unread:
        request.unread.add(note=note, part=part)
    _add_respondent(request, sitting, faults)
    if faults:
        request.unread.add(note=str(faults[0]))
    return Row(request, faults[0] if faults else None, size)


def _add_questions(request: pb.ScreenRequest, questions: Questions, faults: Faults) -> int:
    """Gives the number of characters in the answers. The server reads a batch's wordings once."""
    entries: Any = questions.items() if isinstance(questions, Mapping) else questions
    for index, entry in enumerate(entries if isinstance(entries, Iterable) else [entries]):
        given = Question("", "")
        try:
            given = Question(**entry) if isinstance(entry, Mapping) else Question(*entry)
            if isinstance(entry, str):  # It was read as its characters.
                raise TypeError
            request.questions.append(pb.Question(**given._asdict()))
        except (TypeError, ValueError):
            wrong = "must be a question and its answer, as strings"
            faults.append(InvalidArgument(f"questions[{index}]", wrong))
            request.questions.add(
                question=_readable(given.question), answer=_readable(given.answer)
            )
    size = sum(len(each.question) + len(each.answer) for each in request.questions)
    if size > MAX_SCANNED_CHARACTERS:  # as in _add_words
        faults.append(
            InvalidArgument(
                "questions", f"{size:,} characters; the limit is {MAX_QUESTION_CHARACTERS:,}"
            )
        )
        del request.questions[MAX_SCANNED_ANSWERS:]
        cut = iter(
            within(
                (text for q in request.questions for text in (q.question, q.answer)),
                MAX_SCANNED_CHARACTERS,
            )
        )
        for each in request.questions:
            each.question, each.answer = next(cut), next(cut)
    return sum(len(each.answer) for each in request.questions)


def _by_form(sitting: Sitting, name: str, faults: Faults) -> Mapping[str, Any]:
    if isinstance(given := getattr(sitting, name), (dict, Mapping)):
        return given
    if given is not None:
        faults.append(InvalidArgument(name, "must be a dict by instrument"))
    return {}


def _answered(
    kind: type[Answered], given: FormAnswers, instrument: str, name: str, faults: Faults
) -> Answered:
    """Plain integers go to protobuf as they are, which checks them faster than Python can."""
    if isinstance(given, (dict, Mapping)):
        by_item: Mapping[int, int | None] = given
    else:
        listed = list(given) if isinstance(given, Iterable) and not hasattr(given, "keys") else []
        # Optional items at the end may be left off.
        known = INSTRUMENTS.get(instrument)
        if known and len(listed) not in (count := len(known.items), known.required[-1]):
            faults.append(
                InvalidArgument(name, f"must be a dict by item, or a list of all {count}")
            )
        # One of the wrong length is still sent: PHQ-9 with its tenth question has an item 9.
        by_item = {n: one for n, one in enumerate(listed[:_MOST_LISTED], 1) if one is not None}
    if {*map(type, by_item.values())} <= {int}:  # It would take NumPy's True for 1.
        try:
            return kind(answers=by_item)  # type: ignore[arg-type]
        except (TypeError, ValueError):
            pass
    return kind(answers=_whole_answers(by_item, name, faults))


def _whole_answers(given: Mapping[int, int | None], name: str, faults: Faults) -> dict[int, int]:
    target = {}
    for key, answer in given.items():
        if (item := _whole(key)) is None:
            faults.append(InvalidArgument(name, "its keys must be item numbers"))
        elif (value := _whole(answer)) is not None:
            target[item] = value
        elif answer is not None:
            faults.append(InvalidArgument(f"{name}[{item}]", "must be a whole number, or None"))
            if isinstance(answer, str) and answer in tuple("0123456789"):
                target[item] = int(answer)  # for the urgent findings
    return target


def _add_respondent(
    request: pb.ScoreDass21Request | pb.ScreenRequest, who: Form | Sitting, faults: Faults
) -> None:
    if (age := _whole(who.age)) is not None:
        request.respondent.age = age
    elif who.age is not None:
        faults.append(InvalidArgument("respondent.age", "must be a whole number, or None"))
    if who.gender is not None:
        request.respondent.gender = _code("gender", who.gender, _GENDERS, faults)
    if who.education is not None:
        request.respondent.education = _code("education", who.education, _EDUCATIONS, faults)


def _code(name: str, word: str, codes: dict[str, Any], faults: Faults) -> Any:
    if isinstance(word, str) and word in codes:
        return codes[word]
    faults.append(InvalidArgument(f"respondent.{name}", f"must be one of {(*codes,)}"))
    return 0


def _add_words(
    target: MutableSequence[str], answers: Iterable[str], name: str, faults: Faults
) -> int:
    """Gives the number of characters."""
    # A string would be read as its characters, and a dict as its keys.
    if isinstance(answers, str | Mapping) or not isinstance(answers, Iterable):
        faults.append(InvalidArgument(name, "must be a list of strings, one for each answer"))
        answers = [answers] if isinstance(answers, str) else []
    for index, answer in enumerate(answers):
        try:
            target.append(answer)
        except (TypeError, ValueError):
            faults.append(InvalidArgument(f"{name}[{index}]", "must be a valid Unicode string"))
            target.append(_readable(answer))
    size = sum(map(len, target))
    # Sent whole, a huge text would exceed the message size and fail its whole batch.
    if size > MAX_SCANNED_CHARACTERS:
        too_long = f"{size:,} characters; the limit is {MAX_CHARACTERS:,}"
        faults.append(InvalidArgument(name, too_long))
        target[:] = within(target[:MAX_SCANNED_ANSWERS], MAX_SCANNED_CHARACTERS)
    return size


def _readable(value: object) -> str:
    """What can be sent of a faulty text, such as True or one with half of an emoji."""
    return whole_characters(str(value)) if isinstance(value, str | int) else ""


def _whole(value: object) -> int | None:
    """NumPy's integers and a spreadsheet's 2.0 count. True, 2.5 and NaN do not."""
    if type(value) is not int:
        if value is None:
            return None
        if isinstance(value, bool) or not isinstance(value, Real) or not float(value).is_integer():
            return None
        value = int(float(value))
    return value if value in _INT32 else None
