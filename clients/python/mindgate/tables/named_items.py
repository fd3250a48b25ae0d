"""Reads `--items`, and holds it against what the headings say."""

from mindgate.core.errors import UserError
from mindgate.core.instruments import DASS21, INSTRUMENTS
from mindgate.core.matching.patterns import twins
from mindgate.core.matching.spelling import squeeze
from mindgate.core.messages import Message
from mindgate.tables import item_wording as wording
from mindgate.tables.cells import is_tick
from mindgate.tables.item_finder import DASS42, Evidence, Found, of_size
from mindgate.tables.item_numbers import family
from mindgate.tables.options import TableOptions
from mindgate.tables.table import Column, Table, listed


def with_named(table: Table, found: list[Found], options: TableOptions) -> list[Found]:
    """In the table's order. What is named replaces what was found of the same instrument."""
    named = [_named(table, text, found, options.dass42) for text in options.items or ()]
    replaced = {family(each.instrument) for each in named}
    taken = {column for each in named for column in each.items.values()}
    if len(taken) < sum(len(each.items) for each in named):
        raise UserError(Message("file.items_overlap"))
    found = named + [
        each
        for each in found
        if family(each.instrument) not in replaced and taken.isdisjoint(each.items.values())
    ]
    if options.dass42 and not any(each.instrument is DASS42 for each in found):
        raise UserError(Message("file.no_dass42"))
    return sorted(found, key=lambda each: each.columns[0].position)


def _named(table: Table, text: str, found: list[Found], long_form: bool) -> Found:
    name, _, rest = text.partition("=")
    instrument = INSTRUMENTS.get(squeeze(name)) if rest else None
    names = rest if instrument else text
    parts = names.split(",") if "-" in names.split(",") else [names]
    columns = [c for part in parts for c in ([None] if part == "-" else table.select(part))]
    items = {number: column for number, column in enumerate(columns, 1) if column}
    headings = {column.heading for column in items.values()}
    if len(headings) <= len(DASS21.answers) and all(map(is_tick, headings)):
        raise UserError(Message("file.no_header"))
    same = [each.instrument for each in found if each.items == items]
    instrument = instrument or (DASS42 if long_form else next(iter(same), of_size(columns)))
    wanted = instrument or DASS21
    if len(columns) != len(wanted.items) or len(set(items.values())) < len(items) or not items:
        count = len(set(items.values())) + len(columns) - len(items)
        raise UserError(Message("file.items_count", wanted=len(wanted.items), count=count))
    named = Found(wanted, items, Evidence.USER)
    # A list gives the order column by column, which overrules numbers that name nothing.
    least = Evidence.NAME if ":" not in names else Evidence.COUNT
    against = [each for each in found if each.evidence >= least]
    if wrong := wording.contradictions(items, wanted) or _disagreement(named, against):
        raise UserError(
            Message("file.contradicted", count=len(wrong), columns=listed(wrong, 3), text=text)
        )
    return named


def _disagreement(named: Found, found: list[Found]) -> list[Column]:
    """The columns that their headings show to be other items."""
    wrong = []
    for other in found:
        numbers = {column: number for number, column in other.items.items()}
        by_words = any(wording.worded_item(column, other.instrument) for column in numbers)
        alike = len(other.instrument.items) == len(named.instrument.items) and not by_words
        there = twins(named.instrument, other.instrument)
        if other.evidence is Evidence.COUNT and not alike:  # Q1 to Q42 may be two forms of 21
            continue
        for number, column in named.items.items():
            if column in numbers and numbers[column] != (number if alike else there.get(number)):
                wrong.append(column)
    return wrong
