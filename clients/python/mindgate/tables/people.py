"""Decides which submissions are one person's, within a file and between two."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, islice, pairwise
from statistics import median_low

from mindgate.core.errors import UserError
from mindgate.core.matching.labels import is_missing_code
from mindgate.core.matching.spelling import fold, is_blank, squeeze, whole_number
from mindgate.core.messages import Message
from mindgate.tables.cells import is_blurred
from mindgate.tables.headings import GROUPS, Role, having, plain
from mindgate.tables.options import TableOptions
from mindgate.tables.sittings import in_time_order
from mindgate.tables.table import Column, Row, Table, listed

Submission = list[Row]  # one, unless an interview has a row for each answer

_NOBODY = re.compile("0*|无|没有|匿名|保密|不知道|anon(ymous)?|none|unknown|x+")
_YES_OR_NO = re.compile("yes|no|true|false|是|否")
_HIDDEN_NAME = re.compile(r".*[*×某].*|.|[a-z.]{1,4}")  # masked, or only initials
_MOST_SITTINGS, _MOST_SUBMISSIONS = 30, 4


@dataclass(frozen=True, slots=True)
class TimePoint:
    label: str  # empty unless a column tells the time points apart
    submissions: list[Submission]


@dataclass(frozen=True, slots=True, eq=False)
class Person:
    # Each of these is in one spelling, and empty if unknown.
    id: str
    name: str
    group: str
    sittings: list[TimePoint]  # the latest last


class Roster:
    """The columns that say who a row is, and the people whom they give."""

    def __init__(self, table: Table, options: TableOptions, submissions: list[Submission]) -> None:
        self._table = table
        filled = [column for column in table.columns if table.values(column)]
        self.names = having(filled, Role.NAME)[:2]
        self.groups = having(filled, *GROUPS)
        self._genders = having(filled, Role.GENDER)[:1]
        self.sitting = sitting_column(table)
        self._ages = [] if self.sitting else having(filled, Role.AGE)[:1]
        self._chosen = bool(options.person)
        self.ids = table.select(options.person) if options.person else self._ids(filled)
        self.notices: list[Message] = []
        self.ordered = False  # whether a person's sittings are known to be in order of time
        self.people = self._gather(submissions, apart=options.row_per_person)

    def _ids(self, columns: list[Column]) -> list[Column]:
        emails = [c for c in columns if re.fullmatch("e ?mail( address)?|邮箱", plain(c.heading))]
        # Survey tools number their rows under "id" too.
        serial = [str(number + 1) for number in range(len(self._table.rows))] if self.names else []
        ids = [c for c in having(columns, Role.ID) if list(self._table.values(c)) != serial]
        candidates = (*having(columns, Role.PERSON), *ids, *emails)
        return list(islice(filter(self._tells_apart, candidates), 1))

    def _tells_apart(self, column: Column) -> bool:
        """A column headed "student" may hold yes or no, "child" how many, and "code" a group's."""
        values = self._table.values(column)
        places = [c.position for c in (column, self.sitting, *self.names, *self.groups) if c]
        rows = (row for row in self._table.rows if row.cells[column.position] in values)
        keys = {hash(tuple(row.cells[place] for place in places)) for row in rows}
        return (
            values.total() <= _MOST_SUBMISSIONS * len(keys)
            and len(values) >= min(5, values.total() / _MOST_SUBMISSIONS)
            and not all(map(_YES_OR_NO.fullmatch, map(fold, values)))
        )

    def _gather(self, submissions: list[Submission], apart: bool) -> list[Person]:
        people: dict[object, tuple[tuple[str, str, str], list[Submission]]] = {}
        latest: dict[str, tuple[str, ...]] = {}
        placeholders, seats = self._placeholders(), self._are_seats()
        for submission in submissions:
            row = submission[0]
            id, name, group = (
                _key(row, columns) for columns in (self.ids, self.names, self.groups)
            )
            key: object = row.number
            id = "" if id in placeholders else id
            if id and not (apart or row.error or (seats and not group)):
                # A number may be mistyped, or start again in each class. REDCap gives the other
                # facts in a person's first row only.
                facts: tuple[str, ...] = (name,)
                if not self.names:
                    facts = group, _key(row, self._genders), _key(row, self._ages)
                pairs = list(zip(facts, latest.get(id, facts), strict=True))
                if all(now in ("", before) for now, before in pairs):
                    facts = tuple(before for _, before in pairs)
                latest[id] = facts
                key = id, facts
            elif name and group and not (apart or row.error or _HIDDEN_NAME.fullmatch(name)):
                # A name alone may be a namesake's.
                key = name, group, _key(row, self._genders), _key(row, self._ages)
            people.setdefault(key, ((id, name, group), []))[1].append(submission)
        repeated = sum(len(own) > 1 for _, own in people.values())
        # Where few are there twice, "time" is something else, such as the minutes taken.
        named = self.sitting and having([self.sitting], Role.SITTING)
        if not repeated or (not named and 4 * repeated < len(people)):
            self.sitting = None
        labels = (
            [self.sitting.shown(row).strip() for row in self._table.rows] if self.sitting else []
        )
        known = list(dict.fromkeys(labels))
        timed = in_time_order(known, numbers=True)
        order = {label: n for n, label in enumerate(timed or known)}
        self.ordered = bool(timed)
        # When most people are there twice, the rows are a design and not a slip.
        by_design = not self.sitting and len(people) >= 10 and 2 * repeated > len(people)
        keys = listed(self.ids or self.names + self.groups)
        if self.sitting:
            key = "file.sittings" if timed else "file.unordered_sittings"
            self.notices.append(Message(key, column=self.sitting, order=listed(order)))
        elif repeated:
            key = "file.most_repeat" if by_design else "file.repeats"
            self.notices.append(Message(key, count=repeated, columns=keys))
        return [Person(*who, self._sittings(own, order, by_design)) for who, own in people.values()]

    def _are_seats(self) -> bool:
        """With no names, numbers that run 1, 2 twice over are as likely another class's."""
        if self.names or self.sitting or len(self.ids) != 1 or self._chosen:
            return False
        cells = (row.cells[self.ids[0].position] for row in self._table.rows)
        numbers = [number for cell in cells if (number := whole_number(cell))]
        return max(numbers, default=0) < 100 and list(pairwise(numbers)).count((1, 2)) > 1

    def _placeholders(self) -> set[str]:
        """Codes such as 999 that stand for an unknown id, which is the same for many people."""
        counts = self._table.values(self.ids[0]) if len(self.ids) == 1 else Counter()
        usual = median_low(counts.values()) if counts else 0
        return {
            spelling(c)
            for c, n in counts.items()
            if n > usual + 1 and is_missing_code(c) and len(c) > 1
        }

    def _sittings(
        self, own: list[Submission], order: dict[str, int], apart: bool
    ) -> list[TimePoint]:
        if not self.sitting:
            return [TimePoint("", [each]) for each in own] if apart else [TimePoint("", own)]
        by_label: defaultdict[str, list[Submission]] = defaultdict(list)
        for submission in own:
            by_label[self.sitting.shown(submission[0]).strip()].append(submission)
        return [
            TimePoint(label, by_label[label]) for label in sorted(by_label, key=order.__getitem__)
        ]


