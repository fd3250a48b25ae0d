"""The output table: the input's other columns, then the results."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from mindgate.client.results import ScaleScore
from mindgate.core.messages import Language, Message, said
from mindgate.scoring.outcome import Flagged, Outcome
from mindgate.scoring.results import Measure, Results
from mindgate.tables.layout.model import FormColumns
from mindgate.tables.table import joined

Cell = str | int | float | bool | None
_ESTIMATE = ("estimated_score", "interval_low", "interval_high", "level", "screen_positive")
_CHANGE = ("previous_score", "change", "verdict")


class Field(NamedTuple):
    name: str
    title: Message
    value: Callable[[Outcome], Cell]
    words: Callable[[str], object] | None = None  # for a value that is a code


class Output:
    """With `for_people`, headings and codes are words in the language. Messages always are."""

    def __init__(self, results: Results, language: Language, *, for_people: bool = False) -> None:
        self._results, self._language, self._for_people = results, language, for_people
        self._fields = list(self._all_fields())
        self.headings = self._headings()
        self.outcomes = sorted(results.outcomes, key=attrgetter("row"))

    def rows(self) -> Iterator[list[Cell]]:
        kept = self._results.survey.kept
        for outcome in self.outcomes:
            cells: list[Cell] = [joined(outcome.rows, column) for column in kept]
            for field in self._fields:
                value = field.value(outcome)
                if self._for_people and field.words and isinstance(value, str):
                    value = said(field.words(value), self._language)
                cells.append(value)
            yield cells

    def _headings(self) -> list[str]:
        """All different, so that an input's old `depression_score` is never read as the new."""
        ours = [f.title.text(self._language) if self._for_people else f.name for f in self._fields]
        taken, kept = set(ours), []
        for column in self._results.survey.kept:
            name = column.heading or f"column_{column.letter}"
            if name.lower() in ours:
                name = f"input_{name}"
            while name in taken:
                name = f"{name}_{column.letter}"
            taken.add(name)
            kept.append(name)
        return kept + ours

    def _all_fields(self) -> Iterator[Field]:
        results, survey = self._results, self._results.survey
        scales = [measure for measure in results.measures if measure.place is not None]
        for measure in scales:
            yield from _measure_fields(measure, _scores(measure, measure.of))
        if survey.instruments or any(outcome.notices for outcome in results.outcomes):
            yield _field("notices", lambda o: self._told(n.message for n in o.notices))
        if (
            survey.interview
            or survey.comment_boxes
            or any(o.wrote or o.flagged for o in results.outcomes)
        ):
            yield _field("risk_flags", lambda o: self._told(map(describe_flag, o.flagged), "; "))
        for measure in results.measures[len(scales) :]:
            yield from _measure_fields(
                measure, {n: partial(_estimate, measure, n) for n in _ESTIMATE}
            )
        if survey.interview:
            yield _field("abstention", _abstention, _words("abstention"))
        yield _field("model_version", _versions)
        yield _field("error", lambda outcome: self._told(outcome.errors, "; "))
        yield _field("priority", attrgetter("priority"), _words("priority"))
        yield _field("reasons", lambda o: self._told(r.message for r in o.decision.reasons))
        yield _field("urgency", lambda outcome: round(outcome.decision.urgency, 6))
        if any(outcome.submissions > 1 for outcome in results.outcomes):
            yield _field("submissions", attrgetter("submissions"))
        if results.missing is not None:
            yield _field("new", lambda outcome: outcome.person in results.new)
        for measure in scales if results.has_change else ():
            yield from _measure_fields(measure, {n: partial(_change, measure, n) for n in _CHANGE})
        for each in filter(attrgetter("label"), survey.questionnaires):
            for measure in (m for m in scales if m.instrument is each.instrument):
                values = _scores(measure, partial(_of_set, measure, each))
                yield from _measure_fields(measure, values, each.label)

    def _told(self, messages: Iterable[object], between: str = " ") -> str | None:
        return between.join(dict.fromkeys(said(each, self._language) for each in messages)) or None


def describe_flag(flagged: Flagged) -> Message:
    found = ", ".join(flagged.phrases) or Message("score.by_model")
    return Message(
        "score.found", row=flagged.answer.row, column=flagged.answer.column.letter, what=found
    )


def _field(
    name: str, value: Callable[[Outcome], Cell], words: Callable[[str], object] | None = None
) -> Field:
    return Field(name, Message(f"score.column.{name}"), value, words)


def _words(section: str) -> Callable[[str], Message]:
    return lambda code: Message(f"report.{section}.{code}")


def _measure_fields(
    measure: Measure, values: Mapping[str, Callable[[Outcome], Cell]], label: str = ""
) -> Iterator[Field]:
    for name, value in values.items():
        words = _words(name) if name in ("basis", "verdict") else measure.bands.get
        title = Message(f"score.column.{name}", measure=measure.title, label=label and f"{label} ")
        yield Field("_".join(filter(None, (label, measure.name, name))), title, value, words)


def _scores(
    measure: Measure, find: Callable[[Outcome], Any]
) -> dict[str, Callable[[Outcome], Cell]]:
    return {
        "score": lambda o: (s := find(o)) and s.score,
        "severity": lambda o: (s := find(o)) and s.band,
        "basis": lambda o: s.basis if (s := find(o)) else _why_none(measure, o),
    }


def _why_none(measure: Measure, outcome: Outcome) -> str | None:
    form = outcome.forms.get(measure.instrument)
    if form and not form.scales:
        return "in_longer_form"
    return None if outcome.errors else "insufficient"


def _of_set(measure: Measure, questionnaire: FormColumns, outcome: Outcome) -> ScaleScore | None:
    forms = [form for _, each, form in outcome.each if each is questionnaire]
    return measure.within(max(forms, key=attrgetter("gravity"), default=None))


def _change(measure: Measure, name: str, outcome: Outcome) -> Cell:
    scale: Any = measure.of(outcome)
    if not (scale and scale.change):
        return None
    points: float = round(scale.score - scale.change.previous_score, 2)
    return getattr(scale.change, name, points)


def _estimate(measure: Measure, name: str, outcome: Outcome) -> Cell:
    found = getattr(measure.of(outcome), name, None)
    return round(found, 1) if isinstance(found, float) else found


def _abstention(outcome: Outcome) -> str | None:
    if outcome.interview is None:
        return None if outcome.errors else "no_answers"
    abstention = outcome.interview.result.abstention
    return abstention.reason if abstention else None


def _versions(outcome: Outcome) -> str | None:
    versions = [form.model_version for form in outcome.forms.values()]
    versions += [outcome.interview.result.model_version] if outcome.interview else []
    return " ".join(filter(None, versions)) or None
