"""Decides which rows of a table with one answer to a row are one person's interview."""

from collections.abc import Sequence

from mindgate.core.errors import UserError
from mindgate.core.matching.spelling import is_blank
from mindgate.core.messages import Message
from mindgate.tables.cells import is_blurred
from mindgate.tables.headings import GROUPS, Role, having, role_of
from mindgate.tables.table import Column, Row, Table, listed

_ONE_EACH = (Role.NAME, Role.AGE, Role.GENDER, Role.SITTING, *GROUPS)


def person_columns(table: Table, answers: list[Column]) -> list[Column]:
    """The column that gathers rows into people, or none if each row is a person."""
    if len(answers) > 1:
        return []
    others = table.without(answers)
    candidates = having(others, Role.PERSON) or having(others, Role.ID, Role.NAME)
    candidates = [column for column in candidates if table.values(column)]
    groupings = [group_rows(table.rows, [column]) for column in candidates]
    if any(grouping != groupings[0] for grouping in groupings):
        raise _whose("groupings", columns=listed(candidates))
    if not candidates or len(groupings[0]) == len(table.rows):
        if candidates and 2 * table.values(candidates[0]).total() <= len(table.rows):
            raise UserError(Message("file.merged_cells", column=candidates[0]))
        # With no sure person column, repeats elsewhere may be what marks one person's rows.
        suspects = (
            having(others, Role.PROMPT)
            if candidates
            else having(others, Role.PROMPT, Role.SERIAL, None)
        )
        repeating = [c for c in suspects if max(table.values(c).values(), default=0) > 1]
        if repeating and not having(others, Role.PERSON):
            raise _whose("repeating", columns=listed(repeating))
        return []
    _check_one_interview_each(table, candidates, groupings[0])
    return candidates[:1]


def _check_one_interview_each(table: Table, keys: list[Column], people: list[list[Row]]) -> None:
    several = [rows for rows in people if len(rows) > 1]

    def doubt(rows: list[Row], why: str, other: Column | None = None) -> UserError:
        return _whose(why, rows=listed(row.number for row in rows), column=keys[0], other=other)

    by_name = all(role_of(key) is Role.NAME for key in keys)
    if by_name and 2 * len(several) < len(people):
        raise doubt(several[0], "namesakes")
    for column in table.columns:
        role = role_of(column)
        for rows in several:
            cells = [cell for row in rows if (cell := row.cells[column.position].strip())]
            if role in _ONE_EACH and len(set(cells)) > 1:
                raise doubt(rows, "differing", column)
            if by_name and role is Role.PROMPT and len(set(cells)) < len(cells):
                raise doubt(rows, "asked_twice", column)


def _whose(cause: str, **values: object) -> UserError:
    return UserError(Message("file.whose", cause=Message(f"file.cause.{cause}", **values)))


def group_rows(rows: list[Row], columns: Sequence[Column]) -> list[list[Row]]:
    """People in order of their first rows. A row that names nobody stands alone."""
    people: dict[object, list[Row]] = {}
    for row in rows:
        key = person_key(row, columns)
        people.setdefault(key or row.number, []).append(row)
    return list(people.values())


def person_key(row: Row, columns: Sequence[Column]) -> tuple[str, ...]:
    key = tuple(row.cells[column.position].strip() for column in columns)
    return () if all(is_blank(cell) or is_blurred(cell) for cell in key) else key
