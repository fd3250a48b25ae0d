"""Repeats a share of real work on a staged version, after the answer has gone and in idle time."""

import asyncio
import logging
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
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

# At random, so that the difference between a live block and a shadow block is never one person.
_SHARE = 0.5
_MOST_WAITING = 512  # people
_LONGEST_WAIT = 60.0  # seconds after which they are forgotten
_DEADLINE = 30.0
# Capacity is spare if the live model and this worker were each idle for half of this long.
_WATCH_SECONDS, _LOOKS = 0.1, 10


class Compared(NamedTuple):
    version: str  # the staged one
    live: Outcome
    staged: Outcome
    is_interview: bool = False


class Shadow(ABC, Generic[T]):
    people_at_once: int  # few enough that a call which arrives meanwhile is hardly delayed

    def __init__(self, model: str, staged: Pool) -> None:
        self._model, self._pool = model, staged
        self._waiting: list[T] = []
        self._has_work = asyncio.Event()
        self._skipped = metrics.SHADOW_SKIPPED.labels(model)
        self._block = cache(lambda version, _: Block(partial(self._publish, version)))

    @abstractmethod
    def _can_differ(self, result: T) -> bool:
        """Whether the live version had a part in this result."""

    @abstractmethod
    async def _compare(self, result: T, call: Call) -> Compared | None:
        """None if the staged version gave no answer."""

    def offer(self, results: Sequence[T]) -> None:
        """This is all that a caller waits for."""
        if self._pool.up():
            room = _MOST_WAITING - len(self._waiting)
            self._waiting += results[:room]
            self._has_work.set()
            if len(results) > room:
                self._skipped.inc(len(results) - room)

    async def run(self, live: Admission) -> NoReturn:
        while True:
            await self._has_work.wait()
            if await _spare_capacity(live) and self._pool.up():
                await self._shadow(self._take())
            else:
                self._skipped.inc(len(self._waiting))
                self._waiting.clear()
            if not self._waiting:
                self._has_work.clear()

    def _take(self) -> list[T]:
        taken: list[T] = []
        while self._waiting and len(taken) < self.people_at_once:
            result = self._waiting.pop(0)
            if random.random() < _SHARE and self._can_differ(result):
                taken.append(result)
        return taken

    async def _shadow(self, people: list[T]) -> None:
        call = Call("Shadow", "", {}, _DEADLINE, transport="shadow")
        failures = metrics.SHADOW_FAILURES.labels(self._model, self._pool.newest().label)
        comparing = (self._compare(each, call) for each in people)
        for compared in await asyncio.gather(*comparing, return_exceptions=True):
            if isinstance(compared, Compared):
                self._block(compared.version, compared.is_interview).add(compared)
                continue
            failures.inc()
            if compared:  # Its message might quote what a person wrote.
                log.error("Shadowing %s failed: %s", self._model, type(compared).__name__)

    def _publish(self, version: str, people: list[Compared]) -> None:
        metrics.SHADOW_PEOPLE.labels(self._model, version).inc(len(people))
        for _, live, staged, _ in people:
            for (group, name), change in changes(live, staged):
                metrics.SHADOW_CHANGES[group].labels(self._model, version, name, change).inc()
            for scale, points in shifts(live, staged).items():
                metrics.SHADOW_SHIFT.labels(self._model, version, scale).observe(points)


async def _spare_capacity(live: Admission) -> bool:
    """Waits for it, and gives False if there is none for too long."""
    give_up_at = time.monotonic() + _LONGEST_WAIT
    while (began := time.monotonic()) < give_up_at:
        worked, busy = time.process_time(), 0
        for _ in range(_LOOKS):
            await asyncio.sleep(_WATCH_SECONDS / _LOOKS)
            busy += bool(live.held)
        own_load = (time.process_time() - worked) / (time.monotonic() - began)
        if not live.held and max(busy / _LOOKS, own_load) <= 0.5:
            return True
    return False
