"""Puts the cells of a CSV row that has too many or too few back under their headings."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from mindgate.core.matching.spelling import is_blank
from mindgate.core.messages import Message
from mindgate.tables.cells import has_letters, is_tick
from mindgate.tables.headings import invites_words
from mindgate.tables.table import Column, Row, listed

_SAMPLE_ROWS = 500
_MOST_SHIFTED = 30  # cells, in a row with several slips
_MOST_SLIPPED = 2  # a row that lacks more cells than a hand may leave out has stopped early


def fitted(rows: list[Row], columns: list[Column], width: int) -> tuple[list[Row], list[Message]]:
    """A row that fits in more than one way gets an error, and all that each cell could be."""
    needed = columns[-1].position + 1
    # Some programs end every row but the header with a delimiter.
    usual, count = Counter(len(row.cells) for row in rows).most_common(1)[0]
    widest = max(width, usual) if count > 0.8 * len(rows) else width

    def is_sound(row: Row) -> bool:
        return needed <= len(row.cells) <= widest and not "".join(row.cells[width:]).strip()

    sound = list(filter(is_sound, rows))
    if len(sound) == len(rows):
        return rows, []
    shapes, mended = [{""} for _ in range(min((len(r.cells) for r in sound), default=needed))], []
    for column in columns:
        shapes[column.position] |= _shapes(column, sound[:_SAMPLE_ROWS])
    # Others drop the empty cells at the end of a row. Ticks that are a few short may be slips.
    short = [needed - len(row.cells) for row in rows if 1 < len(row.cells) < needed]
    trimmed = len(short) > 1 and all(row.cells[-1].strip() for row in rows)
    trimmed = trimmed and ("words" in shapes[needed - 1] or max(short) > _MOST_SLIPPED)

    def fit(row: Row) -> Row:
        missing, tail = max(needed - len(row.cells), 0), "".join(row.cells[needed - 1 :])
        found = _with_one_slip(row.cells, shapes[:needed] if missing else shapes)
        readings = found or _shifted(row.cells, needed)
        options = enumerate([*dict.fromkeys(cells)] for cells in zip(*readings, strict=True))
        doubts = {position: own for position, own in options if own[1:]}
        only_words = all("words" in shapes[position] for position in doubts)
        is_plain = trimmed or only_words or not 0 < missing <= _MOST_SLIPPED
        stopped = is_plain and not tail and readings[0][: len(row.cells)] == row.cells[:needed]
        # A cell by itself is rather the rest of a comment that had a line break.
        if found and row.cells[1:] and (stopped or not doubts):
            mended.append(row.number)
            return Row(row.number, readings[0])
        error = Message("file.width", row=row.number, cells=len(row.cells), headings=width)
        return Row(row.number, readings[0], error, doubts)

    rows = [row if is_sound(row) else fit(row) for row in rows]
    return rows, [Message("file.mended", rows=listed(mended))] if mended else []


def _with_one_slip(cells: Sequence[str], shapes: list[set[str]]) -> list[tuple[str, ...]]:
    """The row with its gap or its spare cells at the last place where they fit, and the first."""
    spare, own = len(cells) - len(shapes), [*map(_shape, cells)]
    taken, both = max(spare + 1, 0), range(min(len(cells), len(shapes)))
    last = next((n for n in both if own[n] not in shapes[n]), len(cells) - taken)
    first = next((len(cells) - taken - n for n in both if own[~n] not in shapes[~n]), 0)

    def inside(place: int) -> list[str]:
        return [""] * -spare or [",".join(filter(str.strip, cells[place : place + taken]))]

    places = [
        place
        for place in range(first, last + 1)
        if shapes[place].issuperset(own[place : place + taken])
        or _shape(inside(place)[0]) in shapes[place] & {"words", "label"}
    ]
    return [(*cells[:p], *inside(p), *cells[p + taken :]) for p in places[-1:] + places[:1]]


def _shifted(cells: Sequence[str], width: int) -> list[tuple[str, ...]]:
    """The row as it stands, and moved by each number of places that its slips may add up to."""
    spare, gap = len(cells) - width, [""] * (width - len(cells))
    whole = (*cells[: width - 1], ",".join(cells[width - 1 :]), *gap)[:width]
    shifts = {*range(max(spare, -_MOST_SHIFTED), 0), *range(1, min(spare, _MOST_SHIFTED)), spare}
    return [whole, *((*gap, *cells, *gap)[len(gap) + by :][:width] for by in shifts)]


def _shapes(column: Column, sound: list[Row]) -> set[str]:
    counts = Counter(filter(None, (_shape(row.cells[column.position]) for row in sound)))
    shapes = {shape for shape, count in counts.items() if 5 * count >= counts.total()}
    if "words" in shapes or (invites_words(column) and "digit" not in shapes):
        shapes |= {"words", "label"}
    return shapes or {"digit", "label", "words", "number"}


@lru_cache(maxsize=4096)
def _shape(cell: str) -> str:
    if is_blank(cell):
        return ""
    if has_letters(cell):
        return "label" if is_tick(cell) else "words"
    return "digit" if is_tick(cell) else "number"
