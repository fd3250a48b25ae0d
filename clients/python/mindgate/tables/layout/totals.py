"""What a table's own totals show: that a column is no item, or that the items are out of order."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from mindgate.core.instruments import Instrument
from mindgate.core.matching.labels import is_missing_code, meaning
from mindgate.core.matching.spelling import squeeze, whole_number
from mindgate.core.messages import Message
from mindgate.tables.cells import has_letters, is_tick, tick
from mindgate.tables.layout.item_numbers import Series, family
from mindgate.tables.layout.model import Doubt, FormColumns
from mindgate.tables.table import Column, Row, Table, span

SAMPLE_ROWS = 200
_Sum = Callable[[Row], int | None]


def is_total(table: Table, column: Column, sum_of: _Sum, fewest: int = 5) -> bool:
    """Doubled, made an index or counted from 1, a total still rises in step with its sum."""
    cells = ((row, row.cells[column.position]) for row in table.rows[:SAMPLE_ROWS])
    given = ((row, float(cell)) for row, cell in cells if re.fullmatch(r"\d{1,4}(\.\d+)?", cell))
    pairs = {(own, total) for row, total in given if (own := sum_of(row)) is not None}
    gaps = ([total - factor * own for own, total in pairs] for factor in (1, 1.25, 2))
    return len(dict(pairs)) >= fewest and any(max(gap) - min(gap) < 1 for gap in gaps)


def named_totals(table: Table, series: Series) -> Iterator[Column]:
    """A total headed `PHQ9` has just the heading that the ninth item may have."""
    for instrument in series.named:
        size = len(instrument.items)
        items = [column for number, column in series.numbered if number < size]
        is_last = max(number for number, _ in series.numbered) <= size + 1
        if items and is_last and re.search(family(instrument) + r"[\W_]?#", series.stem):
            last = (column for number, column in series.numbered if number == size)
            yield from (column for column in last if _is_no_item(table, column, items, instrument))


def _is_no_item(table: Table, column: Column, items: list[Column], instrument: Instrument) -> bool:
    ticked, answers = table.pooled(items), range(instrument.answers.stop + 1)  # from 0 or from 1
    cells = {cell: n for cell, n in table.values(column).items() if not is_missing_code(cell)}
    # Large numbers, means or bands.
    last = len(instrument.items)
    others = (c for c in cells.keys() - ticked if _number(c, instrument, last) not in answers)
    unlike = sum(cells[cell] for cell in others if is_tick(cell) or not has_letters(cell))
    rows = table.rows[:SAMPLE_ROWS]
    pairs = ((_sum(items, instrument, row), whole_number(column.shown(row))) for row in rows)
    summed = [given >= own for own, given in pairs if own and given is not None]
    # Small totals could be answers, so the heading must be spelt unlike the items' too.
    spellings = {re.sub(r"\d", "", item.heading) for item in items}
    apart = bool(unlike) or re.sub(r"\d", "", column.heading) not in spellings
    return 2 * unlike > sum(cells.values()) or (apart and sum(summed) > 0.9 * len(summed))


def out_of_order(table: Table, form: FormColumns) -> Iterator[Doubt]:
    """Some files put one scale's items after another's, and number them 1 to 21 all the same."""
    instrument, columns = form.instrument, form.columns
    for scale in instrument.scales if instrument.scales[1:] else ():
        size, items = len(scale.items), [form.items[n] for n in scale.items if n in form.items]
        names = (scale.name[:3], scale.title["zh"] or scale.name)
        blocks = [columns[start : start + size] for start in range(0, len(columns), size)]
        for total in table.without(columns):
            sums = [items, *blocks] if any(name in squeeze(total.heading) for name in names) else []
            added = [own for own in sums if is_total(table, total, partial(_sum, own, instrument))]
            if added and added[0] is not items:
                about = {"name": instrument.name, "columns": span(columns), "total": total}
                yield Doubt(columns, Message("file.totals", block=span(added[0]), **about))


def _sum(items: Sequence[Column], instrument: Instrument, row: Row) -> int | None:
    cells = [item.shown(row) for item in items]
    answers = [None if is_missing_code(cell) else _number(cell, instrument) for cell in cells]
    return None if None in answers else sum(filter(None, answers))


def _number(cell: str, instrument: Instrument, item: int = 1) -> int | None:
    code, words = tick(cell)
    return meaning(words, instrument, item) if code is None else code
