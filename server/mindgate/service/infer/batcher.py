"""Joins waiting requests into one call to Triton. A request to an idle model never waits."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from opentelemetry import trace

from mindgate.core.errors import Fault
from mindgate.core.messages import Message
from mindgate.models.spec import Arrays
from mindgate.service.admit.admission import Pace
from mindgate.service.admit.turns import Turns
from mindgate.service.call import Call
from mindgate.service.record import metrics, tracing
from mindgate.service.respond.errors import fault_of
from mindgate.triton.pool import Pool
from mindgate.triton.vetting import Version

Reply = tuple[Arrays, Version] | Fault

_FINEST_ALARM = 0.002  # seconds
_GATEWAY_LATE = Fault(Message("refusal.late", model=Turns.name), code="DEADLINE_EXCEEDED")


@dataclass(slots=True, eq=False)
class _Job:
    inputs: Any
    rows: int
    work: int
    queued_at: float
    give_up_at: float
    blame_at: float  # by `_idle_clock`: the model has then had half of the call's time
    span: trace.Span
    result: asyncio.Future[Reply]


class Batcher:
    def __init__(self, pool: Pool, join: Callable[[list[Any]], Arrays]) -> None:
        self.pool = pool
        self.name = name = pool.spec.name
        self._join = join
        self.pace = Pace(pool.spec.batching.seconds)
        self.budget = min(pool.spec.batching.budget.values())  # the most work in one batch
        # How many batches may be in flight, and how many more while a full one waits.
        self._depth, self._spare = 1, 0
        self._queue: deque[_Job] = deque()
        self._queued = 0  # the work in the queue
        self._senders: set[asyncio.Task[None]] = set()
        self._paced = ""  # the version that the pace is of
        self._sent: set[_Job] = set()
        # One timer, for the earliest deadline: a timer for each job is a large part of its cost.
        self._alarm: asyncio.TimerHandle | None = None
        self._alarm_at = math.inf
        self._queue_seconds = metrics.STAGE_SECONDS.labels(name, "queue")
        self._infer_seconds = metrics.STAGE_SECONDS.labels(name, "infer")
        metrics.UNREAD.labels(name)
        metrics.UNREAD.labels(Turns.name)  # so that an alert sees each rise from 0
        self._rows = metrics.BATCH_ROWS.labels(name)

    def infer(self, inputs: Any, rows: int, work: int, call: Call) -> asyncio.Future[Reply]:
        """The outputs for these rows, and the one version that gave them. Cancel to withdraw."""
        future: asyncio.Future[Reply] = asyncio.Future()
        span = trace.get_current_span()
        blame_at = _idle_clock() + (call.give_up_at - call.started) / 2
        job = _Job(inputs, rows, work, time.monotonic(), call.give_up_at, blame_at, span, future)
        self._queue.append(job)
        self._queued += work
        if job.give_up_at < self._alarm_at:
            self._set_alarm(job.give_up_at)
        if len(self._senders) < self._most_senders():
            # Batches are sent by a task of their own, which no caller's cancellation reaches.
            self._senders.add(asyncio.create_task(self._send_while_queued()))
        return future

    def count_unread(self, why: Fault, count: int = 1) -> None:
        metrics.UNREAD.labels(Turns.name if why is _GATEWAY_LATE else self.name).inc(count)

    def _most_senders(self) -> int:
        return self._depth + (self._spare if self._queued >= self.budget else 0)

    def _set_alarm(self, at: float) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._alarm_at = at
        if at < math.inf:
            seconds = max(at - time.monotonic(), _FINEST_ALARM)
            self._alarm = asyncio.get_running_loop().call_later(seconds, self._give_up_on_the_late)

    def _give_up_on_the_late(self) -> None:
        now, idle, earliest = time.monotonic(), _idle_clock(), math.inf
        late = Fault(Message("refusal.late", model=self.name), code="DEADLINE_EXCEEDED")
        for job in (*self._sent, *self._queue):
            if job.result.done():
                continue
            if job.give_up_at <= now:
                job.result.set_result(late if job.blame_at <= idle else _GATEWAY_LATE)
            else:
                earliest = min(earliest, job.give_up_at)
        self._set_alarm(earliest)

    async def _send_while_queued(self) -> None:
        try:
            while len(self._senders) <= self._most_senders() and (jobs := self._take()):
                try:
                    await self._send(jobs)
                except Exception as error:
                    fault = fault_of(error)
                    for job in jobs:
                        if not job.result.done():
                            job.result.set_result(fault)
        finally:
            self._senders.discard(asyncio.current_task())

    def _take(self) -> list[_Job]:
        if devices := [version.device for _, version in self.pool.up()]:
            batching = self.pool.spec.batching
            self.budget = max(batching.budget[device] for device in devices)
            self._depth = sum(batching.depth[device] for device in devices)
            self._spare = batching.spare * len(devices)
        work_left, rows_left = self.budget, self.pool.spec.max_rows
        jobs: list[_Job] = []
        while self._queue:
            job = self._queue[0]
            if not job.result.done():  # A cancelled or late job is dropped.
                work_left -= job.work
                rows_left -= job.rows
                if jobs and (work_left < 0 or rows_left < 0):
                    break
                jobs.append(job)
            self._queued -= self._queue.popleft().work
        return jobs

    async def _send(self, jobs: list[_Job]) -> None:
        inputs = self._join([job.inputs for job in jobs])
        work = sum(job.work for job in jobs)
        sent_at = time.monotonic()
        self._queue_seconds.observe(sent_at - jobs[0].queued_at)
        self._rows.observe(len(inputs[0]))
        self._sent.update(jobs)
        try:
            with tracing.batch_span(self.name, [job.span for job in jobs]) as headers:
                outputs, version = await self.pool.infer(inputs, headers)
        finally:
            self._sent.difference_update(jobs)
        now = time.monotonic()
        if version.label != self._paced:
            self._paced = version.label
            self.pace.forget()  # Another version may be many times slower.
        self.pace.note(work, sent_at, now)
        self._infer_seconds.observe(now - sent_at)
        end = 0
        for job in jobs:
            start, end = end, end + job.rows
            if not job.result.done():
                job.result.set_result((tuple([output[start:end] for output in outputs]), version))


def _idle_clock() -> float:
    """It stands still while the worker computes, since no model is to blame for that time."""
    return time.monotonic() - time.thread_time()
