"""Makes the request to Screen: the forms, and every other answer as it was given."""

from mindgate.core import limits
from mindgate.core.instruments.files import YES_NO
from mindgate.core.matching.labels import is_tick
from mindgate.core.messages import Language, Message
from mindgate.transport.fhir import identify
from mindgate.transport.fhir.items import Question, questions, titles
from mindgate.transport.fhir.placement import Placement
from mindgate.transport.fhir.resources import Answer, Document
from mindgate.transport.fhir.terms import COMMENTS, INTERVIEW, QUESTIONS, ROOT, error, warning

# LOINC's and SNOMED CT's codes, which often come without their words.
_YES_OR_NO = {code: each["en"] for each in YES_NO for code in (*each["loinc"], *each["snomed"])}
_OUR_COMMENTS = {Message("fhir.comments").text(language) for language in Language}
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
        is_ours = question.worded or identify.coded(question.codes) or _is_our_comments(question)
        if question.is_declined and not is_ours:
            self._ask(question, question.path, "declined", chosen=True)
        for path, answer in question.answers.items():
            if answer.words and (question.in_interview or self.forms.is_prose(answer)):
                self._report_words(question, path, answer.words, is_other)
            elif is_other:
                self._report_choice(question, path, answer)
            elif question.wording and not is_ours and self.forms.is_aside(question):
                self._ask(question, path, _label(question, answer), chosen=True)

    def _report_words(self, question: Question, path: str, words: str, is_other: bool) -> None:
        """The person's own words go with their question if it is known, and else as text."""
        is_yes_or_no = is_tick(words) and question.link_id != COMMENTS
        is_asked = (
            is_other and not _is_our_comments(question) and (question.wording or is_yes_or_no)
        )
        if is_asked:
            self._ask(question, path, words, chosen=False)
        if question.in_interview:
            self._add_text(INTERVIEW, path, words)
            return
        self.prose.append(words)
        if not (is_asked and question.wording):
            self._add_text(COMMENTS, path, words)

    def _report_choice(self, question: Question, path: str, answer: Answer) -> None:
        """An answer that was chosen or counted, and is no part of any form."""
        if self._take_lone_item(question, answer):
            self._unscored.append(path)
            return
        if label := _label(question, answer):
            self._ask(question, path, label, chosen=True)
        (self._unscored if label and question.wording else self._unread).append(path)

    def _take_lone_item(self, question: Question, answer: Answer) -> bool:
        """An alert item that is asked without its form goes as it does from a table."""
        for instrument, item in question.worded:
            if item not in instrument.alert_items or instrument.long_forms:
                continue
            meant = question.values(answer, instrument, item)
            is_new = all(form.instrument != instrument.id for form in self.request.doubtful)
            if is_new and meant and meant <= instrument.items[item].options.keys():
                gravest = instrument.items[item].gravest(map(int, meant))
                self.request.doubtful.add(instrument=instrument.id, answers={item: gravest})
                return True
        return False

    def _ask(self, question: Question, path: str, answer: str, chosen: bool) -> None:
        # Without its text, a linkId such as suicide-plan may still say what was asked.
        self._questions.append((question.wording or question.link_id, answer, chosen))
        self.paths[QUESTIONS].append(path)

    def _add_text(self, part: str, path: str, words: str) -> None:
        getattr(self.request, part).append(words)
        self.paths[part].append(path)


def _is_our_comments(question: Question) -> bool:
    return (question.wording or question.link_id) in _OUR_COMMENTS


def _label(question: Question, answer: Answer) -> str:
    """An answer that was chosen or counted, in words where the response gives any."""
    if coding := answer.value_coding:
        option = question.definition.options.get(coding.code, answer).value_coding or coding
        words = _YES_OR_NO.get(coding.code) or coding.display or option.display[:300]
        return words or identify.label_of(coding.code)
    if answer.value_boolean is not None:
        return "Yes" if answer.value_boolean else "No"
    if answer.number is not None:
        return f"{answer.number:g}"
    return answer.value_string or answer.date_or_time
