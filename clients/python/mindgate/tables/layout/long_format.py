"""Reshapes a table with a row for each item into one with a row for each form."""

import re

from mindgate.core.errors import UserError
from mindgate.core.messages import Message
from mindgate.tables.cells import is_tick
from mindgate.tables.formats.limits import MAX_COLUMNS, check_shape
from mindgate.tables.headings import Heading, having, plain
from mindgate.tables.layout.time_points import time_column
from mindgate.tables.options import TableOptions
from mindgate.tables.table import Column, Row, Table, joined, listed, share

_ITEM = re.compile("name|key|var|field( name)?|measure|变量")
_VALUE = re.compile("(item |answer |response )?(value|score)|rating|resp|val|得分|分[值数]|选项")
_FORM = re.compile("(questionnaire|instrument|scale|survey|form|test|measure)( name)?|量表|问卷")


def widened(table: Table, options: TableOptions) -> Table | None:
    """None if the table is not laid out so."""
    items = having(table.columns, Heading.PROMPT) or _headed(table, _ITEM)
    items = [c for c in items if 2 <= len(table.values(c)) <= MAX_COLUMNS][:2]
    headed = {*having(table.columns, Heading.ANSWER), *_headed(table, _VALUE)}
    ticked = [c for c in table.columns if items and share(table.values(c), is_tick) > 0.5]
    values = [column for column in ticked if column in headed]
    if not values or len(having(ticked, None, Heading.ANSWER)) >= 7:
        return None
    value, form = values[0], [column for column in _headed(table, _FORM) if column not in items][:1]
    others = table.without([*items, *values, *form])
    keys = table.select(options.person) or _person(table, others)
    keys += filter(None, [time_column(table)])

    places: dict[str, Column] = {}
    forms: list[tuple[list[Row], dict[int, str]]] = []
    current: dict[tuple[str, ...], int] = {}
    for row in table.rows:
        heading = "_".join(column.shown(row).strip() for column in [*form, items[0]])
        question = items[1].shown(row) if items[1:] else ""
        if heading not in places:
            position = len(others) + len(places)
            places[heading] = Column(position, heading, question, value.labels, value.position)
        position, key = places[heading].position, tuple(row.cells[c.position].strip() for c in keys)
        # An item that a person has already answered begins their next submission.
        if key not in current or position in forms[current[key]][1]:
            if not keys and forms:
                raise UserError(Message("file.long_nobody", column=items[0]))
            current[key] = len(forms)
            forms.append(([], {}))
        forms[current[key]][0].append(row)
        forms[current[key]][1][position] = row.cells[value.position]
    check_shape(len(forms), len(others) + len(places))

    kept = [Column(n, c.heading, c.question, c.labels, c.position) for n, c in enumerate(others)]
    rows = []
    for own, said in forms:
        cells = [joined(own, column) for column in others]
        cells += [said.get(column.position, "") for column in places.values()]
        unsure = (row.doubts.get(value.position) for row in own)
        doubts = {position: each for position, each in zip(said, unsure, strict=True) if each}
        error = next((row.error for row in own if row.error), None)
        rows.append(Row(own[0].number, cells, error, doubts))
    notice = Message("file.long", items=items[0], values=value, keys=listed(keys) or "-")
    return Table([*kept, *places.values()], rows, [*table.notices, notice], table.spam)


def _headed(table: Table, heading: re.Pattern[str]) -> list[Column]:
    return [column for column in table.columns if heading.fullmatch(plain(column.heading))]


def _person(table: Table, columns: list[Column]) -> list[Column]:
    """All that tell people apart, since an id may start again in each class."""
    repeating = [column for column in columns if len(table.values(column)) < len(table.rows)]
    named = having(repeating, Heading.PERSON, Heading.ID, Heading.NAME)
    return named and named + having(repeating, Heading.CLASS, Heading.SITE)
