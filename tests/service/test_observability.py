"""Audit, metrics and traces of a gateway with two workers, and what none of them may hold."""

import grpc
import pytest

from mindgate.core.limits import MAX_REQUEST_BYTES
from mindgate.v1 import screening_pb2 as pb
from tests.service.guards import MARKER, TRACE, collecting
from tests.support import FORM, INTERVIEW, REQUESTS, refusal, wait_until


@pytest.fixture(scope="module")
def watched(server):
    with collecting(f"--triton={server.triton}", "--workers=2") as started:
        yield started


def audit_of(server, request_id):
    (record,) = (r for r in server.records() if r.get("request_id") == request_id)
    return record


def test_each_call_leaves_one_audit_record(watched):
    batch = pb.BatchScoreDass21Request(requests=[FORM, {}, FORM])
    reply = watched.stub().BatchScoreDass21(batch, metadata=[("x-request-id", "visit-17")])
    record = audit_of(watched, "visit-17")
    assert record.pop("caller").startswith("ipv4:127.0.0.1:")
    assert record.pop("time").endswith("+00:00")
    assert record == {
        "logger": "audit",
        "request_id": "visit-17",
        "method": "BatchScoreDass21",
        "rows": 3,
        "failed_rows": 1,
        "status": "OK",
        "model_version": reply.results[0].response.model_version,
    }


@pytest.mark.parametrize("method", ["AssessText", "BatchScreen"])
def test_a_request_too_large_to_read_leaves_a_record_too(watched, method):
    send = watched.channel().unary_unary(f"/mindgate.v1.ScreeningService/{method}")
    call = send.future(bytes(MAX_REQUEST_BYTES + 1), metadata=[("x-request-id", f"huge{method}")])
    assert call.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
    wait_until(lambda: f"huge{method}" in watched.output.read_text(), 10)
    assert audit_of(watched, f"huge{method}")["status"] == "CANCELLED"


def test_screen_is_audited_without_its_result(watched):
    urgent = pb.ScreenRequest(forms=[{"instrument": "phq9", "answers": {9: 3}}])
    batch = pb.BatchScreenRequest(requests=[urgent, {}, urgent])
    watched.stub().BatchScreen(batch, metadata=[("x-request-id", "visit-18")])
    record = audit_of(watched, "visit-18")
    assert (record["method"], record["rows"], record["failed_rows"]) == ("BatchScreen", 3, 1)
    assert "urgent" not in str(record).lower()


def test_a_request_id_that_is_not_plain_is_replaced(watched):
    forged = '"} {"status": "FORGED'
    _, call = watched.stub().ScoreDass21.with_call(FORM, metadata=[("x-request-id", forged)])
    assert audit_of(watched, dict(call.trailing_metadata())["x-request-id"])["status"] == "OK"
    assert "FORGED" not in watched.output.read_text()


def test_metrics_add_up_across_workers(watched):
    def counts():
        return [
            watched.metric("mindgate_requests_total", method="AssessText", status="OK"),
            watched.metric("mindgate_stage_seconds_count", model="text_bert", stage="prepare"),
        ]

    before = counts()
    for _ in range(12):  # each on a connection of its own, so that both workers get some
        watched.stub().AssessText(pb.AssessTextRequest(answers=["我想自杀"]))
    assert counts() == [count + 12 for count in before]
    assert watched.metric("mindgate_queue_capacity", model="dass21_cnn") == 2 * 32_000
    assert watched.metric("mindgate_queued_work") == 0
    assert watched.metric("mindgate_worker_cpu_seconds_total", worker="1") > 0


def test_a_callers_trace_goes_on_through_the_batch(watched):
    watched.stub().ScoreDass21(FORM, metadata=[("traceparent", f"00-{TRACE}-b7ad6b7169203331-01")])

    def spans():
        return {span.name: span for span in watched.spans if span.trace_id.hex() == TRACE}

    wait_until(lambda: len(spans()) == 2)
    assert spans()["ScoreDass21"].parent_span_id.hex() == "b7ad6b7169203331"
    assert spans()["dass21_cnn"].parent_span_id == spans()["ScoreDass21"].span_id


def test_what_a_person_wrote_appears_in_no_output(watched, server):
    stub = watched.stub()
    headers = [("tracestate", f"a={MARKER}"), ("baggage", f"a={MARKER}")]
    good = pb.AssessTextRequest(answers=[*INTERVIEW, f"{MARKER}我想自杀"], explain=True)
    bad = pb.AssessTextRequest(answers=[MARKER * 1000])
    undecodable = b"\n\x0a" + MARKER.encode() + b"\xff"
    said = [
        stub.AssessText(good, metadata=headers),
        stub.BatchAssessText(pb.BatchAssessTextRequest(requests=[good, bad])),
        refusal(stub.AssessText, bad),
        stub.Screen(pb.ScreenRequest(interview=good.answers, comments=good.answers)).priority,
        refusal(
            stub.Screen, pb.ScreenRequest(forms=[{"instrument": MARKER}], comments=bad.answers)
        ),
        refusal(
            watched.channel().unary_unary("/mindgate.v1.ScreeningService/AssessText"), undecodable
        ),
        refusal(
            stub.ScoreDass21, pb.ScoreDass21Request(answers={1: 1}, respondent={"age": 7654321})
        ),
        watched.get(f"/{MARKER}"),
    ]
    stub.ListModels(REQUESTS["ListModels"])
    wait_until(lambda: any(span.name == "ListModels" for span in watched.spans))
    # `server` relays the output of the Triton that did the work.
    outputs = [watched.output.read_text(), server.output.read_text(), watched.get("/metrics")[1]]
    everything = str([said, watched.spans, outputs])
    assert MARKER not in everything
    assert "自杀" not in everything
    assert "7654321" not in str(said[-2]) + outputs[0]
    assert len(watched.records()) == len(outputs[0].splitlines())  # every line is JSON


def test_serving_connects_to_nothing_but_loopback(watched, server):
    connections = [c for p in watched.processes() + server.processes() for c in p.net_connections()]
    assert {c.raddr.ip.removeprefix("::ffff:") for c in connections if c.raddr} == {"127.0.0.1"}
