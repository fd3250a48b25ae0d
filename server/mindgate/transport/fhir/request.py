"""Makes the request to Screen: the forms, and every other answer as it was given."""

from mindgate.core import limits
from mindgate.core.instruments import INSTRUMENTS
from mindgate.core.messages import Language
from mindgate.transport.fhir import identify
from mindgate.transport.fhir.items import Question, questions, titles
from mindgate.transport.fhir.placement import Placement
from mindgate.transport.fhir.resources import Answer, Document
from mindgate.transport.fhir.terms import COMMENTS, INTERVIEW, QUESTIONS, ROOT, error, warning

# LOINC's and SNOMED CT's codes, which often come without their words.
_YES_OR_NO = {"LA33-6": "Yes", "373066001": "Yes", "LA32-8": "No", "373067005": "No"}
_MOST_LISTED = 50


class Extraction:
    def __init__(self, document: Document, language: Language) -> None:
        asked = questions(document)
        self.forms = Placement(titles(document), asked)
        self.request = self.forms.request
        self.issues = self.forms.faults  # and then the warnings
        self.paths: dict[str, list[str]] = {INTERVIEW: [], COMMENTS: [], QUESTIONS: []}
        self.prose: list[str] = []  # outside the interview
        self._questions: list[tuple[str, str, bool]] = []
        self._unread: list[str] = []
        self._unscored: list[str] = []
        for question in asked:
            self._report(question)

        # One definition's text may stand for a thousand items, so the copies are bounded.
        wordings = limits.within(
            (each[0] for each in self._questions), limits.MAX_SCANNED_CHARACTERS
        )
        for wording, (_, answer, chosen) in zip(wordings, self._questions, strict=True):
            self.request.questions.add(question=wording, answer=answer, chosen=chosen)
        for key, paths in (("unscored", self._unscored), ("unread", self._unread)):
            if paths:
                self.issues.append(
                    warning("incomplete", key, *paths[:_MOST_LISTED], count=len(paths))
                )
        if self._unread:
            self.request.unread.add(note=self.issues[-1].text(language))
        modified = [question.path for question in asked if question.is_modified]
        if modified or document.response.modifier_extension or document.response.implicit_rules:
            self.issues.append(error("extension", "modifier", *modified[:1] or [ROOT]))

    def _report(self, question: Question) -> None:
        is_other = question in self.forms.others or question.in_interview
        is_worded = is_other and bool(question.text) and question.link_id != COMMENTS
        if question.is_declined and not (question.worded or identify.coded(question.codes)):
            self._ask(question.path, question.text or question.link_id, "declined", chosen=True)
        for path, answer in question.answers.items():
            words = answer.words
            if words and (question.in_interview or self.forms.is_prose(answer)):
                self.prose += () if question.in_interview else (words,)
                if is_worded:
                    self._ask(path, question.text, words, chosen=False)
                if question.in_interview or not is_worded:
                    part = INTERVIEW if question.in_interview else COMMENTS
                    getattr(self.request, part).append(words)
                    self.paths[part].append(path)
            elif is_other:
                # Without its text, a linkId such as suicide-plan may still say what was asked.
                if label := _label(question, answer):
                    self._ask(path, question.text or question.link_id, label, chosen=True)
                (self._unscored if label and question.text else self._unread).append(path)

    def _ask(self, path: str, wording: str, answer: str, chosen: bool) -> None:
        self._questions.append((wording, answer, chosen))
        self.paths[QUESTIONS].append(path)


def _label(question: Question, answer: Answer) -> str:
    """An answer that was chosen or counted, in words where the response gives any."""
    for instrument in INSTRUMENTS.values():
        is_its_item = any(place.instrument is instrument for place in question.worded)
        meant = identify.values(instrument, answer, question.options) if is_its_item else set()
        if len(meant) == 1 and meant <= {*instrument.answers}:
            return instrument.labels[int(max(meant))].text["en"]
    if coding := answer.value_coding:
        option = question.options.get(coding.code, answer).value_coding or coding
        words = _YES_OR_NO.get(coding.code) or coding.display or option.display[:300]
        return words or identify.LABELS_BY_CODE.get(coding.code, coding.code)
    if answer.value_boolean is not None:
        return "Yes" if answer.value_boolean else "No"
    if answer.number is not None:
        return f"{answer.number:g}"
    return answer.value_string or answer.date_or_time
