"""Tells a total headed `PHQ9` from the ninth item, whose heading may be just the same."""

import re
from collections.abc import Iterator
from itertools import islice

from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.core.matching.labels import is_missing_code, meaning
from mindgate.tables.cells import has_letters, is_tick, tick
from mindgate.tables.item_numbers import Series, family
from mindgate.tables.table import Column, Table

_ROWS = 200


def named_totals(table: Table, series: Series) -> Iterator[Column]:
    for instrument in INSTRUMENTS.values():
        if re.search(family(instrument) + r"[\W_]?#", series.stem):
            size = len(instrument.items)
            items = [column for number, column in series.numbered if number < size]
            for number, column in series.numbered:
                if number == size and items and _is_total(table, column, items, instrument):
                    yield column


def _is_total(table: Table, column: Column, items: list[Column], instrument: Instrument) -> bool:
    top = len(instrument.answers)
    ticked = {cell for item in items for cell in table.values(item)}
    codes = {tick(cell).code for cell in ticked}
    first = int(0 not in codes and top in codes)

    def answer(cell: str) -> int | None:
        code, words = tick(cell)
        value = meaning(words, instrument) if code is None else code - first
        return value if value in instrument.answers else None

    cells = {cell: n for cell, n in table.values(column).items() if not is_missing_code(cell)}
    # Large numbers, means or bands.
    unlike = [
        c for c in cells.keys() - ticked if answer(c) is None and (is_tick(c) or not has_letters(c))
    ]
    if 2 * sum(cells[cell] for cell in unlike) > sum(cells.values()):
        return True
    pairs = [
        (sum(answer(row.cells[item.position]) or 0 for item in items), given)
        for row in islice(table.rows, _ROWS)
        if (cell := row.cells[column.position]) in cells and (given := tick(cell).code) is not None
    ]
    # Small totals could be answers, so the heading must be spelt unlike the items' too.
    spellings = {re.sub(r"\d", "", item.heading) for item in items}
    apart = bool(unlike) or re.sub(r"\d", "", column.heading) not in spellings
    summed = [given >= own for own, given in pairs if own]
    return apart and sum(summed) > 0.9 * len(summed)
