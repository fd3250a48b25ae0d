"""What a layout is: a role for every column of a table."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from functools import cached_property
from typing import NamedTuple

from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.core.matching.patterns import twins
from mindgate.core.messages import Message
from mindgate.tables.cells import group_spelling
from mindgate.tables.options import TableOptions
from mindgate.tables.table import Column, Row, Table

DASS = ("dass21", "dass42")


class Role(StrEnum):
    ITEM = auto()
    PERSON = auto()  # their id
    NAME = auto()
    TIME = auto()  # the time point
    GROUP = auto()
    AGE = auto()
    GENDER = auto()
    EDUCATION = auto()
    DURATION = auto()
    QUESTION = auto()  # the heading asks, and the cell is a choice or a number
    WORDS = auto()  # their own, which are checked for risk
    INTERVIEW = auto()  # their own words, which also give an estimate
    PROMPT = auto()  # the interviewer's words
    NOTHING = auto()
    IN_DOUBT = "?"


class Origin(StrEnum):
    """What a role rests on. Items' sources come first, from the weakest."""

    NUMBERS = auto()  # as many as a form has, with its own labels or an option that expects it
    NAME = auto()  # numbered after the form's name
    WORDING = auto()
    OPTION = auto()
    LAYOUT = auto()
    HEADING = auto()
    CELLS = auto()
    SMALL_SET = auto()
    SAME = auto()  # for everybody
    EMPTY = auto()


@dataclass(frozen=True, eq=False)
class FormColumns:
    instrument: Instrument
    items: dict[int, Column]  # by number
    source: Origin
    label: str = ""  # of its time point, if the table has this instrument more than once
    ordered: bool = False  # whether those stand in order of time

    @property
    def columns(self) -> list[Column]:
        return sorted(self.items.values(), key=lambda column: column.position)

    def as_dass21(self) -> "FormColumns":
        """The DASS-21 within a DASS-42. Any other form stays as it is."""
        if self.instrument.id != "dass42":
            return self
        places = twins(INSTRUMENTS["dass21"], self.instrument).items()
        items = {item: self.items[there] for item, there in places if there in self.items}
        return replace(self, instrument=INSTRUMENTS["dass21"], items=items)


class Doubt(NamedTuple):
    columns: list[Column]
    why: Message  # with the option that settles it


@dataclass
class Layout:
    table: Table
    options: TableOptions
    row_per_item: bool = False  # in the file, which `table` has reshaped
    roles: dict[Column, tuple[Role, Origin]] = field(default_factory=dict)
    questionnaires: list[FormColumns] = field(default_factory=list)
    merge: dict[str, list[str]] = field(default_factory=dict)  # each group's other names
    doubts: list[Doubt] = field(default_factory=list)
    notices: list[Message] = field(default_factory=list)
    unscored: list[Message] = field(default_factory=list)  # what a reader must know was left out

    def having(self, *roles: Role) -> list[Column]:
        return [column for column in self.table.columns if self.roles[column][0] in roles]

    def filled(self, *roles: Role) -> list[Column]:
        return [column for column in self.having(*roles) if self.table.values(column)]

    def assign(self, columns: Iterable[Column], role: Role, source: Origin) -> None:
        self.roles |= dict.fromkeys(columns, (role, source))

    def add_form(self, form: FormColumns) -> None:
        self.questionnaires.append(replace(form, items=dict(sorted(form.items.items()))))
        self.assign(form.columns, Role.ITEM, form.source)

    def answered(self) -> list[FormColumns]:
        return [form for form in self.questionnaires if self.table.pooled(form.columns)]

    def items(self) -> dict[Column, tuple[FormColumns, int]]:
        return {c: (each, n) for each in self.questionnaires for n, c in each.items.items()}

    def group(self, column: Column, row: Row) -> str:
        cell = column.shown(row).strip()
        return self._merged.get(group_spelling(cell), cell)

    @cached_property
    def _merged(self) -> dict[str, str]:
        return {group_spelling(n): name for name, own in self.merge.items() for n in (name, *own)}
