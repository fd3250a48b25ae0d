"""Reads interviews: a column for each answer, or a row for each with a column for the person."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mindgate.core.errors import UserError
from mindgate.core.matching.spelling import is_blank
from mindgate.core.messages import Message
from mindgate.tables.cells import is_blurred
from mindgate.tables.headings import Heading, having, heading_of
from mindgate.tables.layout.model import Layout, Role
from mindgate.tables.table import Column, Row, listed, place


@dataclass(frozen=True, slots=True)
class TextCell:
    text: str
    row: int
    column: Column
    # Where it is sent with its question. A cell is the same answer with them or without.
    question: str = field(default="", compare=False)
    chosen: bool = field(default=False, compare=False)


class Interview(NamedTuple):
    rows: list[Row]
    answers: list[TextCell]
    error: Message | None  # why they are unfit for an estimate


def read_interviews(layout: Layout) -> list[Interview]:
    """A notice of how goes to the layout's."""
    table, options, columns = layout.table, layout.options, layout.having(Role.INTERVIEW)
    if options.person and options.row_per_person:
        raise UserError(Message("file.person_and_rows"))
    keys = []
    if not (layout.questionnaires or options.row_per_person):
        keys = table.select(options.person) or _person_column(layout, columns)
    how = "file.gathered" if keys else "file.row_per_person"
    layout.notices.append(Message(how, columns=listed(columns, 50), keys=listed(keys)))
    return [_interview(rows, columns, keys) for rows in _gathered(table.rows, keys)]


def _interview(rows: list[Row], columns: list[Column], keys: list[Column]) -> Interview:
    error = next((row.error for row in rows if row.error), None)
    if keys and not _key(rows[0], keys):
        error = Message("file.nobody", place=place(rows[:1], keys))
    cells = (TextCell(row.cells[c.position], row.number, c) for row in rows for c in columns)
    return Interview(rows, [cell for cell in cells if not is_blank(cell.text)], error)


def _person_column(layout: Layout, answers: list[Column]) -> list[Column]:
    """The column that gathers rows into people, or none if each row is a person."""
    if len(answers) > 1:
        return []
    table, ids = layout.table, layout.filled(Role.PERSON, Role.NOTHING)
    # A column headed "id" may only number the rows.
    sure = [c for c in layout.filled(Role.PERSON) if heading_of(c) is not Heading.ID]
    candidates = sure or [*having(ids, Heading.ID), *layout.filled(Role.NAME)]
    groupings = [_gathered(table.rows, [column]) for column in candidates]
    if any(grouping != groupings[0] for grouping in groupings):
        raise _whose("groupings", columns=listed(candidates))
    if candidates and len(groupings[0]) < len(table.rows):
        _check_one_interview_each(layout, candidates, groupings[0])
        return candidates[:1]
    if candidates and 2 * table.values(candidates[0]).total() <= len(table.rows):
        raise UserError(Message("file.merged_cells", column=candidates[0]))
    # With no sure person column, repeats elsewhere may be what marks one person's rows.
    suspects = (Heading.PROMPT,) if candidates else (Heading.PROMPT, Heading.SERIAL, None)
    others = having(table.without(answers), *suspects)
    repeating = [column for column in others if max(table.values(column).values(), default=0) > 1]
    if repeating and not sure:
        raise _whose("repeating", columns=listed(repeating))
    return []


def _check_one_interview_each(layout: Layout, keys: list[Column], people: list[list[Row]]) -> None:
    several = [rows for rows in people if len(rows) > 1]

    def doubt(rows: list[Row], why: str, other: Column | None = None) -> UserError:
        return _whose(why, rows=listed(row.number for row in rows), column=keys[0], other=other)

    by_name = set(keys) <= set(layout.having(Role.NAME))
    if by_name and 2 * len(several) < len(people):
        raise doubt(several[0], "namesakes")
    one_each = layout.having(Role.NAME, Role.AGE, Role.GENDER, Role.TIME, Role.GROUP)
    for column in one_each + (layout.having(Role.PROMPT) if by_name else []):
        for rows in several:
            cells = [cell for row in rows if (cell := row.cells[column.position].strip())]
            if column in one_each and len(set(cells)) > 1:
                raise doubt(rows, "differing", column)
            if column not in one_each and len(set(cells)) < len(cells):
                raise doubt(rows, "asked_twice", column)


def _whose(cause: str, **values: object) -> UserError:
    return UserError(Message("file.whose", cause=Message(f"file.cause.{cause}", **values)))


def _gathered(rows: list[Row], columns: Sequence[Column]) -> list[list[Row]]:
    """People in order of their first rows. A row that names nobody stands alone."""
    people: dict[object, list[Row]] = {}
    for row in rows:
        people.setdefault(_key(row, columns) or row.number, []).append(row)
    return list(people.values())


def _key(row: Row, columns: Sequence[Column]) -> tuple[str, ...]:
    key = tuple(row.cells[column.position].strip() for column in columns)
    return () if all(is_blank(cell) or is_blurred(cell) for cell in key) else key
