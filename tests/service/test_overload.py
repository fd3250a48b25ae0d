import random
import time
from collections import Counter

import grpc
import pytest
from google.rpc import error_details_pb2
from grpc_status import rpc_status

from mindgate.v1 import screening_pb2 as pb
from tests.support import FORM, PERSON, SITTING, findings, running_server, wait_until


@pytest.fixture(scope="module")
def small(server):
    options = ["--max-queued-characters=1500", "--max-connection-age=1"]
    with running_server(f"--triton={server.triton}", *options) as started:
        yield started


def test_excess_text_is_refused_with_a_delay_while_forms_go_on(small):
    stub = small.stub()
    calls = [stub.AssessText.future(PERSON) for _ in range(40)]
    assert stub.ScoreDass21(FORM).stress.score == 14
    codes = Counter(call.code().name for call in calls)
    assert codes.keys() == {"OK", "RESOURCE_EXHAUSTED"}
    assert codes["OK"] >= 1500 // sum(map(len, PERSON.answers))
    (detail,) = rpc_status.from_call(next(call for call in calls if call.exception())).details
    assert error_details_pb2.RetryInfo.FromString(detail.value).retry_delay.ToMilliseconds() >= 50
    assert stub.AssessText(PERSON).HasField("phq9")


def test_batches_larger_than_the_queue_are_served_and_shut_nobody_out(small):
    stub, request = small.stub(), pb.BatchAssessTextRequest(requests=[PERSON] * 12)
    batches = [stub.BatchAssessText.future(request) for _ in range(3)]
    wait_until(lambda: small.metric("mindgate_queued_work"))
    assert stub.AssessText(PERSON).HasField("phq9")
    assert not all(batch.done() for batch in batches)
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
    wait_until(lambda: server.metric("mindgate_queued_work") == 0, 10)


def test_cancelled_work_is_dropped_before_the_model(server, stub):
    def windows():
        return server.metric("mindgate_batch_rows_sum", model="text_bert")

    before = windows()
    long = pb.AssessTextRequest(answers=[*PERSON.answers] * 7)
    call = stub.BatchAssessText.future(pb.BatchAssessTextRequest(requests=[long] * 64))
    wait_until(lambda: windows() > before)
    call.cancel()
    wait_until(lambda: server.metric("mindgate_queued_work") == 0, 10)
    stub.AssessText(PERSON)
    assert windows() - before < 48 * len(long.answers)
    assert server.metric("mindgate_requests_total", method="BatchAssessText", status="CANCELLED")


def test_connections_age_out_without_failing_a_call(small):
    stub, seen = small.stub(), len(small.records())

    def has_reconnected():
        assert stub.ScoreDass21.future(FORM).code() is grpc.StatusCode.OK
        return len({record.get("caller") for record in small.records()[seen:]} - {None}) > 1

    wait_until(has_reconnected, 10)


def test_text_is_admitted_for_what_it_becomes_once_cleaned(small):
    def refused(answer):
        request = pb.AssessTextRequest(answers=[answer * 400])
        calls = [stub.AssessText.future(request) for _ in range(3)]
        return sum(call.code() is grpc.StatusCode.RESOURCE_EXHAUSTED for call in calls)

    stub = small.stub()
    assert refused("雨") == 0
    assert refused("㍿") > 0  # four characters each, so that one request fills the queue


def test_a_full_text_queue_holds_up_no_form_and_hides_nothing_urgent(small):
    stub, alert = small.stub(), {"instrument": "phq9", "answers": {9: 1}}
    person = pb.ScreenRequest(forms=[alert], interview=PERSON.answers, comments=["我想自杀"])
    calls = [stub.Screen.future(request) for request in (person, SITTING) * 40]
    assert {call.code().name for call in calls[1::2]} == {"OK"}
    assert {call.code().name for call in calls[::2]} == {"OK", "RESOURCE_EXHAUSTED"}
    refused = rpc_status.from_call(next(call for call in calls if call.exception()))
    assert [reason.part for reason in findings(refused).reasons] == ["phq9", "comments"]


def test_a_batch_that_is_turned_away_names_its_urgent_rows(small):
    people = [
        {"interview": PERSON.answers},
        {"forms": [{"instrument": "phq9", "answers": {9: 1}}]},
        {"forms": [{"instrument": "phq9", "answers": {1: 3}}], "comments": ["还好"]},
        {"interview": ["", "还好"], "comments": ["", "我想自杀"]},
    ]
    stub, batch = small.stub(), pb.BatchScreenRequest(requests=people)
    calls = [stub.BatchScreen.future(batch) for _ in range(40)]
    assert {call.code().name for call in calls} == {"OK", "RESOURCE_EXHAUSTED"}
    refused = rpc_status.from_call(next(call for call in calls if call.exception()))
    assert findings(refused).rows == [1, 3]


def test_batches_that_need_no_model_are_bounded_too_and_small_calls_pass_them(small):
    stub, batch = small.stub(), pb.BatchScreenRequest(requests=[SITTING] * 1000)
    send = small.channel().unary_unary("/mindgate.v1.ScreeningService/BatchScreen")
    calls = [send.future(encoded) for encoded in [batch.SerializeToString()] * 150]
    refused = wait_until(lambda: next((c for c in calls if c.done() and c.exception()), None), 20)
    assert stub.Screen(SITTING).priority == pb.PRIORITY_FOLLOW_UP
    assert len(stub.BatchScreen(pb.BatchScreenRequest(requests=[SITTING] * 2)).results) == 2
    assert not all(call.done() for call in calls)
    (detail,) = rpc_status.from_call(refused).details
    assert detail.Is(error_details_pb2.RetryInfo.DESCRIPTOR)
    assert {call.code().name for call in calls} == {"OK", "RESOURCE_EXHAUSTED"}
    wait_until(lambda: small.metric("mindgate_queued_work") == 0, 10)
