"""Screens people: asks each model only what needs it, and goes on without one that is down."""

import asyncio
from collections.abc import Sequence

from mindgate.core import limits
from mindgate.core.errors import Fault, Refusal
from mindgate.core.instruments import BLANK
from mindgate.core.messages import Message
from mindgate.models import dass21
from mindgate.models.text import LEAST_WORK, Assessment
from mindgate.service.call import Call
from mindgate.service.infer.evidence import Screened
from mindgate.service.infer.forms import FormEstimator, Inferred
from mindgate.service.infer.text import Assessed, Scan, TextAssessor
from mindgate.service.validate.forms import Dass21Form
from mindgate.service.validate.intake import Intake, Text
from mindgate.text.questions import needs_model, statement

_NOTHING_FOUND = Scan({}, {})


class Screener:
    def __init__(self, forms: FormEstimator, text: TextAssessor) -> None:
        self._forms = forms
        self._text = text

    async def screen(self, people: Sequence[Intake], call: Call) -> list[Screened]:
        gapped = {
            row: Dass21Form(form.row, person.respondent)
            for row, person in enumerate(people)
            for form in person.forms
            if BLANK in form.row and any(map(dass21.is_needed, form.tallies))
        }
        if not (gapped or any(person.texts or person.questions for person in people)):
            return [Screened(person, None, {}, _NOTHING_FOUND, {}) for person in people]

        texts = [text for each in people for text in each.texts.values() if not text.is_too_long]
        wordings, answers = _for_phrases(people, all_text=False)
        self._admit(bool(gapped), texts, wordings, people, call)
        scan = await self._text.scan(wordings, answers, call)
        unsure = [each for each in wordings if not scan.gravities[each] and needs_model(each)]
        texts += [Text("questions", [statement(wording)]) for wording in unsure]
        inferred, assessed = await self._consult([*gapped.values()], texts, call)

        estimates = dict(zip(gapped, inferred, strict=True))
        by_model = dict(zip(unsure, assessed[len(texts) - len(unsure) :], strict=True))
        in_turn, results = iter(assessed), []
        for row, person in enumerate(people):
            own = {
                part: _by_phrases(text, scan) if text.is_too_long else next(in_turn)
                for part, text in person.texts.items()
            }
            results.append(Screened(person, estimates.get(row), own, scan, by_model))
        return results

    async def skim(self, people: Sequence[Intake], fault: Fault, call: Call) -> list[Screened]:
        """What arithmetic and the phrases find in a call that is refused as a whole."""
        in_overload = fault.retry_after is not None
        most = limits.MAX_SCANNED_IN_OVERLOAD if in_overload else limits.MAX_SCANNED_CHARACTERS
        scan = await self._text.scan(*_for_phrases(people, all_text=True), call, most)
        results = []
        for person in people:
            own = {part: _by_phrases(text, scan) for part, text in person.texts.items()}
            person.faults.append(fault)
            results.append(Screened(person, None, own, scan, {}))
        return results

    def _admit(
        self,
        has_gaps: bool,
        texts: list[Text],
        wordings: list[str],
        people: Sequence[Intake],
        call: Call,
    ) -> None:
        if has_gaps:
            self._forms.admission.check(call)
        if any(person.texts or person.questions for person in people):
            count = sum(sum(map(len, text.answers)) for text in texts)
            count += sum(max(len(wording), LEAST_WORK) for wording in wordings)  # each is a job
            count += sum(
                map(len, {q.answer for each in people for q in each.questions if q.is_chosen})
            )
            if count > (most := limits.MAX_BATCH_CHARACTERS):
                too_many = Message("refusal.characters", most=most, count=count)
                raise Refusal(Fault(too_many, "requests"))
            self._text.admission.check(call)

    async def _consult(
        self, gapped: list[Dass21Form], texts: list[Text], call: Call
    ) -> tuple[list[Inferred], list[Assessed]]:
        if not (texts and gapped):
            assessed = await self._text.assess(texts, call) if texts else []
            return await self._forms.infer(gapped, call), assessed
        # The text is awaited here, so that it takes its room in the queue before the next call can.
        estimating = asyncio.create_task(self._forms.infer(gapped, call))
        try:
            assessed = await self._text.assess(texts, call)
            return await estimating, assessed
        finally:
            estimating.cancel()


def _for_phrases(people: Sequence[Intake], all_text: bool) -> tuple[list[str], list[str]]:
    """The different wordings, and the different answers that the model will not read."""
    wordings: dict[str, None] = {}
    answers: dict[str, None] = {}
    for person in people:
        wordings |= {each.wording: None for each in person.questions}
        answers |= {each.answer: None for each in person.questions if each.is_chosen}
        for text in person.texts.values():
            if all_text or text.is_too_long:
                answers |= dict.fromkeys(text.answers)
    return [*wordings], [*answers]


def _by_phrases(text: Text, scan: Scan) -> Assessed:
    flagged = ((i, answer) for i, answer in enumerate(text.answers) if scan.flags.get(answer))
    return Assessed(Assessment([flag for each in flagged for flag in scan.flags_of(*each)]))
