"""Floods leave the server ready and unharmed. `benchmarks.floods` measures what it still serves."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from mindgate.client import Connection
from mindgate.loadtest import Callers, Plan, Rate, form_calls, run, samples, text_calls
from mindgate.loadtest.calls import screen_calls, sittings
from mindgate.v1 import screening_pb2 as pb
from tests.faults.load import CALLS, ask
from tests.support import INTERVIEW, SITTING, running_server, wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def started():
    with running_server("--http-port=0") as server:
        # Any text makes the backend compile its kernels, so that memory is not a flood's doing.
        ordinary = Callers(text_calls(samples.interviews()), 8)
        run(Connection(server.target), [ordinary], Plan(duration=6, warmup=0))
        yield server


@pytest.fixture
def flooded(started):
    def memory():
        return sum(process.memory_info().rss for process in started.processes())

    before = memory()
    yield started
    assert memory() - before < 250e6
    wait_until(lambda: started.metric("mindgate_queued_work") == 0)
    assert not started.has_logged("is down")
    for restarts in ("triton", "model", "worker"):
        assert started.metric(f"mindgate_{restarts}_restarts_total") == 0
    assert {ask(started.stub(), model).status for model in CALLS} == {"OK"}


@pytest.mark.parametrize(("kind", "batch"), [("text", 1), ("forms", 1000), ("screen", 1000)])
def test_five_times_capacity_is_partly_served_and_partly_refused(flooded, kind, batch):
    calls = {
        "text": text_calls(samples.interviews()),
        "forms": form_calls(samples.forms(), batch),
        "screen": screen_calls(sittings(samples.forms()), batch),
    }[kind]
    connection = Connection(flooded.target)
    capacity = run(connection, [Callers(calls, 8)], Plan(duration=2, warmup=0.5)).throughput(kind)
    flood = Rate(calls, 5 * capacity / batch)
    tally = run(connection, [flood], Plan(duration=6, warmup=0, timeout=120)).tallies[kind]
    assert tally.served_rows > 0
    assert "RESOURCE_EXHAUSTED" in tally.errors
    assert tally.errors.keys() <= {"RESOURCE_EXHAUSTED", "CANCELLED"}


def test_a_thousand_callers_over_http_leave_grpc_answered_and_the_server_ready(flooded):
    person = pb.ScreenRequest(interview=[answer * 15 for answer in INTERVIEW])
    load, plan = Callers(screen_calls([person]), 1000), Plan(12, 0, timeout=120, http=True)
    stub = flooded.stub()
    with ThreadPoolExecutor(1) as beside:
        flood = beside.submit(run, Connection(flooded.http), [load], plan)
        while not flood.done():
            assert stub.Screen(SITTING).forms
            assert flooded.get("/readyz")[0] == 200
    tally = flood.result().tallies["screen"]
    assert tally.served_rows > 0
    assert tally.errors.keys() == {"RESOURCE_EXHAUSTED"}
