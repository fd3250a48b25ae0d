"""Whether the numbers of items that run the other way have been turned round already.

A file may hold the points that SDS's reversed items earned, and not their answers. It may hold the
places of EPDS's options, some of which are printed from the highest answer. Either would be scored
upside down, so the form's own codes are taken only on evidence.
"""

import re
from collections.abc import Callable, Collection
from statistics import correlation, fmean

from mindgate.core.errors import UserError
from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.core.matching.patterns import falling_items
from mindgate.core.matching.spelling import simplify, squeeze
from mindgate.core.messages import Message
from mindgate.tables.layout.model import FormColumns, Layout
from mindgate.tables.layout.totals import SAMPLE_ROWS, is_total
from mindgate.tables.options import load_layout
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
    options, instrument, kind = layout.options, form.instrument, turnable(form.instrument)[1]
    word, agreement = _stated(options.numbers, instrument), _agreement(layout, form, items, read)
    about = {"name": instrument.name, "columns": span(form.columns), "id": instrument.id}
    if not word and (cause := _doubt(layout, form, items, read, agreement > 0)):
        raise UserError(Message(f"file.{kind}", cause=cause, items=listed(items, 50), **about))
    if word and agreement == (1 if word == kind else -1):
        layout.unscored.append(why := Message("file.against_numbers", word=word, **about))
        if options.layout and load_layout(options.layout).get("numbers") == options.numbers:
            raise UserError(Message("file.layout.numbers", why=why))  # It was said of another file.
    return word == kind


def _stated(numbers: str | None, instrument: Instrument) -> str | None:
    """From `sds=points,sas=answers`. A bare word is for each form that it can be said of."""
    parts = (part.rpartition("=") for part in (numbers or "").split(",") if part)
    stated = {squeeze(name): squeeze(word) for name, _, word in parts}
    words = {"points", "places" if falling_items(instrument) else "answers"}
    word = stated.get(squeeze(instrument.id), stated.get("") if stated.get("") in words else None)
    is_known = stated.keys() <= {"", *map(squeeze, INSTRUMENTS)} and {*stated.values()} <= _WORDS
    if not is_known or word not in {*words, None}:
        raise UserError(Message("file.numbers_syntax"))
    return word


def _doubt(
    layout: Layout, form: FormColumns, items: list[int], read: Read, agrees: bool
) -> Message | None:
    table, own, columns = layout.table, form.instrument.items, [form.items[n] for n in items]
    if not falling_items(form.instrument):
        if marked := [c for c in columns if _SCORED.search(simplify(c.heading))]:
            return Message("file.cause.scored", columns=listed(marked, 3))
        for total in table.without(layout.items()):
            if is_total(table, total, lambda row: sum(read(row).values()), fewest=3):
                return Message("file.cause.plain_sum", column=total)
            agrees |= is_total(
                table, total, lambda r: sum(own[n].options[a].points for n, a in read(r).items())
            )
    return None if agrees else Message("file.cause.disagree")


def _agreement(layout: Layout, form: FormColumns, items: list[int], read: Read) -> int:
    """1 if people's points in these items go with their others, -1 if against, and 0 if unclear.

    Neither sign is enough alone: a class may be low on both, or tick one option throughout.
    """
    pairs = []
    for row in layout.table.rows[:SAMPLE_ROWS]:
        sides: tuple[list[float], list[float]] = [], []
        for item, answer in read(row).items():
            points = {a: each.points for a, each in form.instrument.items[item].options.items()}
            sides[item in items].append(points[answer] - fmean(points.values()))
        pairs += [(fmean(sides[0]), fmean(sides[1]))] if all(sides) else []
    if min(len({pair[side] for pair in pairs}) for side in (0, 1)) < 2:
        return 0
    r, least = correlation(*zip(*pairs, strict=True)), min(0.95, max(0.2, 2 / len(pairs) ** 0.5))
    alike, unlike = (sum(a * b * r * sign > 0 for a, b in pairs) for sign in (1, -1))
    return (1 if r > 0 else -1) if abs(r) >= least and alike >= max(2, 3 * unlike) else 0
