"""What a table's own totals show: that a column is no item, or that the items are out of order."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from mindgate.core.instruments import Instrument
from mindgate.core.matching.labels import is_missing_code, meaning
from mindgate.core.matching.spelling import squeeze, whole_number
from mindgate.core.messages import Message
from mindgate.tables.cells import has_letters, is_tick, tick
from mindgate.tables.layout.item_numbers import Series, family
from mindgate.tables.layout.model import Doubt, FormColumns
from mindgate.tables.table import Column, Table, span

_ROWS, _FEWEST_TOTALS = 200, 5


def named_totals(table: Table, series: Series) -> Iterator[Column]:
    """A total headed `PHQ9` has just the heading that the ninth item may have."""
    for instrument in series.named:
        size = len(instrument.items)
        items = [column for number, column in series.numbered if number < size]
        is_last = max(number for number, _ in series.numbered) <= size + 1
        if items and is_last and re.search(family(instrument) + r"[\W_]?#", series.stem):
            for number, column in series.numbered:
                if number == size and _is_total(table, column, items, instrument):
                    yield column


def _is_total(table: Table, column: Column, items: list[Column], instrument: Instrument) -> bool:
    ticked = table.pooled(items)
    codes = {tick(cell).code for cell in ticked}
    shift = int(0 not in codes and instrument.answers.stop in codes)

    def answer(cell: str, item: int = 1) -> int | None:
        value = _number(cell, instrument, shift, item)
        return value if value in instrument.answers else None

    cells = {cell: n for cell, n in table.values(column).items() if not is_missing_code(cell)}
    # Large numbers, means or bands.
    others = (cell for cell in cells.keys() - ticked if answer(cell, len(instrument.items)) is None)
    unlike = [cell for cell in others if is_tick(cell) or not has_letters(cell)]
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


def out_of_order(table: Table, form: FormColumns) -> Iterator[Doubt]:
    """Some files put one scale's items after another's, and number them 1 to 21 all the same."""
    instrument, columns = form.instrument, form.columns

    def adds_up(items: Sequence[Column], total: Column) -> bool:
        pairs = set()
        for row in islice(table.rows, _ROWS):
            cells = [item.shown(row) for item in items]
            answers = [_number(cell, instrument) for cell in cells if not is_missing_code(cell)]
            given = whole_number(row.cells[total.position])
            if len(answers) == len(items) and None not in answers and given is not None:
                pairs.add((sum(filter(None, answers)), given))
        # Doubled or not, and from 0 or from 1, a total rises in step with its sum.
        return len({own for own, _ in pairs}) >= _FEWEST_TOTALS and any(
            len({given - factor * own for own, given in pairs}) == 1 for factor in (1, 2)
        )

    for scale in instrument.scales if instrument.scales[1:] else ():
        size, items = len(scale.items), [form.items[n] for n in scale.items if n in form.items]
        names = (scale.name[:3], scale.title["zh"] or scale.name)
        for total in table.without(columns):
            if any(name in squeeze(total.heading) for name in names) and not adds_up(items, total):
                for start in range(0, len(columns), size):
                    if adds_up(block := columns[start : start + size], total):
                        about = {"name": instrument.name, "columns": span(columns)}
                        why = Message("file.totals", total=total, block=span(block), **about)
                        yield Doubt(columns, why)


def _number(cell: str, instrument: Instrument, shift: int = 0, item: int = 1) -> int | None:
    code, words = tick(cell)
    return meaning(words, instrument, item) if code is None else code - shift