def check_side_by_side(table: Table) -> None:
    """Two lists on one sheet would give one person another's answers."""
    for one, other in combinations(having(table.columns, Role.NAME, Role.PERSON), 2):
        if one.heading == other.heading:
            pairs = ((_key(row, [one]), _key(row, [other])) for row in table.rows)
            if any(a and b and a != b for a, b in pairs):
                raise UserError(Message("file.side_by_side", columns=listed([one, other])))


def sitting_column(table: Table) -> Column | None:
    """The column of time points. Under "time", a few values are those and timestamps are not."""
    for column in table.columns:
        values = table.values(column)
        loosely = re.fullmatch("time|t|day|week|month|year|period|时间", plain(column.heading))
        if 1 < len(values) <= _MOST_SITTINGS and (
            having([column], Role.SITTING)
            or (loosely and not any(":" in cell for cell in values) and not _are_dates(values))
        ):
            return column
    return None


def _are_dates(values: Counter[str]) -> bool:
    return any(re.search(r"\d[-/.]\d+[-/.]\d", cell) for cell in values)


def match(now: Sequence[Person], before: Sequence[Person]) -> dict[Person, Person]:
    """Each person's earlier self, by the first of these keys that only they have in both files."""
    keys: list[Callable[[Person], tuple[str, ...]]] = [
        lambda person: (person.id, person.name),
        lambda person: (person.id, person.group),
        lambda person: (person.id,),
        lambda person: (person.name, person.group),
        lambda person: (person.name,),
    ]
    pairs: dict[Person, Person] = {}
    taken: set[Person] = set()
    for key in keys:
        ours, theirs = _unique(now, key), _unique(before, key)
        for shared in ours.keys() & theirs.keys():
            one, other = ours[shared], theirs[shared]
            differ = any(
                a and b and a != b for a, b in ((one.id, other.id), (one.name, other.name))
            )
            if not (differ or one in pairs or other in taken):
                pairs[one] = other
                taken.add(other)
    return pairs


def _unique(
    people: Sequence[Person], key: Callable[[Person], tuple[str, ...]]
) -> dict[tuple[str, ...], Person]:
    counts = Counter(map(key, people))
    return {key(p): p for p in people if counts[key(p)] == 1 and all(key(p))}


def _key(row: Row, columns: Sequence[Column]) -> str:
    return "\t".join(filter(None, (spelling(column.shown(row)) for column in columns)))


@lru_cache(maxsize=4096)
def spelling(cell: str) -> str:
    """A spreadsheet drops an id's leading zeros, and pupils write their class in many ways."""
    if is_blank(cell) or is_blurred(cell) or _NOBODY.fullmatch(squeeze(cell)):
        return ""
    if (number := whole_number(cell)) is not None:
        return str(number)
    text = fold(cell)
    return re.sub(r"[ ()]", "", text.lstrip("0") if text.isdigit() else text)
