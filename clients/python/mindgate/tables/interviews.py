"""Reads a table as interviews: one column an answer, or one row an answer with a person column."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from mindgate.core.errors import UserError
from mindgate.core.matching.spelling import is_blank
from mindgate.core.messages import Message
from mindgate.tables.cells import has_sentences, has_speech
from mindgate.tables.column_kinds import Holds, column_kinds
from mindgate.tables.headings import Role, having, is_question, role_of
from mindgate.tables.interview_rows import group_rows, person_columns, person_key
from mindgate.tables.options import DEFAULTS, TableOptions
from mindgate.tables.table import Column, Row, Table, joined, listed, place

_FEWEST_BESIDE_FORMS = 3


@dataclass(frozen=True, slots=True)
class Answer:
    text: str
    row: int
    column: Column
    # Where it is sent with its question. A cell is the same answer with them or without.
    question: str = field(default="", compare=False)
    chosen: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class Interview:
    rows: list[Row]
    answers: list[Answer]
    error: Message | None  # why they are unfit for an estimate

    def cell(self, column: Column) -> str:
        return joined(self.rows, column)


@dataclass(frozen=True)
class Interviews:
    people: list[Interview]
    notices: list[Message]


def read_interviews(table: Table, options: TableOptions = DEFAULTS) -> Interviews:
    columns = interview_columns(table, column_kinds(table), options, beside_forms=False)
    if not columns:
        raise UserError(Message("file.no_interview"))
    found = interviews_in(table, columns, options, gather=True)
    return Interviews(found.people, [*table.notices, *found.notices])


def interview_columns(
    table: Table, kinds: dict[Column, Holds], options: TableOptions, *, beside_forms: bool
) -> list[Column]:
    """The number of answers moves the estimates, so a column in doubt is left for a comment."""
    if options.answers:
        named = list(dict.fromkeys(table.select(options.answers)))
        ticks = [column for column in named if kinds.get(column, Holds.TICKS) is Holds.TICKS]
        # One answer of an interview may well be "yes" throughout.
        if 2 * len(ticks) > len(named):
            raise UserError(Message("file.ticks_as_answers", columns=listed(ticks, 3)))
        return named
    keys = table.select(options.person) if options.person else []
    # In question1, answer1, question2, answer2, every other column is the interviewer's.
    prompts = [first for first, second in pairwise(table.columns) if is_prompt_of(first, second)]
    kinds |= dict.fromkeys(prompts, Holds.NOTHING)
    free = [c for c, holds in kinds.items() if holds in (Holds.WORDS, Holds.NOTHING)]
    free = [column for column in free if column not in (*keys, *prompts)]
    # Most people may answer "yes" or "no". Whoever says more shows that it is no tick box.
    free += [
        c
        for c in having(kinds, Role.ANSWER)
        if kinds[c] is Holds.TICKS and has_speech(table.values(c))
    ]
    free.sort(key=lambda column: column.position)
    written = [column for column in free if kinds[column] is not Holds.NOTHING]
    if beside_forms:
        answers = having(written, Role.ANSWER)
        return answers if len(answers) >= _FEWEST_BESIDE_FORMS else []
    asked = [
        c
        for c in free
        if role_of(c) is Role.ANSWER or (is_question(c) and (c in written or not role_of(c)))
    ]
    if set(asked) & set(written):
        return asked
    prose = [column for column in written if has_sentences(table.values(column))]
    if prose and not any(map(role_of, table.columns)) and has_speech(c.heading for c in prose):
        raise UserError(Message("file.no_header"))
    return [column for column in prose if role_of(column) is not Role.NOTE]


def interviews_in(
    table: Table, columns: list[Column], options: TableOptions, *, gather: bool
) -> Interviews:
    if options.person and options.row_per_person:
        raise UserError(Message("file.person_and_rows"))
    keys = []
    if gather and not options.row_per_person:
        keys = table.select(options.person) if options.person else person_columns(table, columns)
    people = [_interview(rows, columns, keys) for rows in group_rows(table.rows, keys)]
    layout = "file.gathered" if keys else "file.row_per_person"
    return Interviews(people, [Message(layout, columns=listed(columns, 50), keys=listed(keys))])


def is_prompt_of(column: Column, answer: Column) -> bool:
    first, second = (re.findall(r"[\d一二三四五六七八九十]", c.heading) for c in (column, answer))
    is_answer = role_of(answer) is Role.ANSWER and not is_question(answer)
    return role_of(column) is None and is_question(column) and is_answer and first == second != []


def _interview(rows: list[Row], columns: list[Column], keys: list[Column]) -> Interview:
    error = next((row.error for row in rows if _has_moved(row, columns)), None)
    if keys and not person_key(rows[0], keys):
        error = Message("file.nobody", place=place(rows[:1], keys))
    cells = ((row.cells[column.position], row, column) for row in rows for column in columns)
    answers = [
        Answer(cell, row.number, column) for cell, row, column in cells if not is_blank(cell)
    ]
    return Interview(rows, answers, error)


def _has_moved(row: Row, answers: list[Column]) -> bool:
    """A row that only stops short of its last answers is a person who said less."""
    absent = set(range(len(row.cells) - row.missing, len(row.cells)))
    return bool(row.error) and not (absent and absent <= {column.position for column in answers})
