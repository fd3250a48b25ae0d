"""A time limit that does not hold this process's own delays against whatever it waits for."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

_STEP = 0.25  # seconds: the most that one stall or pause of this process counts as


@asynccontextmanager
async def patience(seconds: float) -> AsyncIterator[Callable[[], None]]:
    """Like asyncio.timeout. It gives a function that starts the time again."""
    loop, waited = asyncio.get_running_loop(), 0.0
    timer: asyncio.TimerHandle

    def step() -> None:
        nonlocal waited, timer
        waited += _STEP
        if waited < seconds:
            timer = loop.call_later(_STEP, step)
        else:
            limit.reschedule(loop.time())

    def start_again() -> None:
        nonlocal waited
        waited = 0

    timer = loop.call_later(_STEP, step)
    try:
        async with asyncio.timeout(None) as limit:
            yield start_again
    finally:
        timer.cancel()
