"""Lets calls that arrive together be served together.

gRPC hands calls over one at a time, and between any two its own code pushes ours out of the
processor's caches. A small call then takes four times as long as it does in a run of them.
"""

import asyncio
import time

_BUSY_WITHIN = 500e-6  # seconds since the last call: any later one is served at once
_LULL = 200e-6  # seconds with no new call, after which those gathered go on
_ENOUGH_CALLS = 32
# One caller who waits for each reply has nobody to wait for. After this many calls in a row have
# waited alone, only one in so many does.
_ALONE, _TRY_EVERY = 8, 32
_REFUSAL_WAITS = 0.005  # seconds


class Gathering:
    def __init__(self) -> None:
        self._waiting: list[asyncio.Future[None]] = []
        self._last_arrival = 0.0
        self._alone = 0

    def join(self) -> asyncio.Future[None] | None:
        """What to wait for, if the server is busy enough for that to pay."""
        previous, self._last_arrival = self._last_arrival, time.monotonic()
        if not self._waiting and self._last_arrival - previous > _BUSY_WITHIN:
            return None
        loop = asyncio.get_running_loop()
        if not self._waiting:
            self._alone += 1
            if self._alone > _ALONE and self._alone % _TRY_EVERY:
                return None
            loop.call_soon(self._release_at_a_lull, loop)
        self._waiting.append(turn := loop.create_future())
        return turn

    def _release_at_a_lull(self, loop: asyncio.AbstractEventLoop) -> None:
        # Polled at each turn of the loop, whose timers are too coarse.
        if len(self._waiting) < _ENOUGH_CALLS and time.monotonic() - self._last_arrival < _LULL:
            loop.call_soon(self._release_at_a_lull, loop)
            return
        if len(self._waiting) > 1:
            self._alone = 0
        for turn in self._waiting:
            if not turn.done():
                turn.set_result(None)
        self._waiting.clear()


class Refusals:
    """In a flood most calls are refused, and each sent alone takes time from those that are not."""

    def __init__(self) -> None:
        self._due = asyncio.Event()
        self._due.set()

    async def gather(self) -> None:
        if self._due.is_set():
            self._due.clear()
            asyncio.get_running_loop().call_later(_REFUSAL_WAITS, self._due.set)
        await self._due.wait()
