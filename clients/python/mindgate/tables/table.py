"""A table of text cells, and the ways in which a user names its columns."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from xlsxwriter.utility import xl_col_to_name

from mindgate.core.errors import UserError
from mindgate.core.matching.spelling import fold, is_blank
from mindgate.core.messages import Message


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: Sequence[str]  # at least one for each column
    error: Message | None = None  # set when the cells may not be under their own headings
    doubts: Mapping[int, Sequence[str]] = {}  # by position, all that a moved cell could be


@dataclass(frozen=True, eq=False)
class Column:
    position: int
    heading: str
    question: str = ""  # from a second header row, or a variable's label
    labels: Mapping[str, str] = field(default_factory=dict)  # by code, from SPSS or Stata
    source: int | None = None  # its position in the file, if the table was reshaped

    @property
    def letter(self) -> str:
        return str(xl_col_to_name(self.position if self.source is None else self.source))

    @property
    def name(self) -> str:
        """What an option calls it."""
        return self.letter if self.source is None else self.heading

    @property
    def title(self) -> str:
        return self.question or self.heading or self.letter

    def shown(self, row: Row) -> str:
        cell = row.cells[self.position]
        return self.labels.get(cell, cell)

    def __str__(self) -> str:
        heading = " ".join(self.heading.split())
        short = heading if len(heading) <= 24 else f"{heading[:23]}…"
        return f"{self.letter} ({short})" if short else self.letter


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: list[Row]
    notices: list[Message]
    spam: frozenset[int] = frozenset()  # the numbers of rows that the survey tool distrusts
    _values: dict[Column, Counter[str]] = field(default_factory=dict, init=False, repr=False)

    def values(self, column: Column) -> Counter[str]:
        """How often each cell occurs in a column, leaving out those that mean "unanswered"."""
        if column not in self._values:
            counts = Counter(row.cells[column.position] for row in self.rows)
            for cell in [*filter(is_blank, counts)]:
                del counts[cell]
            self._values[column] = counts
        return self._values[column]

    def pooled(self, columns: Iterable[Column]) -> Counter[str]:
        return sum(map(self.values, columns), Counter[str]())

    def without(self, columns: Iterable[Column]) -> list[Column]:
        left_out = set(columns)
        return [column for column in self.columns if column not in left_out]

    def column(self, name: str) -> Column:
        """The column with this heading or, failing that, this spreadsheet letter."""
        found = self._headed(name) or [c for c in self.columns if c.letter == name.strip()]
        if not found:
            raise UserError(Message("file.no_such_column", name=name))
        if len(found) > 1:
            raise UserError(Message("file.shared_heading", columns=listed(found)))
        return found[0]

    def select(self, names: str | None) -> list[Column]:
        """The columns in a list such as `Q1,Q3` or `G:AA`, if an option gives one."""
        if not names or self._headed(names):
            return [self.column(names)] if names else []
        if "," in names:
            return [column for part in names.split(",") for column in self.select(part)]
        first, colon, last = names.partition(":")
        if not colon:
            return [self.column(names)]
        start, end = self.column(first).position, self.column(last).position
        if start > end:
            raise UserError(Message("file.backwards", names=names))
        return [column for column in self.columns if start <= column.position <= end]

    def _headed(self, name: str) -> list[Column]:
        return [column for column in self.columns if fold(column.heading) == fold(name)]


def share(cells: Counter[str], holds: Callable[[str], object]) -> float:
    return sum(count for cell, count in cells.items() if holds(cell)) / (cells.total() or 1)


def joined(rows: Sequence[Row], column: Column) -> str:
    """A person's value in a column. Rows that differ give each value, joined by " | "."""
    if len(rows) == 1:
        return column.shown(rows[0])
    return " | ".join(dict.fromkeys(cell for cell in map(column.shown, rows) if cell.strip()))


def listed(things: Iterable[object], most: int = 8) -> Message | str:
    """A list short enough for a message."""
    names = [str(thing) for thing in things]
    first, more = ", ".join(names[:most]), len(names) - most
    return Message("file.and_more", first=first, count=more) if more > 0 else first


def adjacent(columns: Iterable[Column]) -> list[list[Column]]:
    """In runs that stand side by side."""
    runs = groupby(enumerate(columns), lambda pair: pair[1].position - pair[0])
    return [[column for _, column in run] for _, run in runs]


def span(columns: Iterable[Column]) -> str:
    """Columns as `select` takes them: `B:V`, or `B,D,F:H`."""
    ends = (dict.fromkeys((run[0].name, run[-1].name)) for run in adjacent(columns))
    return ",".join(dict.fromkeys(map(":".join, ends)))


def place(rows: Iterable[Row], columns: Iterable[Column]) -> Message:
    numbers = listed((row.number for row in rows), 3)
    return Message("file.place", rows=numbers, columns=listed(columns))
