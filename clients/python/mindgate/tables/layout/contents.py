"""Tells choices, facts and people's own words apart, by a column's heading and cells."""

from collections import Counter

from mindgate.tables import cells, headings
from mindgate.tables.cells import has_letters, has_sentences, has_speech, is_chinese, is_tick
from mindgate.tables.headings import GROUPS, Heading, heading_of, is_open, is_question
from mindgate.tables.layout.model import Origin, Role
from mindgate.tables.table import Column, Table, share

Contents = dict[Column, tuple[Role, Origin]]

TICKS = Role.QUESTION, Origin.SMALL_SET
WRITTEN = Role.WORDS, Origin.CELLS
EMPTY = Role.WORDS, Origin.EMPTY  # since somebody may write there next term
SAME = Role.NOTHING, Origin.SAME
_FACTS = dict.fromkeys(GROUPS, Role.GROUP) | {
    Heading[role.name]: role
    for role in (Role.NAME, Role.AGE, Role.GENDER, Role.EDUCATION, Role.DURATION, Role.PROMPT)
}
_FACTS[Heading.DETAIL] = Role.QUESTION
SHORTEST_RUN = 5  # of tick boxes that may be a questionnaire
_FEWEST_STATEMENTS = 14
_SAMPLE = 2_000  # of a column's distinct cells


def column_contents(table: Table) -> Contents:
    said = {column: _said(table, column) for column in table.columns}
    found = {column: _alone(table, column, said[column]) for column in table.columns}
    # Labels that we do not know show themselves by recurring from one column to the next.
    block: list[Column] = []
    for column in table.columns:
        fits = heading_of(column) is None and found[column][0] is not Role.NOTHING
        block = [*block[-2:], column] if fits and len(said[column]) <= 8 else []
        if len(block) == 3 and _share_labels([said[each] for each in block]):
            found |= dict.fromkeys(block, TICKS)
    # Options may be whole statements, as a few numbered answers to an interview are not.
    statements = [
        column
        for column, own in said.items()
        if found[column] == WRITTEN and not (heading_of(column) or is_open(column))
        if 1 < len(own) <= 8 and own.total() >= max(4 * len(own), len(table.rows) / 2)
    ]
    is_form = len(statements) >= _FEWEST_STATEMENTS
    return found | {column: TICKS for column in statements if is_form or not is_question(column)}


def is_same_for_all(table: Table, column: Column) -> bool:
    """A sentence that stands in every row is the survey's own."""
    values = table.values(column)
    return len(values) == 1 and values.total() == len(table.rows) > 3 and has_sentences(values)


def _alone(table: Table, column: Column, said: Counter[str]) -> tuple[Role, Origin]:
    values, heading = table.values(column), heading_of(column)
    invites = heading in (Heading.ANSWER, Heading.NOTE) or is_open(column)
    # 学校 or "free time" may be a topic, and not a fact.
    may_be_topic = heading in (*GROUPS, Heading.RECORD, Heading.DETAIL)
    is_topic = may_be_topic and share(said, lambda cell: has_speech([cell])) > 0.5
    if heading and heading not in headings.MAY_HOLD_ANSWERS and not is_topic:
        return _FACTS.get(heading, Role.NOTHING), Origin.HEADING
    if not values:
        return EMPTY
    if share(said, is_tick) > 0.5:
        return TICKS
    if not (heading or invites) and is_same_for_all(table, column):
        return SAME
    if not any(map(has_letters, values)):
        return Role.QUESTION, Origin.CELLS
    if not (heading or invites) and share(said, cells.IDENTITY.fullmatch) > 0.5:
        return Role.NOTHING, Origin.CELLS
    if not heading and _is_small_set(said, len(table.rows), invites):
        return TICKS
    # An occupation or a town, which everybody gives in a word or two.
    brief = not (heading or invites or any(map(is_chinese, values)) or has_sentences(values))
    if brief and 2 * values.total() > len(table.rows):
        return Role.QUESTION, Origin.CELLS
    return WRITTEN


def _is_small_set(said: Counter[str], rows: int, invites: bool) -> bool:
    """Whether most people gave one of a few cells. Chinese is checked in full either way."""
    size, total = len(said), said.total()
    if 2 * total < rows or has_speech(said if invites or size > 8 else filter(is_chinese, said)):
        return False
    if invites:
        return size <= 8 and total >= max(10, 3 * size) and not any(map(is_chinese, said))
    once = sum(count == 1 for count in said.values())
    return total >= max(6, 2 * size) if size <= 8 else 20 * once <= total >= 5 * size


def _share_labels(own: list[Counter[str]]) -> bool:
    pooled = sum(own, Counter[str]())
    shared = all(any(count < pooled[cell] for cell, count in said.items()) for said in own)
    few = 1 < len(pooled) <= min(7, pooled.total() / 2)
    return shared and few and any(map(has_letters, pooled)) and not has_speech(pooled)


def _said(table: Table, column: Column) -> Counter[str]:
    """没有 is as much an answer to an open question as a label, so it counts for neither."""
    values = table.values(column).most_common(_SAMPLE)
    return Counter({cell: count for cell, count in values if not cells.is_stock(cell)})
