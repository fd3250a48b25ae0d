"""Answers to alert items that the file leaves in doubt, each as the gravest that it may be."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.core.matching.labels import is_missing_code, meanings
from mindgate.core.matching.spelling import fold, squeeze, whole_number
from mindgate.tables.cells import tick
from mindgate.tables.headings import invites_words
from mindgate.tables.layout.item_numbers import family
from mindgate.tables.layout.item_wording import worded_item
from mindgate.tables.layout.model import Layout, Role
from mindgate.tables.people.answers import AnswerKey, own_codes
from mindgate.tables.table import Column, Row, Table


class DoubtfulAlerts:
    def __init__(self, layout: Layout, keys: list[AnswerKey]) -> None:
        table, others = layout.table, layout.filled(Role.QUESTION, Role.WORDS)
        self._items = [(k, n) for k in keys for n in k.values if n in k.form.instrument.alert_items]
        self._boxes = {column.position for column in others if _is_box(table, column)}
        # Alert items that were asked without the rest of their form, with their likely coding.
        self.lone: dict[Column, tuple[Instrument, int, range]] = {}
        for column in others:
            for instrument, item in _alert_items(table, column):
                own = own_codes(instrument)
                shift = int(own.start == 0 and "0" not in table.values(column))
                self.lone[column] = instrument, item, range(own.start + shift, own.stop + shift)

    def of(self, row: Row) -> Iterator[tuple[Instrument, int, int]]:
        for key, item in self._items:
            instrument = key.form.instrument
            for cell in self._candidates(key, item, row):
                answer = key.values[item].get(cell)
                answer = _gravest(cell, instrument, item, key.coding) if answer is None else answer
                if answer in instrument.alert_items[item]:
                    yield instrument, item, answer
        for column, (instrument, item, coding) in self.lone.items():
            answer = _gravest(row.cells[column.position], instrument, item, coding)
            if answer in instrument.alert_items[item]:
                yield instrument, item, answer

    def has_read(self, column: Column, cell: str) -> bool:
        """Whether a cell is one of a lone alert item's own numbers or labels."""
        if column not in self.lone:
            return False
        instrument, item, coding = self.lone[column]
        return whole_number(cell) in coding or bool(meanings(tick(cell).words, instrument, item))

    def _candidates(self, key: AnswerKey, item: int, row: Row) -> Sequence[str]:
        """The cells that may be an item's, unless it has been read as urgent already."""
        form, values = key.form, key.values[item]
        cell = row.cells[position := form.items[item].position]
        if key.is_in_doubt(row):
            return row.doubts.get(position, [cell])
        if values.get(cell) in form.instrument.alert_items[item]:
            return []
        own = [cell] if values.get(cell, 0) is None else []
        # Answers typed a column too far leave a gap, and end in the box for words.
        spilt = row.cells[position + 1] if position + 1 in self._boxes else ""
        if whole_number(spilt[:9]) in range(5) and len(key.read(row).answers) < len(form.items):
            own.append(spilt)
        return own


@lru_cache(maxsize=1024)
def _gravest(cell: str, instrument: Instrument, item: int, coding: range) -> int | None:
    """Of the numbers and labels in a cell such as `2-3`."""
    options, letters = instrument.items[item].options, squeeze(cell)
    named = {a for part in cell.split(",") for a in meanings(tick(part).words, instrument, item)}
    for answer, label in options.items():
        if any(text and squeeze(text) in letters for text in (*label.text.values(), *label.also)):
            named.add(answer)
    numbers = coding if len(coding) == len(options) else options
    codes = dict(zip(numbers, options, strict=True))
    codes[max(numbers) + 1] = codes[max(numbers)]
    digits = [] if is_missing_code(cell) else re.findall(r"(?<!\d)\d(?!\d)", fold(cell))
    found = named or options.keys() & {codes.get(int(digit)) for digit in digits}
    return instrument.items[item].gravest(found) if found else None


def _alert_items(table: Table, column: Column) -> Iterator[tuple[Instrument, int]]:
    """By its words, or as `phq9_9` or `phq9`. A yes or a no is left to the server to read."""
    heading = squeeze(column.heading)
    for instrument in INSTRUMENTS.values():
        for item in instrument.alert_items if not instrument.long_forms else ():
            name = family(instrument)
            is_item = heading == f"{name}{item}" and _is_no_total(table, column, name)
            named = is_item or heading == f"{instrument.id}{item}"
            is_graded = len(instrument.items[item].options) > 2
            if is_graded and (named or worded_item(column, instrument) == item):
                yield instrument, item


def _is_no_total(table: Table, column: Column, name: str) -> bool:
    """A total is never less than the first two items together."""
    items = [c for c in table.columns if squeeze(c.heading) in (f"{name}1", f"{name}2")]
    rows = ([whole_number(row.cells[c.position]) for c in (column, *items)] for row in table.rows)
    return any(own is not None and own < sum(filter(None, others)) for own, *others in rows)


def _is_box(table: Table, column: Column) -> bool:
    """For words, or with no heading, and hardly ever holding a number."""
    numbers = sum(count for cell, count in table.values(column).items() if cell.isdigit())
    return (invites_words(column) or not column.heading) and numbers <= max(2, len(table.rows) / 20)
