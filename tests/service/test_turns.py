"""The worker's queue, on a clock that only the work moves."""

import asyncio
from collections import Counter
from types import SimpleNamespace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mindgate.core.errors import Fault, Refusal
from mindgate.core.messages import Message
from mindgate.service.admit import turns as module
from mindgate.service.admit.turns import Turns
from mindgate.service.call import Call

SMALL, LARGE, PIECE = 100, 100_000, 0.0004


@pytest.fixture(scope="module", autouse=True)
def clock():
    clock = SimpleNamespace(now=0.0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, "monotonic", lambda: clock.now)
        yield clock


class Worker:
    def __init__(self, clock):
        self.turns, self.clock = Turns(), clock
        self.pieces = []  # the call that each piece of work was for, in order

    def start(self, size, pieces=1, transport="http"):
        call = Call("Screen", "", {}, transport=transport)
        call.size = size
        return asyncio.create_task(self._answer(call, pieces))

    async def _answer(self, call, pieces):
        self.turns.check(call)
        await self.turns.begin(call)
        for _ in range(pieces):
            await self.turns.pause(call)
            self.clock.now += PIECE
            self.pieces.append(call)
        return call


def test_a_small_call_and_the_event_loop_wait_for_one_turn_of_a_large_call(clock):
    async def scene():
        worker = Worker(clock)
        large = [worker.start(LARGE, 100) for _ in range(5)]
        for _ in range(20):
            done = len(worker.pieces)
            await asyncio.sleep(0)
            assert len(worker.pieces) - done <= 3
        done = len(worker.pieces)
        assert worker.pieces.index(await worker.start(SMALL)) - done <= 6
        await asyncio.gather(*large)

    asyncio.run(scene())


@pytest.mark.parametrize("size", [SMALL, LARGE])
def test_a_flood_is_refused_and_leaves_room_and_half_the_time_to_the_other_transport(clock, size):
    async def scene():
        worker = Worker(clock)
        calls = [worker.start(size) for _ in range(5000)]
        calls += [worker.start(size, transport="grpc") for _ in range(15)]
        return worker.pieces, await asyncio.gather(*calls, return_exceptions=True)

    pieces, outcomes = asyncio.run(scene())
    assert isinstance(outcomes[4999], Refusal)
    assert outcomes[4999].fault.code == "RESOURCE_EXHAUSTED"
    assert Counter(call.transport for call in pieces[:33])["grpc"] == 15


LANES = [(LARGE * times, transport) for times in (1, 4) for transport in ("http", "grpc")]


@settings(deadline=None, derandomize=True, max_examples=25)
@given(rounds=st.lists(st.lists(st.sampled_from(LANES), max_size=8), max_size=20))
@example(rounds=[LANES] * 200)
@example(rounds=[[lane] * 60 for lane in LANES])
def test_the_nth_fullest_lane_keeps_to_an_nth_of_the_bound(clock, rounds):
    async def scene():
        worker, calls = Worker(clock), []
        for arrivals in rounds:
            calls += [worker.start(size, transport=transport) for size, transport in arrivals]
            await asyncio.sleep(0)
            held = sorted((lane.held for lane in worker.turns._lanes.values()), reverse=True)
            for nth, size in enumerate(held, 1):
                assert size < (4 << 20) / nth + 4 * LARGE + 1024  # and the call that filled it
        await asyncio.gather(*calls, return_exceptions=True)

    asyncio.run(scene())


def test_refusals_leave_most_of_the_time_to_the_calls_that_were_admitted(clock):
    async def scene():
        worker = Worker(clock)
        work = worker.start(LARGE, 500)
        refusals = [Call("Screen", "", {}) for _ in range(2000)]
        for call in refusals:
            call.refusal = Fault(Message("refusal.internal"))
        waits = [asyncio.create_task(worker.turns.begin(call)) for call in refusals]
        await work
        refused = sum(each.done() for each in waits)
        await asyncio.gather(*waits)
        return refused

    assert asyncio.run(scene()) == pytest.approx(500 * PIECE / 0.001, abs=5)


CALLS = st.tuples(
    st.sampled_from([SMALL, 5000, LARGE]),
    st.integers(1, 12),
    st.sampled_from(["http", "grpc"]),
    st.integers(0, 3),  # rounds of the event loop before the next call comes
    st.none() | st.integers(0, 20),  # the earlier call that is cancelled now
)


@settings(deadline=None, derandomize=True)
@given(calls=st.lists(CALLS, max_size=20))
def test_each_lane_keeps_its_order_and_cancelled_calls_leave_nothing_behind(clock, calls):
    async def scene():
        worker, tasks = Worker(clock), []
        for size, pieces, transport, rounds, cancelled in calls:
            tasks.append(worker.start(size, pieces, transport))
            for _ in range(rounds):
                await asyncio.sleep(0)
            if cancelled is not None:
                tasks[cancelled % len(tasks)].cancel()
        await asyncio.wait_for(asyncio.gather(*tasks, return_exceptions=True), 30)
        assert worker.turns.admission.held == 0
        return worker.pieces, [task.result() for task in tasks if not task.cancelled()]

    pieces, answered = asyncio.run(scene())
    for lane in {(call.size, call.transport) for call in answered}:
        own = [call for call in answered if (call.size, call.transport) == lane]
        order = [own.index(call) for call in pieces if call in own]
        assert order == sorted(order)
