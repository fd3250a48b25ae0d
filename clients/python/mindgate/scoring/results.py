"""Everybody's outcomes: the measures that they have, who comes first, and their groups."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, get_args

from mindgate.client import TextEstimate
from mindgate.client.results import Level, Priority, ScaleScore
from mindgate.core.instruments import GAD7, PHQ9, Instrument, Wording
from mindgate.core.messages import Message
from mindgate.core.triage import PRIORITIES
from mindgate.scoring.outcome import Outcome, Scored
from mindgate.tables import Column, Survey
from mindgate.tables.cells import group_spelling
from mindgate.tables.headings import Heading, having
from mindgate.tables.layout.model import DASS
from mindgate.tables.people.roster import Respondent
from mindgate.tables.table import listed


class Measure(NamedTuple):
    """A questionnaire's scale or, without a place, an estimate from an interview."""

    name: str  # as the output's columns begin
    instrument: Instrument
    place: int | None  # among the instrument's scales

    @property
    def title(self) -> Message | str:
        name = self.instrument.name
        if self.place is None:
            return Message("report.estimated", instrument=name)
        title = self.instrument.scales[self.place].title
        several = self.instrument.scales[1:]
        return Message("reason.scale", instrument=name, title=title) if several else name

    @property
    def short_title(self) -> Wording | Message | str:
        several = self.place is not None and self.instrument.scales[1:]
        return self.instrument.scales[self.place or 0].title if several else self.title

    @property
    def bands(self) -> dict[str, Wording | Message]:
        if self.place is None:
            return {level: Message(f"report.level.{level}") for level in get_args(Level)}
        return dict(self.instrument.bands)

    def of(self, outcome: Outcome) -> ScaleScore | TextEstimate | None:
        if self.place is None:
            return outcome.interview and getattr(outcome.interview.result, self.instrument.id)
        return self.within(outcome.forms.get(self.instrument))

    def within(self, form: Scored | None) -> ScaleScore | None:
        return form.scales[self.place] if form and form.scales and self.place is not None else None

    def band(self, outcome: Outcome) -> str | None:
        result = self.of(outcome)
        if result is None:
            return None
        return result.band if isinstance(result, ScaleScore) else result.level

    def rank(self, band: str) -> int:
        return list(self.bands).index(band)

    def distribution(self, people: Iterable[Outcome]) -> dict[str | None, int]:
        counts = Counter(map(self.band, people))
        return {band: counts[band] for band in (*self.bands, None)}

    def changes(self, people: Iterable[Outcome]) -> Counter[str]:
        """How many have each verdict."""
        changes = (r.change for r in map(self.of, people) if isinstance(r, ScaleScore))
        return Counter(each.verdict for each in changes if each and each.verdict)


