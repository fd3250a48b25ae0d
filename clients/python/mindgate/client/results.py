"""Results as plain, frozen objects. Each field means what its namesake in the contract means."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from mindgate.core.triage import Priority as Priority

Severity = Literal["normal", "mild", "moderate", "severe", "extremely_severe"]
Basis = Literal["scored", "prorated", "model_estimate", "insufficient"]
Level = Literal["minimal", "mild", "moderate_or_worse"]
Verdict = Literal["improved", "worsened", "no_reliable_change"]


class Span(NamedTuple):
    """`answer[span.start : span.end]` is the phrase."""

    start: int
    end: int


@dataclass(frozen=True, slots=True)
class ModelOutput:
    severity: Severity
    probabilities: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class ScaleResult:
    severity: Severity | None
    basis: Basis
    score: int | None
    min_score: int
    max_score: int
    answered: int
    model: ModelOutput | None


@dataclass(frozen=True, slots=True)
class Notice:
    code: str
    message: str


@dataclass(frozen=True, slots=True)
class Dass21Result:
    depression: ScaleResult
    anxiety: ScaleResult
    stress: ScaleResult
    notices: tuple[Notice, ...]
    model_version: str


@dataclass(frozen=True, slots=True)
class TextEstimate:
    estimated_score: float
    interval_low: float
    interval_high: float
    level: Level
    probabilities: tuple[float, ...]
    screen_positive: bool


@dataclass(frozen=True, slots=True)
class Abstention:
    reason: str
    message: str


@dataclass(frozen=True, slots=True)
class RiskFlag:
    answer_index: int
    source: str
    span: Span | None
    kind: str  # suicide_or_self_harm, harm_by_others, harm_to_others or help_request
    strength: float  # from 0 to 1: a rank, and no probability


@dataclass(frozen=True, slots=True)
class AnswerContribution:
    answer_index: int
    phq9: float
    gad7: float


@dataclass(frozen=True, slots=True)
class BodilyComplaint:
    answer_index: int
    kind: str
    span: Span


@dataclass(frozen=True, slots=True)
class Symptom:
    answer_index: int
    symptom: str
    span: Span
    status: Literal["present", "denied", "past", "someone_else"]


@dataclass(frozen=True, slots=True)
class Explanation:
    contributions: tuple[AnswerContribution, ...]
    bodily_complaints: tuple[BodilyComplaint, ...]
    symptoms: tuple[Symptom, ...] = ()


@dataclass(frozen=True, slots=True)
class TextResult:
    """Read `risk_flags` first. An empty tuple does not mean that there is no risk."""

    risk_flags: tuple[RiskFlag, ...]
    phq9: TextEstimate | None
    gad7: TextEstimate | None
    abstention: Abstention | None
    explanation: Explanation | None
    model_version: str
    notices: tuple[Notice, ...] = ()


@dataclass(frozen=True, slots=True)
class Reason:
    code: str
    message: str
    priority: Priority
    part: str
    scale: str | None
    item: int | None
    answer_indices: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class Change:
    previous_score: float
    verdict: Verdict | None  # None for a scale whose reliable change is not known


@dataclass(frozen=True, slots=True)
class ScaleScore:
    """The scores are ints, unless the scale is a mean."""

    name: str
    score: float | None
    band: str | None
    basis: Basis
    min_score: float
    max_score: float
    answered: int
    change: Change | None


@dataclass(frozen=True, slots=True)
class FormResult:
    instrument: str
    notices: tuple[Notice, ...]
    scales: tuple[ScaleScore, ...]
    model_version: str | None
    site: str | None = None  # whose rules were used, unless they were Mindgate's


@dataclass(frozen=True, slots=True)
class ScreenResult:
    """A priority of "routine" does not mean that there is no risk."""

    priority: Priority
    reasons: tuple[Reason, ...]
    forms: tuple[FormResult, ...]
    interview: TextResult | None
    comment_flags: tuple[RiskFlag, ...]
    urgency: float = 0.0  # from 0 to 1, for sorting people
    question_flags: tuple[RiskFlag, ...] = ()

    def scale(self, instrument: str, name: str = "total") -> ScaleScore:
        """Raises KeyError if no such form was sent, or it has no such scale."""
        scales = {form.instrument: form.scales for form in self.forms}[instrument]
        return {scale.name: scale for scale in scales}[name]


class Option(NamedTuple):
    answer: int
    label: str
    points: int
    urgent: bool


@dataclass(frozen=True, slots=True)
class Item:
    number: int
    text: str
    alert_from: int | None
    options: tuple[Option, ...] = ()
    optional: bool = False


@dataclass(frozen=True, slots=True)
class Band:
    name: str
    title: str
    min_score: float
    max_score: float
    follow_up: bool


@dataclass(frozen=True, slots=True)
class Scale:
    name: str
    title: str
    items: tuple[int, ...]
    multiplier: float
    bands: tuple[Band, ...]
    max_prorated: int
    reliable_change: float  # 0 if it is not known
    is_mean: bool = False


@dataclass(frozen=True, slots=True)
class Instrument:
    id: str
    name: str
    title: str
    prompt: str
    items: tuple[Item, ...]
    labels: tuple[str, ...]
    scales: tuple[Scale, ...]
    min_age: int
    max_age: int | None
    sources: dict[str, str]
    site: str | None = None


@dataclass(frozen=True, slots=True)
class Metric:
    name: str
    value: float
    method: str


@dataclass(frozen=True, slots=True)
class Model:
    name: str
    version: str
    precision: str
    training_data: str
    metrics: tuple[Metric, ...]
    limits: tuple[str, ...]
    device: str
