"""Runs the CNN on DASS-21 forms."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from mindgate.core.errors import Fault
from mindgate.models import dass21
from mindgate.service.admit.admission import Admission
from mindgate.service.call import Call
from mindgate.service.infer.batcher import Batcher
from mindgate.service.record import metrics
from mindgate.service.validate.forms import Dass21Form
from mindgate.triton.pool import Pool


class Inferred(NamedTuple):
    form: Dass21Form
    probabilities: Sequence[Sequence[float]] = ()  # by scale and band, unless the CNN gave none
    version: str = ""


class FormEstimator:
    def __init__(
        self, pool: Pool, capacity: int, *observers: Callable[[list[Inferred]], None]
    ) -> None:
        """`observers` are given the results of each call that the model answered."""
        self._observers = observers
        # Timed for a whole batch, since that is how forms are prepared.
        preparing = metrics.STAGE_SECONDS.labels(pool.spec.name, "prepare").time()
        self._batcher = Batcher(pool, preparing(pool.spec.join))
        self.admission = Admission(self._batcher, capacity)
        self._interpret_seconds = metrics.STAGE_SECONDS.labels(pool.spec.name, "interpret")

    async def infer(self, forms: Sequence[Dass21Form], call: Call) -> list[Inferred]:
        rows = [dass21.prepare(row, *who) for row, who, fault in forms if not fault]
        if rows:
            with self.admission.hold(len(rows)):
                reply = await self._batcher.infer(b"".join(rows), len(rows), len(rows), call)
            if not isinstance(reply, Fault):
                (outputs,), version = reply
                call.versions.add(label := version.label)
                with self._interpret_seconds.time():
                    chances = iter(outputs.tolist())
                results = [
                    Inferred(f) if f.fault else Inferred(f, next(chances), label) for f in forms
                ]
                for observe in self._observers:
                    observe(results)
                return results
            self._batcher.count_unread(reply, len(rows))
        return [*map(Inferred, forms)]
