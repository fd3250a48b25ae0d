"""Decides which columns hold which questionnaire. Position and numbers alone never do."""

import re
from collections.abc import Iterator

from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.core.matching.labels import meaning, meanings
from mindgate.core.matching.patterns import twins
from mindgate.core.matching.spelling import squeeze
from mindgate.tables.cells import is_tick, tick
from mindgate.tables.headings import MAY_HOLD_ANSWERS, having, is_open
from mindgate.tables.layout import item_wording as wording
from mindgate.tables.layout.contents import EMPTY, TICKS
from mindgate.tables.layout.item_numbers import by_numbers, numbered_series
from mindgate.tables.layout.item_wording import Items, worded_item
from mindgate.tables.layout.model import DASS, FormColumns, Layout, Origin
from mindgate.tables.layout.totals import named_totals
from mindgate.tables.table import Column

USUAL = (*DASS, "phq9", "gad7")  # which a bare `--items` means, by their sizes


class Finder:
    def __init__(self, layout: Layout, expected: tuple[str, ...]) -> None:
        """The user's word that the table holds one of `expected` makes numbers enough."""
        self._table = table = layout.table
        self._expected = expected
        columns = wording.without_other_questions(having(table.columns, *MAY_HOLD_ANSWERS))
        self.ticked = {c for c in columns if layout.roles[c] == TICKS or self._holds_labels(c)}
        named = numbered_series(columns, self.ticked)
        totals = {column for series in named for column in named_totals(table, series)}
        columns = [column for column in columns if column not in totals]
        # An item may have been left blank by everybody, or be mistyped in a short file.
        self.possible = [
            column
            for column in columns
            if column in self.ticked
            or (layout.roles[column] == EMPTY and not is_open(column))
            or any(worded_item(column, each) for each in INSTRUMENTS.values())
        ]
        self.series = numbered_series(columns, self.ticked) if totals else named

    def find(self) -> list[FormColumns]:
        """Where two readings claim a column, the one with more items has it."""
        found: list[FormColumns] = []
        taken: set[Column] = set()
        for each in sorted(self._candidates(), key=_strength, reverse=True):
            if taken.isdisjoint(each.items.values()) and self._is_usable(each):
                found.append(each)
                taken.update(each.items.values())
        sure = {each.instrument for each in found if each.source is not Origin.LABELS}
        found = [e for e in found if e.source is not Origin.LABELS or e.instrument not in sure]
        found = [each for each in found if not self._may_be_longer(each, taken)]
        # A later sitting's columns may be there before anybody has sat it.
        answered = [each for each in found if not self.ticked.isdisjoint(each.items.values())]
        return answered or found[:1]

    def _holds_labels(self, column: Column) -> bool:
        """没有 throughout is a label, unless the question is an open one. So are a site's own."""
        cells = self._table.values(column)
        site = [(each, n) for each in INSTRUMENTS.values() if each.site for n in each.items]
        return (0 < len(cells) <= 12 and not is_open(column)) and all(
            is_tick(cell) or any(meanings(tick(cell).words, *item) for item in site)
            for cell in cells
        )

    def _candidates(self) -> Iterator[FormColumns]:
        for instrument in INSTRUMENTS.values():
            for items in wording.by_phrases(self.possible, instrument):
                yield FormColumns(instrument, items, Origin.WORDING)
        long_forms = [each for each in INSTRUMENTS.values() if not each.long_forms]
        by_number = ([c for _, c in sorted(s.numbered, key=lambda p: p[0])] for s in self.series)
        for columns in (self.possible, *by_number):
            for instrument, items in wording.in_order(columns, long_forms):
                yield FormColumns(instrument, items, Origin.WORDING)
        for series in self.series:
            for instrument in series.named or long_forms:
                items = by_numbers(series, instrument) or {}
                if not items or wording.contradictions(items, instrument):
                    continue
                if series.named:
                    yield FormColumns(instrument, items, Origin.NAME)
                elif not wording.are_worded(series.columns):
                    is_dass = series.is_dass and instrument.id in DASS
                    if self._suits(items, instrument, is_dass or instrument.id in self._expected):
                        source = Origin.NAME if is_dass else Origin.LABELS
                        yield FormColumns(instrument, items, source)

    def _suits(self, items: Items, instrument: Instrument, is_expected: bool) -> bool:
        """Whether the answers are its own labels, as much as they are any other form's."""
        cells = self._table.pooled(items.values()).most_common(6)
        labels = {tick(c).words for c, _ in cells if not re.fullmatch(r"\w?\w?\d*", c, re.ASCII)}

        def known(each: Instrument) -> int:
            return len({meaning(label, each) for label in labels} - {None})

        # Any form may be answered yes or no.
        own = known(instrument) if len(instrument.answers) > 2 else 0
        rivals = [each for each in INSTRUMENTS.values() if len(each.items) == len(items)]
        if is_expected:
            return max(own, 1) >= max(map(known, rivals))
        return own >= max(2, *map(known, INSTRUMENTS.values()))

    def _is_usable(self, found: FormColumns) -> bool:
        """Mostly ticks, with its alert items, and whole or else enough for one score."""
        instrument, items = found.instrument, found.items
        answered = [column for column in items.values() if self._table.values(column)]
        absent = set(instrument.required) - items.keys()
        for series in self.series if absent and found.source is Origin.NAME else ():
            if {*items.values()} < {*series.columns} and absent & dict(series.numbered).keys():
                return False  # as when `SDS2_r` stands between `SDS1` and `SDS3`
        scorable = (len(absent & {*s.items}) <= s.max_prorated for s in instrument.scales)
        return (
            (2 * len(self.ticked.intersection(answered)) > len(answered) or not answered)
            and (not absent or (any(scorable) and not instrument.long_forms))
            and absent.isdisjoint(instrument.alert_items)
        )

    def _may_be_longer(self, short: FormColumns, taken: set[Column]) -> bool:
        """A PHQ-9 whose ninth item was not recognised must not pass for a PHQ-8."""
        table, own = self._table, self._table.pooled(short.columns).keys()
        is_named = all(short.instrument.id in squeeze(c.heading) for c in short.columns)
        for longer in (INSTRUMENTS[name] for name in short.instrument.long_forms if not is_named):
            lacking = longer.items.keys() - twins(short.instrument, longer).values()
            for column in table.without(taken) if lacking else ():
                is_next = column.position == short.columns[-1].position + 1
                is_like = column in self.possible and own & table.values(column).keys()
                if is_next and is_like and len(lacking) == 1:
                    return True
                if longer.id in squeeze(column.heading) or worded_item(column, longer) in lacking:
                    return True
        return False


def _strength(found: FormColumns) -> tuple[int, int, bool, int]:
    instrument, rank = found.instrument, list(Origin).index(found.source)
    return (
        len(found.items.keys() & instrument.required),
        rank,
        instrument.id in USUAL,
        -len(instrument.items),
    )
