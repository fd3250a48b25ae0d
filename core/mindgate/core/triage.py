"""The one judge of who is urgent: what is known of a person in, a priority and its reasons out.

Every interface shows what this module decides. To add a rule, add a function to `RULES`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from math import prod
from typing import Generic, Literal, NamedTuple, Protocol, TypeVar, get_args

from mindgate.core.instruments import BLANK, Basis, Instrument, Tally, Verdict, change
from mindgate.core.messages import Message
from mindgate.core.strength import ACT, WISH

Priority = Literal["urgent", "follow_up", "incomplete", "routine"]
PRIORITIES: tuple[Priority, ...] = get_args(Priority)  # from the gravest

# The three levels of an urgent sign's strength, each from its floor. The last number ends the top
# level. It is above 1, so that other signs can raise any strength.
_LEVELS = (0.0, WISH, ACT, 1.25)
_DOUBTFUL, _THOUGHT, _PLAN = 0.45, 0.6, 0.85
_MOST_LISTED, _MOST_QUOTED = 10, 80


class Form(NamedTuple):
    instrument: Instrument
    row: bytes
    tallies: Sequence[Tally]
    ranks: Sequence[int | None]  # by scale: that of the band which was scored or estimated
    previous: Sequence[float | None]  # by scale: the earlier sitting's score


class Flag(NamedTuple):
    answer: int  # counted from 0
    kind: str
    strength: float


class Screen(NamedTuple):
    """What an interview suggests of a questionnaire."""

    instrument: Instrument
    is_positive: bool
    chance: float  # of moderate or worse


class Words(NamedTuple):
    """The interview, the comments or the questions. The numbers count answers from 0."""

    part: str
    flags: Sequence[Flag] = ()
    foreign: Sequence[int] = ()
    garbled: Sequence[int] = ()
    unchecked: Sequence[int] = ()  # by the model, which was unavailable
    unworded: Sequence[int] = ()  # chosen for a question that is not given
    abstention: Message | None = None
    screens: Sequence[Screen] = ()


class RiskQuestion(NamedTuple):
    """A question on risk whose answer is neither blank nor a plain no."""

    answer: int
    wording: str
    gravity: int  # of its phrases: 3 for a plan or an act, and 0 if only the model saw a risk
    is_clear: bool = True  # False for a bare code or a refusal
    is_most_days: bool = False


class Evidence(NamedTuple):
    forms: Sequence[Form] = ()
    words: Sequence[Words] = ()
    risk_questions: Sequence[RiskQuestion] = ()
    doubtful: Sequence[tuple[Instrument, bytes]] = ()  # rows of the highest possible answers
    unread: Sequence[tuple[str, str]] = ()  # a reader's notes, each with its part


class Reason(NamedTuple):
    priority: Priority
    code: str  # as the contract names it
    message: Message
    part: str
    scale: str = ""
    item: int | None = None
    answer_indices: Sequence[int] = ()
    strength: float = 0.0  # from 0 to 1, of an urgent one


class _AnyReason(Protocol):
    @property
    def priority(self) -> Priority: ...
    @property
    def part(self) -> str: ...


R = TypeVar("R", bound=_AnyReason)


class Decision(NamedTuple, Generic[R]):
    priority: Priority
    urgency: float
    reasons: Sequence[R]


def triage(person: Evidence) -> Decision[Reason]:
    reasons = [reason for rule in RULES for reason in rule(person)]
    reasons.sort(key=_rank)
    priority = reasons[0].priority if reasons else "routine"
    # Each is from 0 to 1, and 0.5 is where follow-up begins.
    severities = [screen.chance for words in person.words for screen in words.screens]
    for form in person.forms:
        severities += map(_severity, form.tallies, form.ranks)
    place = max(severities, default=0.0)
    if priority == "urgent":
        place = _among_the_urgent([r.strength for r in reasons if r.priority == priority], place)
    return Decision(priority, _urgency(priority, place), reasons)


def combined(decisions: Sequence[Decision[R]], standing: Mapping[str, Decision[R]]) -> Decision[R]:
    """One decision for a person who answered several times.

    `standing` says, for a form or the interview, which time's result counts. The other times'
    reasons for that part lapse, but what was ever urgent stays so.
    """
    reasons: list[R] = []
    urgencies = []
    for each in decisions:
        own = [
            r for r in each.reasons if r.priority == "urgent" or standing.get(r.part, each) is each
        ]
        priority = own[0].priority if own else "routine"
        urgencies.append(each.urgency if priority == each.priority else _urgency(priority, 0))
        reasons += own
    reasons = sorted(dict.fromkeys(reasons), key=_rank)
    return Decision(reasons[0].priority if reasons else "routine", max(urgencies), reasons)


def _rank(reason: _AnyReason) -> int:
    return PRIORITIES.index(reason.priority)


def _urgency(priority: Priority, place: float) -> float:
    """Each priority has a quarter of the range, less a margin that rounding cannot cross."""
    return (3 - PRIORITIES.index(priority) + 0.99 * place) / 4


def _among_the_urgent(strengths: list[float], severity: float) -> float:
    """The strongest sign sets the level. Other signs and high scores raise a person within it."""
    *others, strongest = sorted(strengths)
    ceiling = next(floor for floor in _LEVELS if floor > strongest)
    agreement = 1 - prod(1 - sign / 2 for sign in (*others, severity))
    return (strongest + (ceiling - strongest) * agreement) / _LEVELS[-1]


@lru_cache(maxsize=1 << 15)
def _severity(tally: Tally, rank: int | None) -> float:
    scale, line = tally.scale, tally.scale.follow_up_from
    score = tally.score
    if score is None:
        score = max(tally.min_score, (scale.min_score, *scale.cutoffs)[rank or 0])
    if score < line:
        return max(score - scale.min_score, 0) / (line - scale.min_score) / 2
    return (1 + (score - line) / (scale.max_score + 1 - line)) / 2


def _of_forms(person: Evidence) -> list[Reason]:
    reasons: list[Reason] = []
    for instrument, row, tallies, ranks, previous in person.forms:
        for item in instrument.alert_items:
            reasons += _of_alert_item(instrument, item, row[item - 1], True)
        for tally, rank, then in zip(tallies, ranks, previous, strict=True):
            reasons += _of_scale(instrument, tally, rank, then)
    for instrument, row in person.doubtful:
        for item in instrument.alert_items:
            reasons += _of_alert_item(instrument, item, row[item - 1], False)
    return reasons


@cache
def _of_alert_item(instrument: Instrument, item: int, byte: int, is_sure: bool) -> list[Reason]:
    asked = instrument.items[item]
    about = {"instrument": instrument.name, "item": item, "text": asked.about}
    if byte == BLANK:
        words = Message("reason.alert_item_unanswered", **about)
        unanswered = Reason("incomplete", "alert_item_unanswered", words, instrument.id, item=item)
        return [unanswered] if is_sure and not asked.optional else []
    if (answer := instrument.answers[byte]) not in asked.alerts:
        return []
    key = "reason.alert_item" if is_sure else "reason.possible_alert"
    words = Message(key, answer=asked.label(answer), **about)
    strength = _THOUGHT
    if answer in asked.grave:  # It ranks with a plan, and each graver answer a tenth higher.
        strength = min(_PLAN + asked.grave.index(answer) / 10, 1)
    return [Reason("urgent", "alert_item", words, instrument.id, item=item, strength=strength)]


@lru_cache(maxsize=1 << 14)
def _of_scale(
    instrument: Instrument, tally: Tally, rank: int | None, previous: float | None
) -> list[Reason]:
    scale, reasons = tally.scale, []

    def add(priority: Priority, code: str, key: str, **values: object) -> None:
        name = Message("reason.scale", instrument=instrument.name, title=scale.title)
        alone = len(instrument.scales) == 1
        words = Message(f"reason.{key}", scale=instrument.name if alone else name, **values)
        reasons.append(Reason(priority, code, words, instrument.id, scale.name))

    if tally.needs_follow_up:
        score = tally.min_score if tally.score is None else tally.score
        key = "band_at_least" if tally.score is None else "band"
        band = instrument.bands[scale.band(score)]
        add("follow_up", "moderate_or_worse", key, score=score, band=band)
    elif rank is not None and rank >= scale.rank(scale.follow_up_from):
        band = instrument.bands[scale.bands[rank]]
        add("follow_up", "moderate_or_worse", "band_estimated", band=band)
    if tally.score is not None:
        if previous is not None and change(scale, previous, tally.score) is Verdict.WORSENED:
            add("follow_up", "worsened", "worsened", then=previous, now=tally.score)
    elif tally.basis is Basis.INSUFFICIENT:
        counts = {"answered": tally.answered, "items": len(scale.items)}
        add("incomplete", "not_scored", "not_scored", **counts)
    elif rank is None:
        add("incomplete", "model_unavailable", "not_estimated")
    return reasons


def _of_words(person: Evidence) -> Iterator[Reason]:
    for words in person.words:
        part = words.part
        for kind in dict.fromkeys(flag.kind for flag in words.flags):
            flags = [flag for flag in words.flags if flag.kind == kind]
            answers, what = sorted({flag.answer for flag in flags}), Message(f"reason.{kind}")
            reason = _about_answers("urgent", "risk_flag", "risk_flag", part, answers, what=what)
            yield reason._replace(strength=max(flag.strength for flag in flags))
        for code, key, unsure in (
            ("model_unavailable", "unchecked", words.unchecked),
            ("unreadable", "unreadable", words.garbled),
            ("not_chinese", "not_chinese", words.foreign),
            ("unclear_answer", "unworded", words.unworded),
        ):
            if unsure:
                yield _about_answers("incomplete", code, key, part, unsure)
        if words.abstention:
            why = Message("reason.no_estimate", why=words.abstention)
            yield Reason("incomplete", "no_estimate", why, part)
        for instrument, is_positive, _ in words.screens:
            if is_positive:
                positive = Message("reason.positive_screen", instrument=instrument.name)
                yield Reason("follow_up", "positive_screen", positive, part, instrument.id)


def _about_answers(
    priority: Priority, code: str, key: str, part: str, answers: Sequence[int], **values: object
) -> Reason:
    numbers = ", ".join(str(index + 1) for index in answers[:_MOST_LISTED])
    numbers += ", …" if len(answers) > _MOST_LISTED else ""
    words = Message(f"reason.{key}", part=Message(f"reason.{part}"), numbers=numbers, **values)
    return Reason(priority, code, words, part, answer_indices=answers)


def _of_questions(person: Evidence) -> Iterator[Reason]:
    for answer, wording, gravity, is_clear, is_most_days in person.risk_questions:
        strength = _DOUBTFUL if not gravity else _PLAN if gravity > 2 or is_most_days else _THOUGHT
        quoted = " ".join(wording.split())
        if len(quoted) > _MOST_QUOTED:  # A grid's instruction comes first, and its item last.
            quoted = f"{quoted[: _MOST_QUOTED // 4]}…{quoted[-_MOST_QUOTED * 3 // 4 :]}"
        priority: Priority = "urgent" if is_clear else "incomplete"
        code = "risk_question" if is_clear else "unclear_answer"
        words = Message(f"reason.{code}", question=quoted)
        yield Reason(priority, code, words, "questions", "", None, (answer,), strength)


def _of_unread(person: Evidence) -> Iterator[Reason]:
    for note, part in person.unread:
        yield Reason("incomplete", "unread", Message("reason.verbatim", text=note), part)


RULES: list[Callable[[Evidence], Iterable[Reason]]] = [
    _of_forms,
    _of_words,
    _of_questions,
    _of_unread,
]
