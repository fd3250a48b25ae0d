"""Bounds the work that a model or the worker itself has taken on, and refuses the rest at once."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from mindgate.core.errors import Fault, Refusal
from mindgate.core.messages import Message
from mindgate.service.call import Call
from mindgate.service.record import metrics

_SHARE_OF_DEADLINE = 0.75  # that the expected wait may take, since the estimate can be wrong
_SHARE_FOR_BATCHES = 0.75  # of the capacity, so that single calls find room
_RETRY_DELAYS = (0.05, 5.0)


class Pace:
    """A moving average of the seconds for a unit of work. Idle time does not count."""

    def __init__(self, first_guess: float) -> None:
        self._seconds, self._work = first_guess, 1.0
        self._last_done = 0.0

    def seconds_for(self, work: float) -> float:
        return work * self._seconds / self._work

    def forget(self) -> None:
        """Leaves the next batch to set the pace."""
        self._seconds, self._work = self.seconds_for(1), 1.0

    def note(self, work: int, sent_at: float, now: float) -> None:
        self._seconds = 0.9 * self._seconds + now - max(sent_at, self._last_done)
        self._work = 0.9 * self._work + work
        self._last_done = now


class Queue(Protocol):
    name: str
    pace: Pace
    budget: int  # the work that it does at once


class Admission:
    def __init__(self, queue: Queue, capacity: int) -> None:
        self._queue = queue
        self._capacity = capacity
        self.held = 0
        self._gauge = metrics.QUEUED_WORK.labels(queue.name)
        metrics.QUEUE_CAPACITY.labels(queue.name).set(capacity)

    def check(self, call: Call) -> None:
        # Work that would outlive its deadline in the queue only crowds out work that would not.
        # A call is answered when its batch is, so the wait counts one more batch.
        batch = self._queue.budget
        wait = self._queue.pace.seconds_for(self.held + min(self.held, batch))
        left = call.deadline - time.monotonic()
        too_late = self.held > batch / 2 and wait > _SHARE_OF_DEADLINE * left
        if too_late or self.held >= self._capacity * (_SHARE_FOR_BATCHES if call.is_batch else 1):
            why = "refusal.would_be_late" if too_late else "refusal.queue_full"
            delay = min(max(wait / 2, _RETRY_DELAYS[0]), _RETRY_DELAYS[1])
            message = Message(why, model=self._queue.name, delay=delay)
            raise Refusal(Fault(message, code="RESOURCE_EXHAUSTED", retry_after=delay))

    @contextmanager
    def hold(self, work: int) -> Iterator[None]:
        self.held += work
        self._gauge.set(self.held)
        try:
            yield
        finally:
            self.held -= work
            self._gauge.set(self.held)
