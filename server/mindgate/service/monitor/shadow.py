"""Repeats a share of real work on a staged version, after the answer has gone and in idle time."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import Generic, NamedTuple, NoReturn, TypeVar

from mindgate.models.comparison import Outcome, changes, shifts
from mindgate.service.admit.admission import Admission
from mindgate.service.call import Call
from mindgate.service.monitor.blocks import Block
from mindgate.service.record import metrics
from mindgate.triton.pool import Pool

log = logging.getLogger(__name__)
T = TypeVar("T")

MOST_WAITING = 500  # people
_LONGEST_WAIT = 60.0  # seconds after which they are forgotten
_DEADLINE = 30.0
# Capacity is spare if this worker and its queues were idle for half of this long.
_WATCH_SECONDS, _LOOKS = 0.1, 10


class Compared(NamedTuple):
    version: str  # the staged one
    live: Outcome
    staged: Outcome


class Shadow(ABC, Generic[T]):
    people_at_once: int  # few enough that a call which arrives meanwhile is hardly delayed

    def __init__(self, model: str, staged: Pool) -> None:
        self._model, self._pool = model, staged
        self._waiting: list[tuple[T, Block[Compared]]] = []
        self._has_work = asyncio.Event()
        self._skipped = metrics.SHADOW_SKIPPED.labels(model)
        # A block may hold only one estimate, so estimates wait for those of further blocks.
        self._estimated = cache(lambda version: Block(partial(self._publish_estimates, version)))

    def _can_differ(self, result: T) -> bool:
        return True

    @abstractmethod
    async def _compare(self, result: T, call: Call) -> Compared | None:
        """None if the staged version gave no answer."""

    async def run(self, queues: Sequence[Admission]) -> NoReturn:
        while True:
            await self._has_work.wait()
            if await _spare_capacity(queues) and self._pool.up():
                await self._shadow(self._take())
            else:
                self._skipped.inc(len(self._waiting))
                self._waiting.clear()
            if not self._waiting:
                self._has_work.clear()

    def _enqueue(self, results: Iterable[T], block: Block[Compared]) -> None:
        self._waiting += [(result, block) for result in results]
        self._has_work.set()

    def _take(self) -> list[tuple[T, Block[Compared]]]:
        taken: list[tuple[T, Block[Compared]]] = []
        while self._waiting and len(taken) < self.people_at_once:
            if self._can_differ((first := self._waiting.pop(0))[0]):
                taken.append(first)
        return taken

    async def _shadow(self, people: list[tuple[T, Block[Compared]]]) -> None:
        call = Call("Shadow", "", {}, _DEADLINE, transport="shadow")
        failures = metrics.SHADOW_FAILURES.labels(self._model, self._pool.newest().label)
        comparing = (self._compare(result, call) for result, _ in people)
        outcomes = await asyncio.gather(*comparing, return_exceptions=True)
        for (_, block), compared in zip(people, outcomes, strict=True):
            if isinstance(compared, Compared):
                block.add(compared)
                continue
            failures.inc()
            if compared:  # Its message might quote what a person wrote.
                log.error("Shadowing %s failed: %s", self._model, type(compared).__name__)

    def _publish(self, people: list[Compared]) -> None:
        version = people[0].version
        if any(each.version != version for each in people):
            return  # Another version was staged meanwhile, so this is a whole block of neither.
        metrics.SHADOW_PEOPLE.labels(self._model, version).inc(len(people))
        self._count(version, people, screens=False)
        estimated = (each for each in people if each.live.estimates or each.staged.estimates)
        self._estimated(version).extend(estimated)

    def _publish_estimates(self, version: str, people: list[Compared]) -> None:
        self._count(version, people, screens=True)
        for _, live, staged in people:
            for scale, points in shifts(live, staged).items():
                metrics.SHADOW_SHIFT.labels(self._model, version, scale).observe(points)

    def _count(self, version: str, people: list[Compared], screens: bool) -> None:
        """Either their positive screens, or all their other signs."""
        for _, live, staged in people:
            for (group, name), change in changes(live, staged):
                if (group == "screens") == screens:
                    metrics.SHADOW_CHANGES[group].labels(self._model, version, name, change).inc()


async def _spare_capacity(queues: Sequence[Admission]) -> bool:
    """Waits for it, and gives False if there is none for too long."""
    give_up_at = time.monotonic() + _LONGEST_WAIT
    while (began := time.monotonic()) < give_up_at:
        worked, was_busy = time.process_time(), []
        for _ in range(_LOOKS):
            await asyncio.sleep(_WATCH_SECONDS / _LOOKS)
            was_busy.append(any(queue.held for queue in queues))
        own_load = (time.process_time() - worked) / (time.monotonic() - began)
        if not was_busy[-1] and max(sum(was_busy) / _LOOKS, own_load) <= 0.5:
            return True
    return False
