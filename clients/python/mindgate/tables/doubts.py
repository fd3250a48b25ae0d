"""Answers that the file leaves in doubt, each as the highest that it may be."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.core.matching.labels import is_missing_code, meanings
from mindgate.core.matching.spelling import fold, squeeze, whole_number
from mindgate.core.messages import Message
from mindgate.tables.cells import tick
from mindgate.tables.headings import MAY_HOLD_ANSWERS, having, invites_words
from mindgate.tables.item_numbers import family
from mindgate.tables.item_wording import worded_item
from mindgate.tables.options import Coding
from mindgate.tables.questionnaires import Questionnaire, Questionnaires
from mindgate.tables.table import Column, Row, Table, span


class AlertItem(NamedTuple):
    instrument: Instrument
    item: int


class Doubts:
    def __init__(self, table: Table, forms: Questionnaires) -> None:
        self._table, self._forms = table, forms.all
        self._unmatched = [
            (each, int(not any("0" in table.values(column) for column in each.columns)))
            for each in forms.unmatched
            if each.is_likely
        ]
        others = table.without(forms.columns)
        others = [column for column in having(others, *MAY_HOLD_ANSWERS) if table.values(column)]
        self._boxes = {c.position for c in others if _is_box(table, c)}
        # Alert items that were asked without the rest of their form.
        self.lone = {c: found for c in others for found in _alert_items(table, c)}

    def highest(self, row: Row) -> Iterator[tuple[Instrument, int, int]]:
        """For each alert item that may be above 0, but is unclear or has no form."""
        for form in self._forms:
            for item in form.instrument.alert_items.keys() & form.items:
                first = int(form.key.coding is Coding.FROM_ONE)
                answers = [
                    _highest(cell, form.instrument, first) if known is None else known
                    for cell in self._candidates(form, item, row)
                    for known in [form.key.values.get(cell)]
                ]
                if any(answers):
                    yield form.instrument, item, max(answers)
        for column, (instrument, item) in self.lone.items():
            first = int("0" not in self._table.values(column))
            if answer := _highest(row.cells[column.position], instrument, first):
                yield instrument, item, answer

    def has_read(self, column: Column, cell: str) -> bool:
        """Whether a cell is one of a lone alert item's own numbers or labels."""
        if (lone := self.lone.get(column)) is None:
            return False
        return whole_number(cell) in range(5) or bool(meanings(tick(cell).words, lone.instrument))

    def unscored(self, row: Row) -> Iterator[Message]:
        """Forms that could not be matched, where this row could call for follow-up or more."""
        for (columns, instrument, _, _), first in self._unmatched:
            answers = [_highest(row.cells[c.position], instrument, first) for c in columns]
            least = min(scale.follow_up_from / scale.multiplier for scale in instrument.scales)
            is_whole = len(answers) == len(instrument.items)
            alerts = is_whole and instrument.alerts(dict(enumerate(answers, 1)))
            if alerts or sum(answers) >= least:
                yield Message("score.unmatched", columns=span(columns), name=instrument.name)

    def _candidates(self, form: Questionnaire, item: int, row: Row) -> Sequence[str]:
        """The cells that may be an item's, unless it has been read already."""
        position = form.items[item].position
        cell, values = row.cells[position], form.key.values
        if form.is_in_doubt(row):
            return row.doubts.get(position, [cell])
        if values.get(cell):
            return []
        own = [cell] if cell in values else []  # the rest are blank, or were named as missing
        # Answers typed a column too far leave a gap, and end in the box for words.
        spilt = row.cells[position + 1] if position + 1 in self._boxes else ""
        if whole_number(spilt[:9]) in range(5) and len(form.read(row).answers) < len(form.items):
            own.append(spilt)
        return own


@lru_cache(maxsize=1024)
def _highest(cell: str, instrument: Instrument, first: int) -> int:
    """Of the numbers and labels in a cell such as `2-3`."""
    labels = (
        answer
        for answer, label in enumerate(instrument.labels)
        if any(squeeze(text) in squeeze(cell) for text in (*label.text.values(), *label.also))
    )
    named = {
        *labels,
        *(a for part in cell.split(",") for a in meanings(tick(part).words, instrument)),
    }
    digits = [] if is_missing_code(cell) else re.findall(r"(?<!\d)[1-4](?!\d)", fold(cell))
    return min(max(named or [int(d) - first for d in digits], default=0), max(instrument.answers))


def _alert_items(table: Table, column: Column) -> Iterator[AlertItem]:
    """By its words, or as `phq9_9` or `phq9`."""
    for instrument in INSTRUMENTS.values():
        for item in instrument.alert_items:
            name, heading = family(instrument), squeeze(column.heading)
            named = heading == f"{instrument.id}{item}" or (
                heading == f"{name}{item}" and _is_no_total(table, column, name)
            )
            if named or worded_item(column, instrument) == item:
                yield AlertItem(instrument, item)


def _is_no_total(table: Table, column: Column, name: str) -> bool:
    """A total is never less than the first two items together."""
    items = [c for c in table.columns if squeeze(c.heading) in (f"{name}1", f"{name}2")]
    return any(
        sum(whole_number(row.cells[item.position]) or 0 for item in items) > own
        for row in table.rows
        if (own := whole_number(row.cells[column.position])) is not None
    )


def _is_box(table: Table, column: Column) -> bool:
    """For words, or with no heading, and hardly ever holding a number."""
    if column.heading and not invites_words(column):
        return False
    numbers = sum(count for cell, count in table.values(column).items() if cell.isdigit())
    return numbers <= max(2, 0.05 * len(table.rows))
