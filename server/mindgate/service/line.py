"""Large batches take turns at the worker, and the calls that came meanwhile are let in between.

gRPC hands over one call for every few turns of the event loop. If each turn held a large batch,
calls would pile up inside gRPC, where none can be refused and a small one waits behind them all.
"""

import asyncio
import time
from collections import deque

from mindgate.service.admission import Admission, Pace
from mindgate.service.batcher import yield_for_a_call
from mindgate.service.call import Call

LARGE = 8 << 10  # bytes: about 100 forms, and over a millisecond of work
_CAPACITY = 4 << 20  # about half a second of work
_LULL = 50e-6  # seconds with no new call, which show that gRPC holds no more


class Line:
    name = "gateway"
    budget = LARGE

    def __init__(self) -> None:
        self.pace = Pace(1e-7)
        self.admission = Admission(self, _CAPACITY)
        self.arrivals = 0  # of all calls, large or not
        self._waiting: deque[tuple[int, asyncio.Future[None]]] = deque()
        self._usher: asyncio.Task[None] | None = None

    async def wait(self, size: int, call: Call) -> None:
        """The caller's turn lasts until it next awaits anything."""
        self.admission.check(call)
        turn: asyncio.Future[None] = asyncio.Future()
        self._waiting.append((size, turn))
        if self._usher is None or self._usher.done():
            self._usher = asyncio.create_task(self._give_turns())
        with self.admission.hold(size):
            await turn

    async def _give_turns(self) -> None:
        while self._waiting:
            size, turn = self._waiting.popleft()
            if not turn.done():  # or else its caller has gone
                began = time.monotonic()
                turn.set_result(None)
                await asyncio.sleep(0)
                # Few enough that refusing them cannot take the place of the work, under any flood.
                await self._let_in(1 + size // LARGE)
                self.pace.note(size, began, time.monotonic())

    async def _let_in(self, most: int) -> None:
        seen, enough = -1, self.arrivals + most
        while seen < self.arrivals < enough:
            seen = self.arrivals
            await yield_for_a_call()
            if seen == self.arrivals:
                # gRPC's thread may need this core, and the loop's own timers are too coarse.
                time.sleep(_LULL)  # noqa: ASYNC251
                await yield_for_a_call()
