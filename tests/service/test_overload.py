"""Queues are filled while Triton or the worker is held still, so no test depends on a race."""

import random
import time
from collections import Counter
from contextlib import ExitStack

import grpc
import pytest
from google.rpc import error_details_pb2
from grpc_status import rpc_status

from mindgate.core.limits import MAX_REQUEST_BYTES
from mindgate.triton.client import TIMEOUT
from mindgate.v1 import screening_pb2 as pb
from tests.service.held_triton import held_triton
from tests.support import FORM, PERSON, REQUESTS, SITTING, findings, running_server, wait_until
from tests.transport.calls import PHQ9, SERVICE, dial, post, receive

CAPACITY = 1500
WINDOWS = len(PERSON.answers)  # each answer is one row for the model


@pytest.fixture(scope="module")
def triton(server):
    with held_triton(server.triton) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def small(triton):
    options = ["--workers=1", "--http-port=0", f"--max-queued-characters={CAPACITY}"]
    with running_server(f"--triton={triton.address}", *options) as started:
        yield started


def queued(server):
    return server.metric("mindgate_queued_work")


def enqueue(server, method, request):
    """Starts a call, and returns once it is in the queue."""
    before = queued(server)
    call = method.future(request)
    wait_until(lambda: queued(server) > before)
    return call


def first_refusal(calls):
    refused = wait_until(lambda: next((c for c in calls if c.done() and c.exception()), None))
    assert refused.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
    return rpc_status.from_call(refused)


def test_excess_text_is_refused_with_a_delay_while_forms_go_on(small, triton):
    stub = small.stub()
    with triton.holding():
        calls = [stub.AssessText.future(PERSON) for _ in range(40)]
        (detail,) = first_refusal(calls).details
        assert stub.ScoreDass21(FORM).stress.score == 14
    codes = Counter(call.code().name for call in calls)
    assert codes.keys() == {"OK", "RESOURCE_EXHAUSTED"}
    assert codes["OK"] >= CAPACITY // sum(map(len, PERSON.answers))
    assert error_details_pb2.RetryInfo.FromString(detail.value).retry_delay.ToMilliseconds() >= 50
    assert stub.AssessText(PERSON).HasField("phq9")


def test_batches_larger_than_the_queue_are_served_and_shut_nobody_out(small, triton):
    stub, request = small.stub(), pb.BatchAssessTextRequest(requests=[PERSON] * 12)
    with triton.holding():
        batches = [enqueue(small, stub.BatchAssessText, request) for _ in range(3)]
        single = enqueue(small, stub.AssessText, PERSON)
        triton.allow(11 * WINDOWS)  # too few to finish any batch
        assert single.result(60).HasField("phq9")
        assert not any(batch.done() for batch in batches)
    for batch in batches:
        assert [row.response.HasField("phq9") for row in batch.result().results] == [True] * 12


def test_a_storm_of_short_deadlines_leaks_no_slot_and_hurts_no_one_else(server, stub):
    rng, expected = random.Random(0), stub.AssessText(PERSON).phq9.estimated_score
    hasty, patient = [], []
    for index in range(600):
        method, request = (stub.AssessText, PERSON) if index % 2 else (stub.ScoreDass21, FORM)
        hasty.append(method.future(request, timeout=rng.uniform(0.001, 0.005)))
        if index % 100 == 0:
            patient.append((stub.AssessText.future(PERSON), stub.ScoreDass21.future(FORM)))
        time.sleep(0.001)
    assert {call.code().name for call in hasty} <= {"OK", "DEADLINE_EXCEEDED", "RESOURCE_EXHAUSTED"}
    for text, form in patient:
        assert text.result().phq9.estimated_score == pytest.approx(expected, abs=0.05)
        assert form.result().stress.score == 14
    wait_until(lambda: queued(server) == 0)


def test_cancelled_work_is_dropped_before_the_model(small, triton):
    def windows():
        return small.metric("mindgate_batch_rows_sum", model="text_bert")

    def cancelled():
        return small.metric("mindgate_requests_total", status="CANCELLED")

    stub, before, were_cancelled = small.stub(), windows(), cancelled()
    with triton.holding():
        first = stub.AssessText.future(PERSON)
        wait_until(lambda: triton.waiting)
        batch = pb.BatchAssessTextRequest(requests=[PERSON] * 64)
        for call in [
            enqueue(small, stub.BatchAssessText, batch),
            enqueue(small, stub.AssessText, PERSON),
        ]:
            call.cancel()
        wait_until(lambda: cancelled() == were_cancelled + 2)
    assert first.result().HasField("phq9")
    assert stub.AssessText(PERSON).HasField("phq9")
    assert windows() - before == 2 * WINDOWS
    wait_until(lambda: queued(small) == 0)


def test_connections_age_out_without_failing_a_call(server):
    with running_server(f"--triton={server.triton}", "--max-connection-age=1") as ageing:
        stub = ageing.stub()

        def has_reconnected():
            assert stub.ScoreDass21.future(FORM).code() is grpc.StatusCode.OK
            return len({record.get("caller") for record in ageing.records()} - {None}) > 1

        wait_until(has_reconnected)


def test_text_is_admitted_for_what_it_becomes_once_cleaned(small, triton):
    stub = small.stub()
    plain, ligatures = (pb.AssessTextRequest(answers=[each * 400]) for each in "雨㍿")
    with triton.holding():
        calls = [enqueue(small, stub.AssessText, plain) for _ in range(3)]
    assert {call.code().name for call in calls} == {"OK"}
    with triton.holding():
        # Each becomes four characters, so that one request fills the queue.
        first = enqueue(small, stub.AssessText, ligatures)
        first_refusal([stub.AssessText.future(plain)])
    assert first.code() is grpc.StatusCode.OK


