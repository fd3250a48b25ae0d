"""Reads all that a table holds: its questionnaires, its people, and everything that they wrote."""

import re
from pathlib import Path
from typing import NamedTuple

from mindgate.core.errors import UserError
from mindgate.core.matching.spelling import fold
from mindgate.core.messages import Language, Message
from mindgate.tables.formats.header import read_table
from mindgate.tables.layout.model import Role
from mindgate.tables.layout.settling import lay_out
from mindgate.tables.options import DEFAULTS, Only, TableOptions
from mindgate.tables.people.alerts import DoubtfulAlerts
from mindgate.tables.people.answers import Filled, answer_keys
from mindgate.tables.people.demographics import Demographics
from mindgate.tables.people.interviews import TextCell, read_interviews
from mindgate.tables.people.roster import Roster, Submission
from mindgate.tables.people.words import FreeText
from mindgate.tables.table import Table, listed


class Said(NamedTuple):
    interview: list[TextCell]
    comments: list[TextCell]
    questions: list[TextCell]
    error: Message | None  # why the rows are unfit for a result


class Survey:
    """What is ambiguous raises `UserError`. `language` is that of a layout's comments."""

    def __init__(
        self,
        table: Table,
        options: TableOptions = DEFAULTS,
        only: Only | None = None,
        language: Language = Language.ENGLISH,
    ) -> None:
        self.layout = layout = lay_out(table, options, only, language)
        self.table, self.questionnaires = layout.table, layout.questionnaires
        self.instruments = [*dict.fromkeys(each.instrument for each in self.questionnaires)]
        self.interview = layout.having(Role.INTERVIEW)
        self.comment_boxes = layout.filled(Role.WORDS)
        self.kept = self.table.without(layout.having(Role.ITEM, Role.INTERVIEW))
        if only is Only.DASS21 and not self.questionnaires:
            raise UserError(Message("file.no_dass21"))
        if not (self.questionnaires or self.interview or self.comment_boxes):
            raise UserError(Message("file.nothing"))
        self.notices, self.unscored = layout.notices, layout.unscored
        self.notices[:0] = self.table.notices
        self.keys = answer_keys(layout)
        self.alerts = DoubtfulAlerts(layout, self.keys)
        self.words = FreeText(layout, self.keys, self.alerts)
        if self.comment_boxes:
            self.notices.append(Message("file.comments", columns=listed(self.comment_boxes, 50)))

        interviews = read_interviews(layout) if self.interview else []
        self._interviews = {each.rows[0].number: each for each in interviews}
        self.submissions = [each.rows for each in interviews] or [[row] for row in self.table.rows]
        self.roster = Roster(layout, self.submissions)
        self.demographics = Demographics(layout)
        self.notices += self.demographics.notices if self.questionnaires else []
        self._duration = next(iter(layout.having(Role.DURATION)), None)

    def forms(self, submission: Submission) -> list[Filled]:
        """Those whose cells are surely in their places."""
        row = submission[0]
        return [key.read(row) for key in self.keys if not key.is_in_doubt(row)]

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


def read_survey(path: Path, options: TableOptions = DEFAULTS) -> Survey:
    return Survey(read_table(path, options), options)
