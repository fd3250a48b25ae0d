"""Explains why tick boxes that look like a questionnaire were not taken for one."""

from collections import Counter
from typing import NamedTuple

from mindgate.core.errors import UserError
from mindgate.core.instruments import DASS21, INSTRUMENTS, Instrument
from mindgate.core.messages import Message
from mindgate.tables import item_wording as wording
from mindgate.tables.column_kinds import Holds
from mindgate.tables.headings import Role, having
from mindgate.tables.item_finder import Finder, of_size
from mindgate.tables.item_numbers import Series, numbered_series
from mindgate.tables.table import Column, Table, listed, span

_MOST_ITEMS = 300


class Doubt(NamedTuple):
    """Columns that may be one of ours."""

    columns: list[Column]
    instrument: Instrument
    why: Message  # they were not matched, and how to name them
    is_likely: bool  # or else only their number fits, under another form's name or words


def doubt(finder: Finder, run: list[Column]) -> Doubt | None:
    inside = [each for each in finder.series if set(each.columns) <= set(run)]
    series = max(
        inside, key=lambda s: (of_size(s.columns) is not None, len(s.numbered)), default=None
    )
    hints = {
        each: len({wording.worded_item(column, each) for column in run} - {None})
        + (len(series.numbered) if series and series.names(each) else 0)
        for each in INSTRUMENTS.values()
    }
    likeliest = max(hints, key=lambda each: (hints[each], -len(each.items)))
    hinted = hints[likeliest] >= 3
    long = (
        series is not None and series.neutral and len(series.numbered) > len(DASS21.items) * 2 / 3
    )
    whole = series.columns if series and (hinted or long) and of_size(series.columns) else run
    instrument = likeliest if hinted else of_size(whole) or (DASS21 if long else None)
    if instrument is None:
        return None
    size = len(instrument.items)
    cause = _cause(instrument, whole, series)
    # A range is advised only where it could be right.
    items = dict(enumerate(whole, 1))
    fits = len(whole) == size and not wording.contradictions(items, instrument)
    why = Message(
        "file.unmatched",
        columns=span(run),
        name=instrument.name,
        cause=cause,
        size=size,
        option=f"--items {instrument.id}={span(whole) if fits else 'COLUMNS'}",
    )
    unnamed = series is not None and (series.neutral or sum(map(str.isalpha, series.stem)) < 2)
    return Doubt(whole, instrument, why, hinted or (unnamed and not wording.are_worded(run)))


def check_not_transposed(table: Table, kinds: dict[Column, Holds]) -> None:
    """With people across the top, 21 of them would pass for the items of a DASS."""
    if list(kinds.values()).count(Holds.TICKS) < 2 or len(table.rows) > _MOST_ITEMS:
        return
    for column in having(table.columns[:2], None, Role.PROMPT):
        once = (cell for cell, count in table.values(column).items() if count == 1)
        cells = [Column(place, cell) for place, cell in enumerate(once)]
        series = numbered_series(cells, set(cells))
        for each in INSTRUMENTS.values():
            worded = {wording.worded_item(cell, each) for cell in cells} - {None}
            if len(worded) >= 5 or any(own.names(each) for own in series):
                raise UserError(Message("file.transposed", column=column, name=each.name))


def _cause(instrument: Instrument, run: list[Column], series: Series | None) -> Message:
    worded = [(n, column) for column in run if (n := wording.worded_item(column, instrument))]
    numbered = series.numbered if series and len(worded) < 3 else worded
    counts = Counter(number for number, _ in numbered)
    if len(worded) < 3 and wording.are_worded(run):
        return Message("file.cause.words", name=instrument.name)
    if repeated := [column for number, column in numbered if counts[number] > 1]:
        return Message("file.cause.repeated", columns=listed(repeated))
    if counts.keys() - instrument.items.keys():
        size = len(instrument.items)
        return Message("file.cause.range", low=min(counts), high=max(counts), size=size)
    if counts and (absent := instrument.items.keys() - counts):
        return Message("file.cause.absent", items=listed(sorted(absent)))
    if misplaced := wording.contradictions(dict(numbered), instrument):
        return Message("file.cause.misplaced", columns=listed(misplaced))
    return Message("file.cause.unnamed", name=instrument.name)