def test_a_full_text_queue_holds_up_no_form_and_hides_nothing_urgent(small, triton):
    stub, alert = small.stub(), {"instrument": "phq9", "answers": {9: 1}}
    person = pb.ScreenRequest(forms=[alert], interview=PERSON.answers, comments=["我想自杀"])
    with triton.holding():
        calls = [stub.Screen.future(request) for request in (person, SITTING) * 40]
        assert {call.code().name for call in calls[1::2]} == {"OK"}
        refused = first_refusal(calls)
    assert {call.code().name for call in calls[::2]} == {"OK", "RESOURCE_EXHAUSTED"}
    assert [reason.part for reason in findings(refused).reasons] == ["phq9", "comments"]


def test_a_batch_that_is_turned_away_names_its_urgent_rows(small, triton):
    people = [
        {"interview": PERSON.answers},
        {"forms": [{"instrument": "phq9", "answers": {9: 1}}]},
        {"forms": [{"instrument": "phq9", "answers": {1: 3}}], "comments": ["还好"]},
        {"interview": ["", "还好"], "comments": ["", "我想自杀"]},
    ]
    stub, batch = small.stub(), pb.BatchScreenRequest(requests=people)
    with triton.holding():
        calls = [stub.BatchScreen.future(batch) for _ in range(40)]
        refused = first_refusal(calls)
    assert {call.code().name for call in calls} == {"OK", "RESOURCE_EXHAUSTED"}
    assert findings(refused).rows == [1, 3]


def all_at_once(server, calls):
    """Over HTTP, where withholding each body's last byte lets all the calls arrive together."""
    (worker,), begun = server.processes("mindgate.process.worker"), []
    with ExitStack() as stack:
        for method, request, name in calls:
            connection, body = stack.enter_context(dial(server)), request.SerializeToString()
            lines = [
                f"POST {SERVICE}/{method} HTTP/1.1",
                *("Host: test", "Content-Type: application/proto", f"X-Request-Id: {name}"),
                f"Content-Length: {len(body)}",
            ]
            connection.sendall("\r\n".join([*lines, "", ""]).encode() + body[:-1])
            begun.append((connection, body[-1:]))
        assert post(server, "Screen", PHQ9).status == 200  # so it has read all that came before
        worker.suspend()
        try:
            for connection, last_byte in begun:
                connection.sendall(last_byte)
        finally:
            worker.resume()
        return [receive(connection) for connection, _ in begun]


def test_a_person_whom_the_gateway_turns_away_is_still_seen_to_be_urgent(small):
    alert = {"instrument": "phq9", "answers": {9: 1}}
    person = pb.ScreenRequest(forms=[alert], interview=["雨" * 7900], comments=["雨" * 7900])
    replies = all_at_once(small, [("Screen", person, "urgent")] * 120)
    refusals = [reply.body.decode() for reply in replies if reply.status == 429]
    assert any("gateway has a full queue" in refusal for refusal in refusals)
    assert all("REASON_CODE_ALERT_ITEM" in refusal for refusal in refusals)


def test_batches_that_need_no_model_are_bounded_too_and_small_calls_pass_them(small):
    large, pair = (pb.BatchScreenRequest(requests=[SITTING] * rows) for rows in (1000, 2))
    calls = [("BatchScreen", large, "large")] * 50
    seen = len(small.records())
    replies = all_at_once(
        small, [*calls, ("Screen", SITTING, "small"), ("BatchScreen", pair, "small")]
    )
    assert {reply.status for reply in replies[:-2]} == {200, 429}
    assert all(reply.headers["Retry-After"] for reply in replies if reply.status == 429)
    assert [reply.status for reply in replies[-2:]] == [200, 200]
    answered = [each["request_id"] for each in small.records()[seen:] if each.get("status") == "OK"]
    assert answered.count("small") == 2
    assert "small" not in answered[len(answered) // 2 :]
    wait_until(lambda: queued(small) == 0)


def test_a_gateway_that_stalls_with_a_batch_in_flight_blames_no_model(small, triton):
    (worker,), stub = small.processes("mindgate.process.worker"), small.stub()
    with triton.holding():
        call = stub.AssessText.future(PERSON)
        wait_until(lambda: triton.waiting)
        worker.suspend()
        try:
            time.sleep(TIMEOUT + 1)
        finally:
            worker.resume()
        assert stub.ScoreDass21(FORM).model_version
    assert call.result().HasField("phq9")
    assert not small.has_logged("is down")


@pytest.mark.parametrize("method", REQUESTS)
def test_a_request_that_is_too_large_for_grpc_is_audited(small, method):
    send = small.channel().unary_unary(f"{SERVICE}/{method}")
    name = f"huge-{method}"
    call = send.future(bytes(MAX_REQUEST_BYTES + 1), metadata=[("x-request-id", name)])
    assert call.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
    (record,) = wait_until(lambda: [r for r in small.records() if r.get("request_id") == name])
    assert (record["method"], record["status"]) == (method, "CANCELLED")


def test_a_call_to_no_method_is_audited(small):
    send = small.channel().unary_unary(f"{SERVICE}/Diagnose")
    call = send.future(b"", metadata=[("x-request-id", "no-method")])
    assert call.code() is grpc.StatusCode.UNIMPLEMENTED
    (record,) = [each for each in small.records() if each.get("request_id") == "no-method"]
    assert (record["method"], record["status"]) == ("Unknown", "UNIMPLEMENTED")
