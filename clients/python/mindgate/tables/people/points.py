"""Whether the numbers of items that run the other way have been turned round already.

A file may hold the points that SDS's reversed items earned, and not their answers. It may hold the
places of EPDS's options, some of which are printed from the highest answer. Either would be scored
upside down, so the form's own codes are taken only on evidence.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection
from statistics import mean

from mindgate.core.errors import UserError
from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.core.matching.patterns import falling_items
from mindgate.core.matching.spelling import simplify, squeeze
from mindgate.core.messages import Message
from mindgate.tables.cells import tick
from mindgate.tables.layout.model import FormColumns, Layout
from mindgate.tables.layout.totals import SAMPLE_ROWS, is_total
from mindgate.tables.table import Row, listed, span

Read = Callable[[Row], dict[int, int]]  # the answers by item, taking numbers as the form's codes

_SCORED = re.compile(r"反向|[计得赋]分|scored|revers|recod|points|\(r\)|\d[\W_]?(r|rev|反)\W*$")
_WORDS = {"answers", "points", "places"}


def turnable(instrument: Instrument) -> tuple[Collection[int], str]:
    """The items that a file may have the other way round, and what `--numbers` then calls them."""
    if falling := falling_items(instrument):
        return falling, "places"
    points = {n: [o.points for o in item.options.values()] for n, item in instrument.items.items()}
    return [number for number, own in points.items() if own[0] > own[-1]], "points"


def are_turned(layout: Layout, form: FormColumns, items: list[int], read: Read) -> bool:
    """As `--numbers` says. Without it, the run stops unless the file shows that they are not."""
    instrument, stated, kind = form.instrument, _stated(layout), turnable(form.instrument)[1]
    if word := stated.get(squeeze(instrument.id)) or stated.get(""):
        return word == kind
    if cause := _doubt(layout, form, items, read):
        about = {"name": instrument.name, "columns": span(form.columns), "id": instrument.id}
        raise UserError(Message(f"file.{kind}", cause=cause, items=listed(items, 50), **about))
    return False


def _stated(layout: Layout) -> dict[str, str]:
    """From `sds=points,sas=answers`. A bare `points` has the empty name."""
    parts = (part.rpartition("=") for part in (layout.options.numbers or "").split(",") if part)
    stated = {squeeze(name): squeeze(word) for name, _, word in parts}
    if stated.keys() - {"", *map(squeeze, INSTRUMENTS)} or {*stated.values()} - _WORDS:
        raise UserError(Message("file.numbers_syntax"))
    return stated


def _doubt(layout: Layout, form: FormColumns, items: list[int], read: Read) -> Message | None:
    table, columns = layout.table, [form.items[item] for item in items]
    options = {n: item.options for n, item in form.instrument.items.items()}

    def points(row: Row) -> int:
        return sum(options[n][answer].points for n, answer in read(row).items())

    if not falling_items(form.instrument):
        if marked := [column for column in columns if _SCORED.search(simplify(column.heading))]:
            return Message("file.cause.scored", columns=listed(marked, 3))
        # "1. Seldom" under both kinds of item is an answer, since its points would differ.
        both = table.pooled(columns) & table.pooled({*form.columns} - {*columns})
        if any(tick(cell).words for cell in both):
            return None
        for total in table.without(layout.items()):
            if is_total(table, total, lambda row: sum(read(row).values())):
                return Message("file.cause.plain_sum", column=total)
            if is_total(table, total, points):
                return None
    # Who scores low on most items scores low on the rest too, unless those are upside down.
    agreeing: Counter[bool] = Counter()
    for row in table.rows[:SAMPLE_ROWS]:
        sides: dict[bool, list[float]] = {True: [], False: []}
        for item, answer in read(row).items():
            if len(own := {option.points for option in options[item].values()}) > 1:
                sides[item in items].append(
                    options[item][answer].points - (min(own) + max(own)) / 2
                )
        if all(sides.values()) and (product := mean(sides[True]) * mean(sides[False])):
            agreeing[product > 0] += 1
    is_clear = agreeing[True] >= max(2, 3 * agreeing[False])
    return None if is_clear else Message("file.cause.disagree")
