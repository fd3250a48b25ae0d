"""How each model's staged version is asked, through the code that serves the live one."""

from collections.abc import Hashable, Sequence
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
from mindgate.service.monitor.blocks import Block
from mindgate.service.monitor.shadow import MOST_WAITING, Compared, Shadow
from mindgate.service.validate.intake import Text
from mindgate.text.crisis import Phrases
from mindgate.text.questions import statement
from mindgate.triton.pool import Pool


class FormShadow(Shadow[Inferred]):
    people_at_once = 64

    def __init__(self, staged: Pool) -> None:
        super().__init__(CNN.name, staged)
        self._block = Block(self._publish)

    def offer(self, results: Sequence[Inferred]) -> None:
        if self._pool.up():
            room = MOST_WAITING - len(self._waiting)
            if room:
                self._enqueue(results[:room], self._block)
            if len(results) > room:
                self._skipped.inc(len(results) - room)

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
        self._blocks: dict[Hashable, Block[Compared] | None] = {}  # None while passing people over

    def offer(self, result: Screened, kind: Hashable, starts_block: bool) -> None:
        """Takes every second block of the live metrics, whole, so that no two blocks overlap.

        One in which anybody is not compared never fills, and so is never published.
        """
        if not self._pool.up():
            self._blocks.clear()
            return
        is_full = len(self._waiting) >= MOST_WAITING
        if starts_block:
            is_due = not (is_full or self._blocks.get(kind))
            self._blocks[kind] = Block(self._publish) if is_due else None
        if block := self._blocks.get(kind):
            self._enqueue([result], block)
        elif is_full:
            self._skipped.inc()

    @cached_property
    def _assessor(self) -> TextAssessor:
        return TextAssessor(self._pool, self._capacity, self._phrases, self._turns)

    async def _compare(self, result: Screened, call: Call) -> Compared | None:
        own, wordings = result.person.texts, result.own_wordings()
        texts = [text._replace(explain=False) for text in own.values()]
        texts += [Text("questions", [statement(wording)]) for wording in wordings]
        assessed = await self._assessor.assess(texts, call)
        if any(each.fault for each in assessed):
            return None
        again = result._replace(
            texts=dict(zip(own, assessed, strict=False)),
            wordings=dict(zip(wordings, assessed[len(own) :], strict=True)),
        )
        return Compared(assessed[0].version, _outcome(result), _outcome(again))


def _outcome(screened: Screened) -> Outcome:
    parts = {part: each.assessment for part, each in screened.texts.items()}
    return text_outcome(triage(evidence(screened)).priority, parts)
