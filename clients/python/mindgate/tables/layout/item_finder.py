"""Decides which columns hold which questionnaire. Position and numbers alone never do."""

import re
from collections.abc import Iterator

from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.core.matching.labels import meaning
from mindgate.tables.cells import is_tick, tick
from mindgate.tables.headings import MAY_HOLD_ANSWERS, having, is_open
from mindgate.tables.layout import item_wording as wording
from mindgate.tables.layout.contents import EMPTY, TICKS
from mindgate.tables.layout.item_numbers import Series, by_numbers, numbered_series
from mindgate.tables.layout.model import DASS, FormColumns, Layout, Origin
from mindgate.tables.layout.totals import named_totals
from mindgate.tables.table import Column

USUAL = (*DASS, "phq9", "gad7")  # which a bare `--items` means, by their sizes


class Finder:
    def __init__(self, layout: Layout, only_dass: bool) -> None:
        """The user's word that the table has a DASS makes numbers enough."""
        self._table = table = layout.table
        self.only_dass, self._has_dass = only_dass, only_dass or layout.options.dass42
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
            or wording.is_worded(column)
        ]
        self.series = numbered_series(columns, self.ticked) if totals else named

    def find(self) -> list[FormColumns]:
        """Where two readings claim a column, the one with more items has it."""
        found: list[FormColumns] = []
        for each in sorted(self._candidates(), key=_strength, reverse=True):
            if all({*each.columns}.isdisjoint(f.columns) for f in found) and self._is_usable(each):
                found.append(each)
        sure = {each.instrument for each in found if each.source is not Origin.NUMBERS}
        return [e for e in found if e.source is not Origin.NUMBERS or e.instrument not in sure]

    def _holds_labels(self, column: Column) -> bool:
        """没有 throughout is a label, unless the question is an open one."""
        cells = self._table.values(column)
        return 0 < len(cells) <= 12 and not is_open(column) and all(map(is_tick, cells))

    def _candidates(self) -> Iterator[FormColumns]:
        for instrument in INSTRUMENTS.values():
            for items in wording.by_phrases(self.possible, instrument):
                yield FormColumns(instrument, items, Origin.WORDING)
        for instrument, items in wording.by_cues(self.possible):
            yield FormColumns(instrument, items, Origin.WORDING)
        for series in self.series:
            source = Origin.NAME if series.named or series.is_dass else Origin.NUMBERS
            for instrument in series.named or self._may_be(series):
                items = by_numbers(series, instrument) or {}
                if items and not wording.contradictions(items, instrument):
                    yield FormColumns(instrument, items, source)

    def _may_be(self, series: Series) -> list[Instrument]:
        """For bare numbers: the graded forms whose labels are the answers, or else a known DASS."""
        if not series.neutral or wording.are_worded(series.columns):
            return []
        cells = self._table.pooled(series.columns).most_common(6)
        labels = {tick(c).words for c, _ in cells if not re.fullmatch(r"\w?\w?\d*", c, re.ASCII)}
        forms = (each for each in INSTRUMENTS.values() if each.answers[2:] and not each.long_forms)
        # Forms without wording are left out, since SDS and SAS have the same labels.
        forms = (each for each in forms if each.items[1].text["en"])
        known = {each: len({meaning(label, each) for label in labels} - {None}) for each in forms}
        labelled = [each for each, count in known.items() if count == max(2, *known.values())]
        return labelled or [INSTRUMENTS[id] for id in DASS if self._has_dass or series.is_dass]

    def _is_usable(self, found: FormColumns) -> bool:
        """Mostly ticks, with its alert items, and whole or else enough for one score."""
        instrument, items = found.instrument, found.items
        answered = [column for column in items.values() if self._table.values(column)]
        absent = set(instrument.required) - items.keys()
        scorable = (len(absent & {*s.items}) <= s.max_prorated for s in instrument.scales)
        return (
            (2 * len(self.ticked.intersection(answered)) > len(answered) or not answered)
            and (not absent or (any(scorable) and not instrument.long_forms))
            and absent.isdisjoint(instrument.alert_items)
        )


def _strength(found: FormColumns) -> tuple[int, int, bool, bool, int]:
    """PHQ-A has PHQ-9's key phrases, and differs in its whole sentences."""
    instrument, rank = found.instrument, list(Origin).index(found.source)
    verbatim = sum(wording.is_verbatim(c, instrument.items[n]) for n, c in found.items.items())
    return (
        len(found.items.keys() & instrument.required),
        rank,
        4 * verbatim > 3 * len(instrument.required),
        instrument.id in USUAL,
        -len(instrument.items),
    )
