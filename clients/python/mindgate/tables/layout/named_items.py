"""Reads `--items`, and holds it against what the headings say."""

import re

from mindgate.core.errors import UserError
from mindgate.core.instruments import INSTRUMENTS
from mindgate.core.matching.patterns import twins
from mindgate.core.matching.spelling import squeeze
from mindgate.core.messages import Message
from mindgate.tables.cells import is_tick
from mindgate.tables.layout import item_wording as wording
from mindgate.tables.layout.item_finder import USUAL
from mindgate.tables.layout.model import FormColumns, Layout, Origin
from mindgate.tables.table import Column, listed


def name_items(layout: Layout) -> None:
    """What is named replaces what was found of the same instrument, or in the same columns."""
    options = layout.options
    named = [_named(layout, text) for text in options.items or ()]
    taken = {column for each in named for column in each.items.values()}
    if len(taken) < sum(len(each.items) for each in named):
        raise UserError(Message("file.items_overlap"))
    replaced = {each.instrument for each in named}
    taken.update(layout.table.select(options.not_items) if options.not_items else ())
    layout.questionnaires = named + [
        each
        for each in layout.questionnaires
        if each.instrument not in replaced and taken.isdisjoint(each.items.values())
    ]


def _named(layout: Layout, text: str) -> FormColumns:
    table, known, found = layout.table, INSTRUMENTS, layout.questionnaires
    name, _, rest = text.partition("=")
    instrument = {squeeze(id): each for id, each in known.items()}.get(squeeze(name))
    if rest and not instrument and not any("=" in column.heading for column in table.columns):
        raise UserError(Message("file.no_such_form", name=name, forms=", ".join(known)))
    names = rest if rest and instrument else text
    parts = names.split(",") if "-" in names.split(",") else [names]
    columns = [c for part in parts for c in ([None] if part == "-" else table.select(part))]
    items = {number: column for number, column in enumerate(columns, 1) if column}
    headings = {column.heading for column in items.values()}
    if len(headings) < min(5, len(items)) and all(map(is_tick, headings)):
        raise UserError(Message("file.no_header"))
    if not (rest and instrument):
        same = [each.instrument for each in found if each.items == items]
        sized = [known[id] for id in USUAL if len(known[id].items) == len(columns)]
        likeliest = [*same, *sized, known["dass21"]][0]
        instrument = known["dass42"] if layout.options.dass42 else likeliest
    fits = max(instrument.required) <= len(columns) <= len(instrument.items)
    if not fits or len(set(items.values())) < len(items) or not items:
        count = len(set(items.values())) + len(columns) - len(items)
        raise UserError(Message("file.items_count", wanted=len(instrument.items), count=count))
    named = FormColumns(instrument, items, Origin.OPTION)
    wrong = wording.contradictions(items, instrument) or _disagreement(named, found)
    # A list gives the order column by column, but a range may overlook that Q10 stands before Q2.
    if ":" in names and not wrong:
        numbers = [(re.findall(r"\d{1,3}", c.heading) or ["0"])[-1] for c in items.values()]
        if sorted(map(int, numbers)) == [*items]:
            wrong = [items[item] for item, n in zip(items, numbers, strict=True) if item != int(n)]
    if wrong:
        about = {"count": len(wrong), "columns": listed(wrong, 3), "text": text}
        raise UserError(Message("file.contradicted", **about))
    return named


def _disagreement(named: FormColumns, found: list[FormColumns]) -> list[Column]:
    """The columns that their headings show to be other items."""
    wrong = []
    for other in (each for each in found if each.source in (Origin.NAME, Origin.WORDING)):
        numbers = {column: number for number, column in other.items.items()}
        by_words = any(wording.worded_item(column, other.instrument) for column in numbers)
        alike = len(other.instrument.items) == len(named.instrument.items) and not by_words
        there = twins(named.instrument, other.instrument)
        for number, column in named.items.items():
            if column in numbers and numbers[column] != (number if alike else there.get(number)):
                wrong.append(column)
    return wrong
