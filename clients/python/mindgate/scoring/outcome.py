"""What was found about one person, and how several of their submissions become one result."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mindgate.client import TextResult
from mindgate.client.results import Notice, Priority, Reason, ScaleScore
from mindgate.core.instruments import Instrument
from mindgate.core.messages import Message
from mindgate.core.triage import Decision, combined
from mindgate.tables import Row, TextCell
from mindgate.tables.layout.model import FormColumns
from mindgate.tables.people.roster import Respondent

_DOUBTS = ("same_answer", "too_fast")
_UNCHECKED = ("not_chinese", "unreadable", "model_unavailable", "unclear_answer")
_TEXT = ("interview", "comments", "questions")


@dataclass(frozen=True, slots=True)
class Flagged:
    answer: TextCell
    spans: list[tuple[int, int]]  # in order and apart; none if only the model flagged it
    kinds: tuple[str, ...]  # from the gravest
    strength: float

    @property
    def phrases(self) -> list[str]:
        return list(dict.fromkeys(self.answer.text[start:end] for start, end in self.spans))


class Alert(NamedTuple):
    """An answer to an alert item, such as PHQ-9's ninth."""

    instrument: Instrument
    item: int
    answer: int
    row: int
    label: str = ""  # of its time point
    sure: bool = True  # or only the highest answer that the file allows


class Scored(NamedTuple):
    """One form."""

    instrument: Instrument
    scales: tuple[ScaleScore, ...]  # none if a longer form holds the same answers
    decision: Decision[Reason]  # on the request that held it
    notices: tuple[Notice, ...]
    model_version: str | None

    @property
    def gravity(self) -> tuple[bool, list[float], int]:
        """Whether it needs follow-up, its bands from the worst, and how much of it was answered."""
        bands = list(self.instrument.bands)
        shares = (
            bands.index(score.band) + (score.score or score.min_score) / (scale.max_score + 1)
            for scale, score in zip(self.instrument.scales, self.scales, strict=False)
            if score.band
        )
        own = (reason for reason in self.decision.reasons if reason.part == self.instrument.id)
        follow_up = any(reason.priority == "follow_up" for reason in own)
        return follow_up, sorted(shares, reverse=True), sum(s.answered for s in self.scales)


class Estimated(NamedTuple):
    """An interview."""

    result: TextResult
    decision: Decision[Reason]

    @property
    def gravity(self) -> tuple[bool, list[float]]:
        estimates = [each for each in (self.result.phq9, self.result.gad7) if each]
        chances = sorted((each.probabilities[-1] for each in estimates), reverse=True)
        return any(each.screen_positive for each in estimates), chances


@dataclass(slots=True, eq=False)
class Outcome:
    person: Respondent
    rows: list[Row]
    forms: dict[Instrument, Scored] = field(default_factory=dict)
    interview: Estimated | None = None
    flagged: tuple[Flagged, ...] = ()
    alerts: tuple[Alert, ...] = ()
    admissions: tuple[TextCell, ...] = ()  # to questions on risk
    errors: tuple[Message, ...] = ()
    # Every form that was scored, with its row, where there is more than one of an instrument.
    each: tuple[tuple[int, FormColumns, Scored], ...] = ()
    submissions: int = 1
    wrote: bool = False
    decisions: tuple[Decision[Reason], ...] = ()  # one for each request
    decision: Decision[Reason] = field(init=False)  # once it is settled

    @property
    def row(self) -> int:
        return self.rows[0].number

    @property
    def priority(self) -> Priority:
        return self.decision.priority

    @property
    def is_unchecked(self) -> bool:
        """Whether some of their words were not fully checked for risk."""
        return any(r.code in _UNCHECKED and r.part in _TEXT for r in self.decision.reasons)

    def settle(self) -> None:
        """After the last reply. Most people have one, and its decision stands as it is."""
        self.decision = self.decisions[0]
        if self.decisions[1:]:
            standing = {instrument.id: form.decision for instrument, form in self.forms.items()}
            standing |= {"interview": self.interview.decision} if self.interview else {}
            self.decision = combined(self.decisions, standing)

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
        self.admissions += other.admissions
        self.decisions += other.decisions
        self.wrote |= other.wrote
        self.submissions = other.submissions + (0 if later else self.submissions)
        self.each = other.each if later else self.each + other.each
        self.settle()
