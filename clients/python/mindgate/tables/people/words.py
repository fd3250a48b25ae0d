"""All that people wrote or ticked outside the forms. Only the server judges any of it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from mindgate.core.limits import MAX_CHARACTERS
from mindgate.core.matching.spelling import is_blank
from mindgate.tables.cells import IDENTITY, NAME_OR_CODE, has_letters, is_chinese, is_stock, is_tick
from mindgate.tables.headings import Heading, having, heading_of
from mindgate.tables.layout.contents import is_same_for_all
from mindgate.tables.layout.model import Layout, Role
from mindgate.tables.people.alerts import DoubtfulAlerts
from mindgate.tables.people.answers import AnswerKey
from mindgate.tables.people.interviews import TextCell
from mindgate.tables.people.roster import Submission
from mindgate.tables.table import Column, Row

_WORD = re.compile(r"[\u4e00-\u9fff]|\b[A-Za-z]{2,}\b")
# What is left of words that were saved in another encoding has no letters, or no spaces.
_MARKS = re.compile(r"[?#%\\\x80-\U0010ffff].*[?;%\\\x80-\U0010ffff]")
_FIGURES = re.compile(r"(?<![#+\da-z])\d[\d :/.,+-]{3,}")
_PERSONAL = re.compile(r"我|不想|\b(I(?='| [a-z])|[Mm]y|myself)\b")


class Stray(NamedTuple):
    """Words in a column of names, facts or ticks."""

    words: str
    chosen: bool  # as an option is, which several people give


class FreeText:
    """A survey repeats its questions and options in every row. So the server is asked about
    `wordings` and `strays` once, and people's requests hold only those that it noticed."""

    def __init__(self, layout: Layout, keys: list[AnswerKey], alerts: DoubtfulAlerts) -> None:
        self._table, self._layout, self._alerts = layout.table, layout, alerts
        self._written = set(layout.having(Role.WORDS, Role.INTERVIEW))
        self._options: dict[Column, set[str]] = {}
        self._noticed: Collection[str] = ()
        self.strays: defaultdict[Stray, list[tuple[Column, str]]] = defaultdict(list)
        asked = layout.filled(Role.QUESTION, Role.WORDS, Role.INTERVIEW)
        interview = layout.having(Role.INTERVIEW)
        answers = [c for c in asked if c in interview or heading_of(c) is Heading.ANSWER]
        # What nobody answers is no prompt, and beside a form with no interview 你的问题 is none.
        prompts = layout.having(Role.PROMPT) if answers else []
        prompts = having(prompts, None) if keys and not interview else prompts
        columns = layout.table.without([*interview, *prompts])
        own = {column: self._sort_cells(column, layout.roles[column][0]) for column in columns}
        for key in keys:  # somebody may have typed over a tick box
            for item, values in key.values.items():
                own[key.form.items[item]] = {
                    c for c in values if values[c] is None and _is_writing(c)
                }
        self._own = {column: cells for column, cells in own.items() if cells}

        # A question is its column's heading, after any prompts that stand before it.
        self._prompts: dict[Column, list[Column]] = {column: [] for column in asked}
        for prompt in prompts:
            answer = next((c for c in answers if c.position > prompt.position), answers[-1])
            self._prompts[answer].append(prompt)

    def _sort_cells(self, column: Column, role: Role) -> set[str]:
        """Gives those that look like somebody's own words, and adds to the strays."""
        values = self._table.values(column)
        if role is Role.WORDS:
            written = (cell for cell in values if has_letters(cell) or _MARKS.search(cell[:100]))
            return {cell for cell in written if not is_stock(cell)}
        if role is Role.NOTHING and is_same_for_all(self._table, column):
            return set()
        own, is_asked = set(), role in (Role.QUESTION, Role.ITEM)
        for cell, count in values.items():
            has_words = _WORD.search(cell) or (is_asked and _MARKS.search(cell[:100]))
            if has_words and not NAME_OR_CODE.fullmatch(cell):
                # Without their figures, 100,000 dates are a few strays.
                stray = Stray(words := _FIGURES.sub(" ", cell), count > 1 or is_tick(words))
                self.strays[stray].append((column, cell))
                beside_other = is_asked and is_chinese(cell) and not IDENTITY.fullmatch(cell)
                if not stray.chosen and (beside_other or _PERSONAL.search(cell)):
                    own.add(cell)
        return own

    @property
    def wordings(self) -> list[str]:
        rows = self._table.rows
        asked = (
            self._wording(column, row)
            for column, prompts in self._prompts.items()
            for row in (rows if prompts else rows[:1])
        )
        return [*filter(None, dict.fromkeys(asked))]

    def keep(self, wordings: Collection[str], strays: Collection[Stray]) -> None:
        """Those that the server noticed, or could not judge."""
        self._noticed = wordings
        for column, prompts in [*self._prompts.items()]:
            if not prompts and self._wording(column, self._table.rows[0]) not in wordings:
                del self._prompts[column]
        for stray in strays:
            for column, cell in self.strays[stray]:
                if cell not in self._own.get(column, ()):
                    kept = self._options if stray.chosen else self._own
                    kept.setdefault(column, set()).add(cell)
        self.strays.clear()

    def questions(self, submission: Submission) -> list[TextCell]:
        found = []
        for row in submission:
            for column in (*self._prompts, *(c for c in self._options if c not in self._prompts)):
                cell, wording = row.cells[column.position], self._wording(column, row)
                is_asked = wording in self._noticed or cell in self._options.get(column, ())
                if is_asked and not (is_blank(cell) or self._alerts.has_read(column, cell)):
                    is_own = column in self._written or cell in self._own.get(column, ())
                    asked = wording or column.title
                    found.append(TextCell(column.shown(row), row.number, column, asked, not is_own))
        return found

    def comments(self, submission: Submission) -> Iterator[TextCell]:
        for row in submission:
            for column, cells in self._own.items():
                if (cell := row.cells[column.position]) in cells:
                    yield TextCell(cell, row.number, column)

    def anywhere(self, submission: Submission) -> Iterator[TextCell]:
        """For rows whose words may have moved to any cell."""
        headed = {column.position: column for column in self._table.columns}
        prompts = self._layout.having(Role.PROMPT)
        for row in submission:
            for position, cell in enumerate(row.cells):
                column = headed.get(position) or Column(position, "")
                is_own = cell in self._own.get(column, ())
                if is_own or (_is_writing(cell) and (row.error or column not in prompts)):
                    yield TextCell(cell, row.number, column)

    def _wording(self, column: Column, row: Row) -> str:
        if column in self._alerts.lone:
            instrument, item, _ = self._alerts.lone[column]
            return instrument.items[item].about["en"]
        asked = " ".join(prompt.shown(row) for prompt in self._prompts.get(column, ())).strip()
        # A heading such as "answer" or "comments" asks nothing.
        is_plain = not column.question and heading_of(column) in (Heading.ANSWER, Heading.NOTE)
        return (asked if is_plain else f"{asked} {column.title}".strip())[-MAX_CHARACTERS:]


def _is_writing(cell: str) -> bool:
    return has_letters(cell) and not (is_blank(cell) or is_stock(cell) or is_tick(cell))
