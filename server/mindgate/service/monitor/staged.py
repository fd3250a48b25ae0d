"""How each model's staged version is asked, through the code that serves the live one."""

from functools import cached_property

from mindgate.core.triage import triage
from mindgate.models.comparison import Outcome, form_outcome, needs_cnn, text_outcome
from mindgate.models.dass21 import CNN
from mindgate.models.text import TEXT
from mindgate.service.admit.turns import Turns
from mindgate.service.call import Call
from mindgate.service.infer.evidence import Screened, evidence
from mindgate.service.infer.forms import FormEstimator, Inferred
from mindgate.service.infer.text import TextAssessor
from mindgate.service.monitor.shadow import Compared, Shadow
from mindgate.service.validate.intake import Text
from mindgate.text.crisis import Phrases
from mindgate.text.questions import statement
from mindgate.triton.pool import Pool


class FormShadow(Shadow[Inferred]):
    people_at_once = 64

    def __init__(self, staged: Pool) -> None:
        super().__init__(CNN.name, staged)

    @cached_property
    def _estimator(self) -> FormEstimator:
        """Made late, so that a server with nothing staged has none of its metrics."""
        return FormEstimator(self._pool, self.people_at_once)

    def _can_differ(self, result: Inferred) -> bool:
        return bool(result.probabilities) and needs_cnn(result.form.row)

    async def _compare(self, result: Inferred, call: Call) -> Compared | None:
        (again,) = await self._estimator.infer([result.form], call)
        if not again.probabilities:
            return None
        live, staged = (form_outcome(each.form.row, each.probabilities) for each in (result, again))
        return Compared(again.version, live, staged)


class TextShadow(Shadow[Screened]):
    people_at_once = 8

    def __init__(self, staged: Pool, capacity: int, phrases: Phrases, turns: Turns) -> None:
        super().__init__(TEXT.name, staged)
        self._capacity, self._phrases, self._turns = capacity, phrases, turns

    @cached_property
    def _assessor(self) -> TextAssessor:
        return TextAssessor(self._pool, self._capacity, self._phrases, self._turns)

    def _can_differ(self, result: Screened) -> bool:
        read = [*result.texts.values(), *map(result.wordings.__getitem__, _wordings(result))]
        is_whole = all(each.version for each in read) and not result.fault
        return bool(read) and is_whole and not result.person.is_probe

    async def _compare(self, result: Screened, call: Call) -> Compared | None:
        own, wordings = result.person.texts, _wordings(result)
        texts = [text._replace(explain=False) for text in own.values()]
        texts += [Text("questions", [statement(wording)]) for wording in wordings]
        assessed = await self._assessor.assess(texts, call)
        if any(each.fault for each in assessed):
            return None
        again = result._replace(
            texts=dict(zip(own, assessed, strict=False)),
            wordings=dict(zip(wordings, assessed[len(own) :], strict=True)),
        )
        return Compared(assessed[0].version, _outcome(result), _outcome(again), "interview" in own)


def _wordings(screened: Screened) -> list[str]:
    """This person's questions, where the model judged whether they are about risk."""
    return [*{each.wording for each in screened.person.questions} & screened.wordings.keys()]


def _outcome(screened: Screened) -> Outcome:
    parts = {part: each.assessment for part, each in screened.texts.items()}
    return text_outcome(triage(evidence(screened)).priority, parts)
