"""What was found about one person, and the same as the plain values that triage takes."""

from collections.abc import Mapping
from typing import NamedTuple

from mindgate.core import triage
from mindgate.core.errors import Fault
from mindgate.core.instruments import GAD7, PHQ9
from mindgate.models import dass21
from mindgate.models.flags import Flag
from mindgate.service.infer.forms import Inferred
from mindgate.service.infer.text import Assessed, Scan
from mindgate.service.validate.forms import ValidForm
from mindgate.service.validate.intake import Intake
from mindgate.text import questions
from mindgate.text.readability import Readability, readability


class Screened(NamedTuple):
    person: Intake
    estimate: Inferred | None  # of their DASS-21, if its gaps needed one
    texts: Mapping[str, Assessed]  # by part
    # These two are shared by everybody in the call.
    scan: Scan
    wordings: Mapping[str, Assessed]  # those that the phrases left to the model

    @property
    def fault(self) -> Fault | None:
        """The first that the caller must mend."""
        faults = self.person.faults or (each.fault for each in self.texts.values())
        return next((fault for fault in faults if fault and fault.is_callers), None)

    def own_wordings(self) -> list[str]:
        """This person's questions, where the model was asked whether they are about risk."""
        asked = dict.fromkeys(each.wording for each in self.person.questions)
        return [wording for wording in asked if wording in self.wordings]

    def readings(self) -> list[Assessed]:
        """All that the text model was to read for this person."""
        return [*self.texts.values(), *(self.wordings[each] for each in self.own_wordings())]

    def flags(self, part: str) -> list[Flag]:
        flags = [*self.texts[part].assessment.flags] if part in self.texts else []
        if part == "questions":
            for each in self.person.questions:
                flags += self.scan.flags_of(each.number, each.answer) if each.is_chosen else ()
            flags.sort(key=lambda flag: flag.answer_index)
        return flags


def evidence(screened: Screened) -> triage.Evidence:
    person = screened.person
    forms = [_form(form, screened) for form in person.forms]
    words = [_words(part, screened) for part in person.texts if part != "questions"]
    on_risk: list[triage.RiskQuestion] = []
    if person.questions:
        words.append(_words("questions", screened))
        on_risk = _risk_questions(screened)
    doubtful = [(form.instrument, form.row) for form in person.doubtful]
    return triage.Evidence(forms, words, on_risk, doubtful, person.unread)


def _form(form: ValidForm, screened: Screened) -> triage.Form:
    instrument, row, _, tallies = form
    chances = screened.estimate and screened.estimate.probabilities
    ranks = [
        tally.candidates[0]
        if tally.score is not None
        else dass21.interpret(
            tally, chances[index] if chances and dass21.is_needed(tally) else None
        )
        for index, tally in enumerate(tallies)
    ]
    previous: list[float | None] = [None] * len(tallies)
    for earlier in screened.person.previous:
        if earlier.instrument is instrument and tallies:
            previous = [tally.score for tally in earlier.tallies]
    return triage.Form(instrument, row, tallies, ranks, previous)


def _words(part: str, screened: Screened) -> triage.Words:
    person = screened.person
    flags = [
        triage.Flag(f.answer_index, f.kind.name.lower(), f.strength) for f in screened.flags(part)
    ]
    if person.faults:  # A refusal tells only what is urgent.
        return triage.Words(part, flags)
    # Each text that had to be read, by its answer's number.
    answers = person.texts[part].answers if part in person.texts else ()
    read = [(index, readability(answer)) for index, answer in enumerate(answers) if answer.strip()]
    unchecked = {index for index, _ in read if screened.texts[part].fault}
    unworded = []
    for number, wording, answer, _, is_chosen in person.questions if part == "questions" else ():
        read.append((number, questions.wording_readability(wording)))
        if is_chosen and readability(answer) is Readability.GARBLED:
            read.append((number, Readability.GARBLED))
        if is_chosen and not wording.strip():
            unworded.append(number)
        if wording in screened.wordings and screened.wordings[wording].fault:
            unchecked.add(number)
    foreign = sorted({index for index, found in read if found is Readability.FOREIGN})
    garbled = sorted({index for index, found in read if found is Readability.GARBLED})
    words = triage.Words(part, flags, foreign, garbled, sorted(unchecked), unworded)
    if part != "interview":
        return words
    assessment = screened.texts[part].assessment
    screens = [
        triage.Screen(instrument, estimate.screen_positive, estimate.probabilities[-1])
        for instrument, estimate in zip((PHQ9, GAD7), assessment.estimates or (), strict=False)
    ]
    abstention = assessment.abstention.message if assessment.abstention else None
    return words._replace(abstention=abstention, screens=screens)


def _risk_questions(screened: Screened) -> list[triage.RiskQuestion]:
    found = []
    for number, wording, answer, is_clear, _ in screened.person.questions:
        gravity, read = screened.scan.gravities.get(wording, 0), screened.wordings.get(wording)
        if gravity or (read and any(f.kind in questions.KINDS for f in read.assessment.flags)):
            most_days = questions.is_most_days(answer)
            found.append(triage.RiskQuestion(number, wording, gravity, is_clear, most_days))
    return found
