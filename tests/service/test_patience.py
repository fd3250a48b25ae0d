import asyncio
import gc
import time

import pytest
import uvloop

from mindgate.triton.patience import patience


async def wait(work, seconds):
    async with patience(seconds):
        return await work


def test_it_runs_out():
    with pytest.raises(TimeoutError):
        uvloop.run(wait(asyncio.sleep(60), 0.5))


def test_a_stall_of_our_own_is_not_counted():
    async def stall():
        time.sleep(1.1)  # noqa: ASYNC251
        for _ in range(10):
            await asyncio.sleep(0)
        return "answered"

    assert uvloop.run(wait(stall(), 1)) == "answered"


def test_it_leaves_nothing_for_the_collector_which_a_worker_seldom_runs():
    async def count_garbage():
        gc.collect()
        for _ in range(100):
            await wait(asyncio.sleep(0), 1)
        return gc.collect()

    gc.disable()
    try:
        assert uvloop.run(count_garbage()) < 100
    finally:
        gc.enable()
