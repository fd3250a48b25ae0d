"""One request for a person, with the place in the file of all that it holds."""

from dataclasses import dataclass, field

from mindgate.client import MindgateError, Question, Reason, Sitting
from mindgate.core import limits, triage
from mindgate.core.instruments import INSTRUMENTS, as_row, score_row
from mindgate.core.messages import Language, Message
from mindgate.scoring.pieces import Piece
from mindgate.tables import Row, Survey
from mindgate.tables.people.answers import Filled


@dataclass(slots=True)
class Request:
    row: Row
    seconds: float | None = None
    forms: list[Filled] = field(default_factory=list)
    previous: dict[str, dict[int, int]] = field(default_factory=dict)
    doubtful: dict[str, dict[int, int]] = field(default_factory=dict)
    interview: list[Piece] = field(default_factory=list)
    comments: list[Piece] = field(default_factory=list)
    questions: list[Piece] = field(default_factory=list)
    unread: list[tuple[Message, str]] = field(default_factory=list)  # each with its part

    def sitting(self, survey: Survey, language: Language) -> Sitting:
        forms = {form.questionnaire.instrument.id: form.answers for form in self.forms}
        return Sitting(
            forms,
            [piece.text for piece in self.interview],
            [piece.text for piece in self.comments],
            self.previous,
            dict.fromkeys(forms, self.seconds),
            *survey.demographics.of(self.row),
            questions=[
                Question(p.answer.question, p.text, p.answer.chosen) for p in self.questions
            ],
            doubtful=self.doubtful,
            unread=self._notes(language)[: limits.MAX_UNREAD],
        )

    def decide_without(self, error: MindgateError, language: Language) -> triage.Decision[Reason]:
        """The server's own rules, on the sums and on whatever its error had found."""
        forms = []
        for questionnaire, answers, _ in self.forms:
            row = as_row(instrument := questionnaire.instrument, answers)
            tallies, none = score_row(instrument, row), [None] * len(instrument.scales)
            forms.append(triage.Form(instrument, row, tallies, none, none))
        words = []
        for part, sent, found in (
            ("interview", self.interview, error.risk_flags),
            ("comments", self.comments, error.comment_flags),
            ("questions", self.questions, error.question_flags),
        ):
            flags = [triage.Flag(each.answer_index, each.kind, each.strength) for each in found]
            words.append(triage.Words(part, flags, unchecked=range(len(sent))))
        on_risk = (r.answer_indices[0] for r in error.reasons if r.code == "risk_question")
        questions = [triage.RiskQuestion(n, self.questions[n].answer.question, 2) for n in on_risk]
        doubtful = [
            (INSTRUMENTS[name], as_row(INSTRUMENTS[name], own))
            for name, own in self.doubtful.items()
        ]
        known = triage.Evidence(forms, words, questions, doubtful, self._notes(language))
        priority, urgency, reasons = triage.triage(known)
        worded = (
            Reason(
                r.code,
                r.message.text(language),
                r.priority,
                r.part,
                r.scale or None,
                r.item,
                (*r.answer_indices,),
            )
            for r in reasons
        )
        return triage.Decision(priority, urgency, tuple(worded))

    def _notes(self, language: Language) -> list[tuple[str, str]]:
        most = limits.MAX_NOTE_CHARACTERS
        return [(note.text(language)[: most - len(part)], part) for note, part in self.unread]
