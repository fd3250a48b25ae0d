"""Decides which columns hold which questionnaire. Position alone never does."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from mindgate.core.instruments import DASS21, INSTRUMENTS, Instrument, tally
from mindgate.core.matching.labels import meaning
from mindgate.core.matching.patterns import twins
from mindgate.tables import item_wording as wording
from mindgate.tables.cells import is_tick, tick
from mindgate.tables.column_kinds import Holds
from mindgate.tables.headings import MAY_HOLD_ANSWERS, having, is_open
from mindgate.tables.item_numbers import by_numbers, family, numbered_series
from mindgate.tables.item_wording import Items
from mindgate.tables.named_totals import named_totals
from mindgate.tables.table import Column, Table

DASS42 = INSTRUMENTS["dass42"]
_SHORTEST_RUN = 5


class Evidence(IntEnum):
    """How the items were found, from the weakest."""

    COUNT = 1  # numbered, as many as it has, and nothing says otherwise
    NAME = 2  # numbered after its name
    WORDS = 3
    USER = 4


@dataclass(frozen=True, eq=False)
class Found:
    instrument: Instrument
    items: Items
    evidence: Evidence

    @property
    def columns(self) -> list[Column]:
        return sorted(self.items.values(), key=lambda column: column.position)

    def short_form(self) -> "Found":
        """The DASS-21 within a DASS-42."""
        if self.instrument is not DASS42:
            return self
        places = twins(DASS21, DASS42).items()
        items = {item: self.items[there] for item, there in places if there in self.items}
        return Found(DASS21, items, self.evidence)


class Finder:
    def __init__(self, table: Table, kinds: dict[Column, Holds]) -> None:
        self._table = table
        columns = wording.without_other_questions(having(table.columns, *MAY_HOLD_ANSWERS))
        self._ticked = {
            column
            for column in columns
            if kinds[column] is Holds.TICKS
            # 没有 throughout is a label, unless the question is an open one.
            or (
                kinds[column] is Holds.WORDS
                and not is_open(column)
                and all(map(is_tick, table.values(column)))
            )
        }
        named = numbered_series(columns, self._ticked)
        totals = {column for series in named for column in named_totals(table, series)}
        columns = [column for column in columns if column not in totals]
        # An item may have been left blank by everybody, or be mistyped in a short file.
        self._possible = [
            column
            for column in columns
            if column in self._ticked
            or (kinds[column] is Holds.NOTHING and not is_open(column))
            or any(wording.worded_item(column, each) for each in INSTRUMENTS.values())
        ]
        self.series = numbered_series(columns, self._ticked) if totals else named

    def find(self) -> list[Found]:
        """Where two readings claim a column, the one with more items has it."""
        found: list[Found] = []
        taken: set[Column] = set()
        for each in sorted(self._candidates(), key=_strength, reverse=True):
            if taken.isdisjoint(each.items.values()) and self._is_usable(each):
                found.append(each)
                taken.update(each.items.values())
        sure = {family(each.instrument) for each in found if each.evidence > Evidence.COUNT}
        found = [
            e for e in found if e.evidence > Evidence.COUNT or family(e.instrument) not in sure
        ]
        # A later sitting's columns may be there before anybody has sat it.
        answered = [each for each in found if not self._ticked.isdisjoint(each.items.values())]
        return answered or found[:1]

    def other_runs(self, found: Sequence[Found]) -> list[list[Column]]:
        """Tick boxes side by side that are no questionnaire of ours, or not surely."""
        taken = {column for each in found for column in each.items.values()}
        runs: list[list[Column]] = [[]]
        for column in self._possible:
            if column in taken or (runs[-1] and column.position > runs[-1][-1].position + 1):
                runs.append([])
            if column not in taken and (runs[-1] or column in self._ticked):
                runs[-1].append(column)
        return [run for run in runs if len(run) >= _SHORTEST_RUN]

    def _candidates(self) -> Iterator[Found]:
        for instrument in INSTRUMENTS.values():
            for items in wording.by_phrases(self._possible, instrument):
                yield Found(instrument, items, Evidence.WORDS)
        by_number = ([c for _, c in sorted(s.numbered, key=lambda p: p[0])] for s in self.series)
        for columns in (self._possible, *by_number):
            for instrument, items in wording.in_order(columns):
                yield Found(instrument, items, Evidence.WORDS)
        for series in self.series:
            for instrument in INSTRUMENTS.values():
                items = by_numbers(series, instrument) or {}
                if not items or wording.contradictions(items, instrument):
                    continue
                if series.names(instrument):
                    yield Found(instrument, items, Evidence.NAME)
                elif not wording.are_worded(series.columns) and self._suits(items, instrument):
                    yield Found(instrument, items, Evidence.COUNT)

    def _suits(self, items: Items, instrument: Instrument) -> bool:
        """With only a count to go by, labels must decide. Failing them, 21 or 42 is a DASS."""
        cells = sum(map(self._table.values, items.values()), Counter[str]()).most_common(6)
        labels = {
            tick(cell).words for cell, _ in cells if not re.fullmatch(r"\w?\w?\d*", cell, re.A)
        }

        def known(each: Instrument) -> int:
            return len({meaning(label, each) for label in labels} - {None})

        if instrument in (DASS21, DASS42):
            rivals = [each for each in INSTRUMENTS.values() if len(each.items) == len(items)]
            return max(known(instrument), 1) >= max(map(known, rivals))
        return known(instrument) >= 2 and known(instrument) > known(DASS21)

    def _is_usable(self, found: Found) -> bool:
        """Mostly ticks, enough for one score, and with its alert item: PHQ-8 is not PHQ-9."""
        instrument, items = found.instrument, found.items
        answered = [column for column in items.values() if self._table.values(column)]
        ticked = len(self._ticked.intersection(answered))
        return (
            (2 * ticked > len(answered) or not answered)
            and any(
                tally(scale, len(items.keys() & scale.items), 0).score is not None
                for scale in instrument.scales
            )
            and all(n in items for n, item in instrument.items.items() if item.alert_from)
        )


def _strength(found: Found) -> tuple[int, Evidence, bool, int]:
    size = len(found.instrument.items)
    return len(found.items), found.evidence, found.instrument is DASS21, -size


def of_size(columns: Sequence[object]) -> Instrument | None:
    return next((each for each in INSTRUMENTS.values() if len(each.items) == len(columns)), None)
