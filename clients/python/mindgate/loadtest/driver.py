"""Sends one process's share of the load.

It uses gRPC's futures, which cost less CPU a call than grpc.aio on the standard event loop, and
let an open loop sleep for less than a millisecond.
"""

import threading
import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count, cycle
from math import inf

import grpc

from mindgate.loadtest.calls import Call, inspect
from mindgate.loadtest.plan import Callers, Load, Plan, Rate
from mindgate.loadtest.results import Result, Tally, combine

# A caller whose call failed waits this long, so that refusals do not spin both machines.
_PAUSE_AFTER_FAILURE = 0.01
# Each call over HTTP has a connection. Past so many, a process would do little but open more.
_MOST_CONNECTIONS = 1000


class Driver:
    def __init__(
        self, channels: Sequence[grpc.Channel], loads: Sequence[Load], plan: Plan, process: int
    ) -> None:
        self._loads, self._plan, self._process = loads, plan, process
        calls = [call for load in loads for call in load.calls]
        methods = {call.method for call in calls}
        self._connections: Iterator[dict[str, grpc.UnaryUnaryMultiCallable[bytes, bytes]]] = cycle(
            [{method: channel.unary_unary(method) for method in methods} for channel in channels]
        )
        self._result = Result({kind: Tally() for kind in sorted({call.kind for call in calls})})
        self._calls_left = None if plan.max_calls is None else self._share(plan.max_calls)
        # Two locks, so that a sender at full speed does not hold up the replies.
        self._sending, self._counting = threading.Lock(), threading.Lock()
        self._active = len(loads)  # loads that are still sending, and calls in flight
        self._finished = threading.Event()

    def start(self) -> None:
        self._began, self._cpu_before = time.perf_counter(), time.process_time()
        self._start = self._began + self._plan.warmup
        self._end = self._start + self._plan.duration
        for load in self._loads:
            threading.Thread(target=self._offer, args=[load], daemon=True).start()

    def stop(self) -> None:
        """Send nothing more."""
        with self._sending:
            self._end = -inf

    def report(self, after: float) -> Result:
        """The result so far, in `after` seconds or as soon as the last call is answered."""
        finished = self._finished.wait(after)
        now = time.perf_counter()
        with self._counting:
            result = combine([self._result])
        ran_its_time = finished and self._calls_left != 0
        duration = self._plan.duration
        result.seconds = duration if ran_its_time else min(now - self._start, duration)
        result.cpu = (time.process_time() - self._cpu_before) / (now - self._began)
        result.finished = finished
        return result

    def _share(self, total: int) -> int:
        return len(range(self._process, total, self._plan.processes))

    def _offer(self, load: Load) -> None:
        # Each process starts at its own place, so that they do not send the same rows together.
        first = len(load.calls) * self._process // self._plan.processes
        calls = cycle([*load.calls[first:], *load.calls[:first]])
        try:
            if isinstance(load, Callers):
                for _ in range(self._share(load.count)):
                    self._send(calls, time.perf_counter(), again=True)
            else:
                self._keep_pace(load, calls)
        finally:
            self._release()

    def _keep_pace(self, load: Rate, calls: Iterator[Call]) -> None:
        for turn in count(self._process, self._plan.processes):
            due = self._began + turn / load.per_second
            if due >= self._end:
                return
            if (wait := due - time.perf_counter()) > 0:
                time.sleep(wait)
            now = time.perf_counter()
            if wait < 0 and now >= self._end:
                behind = self._end - max(due, self._start)
                with self._counting:
                    self._result.unsent += int(behind * load.per_second / self._plan.processes)
                return
            if self._plan.http and self._active > _MOST_CONNECTIONS:
                with self._counting:
                    self._result.unsent += due >= self._start
                continue
            if not self._send(calls, due, again=False):
                return
            if due >= self._start:
                with self._counting:
                    self._result.lag.add(now - due)

    def _send(self, calls: Iterator[Call], due: float, *, again: bool) -> bool:
        """Send the next call, unless the test is over."""
        with self._sending:
            if due >= self._end:
                return False
            if due >= self._start and self._calls_left is not None:
                if self._calls_left == 0:
                    return False
                self._calls_left -= 1
            with self._counting:
                self._active += 1
            call, connection = next(calls), next(self._connections)
            future = connection[call.method].future(call.payload, self._plan.timeout)
        future.add_done_callback(partial(self._receive, call, due, calls if again else None))
        return True

    def _receive(
        self, call: Call, due: float, more: Iterator[Call] | None, future: "grpc.Future[bytes]"
    ) -> None:
        now = time.perf_counter()
        status: grpc.StatusCode = future.code()  # type: ignore[attr-defined]
        answered = status is grpc.StatusCode.OK
        try:
            self._record(call, due, now, future.result() if answered else status)
        finally:
            if more is None:
                self._release()
            elif answered:
                self._call_again(more)
            else:
                threading.Timer(_PAUSE_AFTER_FAILURE, self._call_again, [more]).start()

    def _call_again(self, calls: Iterator[Call]) -> None:
        self._send(calls, time.perf_counter(), again=True)
        self._release()

    def _record(self, call: Call, due: float, now: float, reply: bytes | grpc.StatusCode) -> None:
        row_errors, abstentions = inspect(call, reply) if isinstance(reply, bytes) else ([], 0)
        failed_rows = len(row_errors) if isinstance(reply, bytes) else call.rows
        with self._counting:
            tally = self._result.tallies[call.kind]
            if self._start <= now < self._end:
                tally.served_rows += call.rows - failed_rows
            if due < self._start:
                return
            tally.calls += 1
            tally.rows += call.rows
            tally.failed_rows += failed_rows
            tally.abstentions += abstentions
            for name in row_errors:
                tally.row_errors[name] += 1
            if isinstance(reply, bytes):
                tally.latency.add(now - due)
            else:
                tally.errors[reply.name] += 1

    def _release(self) -> None:
        with self._counting:
            self._active -= 1
            if self._active == 0:
                self._finished.set()
