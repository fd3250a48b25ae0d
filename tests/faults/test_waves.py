"""Waves at five times capacity. Only the test of goodput needs a quiet machine."""

from collections import Counter
from typing import NamedTuple

import pytest

from mindgate.client import Connection
from mindgate.loadtest import Callers, Plan, Rate, form_calls, run, samples, text_calls
from mindgate.loadtest.calls import screen_calls, sittings
from tests.faults.load import CALLS, ask
from tests.support import running_server, wait_until

pytestmark = pytest.mark.slow
CASES = {
    "text": ("text", 1, 30),
    "hasty-text": ("text", 1, 1.5),
    "forms": ("forms", 1000, 30),
    "hasty-screen": ("screen", 1000, 1.5),
}


class Waves(NamedTuple):
    shares: list[float]  # of the peak throughput, in each wave
    errors: Counter
    grown: int  # bytes


@pytest.fixture(scope="module")
def flooded():
    with running_server() as started:
        yield started


@pytest.fixture(scope="module", params=CASES.values(), ids=CASES)
def waves(flooded, request):
    kind, batch, deadline = request.param
    calls = {
        "text": text_calls(samples.interviews()),
        "forms": form_calls(samples.forms(), batch),
        "screen": screen_calls(sittings(samples.forms()), batch),
    }[kind]
    connection = Connection(flooded.target)

    def peak():
        return run(connection, [Callers(calls, 8)], Plan(duration=2, warmup=0.5)).throughput(kind)

    def memory():
        return sum(process.memory_info().rss for process in flooded.processes())

    capacity, before, shares, errors = peak(), memory(), [], Counter()
    for _ in range(3):
        flood = Rate(calls, 5 * capacity / batch)
        wave = run(connection, [flood], Plan(duration=4, warmup=1.5, timeout=deadline))
        errors += wave.tallies[kind].errors
        # The peak is taken on both sides of each wave, since a shared machine's speed drifts.
        earlier, capacity = capacity, peak()
        shares.append(wave.throughput(kind) / min(earlier, capacity))
        print(f"{shares[-1]:.0%} of {capacity:.0f}/s, {dict(errors)}, {memory() - before:+,} bytes")
    return Waves(shares, errors, memory() - before)


def test_goodput_holds(waves):
    assert min(waves.shares) >= 0.85
    assert waves.errors["RESOURCE_EXHAUSTED"] > 0.95 * waves.errors.total()


def test_the_server_comes_through_unharmed(flooded, waves):
    assert waves.grown < 200e6
    wait_until(lambda: flooded.metric("mindgate_queued_work") == 0, 5)
    for restarts in ("triton", "model"):
        assert flooded.metric(f"mindgate_{restarts}_restarts_total") == 0
    assert {ask(flooded.stub(), model).status for model in CALLS} == {"OK"}
