"""Reads all that a table holds: its questionnaires, its people, and everything that they wrote."""

import re
from dataclasses import replace
from typing import NamedTuple

from mindgate.core.errors import UserError
from mindgate.core.matching.spelling import fold
from mindgate.core.messages import Message
from mindgate.tables.cells import has_sentences, has_speech, is_chinese
from mindgate.tables.column_kinds import (
    Holds,
    column_kinds,
)
from mindgate.tables.demographics import Demographics
from mindgate.tables.doubts import Doubts
from mindgate.tables.headings import Role, having
from mindgate.tables.interviews import Answer, Interview, interview_columns, interviews_in
from mindgate.tables.long_format import widened
from mindgate.tables.options import DEFAULTS, TableOptions
from mindgate.tables.people import Roster, Submission, check_side_by_side
from mindgate.tables.questionnaires import Filled, Kind, Questionnaires
from mindgate.tables.table import Column, Table, listed
from mindgate.tables.unmatched import check_not_transposed
from mindgate.tables.words import Words


class Said(NamedTuple):
    interview: list[Answer]
    comments: list[Answer]
    questions: list[Answer]
    error: Message | None  # why the rows are unfit for a result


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
        self.instruments = [*dict.fromkeys(each.instrument for each in forms.all)]
        self.doubts = Doubts(self.table, forms)
        self.words = Words(self.table, rest, forms, self.interview, self.doubts)
        if self.comment_boxes:
            self.notices.append(Message("file.comments", columns=listed(self.comment_boxes, 50)))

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

    def said(self, submission: Submission) -> Said:
        interview = self._interviews.get(submission[0].number)
        error = interview.error if interview and not self.questionnaires else submission[0].error
        questions = self.words.questions(submission)
        written = self.words.anywhere(submission) if error else self.words.comments(submission)
        comments = [answer for answer in written if answer not in questions]
        return Said(
            interview.answers if interview and not error else [], comments, questions, error
        )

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
