"""All that people wrote or ticked outside the forms. Only the server judges any of it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from mindgate.core.limits import MAX_CHARACTERS
from mindgate.core.matching.spelling import is_blank
from mindgate.tables.cells import has_letters, is_tick
from mindgate.tables.column_kinds import Holds, cells_to_check, is_stock, stray_words
from mindgate.tables.doubts import Doubts
from mindgate.tables.headings import MAY_HOLD_ANSWERS, Role, having, role_of
from mindgate.tables.interviews import Answer, is_prompt_of
from mindgate.tables.people import Submission
from mindgate.tables.questionnaires import Questionnaires
from mindgate.tables.table import Column, Row, Table


class Stray(NamedTuple):
    """Words in a column of names, facts or ticks."""

    words: str
    chosen: bool  # as an option is, which several people give


class Words:
    """A survey repeats its questions and options in every row. So the server is asked about
    `wordings` and `strays` once, and people's requests hold only those that it noticed."""

    def __init__(
        self,
        table: Table,
        kinds: dict[Column, Holds],
        forms: Questionnaires,
        interview: Sequence[Column],
        doubts: Doubts,
    ) -> None:
        """`kinds` has the columns that are no form's."""
        self._table, self._doubts = table, doubts
        own = {c: cells_to_check(table, c, kinds[c]) for c in kinds if c not in interview}
        for each in forms.all:  # somebody may have typed over a tick box
            typed = [c for c, value in each.key.values.items() if value is None and _is_writing(c)]
            own |= {column: set(typed) for column in each.items.values()}
        self._own = {column: cells for column, cells in own.items() if cells}
        self._options: dict[Column, set[str]] = {}
        self._written = {c for c in kinds if kinds[c] is Holds.WORDS or c in interview}

        self.strays: defaultdict[Stray, list[tuple[Column, str]]] = defaultdict(list)
        for column in table.without(interview):
            for cell, words in stray_words(table, column, kinds.get(column, Holds.TICKS)):
                chosen = table.values(column)[cell] > 1 or is_tick(cell)
                self.strays[Stray(words, chosen)].append((column, cell))

        # A question is its column's heading, unless other columns hold it.
        paired = {answer: [c] for c, answer in pairwise(table.columns) if is_prompt_of(c, answer)}
        prompts = having(table.columns, Role.PROMPT)
        self._prompts = {
            column: paired.get(column, prompts if column in interview or role_of(column) else [])
            for column in (*having(kinds, *MAY_HOLD_ANSWERS), *interview)
            if table.values(column) and kinds.get(column) not in (Holds.NOTHING, Holds.NAMES)
        }
        self._noticed: Collection[str] = ()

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

    def questions(self, submission: Submission) -> list[Answer]:
        found = []
        for row in submission:
            for column in (*self._prompts, *(c for c in self._options if c not in self._prompts)):
                cell, wording = row.cells[column.position], self._wording(column, row)
                is_asked = wording in self._noticed or cell in self._options.get(column, ())
                if is_asked and not (is_blank(cell) or self._doubts.has_read(column, cell)):
                    is_own = column in self._written or cell in self._own.get(column, ())
                    asked = wording or column.title
                    found.append(Answer(column.shown(row), row.number, column, asked, not is_own))
        return found

    def comments(self, submission: Submission) -> Iterator[Answer]:
        for row in submission:
            for column, cells in self._own.items():
                if (cell := row.cells[column.position]) in cells:
                    yield Answer(cell, row.number, column)

    def anywhere(self, submission: Submission) -> Iterator[Answer]:
        """For rows whose words may have moved to any cell."""
        headed = {column.position: column for column in self._table.columns}
        prompts = having(self._table.columns, Role.PROMPT)
        for row in submission:
            for position, cell in enumerate(row.cells):
                column = headed.get(position) or Column(position, "")
                is_own = cell in self._own.get(column, ())
                if is_own or (_is_writing(cell) and (row.error or column not in prompts)):
                    yield Answer(cell, row.number, column)

    def _wording(self, column: Column, row: Row) -> str:
        if lone := self._doubts.lone.get(column):
            return lone.instrument.items[lone.item].text["en"]
        asked = " ".join(prompt.shown(row) for prompt in self._prompts.get(column, ())).strip()
        # A heading such as "answer" or "comments" asks nothing.
        is_plain = not column.question and role_of(column) in (Role.ANSWER, Role.NOTE)
        return (asked if is_plain else f"{asked} {column.title}".strip())[-MAX_CHARACTERS:]


def _is_writing(cell: str) -> bool:
    return has_letters(cell) and not (is_blank(cell) or is_stock(cell) or is_tick(cell))
