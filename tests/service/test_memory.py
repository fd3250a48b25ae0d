"""A request is let go soon after its answer, however it ended."""

import pytest

from mindgate.v1 import screening_pb2 as pb
from tests.support import PERSON, running_server
from tests.transport.calls import post

CALLS = 60
TOO_LONG = ["雨" * 1_000_000]
FAULTY = {
    "Screen": pb.ScreenRequest(comments=TOO_LONG),
    "AssessText": pb.AssessTextRequest(answers=TOO_LONG),
    "BatchScreen": pb.BatchScreenRequest(requests=[{"comments": TOO_LONG}]),
    "BatchAssessText": pb.BatchAssessTextRequest(requests=[{"answers": TOO_LONG}]),
}


@pytest.fixture(scope="module")
def gateway(server):
    with running_server(f"--triton={server.triton}", "--http-port=0") as started:
        started.stub().AssessText(PERSON)
        yield started


def growth(gateway, send):
    """The most that the worker's memory rises, in bytes."""
    (worker,) = gateway.processes("process.worker")
    before, readings = worker.memory_info().rss, []
    for _ in range(CALLS):
        send()
        readings.append(worker.memory_info().rss)
    return max(readings) - before


@pytest.mark.parametrize("method", FAULTY)
def test_faulty_requests_do_not_pile_up(gateway, method):
    call, request = getattr(gateway.stub(), method), FAULTY[method]
    assert growth(gateway, lambda: call.future(request).code()) < 250e6


def test_nor_do_they_over_http(gateway):
    body = f'{{"comments": ["{TOO_LONG[0]}"]}}'.encode()
    assert post(gateway, "Screen", body).status == 400
    assert growth(gateway, lambda: post(gateway, "Screen", body)) < 250e6
