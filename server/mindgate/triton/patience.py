"""A time limit that does not hold this process's own delays against whatever it waits for."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

_STEP = 0.25  # seconds: the most that one stall or pause of this process counts as


class _Countdown:
    def __init__(self, limit: asyncio.Timeout, seconds: float) -> None:
        self._limit = limit
        self._left = self._seconds = seconds
        self.timer = asyncio.get_running_loop().call_later(_STEP, self._step)

    def start_again(self) -> None:
        self._left = self._seconds

    def _step(self) -> None:
        self._left -= _STEP
        if self._left > 0:
            self.timer = asyncio.get_running_loop().call_later(_STEP, self._step)
        else:
            self._limit.reschedule(0)


@asynccontextmanager
async def patience(seconds: float) -> AsyncIterator[Callable[[], None]]:
    """Like asyncio.timeout. It gives a function that starts the time again."""
    async with asyncio.timeout(None) as limit:
        countdown = _Countdown(limit, seconds)
        try:
            yield countdown.start_again
        finally:
            countdown.timer.cancel()
