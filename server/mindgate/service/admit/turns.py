"""Large batches take turns at the worker, and pause in them to let other calls in.

gRPC hands over one call at a time, through a thread of its own. If each had to wait for a whole
batch, calls would pile up inside gRPC, where none can be refused and a small one waits behind all.
Between two pauses that thread fetches the next call, so the worker never waits for it.
"""

import asyncio
import time
from collections import deque

from mindgate.service.admit.admission import Admission, Pace
from mindgate.service.call import Call

LARGE = 8 << 10  # bytes: 60 to 130 forms, and the part of a batch that is read between two pauses
_CAPACITY = 4 << 20  # about half a second of work
_PAUSE = 6  # turns of the event loop, in which a call that gRPC has ready reaches the service


class Turns:
    name = "gateway"
    budget = LARGE

    def __init__(self) -> None:
        self.pace = Pace(1e-7)
        self.admission = Admission(self, _CAPACITY)
        self.arrivals = 0  # of all calls, large or not
        self._waiting: deque[tuple[int, asyncio.Future[None]]] = deque()
        self._scheduler: asyncio.Task[None] | None = None
        self._paused = False

    async def wait(self, size: int, call: Call) -> None:
        """The caller's turn lasts until it awaits anything but `call.pause`."""
        self.admission.check(call)
        turn: asyncio.Future[None] = asyncio.Future()
        self._waiting.append((size, turn))
        if self._scheduler is None or self._scheduler.done():
            self._scheduler = asyncio.create_task(self._give_turns())
        with self.admission.hold(size):
            await turn
        call.pause = self._pause

    async def _give_turns(self) -> None:
        while self._waiting:
            size, turn = self._waiting.popleft()
            if not turn.done():  # or else its caller has gone
                began = time.monotonic()
                turn.set_result(None)
                await asyncio.sleep(0)
                while self._paused:  # noqa: ASYNC110 (a pause never waits, so neither does this)
                    await asyncio.sleep(0)
                self.pace.note(size, began, time.monotonic())

    async def _pause(self) -> None:
        self._paused, seen = True, self.arrivals
        try:
            for _ in range(_PAUSE):
                await asyncio.sleep(0)
                if self.arrivals > seen:  # One call a pause, so a flood cannot starve the batch.
                    break
        finally:
            self._paused = False