@dataclass
class Results:
    survey: Survey
    outcomes: list[Outcome] = field(default_factory=list)  # one for each row of the output
    people: list[Outcome] = field(default_factory=list)  # one for each person
    # With an earlier file: who is not in it, and what it says of those who are only in it.
    new: set[Respondent] = field(default_factory=set)
    missing: "Results | None" = None
    _spam: list[Outcome] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.grouping = _grouping(self.survey)

    def add(self, sittings: list[Outcome], *, known: bool = False) -> None:
        """Spam is left out, unless its person may be at risk or is `known` from before."""
        person = sittings[0]
        if sittings[1:]:
            person = copy(person)
            person.forms = dict(person.forms)
            for outcome in sittings[1:]:
                person.add(outcome, later=self.survey.roster.ordered)
        spam = not known and all(row.number in self.survey.table.spam for row in person.rows)
        at_risk = person.priority in ("urgent", "follow_up") or person.is_unchecked or person.errors
        if spam and not at_risk:
            self._spam.append(person)
        else:
            self.outcomes += sittings
            self.people.append(person)

    def describe_spam(self) -> None:
        if rows := [row.number for person in self._spam for row in person.rows]:
            self.survey.notices.append(Message("file.left_out", rows=listed(rows)))

    @cached_property
    def measures(self) -> list[Measure]:
        # A DASS-42 is on DASS-21's scale, so it takes the plain names unless both are there.
        alike = [each for each in self.survey.instruments if each.id in DASS]
        plain = min(alike, key=lambda each: len(each.items), default=None)
        found = [
            Measure(name, instrument, index)
            for instrument in self.survey.instruments
            for index, scale in enumerate(instrument.scales)
            for name in [scale.name if instrument is plain else _name(instrument, scale.name)]
        ]
        estimated = (PHQ9, GAD7) if self.survey.interview else ()
        return found + [Measure(instrument.id, instrument, None) for instrument in estimated]

    @cached_property
    def has_change(self) -> bool:
        ordered = self.survey.roster.ordered or any(q.ordered for q in self.survey.questionnaires)
        return ordered or self.missing is not None

    @cached_property
    def naming(self) -> list[Column]:
        """The columns that tell a reader who a person is."""
        roster, kept = self.survey.roster, self.survey.kept
        facts = [column for column in kept if column not in self.survey.comment_boxes]
        unknown = [c for c in having(facts, None, Heading.ID) if self._tells_apart(c)]
        unknown += having(kept, Heading.SERIAL, Heading.ID)
        return [*roster.names, *roster.ids] or unknown[:1]

    def _tells_apart(self, column: Column) -> bool:
        return 2 * len(self.survey.table.values(column)) > len(self.survey.table.rows)

    def name(self, outcome: Outcome) -> str:
        return " ".join(self.name_and_id(outcome)).strip()

    def name_and_id(self, outcome: Outcome) -> tuple[str, str]:
        """The second is empty if there is only one."""
        row, names = outcome.rows[0], self.survey.roster.names
        name, id = (
            " ".join(column.shown(row).strip() for column in columns).strip()
            for columns in (names, self.naming[len(names) :])
        )
        return (name, id) if name else (id, "")

    def group(self, outcome: Outcome) -> str:
        named, rows = self.survey.layout.group, outcome.rows[::-1]
        cells = (next(filter(None, (named(c, row) for row in rows)), "") for c in self.grouping)
        return " ".join(filter(None, cells))

    @cached_property
    def lists(self) -> dict[Priority, list[Outcome]]:
        """Everybody, once. The first two lists come by urgency, and the rest as in the file."""
        lists: dict[Priority, list[Outcome]] = {priority: [] for priority in PRIORITIES}
        for person in self.people:
            lists[person.priority].append(person)
        for priority in PRIORITIES[:2]:
            lists[priority].sort(key=lambda person: person.decision.urgency, reverse=True)
        return lists

    def groups(self) -> dict[str, dict[Priority, list[Outcome]]]:
        """Each group's own lists, under its commonest spelling. "" is those with no group."""
        names: defaultdict[str, Counter[str]] = defaultdict(Counter)
        found: defaultdict[str, dict[Priority, list[Outcome]]] = defaultdict(
            lambda: {priority: [] for priority in PRIORITIES}
        )
        for priority, people in self.lists.items():
            for person in people:
                key = group_spelling(name := self.group(person))
                names[key][name if key else ""] += 1
                found[key][priority].append(person)
        in_order = sorted(found, key=lambda key: (not key, key))
        return {names[key].most_common(1)[0][0]: found[key] for key in in_order}


def _grouping(survey: Survey) -> list[Column]:
    """The class or ward, after the school and year if classes of the same name are in several."""
    table, layout, groups = survey.table, survey.layout, survey.roster.groups
    if layout.options.group:
        return table.select(layout.options.group)
    # A heading that names no kind of group was made one in the layout.
    kinds = (None, Heading.CLASS, Heading.GRADE, Heading.SITE)
    chosen = [*(column for kind in kinds for column in having(groups, kind)), *groups][:1]

    def count(columns: list[Column]) -> int:
        names = (tuple(group_spelling(layout.group(c, row)) for c in columns) for row in table.rows)
        return len(set(names))

    for column in (*having(groups, Heading.GRADE), *having(groups, Heading.SITE)):
        # More than a few pupils' slips of the finger.
        if count([column, *chosen]) >= 1.5 * count(chosen):
            chosen.insert(0, column)
    return chosen


def _name(instrument: Instrument, scale: str) -> str:
    return f"{instrument.id}_{scale}" if instrument.scales[1:] else instrument.id
