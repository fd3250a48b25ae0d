"""Finds the columns that say whose a row is, and when it was."""

import re

from mindgate.core.matching.spelling import fold
from mindgate.core.messages import Message
from mindgate.tables.headings import Heading, having, heading_of, plain
from mindgate.tables.layout.model import Doubt, Layout, Origin, Role
from mindgate.tables.layout.time_points import time_column
from mindgate.tables.table import Column

_MOST_SUBMISSIONS = 4  # of one person, on average, before a vague heading is no id's
_PLAINLY_ID = re.compile(".*(id|no|number|code|mrn|号)")
_DATE = re.compile(r"\d{1,4}[-/.年]\d\d?[-/.月]\d")
_YES_OR_NO = re.compile("yes|no|true|false|是|否")


def find_id_and_time(layout: Layout) -> None:
    table, names = layout.table, layout.filled(Role.NAME)
    facts = layout.filled(Role.NOTHING)
    emails = [c for c in facts if re.fullmatch("e ?mail( address)?|邮箱", plain(c.heading))]
    # Survey tools number their rows under "id" too.
    serial = [str(number + 1) for number in range(len(table.rows))] if names else []
    ids = [column for column in having(facts, Heading.ID) if [*table.values(column)] != serial]
    ids = [*having(facts, Heading.PERSON), *ids, *emails]
    if layout.options.person:
        ids = table.select(layout.options.person)
    elif ids := [column for column in ids if _tells_apart(layout, column)][:1]:
        layout.assign(ids, Role.PERSON, Origin.HEADING)
    time = time_column(table, ids or names) if ids or names else None
    if time and time not in (*ids, *layout.having(Role.ITEM, Role.INTERVIEW)):
        layout.assign([time], Role.TIME, Origin.HEADING if heading_of(time) else Origin.CELLS)


def _tells_apart(layout: Layout, column: Column) -> bool:
    """A column headed "student" may hold yes or no, "child" how many, and "code" a group's."""
    table, values = layout.table, layout.table.values(column)
    if all(map(_YES_OR_NO.fullmatch, map(fold, values))):
        return False
    if len(layout.having(Role.INTERVIEW)) == 1:
        return True
    others = (time_column(table), *layout.having(Role.NAME, Role.GROUP))
    places = [each.position for each in (column, *others) if each]
    rows = (row for row in table.rows if row.cells[column.position] in values)
    keys = {hash(tuple(row.cells[place] for place in places)) for row in rows}
    few = values.total() / _MOST_SUBMISSIONS
    if few <= len(keys) and len(values) >= min(5, few):
        return True
    is_plain = heading_of(column) is Heading.PERSON and _PLAINLY_ID.fullmatch(plain(column.heading))
    if not is_plain or len(values) == 1 or layout.options.row_per_person:
        return False
    # So many rows for each id are a diary's only if they are dated.
    if not any(_DATE.match(cell) for cell in table.rows[0].cells):
        cause = Message("file.cause.repeating", columns=column)
        layout.doubts.append(Doubt([column], Message("file.whose", cause=cause)))
    return True
