"""Signs of risk that no score and no check of words would show."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.core.matching.labels import is_missing_code, meanings
from mindgate.core.matching.spelling import fold, is_blank, squeeze, whole_number
from mindgate.core.messages import Message
from mindgate.tables.cells import has_letters, tick
from mindgate.tables.column_kinds import DENIAL
from mindgate.tables.headings import MAY_HOLD_ANSWERS, Role, having, invites_words
from mindgate.tables.item_numbers import family
from mindgate.tables.item_wording import worded_item
from mindgate.tables.options import Coding
from mindgate.tables.questionnaires import Questionnaire, Questionnaires
from mindgate.tables.table import Column, Row, Table, span

_ABOUT_RISK = re.compile(
    "自[杀殺残殘伤傷]|[轻輕]生|[伤傷]害自己|不想活|想死|不如死|[结結]束.{0,3}生命|割腕"
    "|(被|遭|受到).{0,6}(欺[凌负負]|霸凌|家暴|家庭暴力|性侵|虐待)"
    "|suicid|self.?(harm|injur)|(kill|hurt|harm|cut)(t?ing)? (my|your)self|bullied|abused"
    "|(end|tak)(e|ing)? (my|your) (own )?life|(were|be|off) dead|want(ed)? to die|not worth living"
)
# A consent form mentions suicide to say when confidence ends, and everybody ticks yes.
_CONSENT = re.compile(r"知[情晓曉悉]|保密|\bconsent|confidential|\bi understand")
_NO = re.compile(
    "否|未|不[是想曾]?|none|nope|(完全|从来)?(不会|不符合)过?|从来?[不未]有?过?|n|never"
    "|notatall|false|unchecked|低(风险|危)?|正常|阴性|low(risk)?|negative"
)
# In a sentence, with no "but" after it.
_DENIES = re.compile(
    r"(我|完全|从来|i've |i have )*(没|无|不会|从[不未]|(no|never)\b)(?!.*(但|不过|but))"
)


class PossibleAlert(NamedTuple):
    instrument: Instrument
    item: int
    answer: int  # the highest that it may have


class LooseEnds:
    def __init__(self, table: Table, forms: Questionnaires, interview: Sequence[Column]) -> None:
        self._table, self._forms, self._interview = table, forms.all, interview
        self._unmatched = [
            (each, int(not any("0" in table.values(column) for column in each.columns)))
            for each in forms.unmatched
            if each.is_likely
        ]
        others = table.without(forms.columns)
        others = [column for column in having(others, *MAY_HOLD_ANSWERS) if table.values(column)]
        self._boxes = {c.position for c in others if _is_box(table, c)}
        self._lone = {c: found for c in others for found in _alert_items(table, c)}
        self.asked = {
            column: _admissions(table, column)
            for column in others
            if column in self._lone or _asks_about_risk(column.title)
        }
        self._questions = {
            column: set(filter(_asks_about_risk, table.values(column)))
            for column in having(table.columns, Role.PROMPT)
        }
        lost = {column: set(filter(_is_lost, table.values(column))) for column in others}
        self._lost = {column: cells for column, cells in lost.items() if cells}

    def alerts(self, row: Row) -> Iterator[PossibleAlert]:
        """An alert item that is not plainly answered, or whose form is not there to be scored."""
        for form in self._forms:
            for item in _alerting(form.instrument):
                if item in form.items and (cells := self._candidates(form, item, row)):
                    first = int(form.key.coding is Coding.FROM_ONE)
                    answer = max(
                        _highest(cell, form.instrument, first) if known is None else known
                        for cell in cells
                        for known in [form.key.values.get(cell)]
                    )
                    if form.instrument.alerts({item: answer}):
                        yield PossibleAlert(form.instrument, item, answer)
        for column, (instrument, item) in self._lone.items():
            cell, first = row.cells[column.position], int("0" not in self._table.values(column))
            if answer := _highest(cell, instrument, first) or int(cell in self.asked[column]):
                yield PossibleAlert(instrument, item, answer)

    def unchecked(self, row: Row) -> Iterator[Message]:
        """Answers that only a reader can judge."""
        answers = [
            (column.title, column.shown(row))
            for column, cells in self.asked.items()
            if row.cells[column.position] in cells and column not in self._lone
        ]
        answers += [
            (question, answer)
            for column, questions in self._questions.items()
            if (question := row.cells[column.position]) in questions
            for answer in (each.shown(row) for each in self._interview)
            if not (is_blank(answer) or _is_denial(answer))
        ]
        for question, answer in answers:
            yield Message("score.unchecked.ticked", answer=answer[:200], question=question)
        if any(row.cells[column.position] in cells for column, cells in self._lost.items()):
            yield Message("score.unchecked.lost")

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


def _alerting(instrument: Instrument) -> list[int]:
    return [number for number, item in instrument.items.items() if item.alert_from]


def _alert_items(table: Table, column: Column) -> Iterator[tuple[Instrument, int]]:
    """By its words, or as `phq9_9` or `phq9`."""
    for instrument in INSTRUMENTS.values():
        for item in _alerting(instrument):
            name, heading = family(instrument), squeeze(column.heading)
            named = heading == f"{instrument.id}{item}" or (
                heading == f"{name}{item}" and _is_no_total(table, column, name)
            )
            if named or worded_item(column, instrument) == item:
                yield instrument, item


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


def _asks_about_risk(question: str) -> bool:
    return bool(_ABOUT_RISK.search(fold(question))) and not _CONSENT.search(fold(question))


def _admissions(table: Table, column: Column) -> set[str]:
    """The cells that do not plainly say no. Of codes that have no 0, the commonest is taken to."""
    values = table.values(column)
    usual, count = values.most_common(1)[0]
    denials = {cell for cell in values if _is_denial(column.labels.get(cell, cell))}
    if count > 1 and not denials and (DENIAL.search(usual) or tick(usual).code is not None):
        denials = {usual}
    return values.keys() - denials


def _is_lost(cell: str) -> bool:
    """What is left of Chinese that was saved in another encoding."""
    return "\ufffd" in cell or ("??" in cell and not has_letters(cell))


def _is_denial(cell: str) -> bool:
    code, words = tick(cell)
    return code == 0 or bool(_NO.fullmatch(squeeze(words)) or _DENIES.match(words))
