"""Reads all that a table holds: its questionnaires, its people, and everything that they wrote."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from mindgate.core.errors import UserError
from mindgate.core.matching.spelling import fold, is_blank
from mindgate.core.messages import Message
from mindgate.tables.cells import has_letters, has_sentences, has_speech, is_chinese, is_tick
from mindgate.tables.column_kinds import (
    Holds,
    cells_to_check,
    column_kinds,
    is_stock,
    stray_words,
)
from mindgate.tables.demographics import Demographics
from mindgate.tables.headings import Role, having
from mindgate.tables.interviews import Answer, Interview, interview_columns, interviews_in
from mindgate.tables.long_format import widened
from mindgate.tables.loose_ends import LooseEnds
from mindgate.tables.options import DEFAULTS, TableOptions
from mindgate.tables.people import Roster, Submission, check_side_by_side
from mindgate.tables.questionnaires import Filled, Kind, Questionnaires
from mindgate.tables.table import Column, Table, listed
from mindgate.tables.unmatched import check_not_transposed


class Survey:
    """What is ambiguous raises `UserError`."""

    def __init__(self, table: Table, options: TableOptions = DEFAULTS, kind: Kind | None = None):
        self.table, kinds, forms = _with_questionnaires(table, options, kind)
        self.questionnaires = forms.all
        self.unscored = forms.unscored
        self.notices = [*self.table.notices, *forms.notices]

        rest = {column: holds for column, holds in kinds.items() if column not in forms.columns}
        beside_forms = bool(forms.all or forms.unscored)
        self.interview = interview_columns(self.table, rest, options, beside_forms=beside_forms)
        if beside_forms and not self.interview:  # with no interviewer, 你的问题 is the person's own
            for column in having(rest, Role.PROMPT):
                cells = self.table.values(column)
                if has_sentences(cells) or any(map(is_chinese, cells)):
                    rest[column] = Holds.WORDS
        self.kept = [column for column in rest if column not in self.interview]
        self.comment_boxes = [column for column in self.kept if rest[column] is Holds.WORDS]
        if not (self.questionnaires or self.interview or self.comment_boxes):
            raise UserError(self.unscored[0] if self.unscored else Message("file.nothing"))
        # Comments alone would make everybody routine, whatever their form says.
        why = None if self.questionnaires or self.interview or kind else forms.doubt
        if why:
            raise UserError(Message("file.or_only_text", why=why))
        self._to_check = self._cells_to_check(rest)
        # Words among facts and ticks count as a comment only if the server flags them.
        self.strays: defaultdict[str, list[tuple[Column, str]]] = defaultdict(list)
        for column in self.table.without(self.interview):
            for cell, words in stray_words(self.table, column, rest.get(column, Holds.TICKS)):
                self.strays[words].append((column, cell))
        self.loose_ends = LooseEnds(self.table, forms, self.interview)
        self._describe_words()

        self._interviews: dict[int, Interview] = {}  # by first row
        self.roster = self._gather(options)
        if any(each.label for each in self.questionnaires):
            check_side_by_side(self.table)
        self.demographics = Demographics(self.table, options)
        self.notices += self.roster.notices
        self.notices += self.demographics.notices if self.questionnaires else []
        self._duration = next(iter(having(self.table.columns, Role.DURATION)), None)

    def forms(self, submission: Submission) -> list[Filled]:
        """Those whose cells are surely in their places."""
        row = submission[0]
        return [each.read(row) for each in self.questionnaires if not each.is_in_doubt(row)]

    def count_as_comment(self, stray: str, *, surely: bool) -> None:
        """A model's flag counts only where one person wrote it: many may tick a grim option."""
        for column, cell in self.strays[stray]:
            if surely or (self.table.values(column)[cell] == 1 and not is_tick(cell)):
                self._to_check.setdefault(column, set()).add(cell)

    def words(self, submission: Submission) -> tuple[list[Answer], list[Answer], Message | None]:
        """The interview, the comments, and why the rows are unfit for a result, if they are."""
        interview = self._interviews.get(submission[0].number)
        error = interview.error if interview and not self.questionnaires else submission[0].error
        if error:
            return [], list(self._anywhere(submission)), error
        comments = [
            Answer(row.cells[column.position], row.number, column)
            for row in submission
            for column, cells in self._to_check.items()
            if row.cells[column.position] in cells
        ]
        return interview.answers if interview else [], comments, None

    def seconds(self, submission: Submission) -> float | None:
        """How long the whole survey took, which is the most that any form in it did."""
        if not self._duration:
            return None
        cell = fold(submission[0].cells[self._duration.position])
        if clock := re.fullmatch(r"(\d{1,3}):(\d\d):(\d\d)", cell):
            return 3600 * int(clock[1]) + 60 * int(clock[2]) + int(clock[3]) or None
        if spelt := re.fullmatch(r"(?:(\d{1,5})分钟?)?(\d{1,7}) ?(秒|s)", cell):
            return 60 * int(spelt[1] or 0) + int(spelt[2]) or None
        # A bare number may be minutes, unless the heading or the program that wrote it says not.
        if re.search(r"\bsec|[(_]s\b|秒|所用时间|interviewtime", fold(self._duration.title)):
            return float(cell) or None if re.fullmatch(r"\d{1,7}(\.\d+)?", cell) else None
        return None

    def _anywhere(self, submission: Submission) -> Iterator[Answer]:
        """Words may have moved to any cell."""
        headed = {column.position: column for column in self.table.columns}
        prompts = having(self.table.columns, Role.PROMPT)
        for row in submission:
            for position, cell in enumerate(row.cells):
                column = headed.get(position) or Column(position, "")
                flagged = cell in self._to_check.get(column, ())
                if flagged or (_is_writing(cell) and (row.error or column not in prompts)):
                    yield Answer(cell, row.number, column)

    def _cells_to_check(self, kinds: dict[Column, Holds]) -> dict[Column, set[str]]:
        found = {column: cells_to_check(self.table, column, kinds[column]) for column in self.kept}
        for each in self.questionnaires:  # somebody may have typed over a tick box
            typed = {c for c, value in each.key.values.items() if value is None}
            found |= {column: set(filter(_is_writing, typed)) for column in each.items.values()}
        return {column: cells for column, cells in found.items() if cells}

    def _gather(self, options: TableOptions) -> Roster:
        submissions = [[row] for row in self.table.rows]
        if self.interview:
            found = interviews_in(
                self.table, self.interview, options, gather=not self.questionnaires
            )
            self.notices += found.notices
            self._interviews = {each.rows[0].number: each for each in found.people}
            submissions = [each.rows for each in found.people]
            if len(submissions) < len(self.table.rows):  # which has settled who is who
                options = replace(options, row_per_person=True)
        return Roster(self.table, options, submissions)

    def _describe_words(self) -> None:
        if self.comment_boxes:
            self.notices.append(Message("file.comments", columns=listed(self.comment_boxes, 50)))
        if asked := self.loose_ends.asked:
            self.unscored.append(Message("file.asks_about_risk", columns=listed(asked)))


def _with_questionnaires(
    table: Table, options: TableOptions, kind: Kind | None
) -> tuple[Table, dict[Column, Holds], Questionnaires]:
    """The table is reshaped if it has a row for each item of a questionnaire."""
    if kind is not Kind.TEXT and not options.answers and (wide := widened(table, options)):
        kinds, why = column_kinds(wide), Message("file.nothing")
        try:
            if (forms := Questionnaires(wide, kinds, options, kind)).all:
                return wide, kinds, forms
            is_interview = has_speech(c for each in wide.columns for c in wide.values(each))
        except UserError as error:
            why, is_interview = error.args[0], False
        if not is_interview:
            raise UserError(Message("file.in_long", why=why, layout=wide.notices[-1]))
    kinds = column_kinds(table)
    if kind is not Kind.TEXT:
        check_not_transposed(table, kinds)
    return table, kinds, Questionnaires(table, kinds, options, kind)


def _is_writing(cell: str) -> bool:
    return has_letters(cell) and not (is_blank(cell) or is_stock(cell) or is_tick(cell))
