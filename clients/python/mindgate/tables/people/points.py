"""Whether a file holds the answers to reversed items, or the points that they already earned."""

import re
from collections.abc import Iterator
from itertools import islice

from mindgate.core.errors import UserError
from mindgate.core.instruments import INSTRUMENTS
from mindgate.core.matching.spelling import simplify, squeeze
from mindgate.core.messages import Message
from mindgate.tables.cells import tick
from mindgate.tables.layout.item_numbers import REVERSED, reversed_items
from mindgate.tables.layout.model import FormColumns, Layout
from mindgate.tables.table import Column, Row, listed, span

_ROWS = 200
_SCORED = re.compile(rf"反向|[计得赋]分|scored|revers|recod|points|\(r\)|{REVERSED.pattern}")
_TOTAL = re.compile("total|sum|score|index|raw|[总粗得]分|标准分|原始分|合计")


def holds_points(layout: Layout, form: FormColumns) -> bool:
    """As `--numbers` says. Without that they are answers, unless the file puts it in doubt."""
    instrument, stated = form.instrument, _stated(layout)
    if word := stated.get(squeeze(instrument.id)) or stated.get(""):
        return word == "points"
    columns = [form.items[n] for n in reversed_items(instrument) if n in form.items]
    if total := next(_unreversed_totals(layout, form), None):
        cause = Message("file.cause.plain_sum", column=total)
    elif marked := [column for column in columns if _SCORED.search(simplify(column.heading))]:
        cause = Message("file.cause.scored", columns=listed(marked, 3))
    else:
        return False
    about = {"name": instrument.name, "columns": span(form.columns), "id": instrument.id}
    raise UserError(Message("file.points", cause=cause, **about))


def _stated(layout: Layout) -> dict[str, str]:
    """From `sds=points,sas=answers`. A bare `points` has the empty name."""
    parts = (part.rpartition("=") for part in (layout.options.numbers or "").split(",") if part)
    stated = {squeeze(name): squeeze(word) for name, _, word in parts}
    if stated.keys() - {"", *map(squeeze, INSTRUMENTS)} or {*stated.values()} - {
        "answers",
        "points",
    }:
        raise UserError(Message("file.numbers_syntax"))
    return stated


def _unreversed_totals(layout: Layout, form: FormColumns) -> Iterator[Column]:
    """Columns that add up the cells as they stand: of a scale, of the form or of every form."""
    table, instrument, items = layout.table, form.instrument, layout.items()
    turned = [form.items[n] for n in reversed_items(instrument) if n in form.items]
    low, high = instrument.answers[0], instrument.answers[-1]
    # Answers in the middle of the range add up alike either way, and so show nothing.
    rows = islice(table.rows, _ROWS)
    telling = [row for row in rows if 2 * _sum(row, turned) != (low + high) * len(turned)]
    parts = [(form.columns, 1.0), ([*items], 1.0)]
    for scale in instrument.scales:
        own = [form.items[n] for n in scale.items if n in form.items]
        factor = 1 / len(scale.items) if scale.is_mean else scale.multiplier
        parts += [(own, 1.0), (own, factor)] if {*own} & {*turned} else []
    for columns, factor in parts:
        sums = [(row, factor * _sum(row, columns)) for row in telling]
        for total in table.without(items):
            cells = ((row.cells[total.position].strip(), own) for row, own in sums)
            pairs = [(float(c), own) for c, own in cells if re.fullmatch(r"\d{1,4}(\.\d+)?", c)]
            same = [own for given, own in pairs if abs(given - own) < min(1, factor)]
            is_total = len({*same}) >= 3 or _TOTAL.search(simplify(total.heading))
            if is_total and len(same) > 0.8 * len(pairs):
                yield total


def _sum(row: Row, columns: list[Column]) -> int:
    return sum(tick(row.cells[column.position]).code or 0 for column in columns)
