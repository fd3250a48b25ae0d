"""Decides which submissions are one person's, within a file and between two."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from statistics import median_low

from mindgate.core.errors import UserError
from mindgate.core.matching.labels import is_missing_code
from mindgate.core.matching.spelling import whole_number
from mindgate.core.messages import Message
from mindgate.tables.cells import group_spelling, spelling
from mindgate.tables.headings import Heading, having
from mindgate.tables.layout.model import Layout, Role
from mindgate.tables.layout.time_points import in_time_order
from mindgate.tables.table import Column, Row, listed

Submission = list[Row]  # one, unless an interview has a row for each answer
Gathered = list[tuple[tuple[str, str, str], list[Submission]]]  # by id, name and group

_HIDDEN_NAME = re.compile(r".*[*×某].*|.|[a-z.]{1,4}")  # masked, or only initials


@dataclass(frozen=True, slots=True)
class TimePoint:
    label: str  # empty unless a column tells the time points apart
    submissions: list[Submission]


@dataclass(frozen=True, slots=True, eq=False)
class Respondent:
    # Each of these is in one spelling, and empty if unknown.
    id: str
    name: str
    group: str
    sittings: list[TimePoint]  # the latest last


class Roster:
    """The columns that say who a row is, and the people whom they give."""

    def __init__(self, layout: Layout, submissions: list[Submission]) -> None:
        """Its notices go to the layout's."""
        self._layout, self._table, options = layout, layout.table, layout.options
        self.ids = self._table.select(options.person) or layout.filled(Role.PERSON)
        self.names, self.groups = layout.filled(Role.NAME)[:2], layout.filled(Role.GROUP)
        self._time = next(iter(layout.filled(Role.TIME)), None)
        self._traits = layout.filled(Role.GENDER)[:1]
        self._traits += [] if self._time else layout.filled(Role.AGE)[:1]
        if any(each.label for each in layout.questionnaires):
            self._check_side_by_side()
        # An interview's rows have been gathered already.
        apart = options.row_per_person or len(submissions) < len(self._table.rows)
        people = self._gather(submissions, apart)
        if not (apart or options.person or self.names) and _are_strangers(people):
            layout.notices.append(Message("file.shared_ids", columns=listed(self.ids)))
            people = self._gather(submissions, apart=True)

        repeated = sum(len(own) > 1 for _, own in people)
        self._time = self._time if repeated else None
        labels = [*dict.fromkeys(map(self._label, self._table.rows))] if self._time else []
        timed = in_time_order(labels, numbers=True)
        self.ordered = bool(timed)  # whether a person's sittings are known to be in order of time
        # When most people are there twice, the rows are a design and not a slip.
        by_design = len(people) >= 10 and 2 * repeated > len(people)
        if self._time:
            key = "file.sittings" if timed else "file.unordered_sittings"
            layout.notices.append(Message(key, column=self._time, order=listed(timed or labels)))
        elif repeated:
            key = "file.most_repeat" if by_design else "file.repeats"
            keys = listed(self.ids or self.names + self.groups)
            layout.notices.append(Message(key, count=repeated, columns=keys))
        self.people = [
            Respondent(*who, self._sittings(own, timed or labels, by_design)) for who, own in people
        ]

    def _gather(self, submissions: list[Submission], apart: bool) -> Gathered:
        people: dict[object, tuple[tuple[str, str, str], list[Submission]]] = {}
        latest: dict[str, tuple[str, ...]] = {}
        placeholders, seats = self._placeholders(), self._are_seats()
        for submission in submissions:
            row = submission[0]
            id, name = _key(row, self.ids), _key(row, self.names)
            groups = (group_spelling(self._layout.group(column, row)) for column in self.groups)
            group = "\t".join(filter(None, groups))
            key: object = row.number
            id = "" if id in placeholders else id
            if id and not (apart or row.error or (seats and not group)):
                # A number may be mistyped, or start again in each class. REDCap gives the other
                # facts in a person's first row only.
                facts = (name,) if self.names else (group, *(_key(row, [c]) for c in self._traits))
                pairs = list(zip(facts, latest.get(id, facts), strict=True))
                if all(now in ("", before) for now, before in pairs):
                    facts = tuple(before for _, before in pairs)
                latest[id] = facts
                key = id, facts
            elif name and group and not (apart or row.error or _HIDDEN_NAME.fullmatch(name)):
                key = name, group, _key(row, self._traits)  # a name alone may be a namesake's
            people.setdefault(key, ((id, name, group), []))[1].append(submission)
        return list(people.values())

    def _are_seats(self) -> bool:
        """With no names, numbers that run 1, 2 twice over are as likely another class's."""
        if self.names or self._time or len(self.ids) != 1 or self._layout.options.person:
            return False
        cells = (row.cells[self.ids[0].position] for row in self._table.rows)
        numbers = [number for cell in cells if (number := whole_number(cell))]
        return max(numbers, default=0) < 100 and list(pairwise(numbers)).count((1, 2)) > 1

    def _placeholders(self) -> set[str]:
        """Codes such as 999, far commoner than any id and next to none, that stand for unknown."""
        counts = self._table.values(self.ids[0]) if len(self.ids) == 1 else Counter()
        usual = median_low(counts.values()) if counts else 0
        codes = (c for c, n in counts.items() if n > 2 * usual and is_missing_code(c) and c[1:])
        return {spelling(c) for c in codes if str((whole_number(c) or 0) - 1) not in counts}

    def _label(self, row: Row) -> str:
        return self._time.shown(row).strip() if self._time else ""

    def _sittings(self, own: list[Submission], order: list[str], apart: bool) -> list[TimePoint]:
        if not self._time:
            return [TimePoint("", [each]) for each in own] if apart else [TimePoint("", own)]
        by_label: defaultdict[str, list[Submission]] = defaultdict(list)
        for submission in own:
            by_label[self._label(submission[0])].append(submission)
        return [TimePoint(label, by_label[label]) for label in sorted(by_label, key=order.index)]

    def _check_side_by_side(self) -> None:
        """Two lists on one sheet would give one person another's answers."""
        naming = having(self._table.columns, Heading.NAME, Heading.PERSON)
        for one, other in combinations(naming, 2):
            pairs = ((_key(row, [one]), _key(row, [other])) for row in self._table.rows)
            if one.heading == other.heading and any(a and b and a != b for a, b in pairs):
                raise UserError(Message("file.side_by_side", columns=listed([one, other])))


def _are_strangers(people: Gathered) -> bool:
    """Whether most ids that recur in a group are plainly different people's. Then all may be."""
    counts = Counter((id, group) for (id, _, group), _ in people if id)
    shared = sum(count > 1 for count in counts.values())
    return shared >= sum(len(own) > 1 for _, own in people) > 0 and shared > 1


def _key(row: Row, columns: Sequence[Column]) -> str:
    return "\t".join(filter(None, (spelling(column.shown(row)) for column in columns)))
