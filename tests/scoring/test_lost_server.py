"""The real server, behind a relay on loopback that fails on cue."""

import csv
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest

from mindgate.scoring import replies
from mindgate.v1 import screening_pb2 as pb
from mindgate.v1 import screening_pb2_grpc
from tests.client.faulty_server import failure, success
from tests.tables.exports import save

LOST = failure(grpc.StatusCode.INTERNAL)
WITHOUT_MODEL = object()


class Relay(screening_pb2_grpc.ScreeningServiceServicer):
    """Each call takes the next step, and the last step holds from then on."""

    def __init__(self, stub, steps):
        self.stub, self.steps = stub, list(steps)

    def BatchScreen(self, request, context):
        step = self.steps.pop(0) if self.steps[1:] else self.steps[0]
        if step is not WITHOUT_MODEL:
            step(context)
        reply = self.stub.BatchScreen(request)
        for result in reply.results if step is WITHOUT_MODEL else ():
            result.response.priority = max(result.response.priority, pb.PRIORITY_INCOMPLETE)
            result.response.reasons.add(
                code=pb.REASON_CODE_MODEL_UNAVAILABLE,
                priority=pb.PRIORITY_INCOMPLETE,
                part="comments",
            )
        return reply


@contextmanager
def relayed(stub, steps):
    server = grpc.server(ThreadPoolExecutor(1))
    screening_pb2_grpc.add_ScreeningServiceServicer_to_server(Relay(stub, steps), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(None).wait()


@pytest.fixture
def through(run, stub, tmp_path, monkeypatch):
    """Scores four people in two calls. The first wrote of suicide, and the third ticked item 9."""
    monkeypatch.setattr(replies, "MAX_BATCH_SITTINGS", 2)
    monkeypatch.setattr(replies, "_PAUSE", 0.01)
    words, nines = ["我想自杀", "谢谢老师", "谢谢老师", "谢谢老师"], [0, 0, 2, 0]
    rows = [[f"p{n}", *[0] * 8, nines[n], words[n]] for n in range(4)]
    path = save(tmp_path / "t.csv", [["id", *(f"phq{n}" for n in range(1, 10)), "留言"], *rows])

    def through(*steps, patience=0.2, options=()):
        monkeypatch.setattr(replies, "PATIENCE", patience)
        with relayed(stub, steps) as target:
            return run(path, "--target", target, *options)

    return through


def priorities(rows):
    return [row["priority"] for row in rows]


@pytest.mark.parametrize("fault", [LOST, failure(grpc.StatusCode.UNAVAILABLE), WITHOUT_MODEL])
def test_a_fault_that_passes_changes_nothing(through, fault):
    result = through(success, fault, fault, success, patience=60)
    assert result.exit_code == 0
    assert priorities(result.rows) == ["urgent", "routine", "urgent", "routine"]


def test_a_server_that_stays_lost_leaves_what_was_found_and_the_earlier_results(through, tmp_path):
    (out := tmp_path / "out.csv").write_text("earlier results")
    result = through(success, LOST, options=["--out", out, "--report", tmp_path / "out.html"])
    assert "after 2 of 4 people" in str(result.exception)
    assert "Crisis flags: 1 person" in result.stderr and "row 4, PHQ-9 item 9" in result.stderr
    assert out.read_text() == "earlier results"
    rows = csv.DictReader((tmp_path / "out.partial.csv").read_text("utf-8-sig").splitlines())
    assert priorities(rows) == ["urgent", "routine", "urgent", "incomplete"]
    page = (tmp_path / "out.partial.html").read_text("utf-8")
    assert "was cut short" in page and "<mark>" in page


def test_words_that_no_model_read_are_never_routine(through):
    result = through(WITHOUT_MODEL)
    assert result.exit_code == 3 and "could not be fully checked" in result.stderr
    assert priorities(result.rows) == ["urgent", "incomplete", "urgent", "incomplete"]


def test_a_server_that_never_answers_writes_nothing(through, tmp_path):
    result = through(LOST, patience=60, options=["--out", tmp_path / "out.csv"])
    assert "nothing was written" in str(result.exception) and not list(tmp_path.glob("out*"))
