"""Puts the cells of a CSV row that has too many or too few back under their headings."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from mindgate.core.matching.spelling import is_blank
from mindgate.core.messages import Message
from mindgate.tables.cells import has_letters, is_tick
from mindgate.tables.headings import invites_words
from mindgate.tables.table import Column, Row, listed

_TICKS, _TEXT = {"digit", "label"}, {"words", "label"}
_SAMPLE_ROWS = 500
_MOST_STRAYS = 30  # in a row; the search is quadratic in them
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
    shapes, mended = _Shapes(columns, sound[:_SAMPLE_ROWS]), []
    # Others drop the empty cells at the end of a row. Ticks that are a few short may be slips.
    short = [row.cells for row in rows if 1 < len(row.cells) < needed]
    trimmed = (
        len(short) > 1
        and all(row.cells[-1].strip() for row in rows)
        and all(map(shapes.suits, short))
        and (shapes.ends_in_words or needed - min(map(len, short)) > _MOST_SLIPPED)
    )

    def fit(row: Row) -> Row:
        missing = max(needed - len(row.cells), 0)
        padded = (*row.cells, *[""] * missing)
        # A cell by itself is rather the rest of a comment that had a line break.
        stopped = len(row.cells) > 1 and missing > (0 if trimmed else _MOST_SLIPPED)
        if stopped and shapes.suits(padded):
            return Row(row.number, padded)
        options = shapes.options(row.cells, needed if missing else max(needed, shapes.width))
        cells = tuple(each[0] for each in options)
        doubts = {position: each for position, each in enumerate(options) if each[1:]}
        if row.cells[1:] and (not doubts or (stopped and cells == padded)):
            mended.append(row.number)
            return Row(row.number, cells)
        error = Message("file.width", row=row.number, cells=len(row.cells), headings=width)
        return Row(row.number, cells, error, missing if cells == padded else 0, doubts)

    rows = [row if is_sound(row) else fit(row) for row in rows]
    return rows, [Message("file.mended", rows=listed(mended))] if mended else []


class _Shapes:
    """What each column holds, going by the sound rows."""

    def __init__(self, columns: list[Column], sound: list[Row]) -> None:
        self.width = min((len(row.cells) for row in sound), default=0)
        self._shapes: defaultdict[int, set[str]] = defaultdict(set)
        for column in columns:
            counts = Counter(filter(None, (_shape(row.cells[column.position]) for row in sound)))
            shapes = {shape for shape, count in counts.items() if 5 * count >= counts.total()}
            if "words" in shapes or (invites_words(column) and "digit" not in shapes):
                shapes |= _TEXT
            self._shapes[column.position] = shapes or {*_TICKS, *_TEXT, "number"}
        self.ends_in_words = not self._shapes[columns[-1].position] <= _TICKS

    def suits(self, cells: Sequence[str]) -> bool:
        return not any(self._misfits(position, cell) for position, cell in enumerate(cells))

    def options(self, cells: Sequence[str], width: int) -> list[list[str]]:
        """Each column's cells in the readings that fit best. The first moves the fewest."""
        if abs(spare := len(cells) - width) > _MOST_STRAYS:
            gap = [""] * -spare
            first = [*cells[: width - 1], ",".join(cells[width - 1 :]), *gap][:width]
            return [list(pair) for pair in zip(first, [*gap, *cells][-width:], strict=True)]
        # The least cost of reading the columns so far, by how many of the cells they took.
        costs, steps = {0: 0}, []
        for position in range(width):
            ways: defaultdict[int, list[tuple[int, int, str]]] = defaultdict(list)
            for start, before in costs.items():
                for end in _ends(start, len(cells), width - position):
                    cost, cell = self._read(position, cells[start:end], position == width - 1)
                    ways[end].append((before + cost, start, cell))
            costs = {end: min(own)[0] for end, own in ways.items()}
            steps.append({end: [w for w in own if w[0] == costs[end]] for end, own in ways.items()})
        options, ends = [], [len(cells)]
        for step in reversed(steps):
            best = [way for end in ends for way in sorted(step[end], reverse=spare < 0)]
            options.append(list(dict.fromkeys(cell for _, _, cell in best)))
            ends = list(dict.fromkeys(start for _, start, _ in best))
        return options[::-1]

    def _read(self, position: int, pieces: Sequence[str], last: bool) -> tuple[int, str]:
        """The pieces as one cell, and how unlikely that is. Spare delimiters may end a row."""
        cell, shapes = ",".join(filter(str.strip, pieces)), self._shapes[position]
        kinds = [_shape(piece) for piece in pieces if piece.strip() or not last]
        answers = sum(kind in ("", *_TICKS) for kind in kinds)
        if len(pieces) < 2 or (answers < 2 and len(kinds) > 1 and _shape(cell) == "label"):
            return self._misfits(position, cell), cell
        if shapes <= _TICKS:
            return len(kinds[1:]) + sum(self._misfits(position, p) for p in pieces), cell
        # An answer that ends up in a name or a comment may as well be one too many among the items.
        return max(answers, self._misfits(position, cell)), cell

    def _misfits(self, position: int, cell: str) -> bool:
        return bool(shape := _shape(cell)) and shape not in self._shapes[position]


def _ends(start: int, count: int, columns: int) -> Iterator[int]:
    """Where a column's cells may end, with so many columns left to fill."""
    spare = count - start - columns
    ends = range(start + 1, start + spare + 2) if spare >= 0 else range(start, start + 2)
    return (end for end in ends if end <= count)


@lru_cache(maxsize=4096)
def _shape(cell: str) -> str:
    if is_blank(cell):
        return ""
    if has_letters(cell):
        return "label" if is_tick(cell) else "words"
    return "digit" if is_tick(cell) else "number"
