"""What was found about one person, and how several of their submissions become one result."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, get_args

from mindgate.client import TextResult
from mindgate.client.results import Notice, Priority, Reason, ScaleScore
from mindgate.core.instruments import Instrument
from mindgate.core.messages import Message
from mindgate.tables import Answer, Row
from mindgate.tables.people import Person
from mindgate.tables.questionnaires import Questionnaire

PRIORITIES: tuple[Priority, ...] = ("urgent", "follow_up", "incomplete", "routine")
assert set(PRIORITIES) == set(get_args(Priority))

_DOUBTS = ("same_answer", "too_fast")
# On the flags' scale of strength: below a written wish to die, and above a passing mention.
_TOP_ALERT = 0.6


@dataclass(frozen=True, slots=True)
class Flagged:
    answer: Answer
    spans: list[tuple[int, int]]  # in order and apart; none if only the model flagged it
    kinds: tuple[str, ...]  # from the gravest
    strength: float

    @property
    def phrases(self) -> list[str]:
        return list(dict.fromkeys(self.answer.text[start:end] for start, end in self.spans))

    @property
    def reason(self) -> Message:
        what = Message(f"reason.{self.kinds[0]}")
        return Message(
            "score.flag", row=self.answer.row, column=self.answer.column.letter, what=what
        )


class Alert(NamedTuple):
    """An answer to an alert item, such as PHQ-9's ninth."""

    instrument: Instrument
    item: int
    answer: int
    row: int
    label: str = ""  # of its time point
    sure: bool = True  # or only the highest answer that the file allows

    @property
    def strength(self) -> float:
        return _TOP_ALERT * self.answer / max(self.instrument.answers)

    @property
    def reason(self) -> Message:
        instrument, label = self.instrument, self.label
        return Message(
            "reason.alert_item" if self.sure else "score.possible_alert",
            instrument=f"{instrument.name} ({label})" if label else instrument.name,
            item=self.item,
            answer=instrument.labels[self.answer].text,
            text=instrument.items[self.item].text,
        )


class Scored(NamedTuple):
    """One form."""

    instrument: Instrument
    scales: tuple[ScaleScore, ...]
    reasons: tuple[Reason, ...]  # but for its alert items
    notices: tuple[Notice, ...]
    model_version: str | None

    @property
    def gravity(self) -> tuple[bool, list[float], int]:
        """Whether it needs follow-up, its bands from the worst, and how much of it was answered."""
        bands = list(self.instrument.bands)
        shares = (
            bands.index(score.band) + (score.score or score.min_score) / (scale.max_score + 1)
            for scale, score in zip(self.instrument.scales, self.scales, strict=True)
            if score.band
        )
        follow_up = any(reason.priority == "follow_up" for reason in self.reasons)
        return follow_up, sorted(shares, reverse=True), sum(s.answered for s in self.scales)


class Estimated(NamedTuple):
    """An interview."""

    result: TextResult
    reasons: tuple[Reason, ...]  # but for its flags

    @property
    def gravity(self) -> tuple[bool, list[float], int]:
        estimates = [each for each in (self.result.phq9, self.result.gad7) if each]
        # On the forms' scale, where moderate begins at 2.
        chances = sorted((2 * each.probabilities[-1] for each in estimates), reverse=True)
        return any(each.screen_positive for each in estimates), chances, 0


@dataclass(slots=True, eq=False)
class Outcome:
    person: Person
    rows: list[Row]
    forms: dict[Instrument, Scored] = field(default_factory=dict)
    interview: Estimated | None = None
    flagged: tuple[Flagged, ...] = ()
    alerts: tuple[Alert, ...] = ()
    errors: tuple[Message, ...] = ()
    # Every form that was scored, with its row, where there is more than one of an instrument.
    each: tuple[tuple[int, Questionnaire, Scored], ...] = ()
    submissions: int = 1
    wrote: bool = False
    unchecked: tuple[Message, ...] = ()  # why some of their words were not fully checked
    skipped: tuple[Message, ...] = ()  # forms that they left blank, or that could not be matched

    @property
    def row(self) -> int:
        return self.rows[0].number

    @property
    def priority(self) -> Priority:
        if self.flagged or self.alerts:
            return "urgent"
        given = {reason.priority for part in self._parts for reason in part.reasons}
        if self.errors or self.unchecked or self.skipped:
            given.add("incomplete")
        return min(given, key=PRIORITIES.index, default="routine")

    @property
    def reasons(self) -> Iterator[Message | str]:
        """Gravest first."""
        yield from (flagged.reason for flagged in self.flagged)
        yield from (alert.reason for alert in self.alerts)
        for priority in PRIORITIES:
            yield from (reason.message for reason in self.given(priority))
        yield from (*self.unchecked, *self.skipped, *self.errors)

    def given(self, priority: Priority) -> list[Reason]:
        """The server's reasons of this priority."""
        return [r for part in self._parts for r in part.reasons if r.priority == priority]

    @property
    def notices(self) -> list[Notice]:
        parts: list[Scored | TextResult] = [
            *self.forms.values(),
            *([self.interview.result] if self.interview else []),
        ]
        return list(dict.fromkeys(notice for part in parts for notice in part.notices))

    @property
    def doubts(self) -> list[str]:
        return [code for code in _DOUBTS if any(notice.code == code for notice in self.notices)]

    @property
    def gravity(self) -> tuple[float, bool, list[float]]:
        """Higher is graver. Words and an alert item that agree outrank either alone."""
        words, item = (
            max((e.strength for e in own), default=0) for own in (self.flagged, self.alerts)
        )
        bands = sorted((band for part in self._parts for band in part.gravity[1]), reverse=True)
        urgency = max(words, item) + 0.2 * min(words, item)
        return urgency, not (urgency and self.doubts), bands

    @property
    def _parts(self) -> list[Scored | Estimated]:
        return [*self.forms.values(), *filter(None, [self.interview])]

    def add_form(self, form: Scored, *, later: bool) -> None:
        """A later sitting replaces an earlier one. Of two at one sitting, the graver counts."""
        held = self.forms.get(form.instrument)
        if later or held is None or form.gravity > held.gravity:
            self.forms[form.instrument] = form

    def add_interview(self, interview: Estimated, *, later: bool) -> None:
        if later or self.interview is None or interview.gravity > self.interview.gravity:
            self.interview = interview

    def add(self, other: "Outcome", *, later: bool) -> None:
        """Another of this person's sittings. What was urgent at any of them stays so."""
        for form in other.forms.values():
            self.add_form(form, later=later)
        if other.interview:
            self.add_interview(other.interview, later=later)
        self.rows = self.rows + other.rows
        self.flagged += other.flagged
        self.alerts += other.alerts
        self.errors += other.errors
        self.unchecked += other.unchecked
        self.wrote |= other.wrote
        self.submissions = other.submissions + (0 if later else self.submissions)
        self.each = other.each if later else self.each + other.each
