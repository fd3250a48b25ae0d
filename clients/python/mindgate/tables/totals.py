"""Holds a table's own scale totals against the order in which its items were taken to stand."""

from collections.abc import Sequence
from itertools import islice

from mindgate.core.errors import UserError
from mindgate.core.matching.spelling import squeeze, whole_number
from mindgate.core.messages import Message
from mindgate.tables.answers import Key
from mindgate.tables.item_finder import Evidence, Found
from mindgate.tables.table import Column, Table, span

_ROWS, _FEWEST_TOTALS = 200, 5


def check_totals(table: Table, found: Found, key: Key) -> None:
    """Some files put one scale's items after another's, and number them 1 to 21 all the same."""
    if found.evidence > Evidence.NAME or not found.instrument.scales[1:]:
        return
    columns = found.columns

    def adds_up(items: Sequence[Column], total: Column) -> bool:
        pairs = set()
        for row in islice(table.rows, _ROWS):
            answers = [key.values.get(row.cells[column.position]) for column in items]
            if (
                None not in answers
                and (given := whole_number(row.cells[total.position])) is not None
            ):
                pairs.add((sum(filter(None, answers)), given))
        # Doubled or not, and from 0 or from 1, a total rises in step with its sum.
        sums = {own for own, _ in pairs}
        return len(sums) >= _FEWEST_TOTALS and any(
            len({given - factor * own for own, given in pairs}) == 1 for factor in (1, 2)
        )

    for scale in found.instrument.scales:
        size, items = len(scale.items), [found.items[n] for n in scale.items if n in found.items]
        names = (scale.name[:3], scale.title["zh"])
        for total in table.without(columns):
            if any(name in squeeze(total.heading) for name in names) and not adds_up(items, total):
                for start in range(0, len(columns), size):
                    if adds_up(block := columns[start : start + size], total):
                        about = {"name": found.instrument.name, "columns": span(columns)}
                        raise UserError(
                            Message("file.totals", total=total, block=span(block), **about)
                        )
