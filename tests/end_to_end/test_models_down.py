"""What needs no model never waits for one."""

import grpc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mindgate.client import Client, MindgateError
from mindgate.v1 import screening_pb2 as pb
from tests.support import INTERVIEW, SITTING, findings, refusal

CRISIS = "我想自杀"
CALM = dict.fromkeys(range(1, 22), 0)
# Depression is settled as extremely severe, anxiety needs the CNN, and stress is complete.
GAPPED = dict.fromkeys((3, 5, 10, 13, 16), 3) | dict.fromkeys((2, 4, 7, 1, 6, 8, 11, 12, 14, 18), 0)


def test_a_hung_model_leaves_time_to_answer_within_the_deadline(bereft):
    screened, scored = (call.result() for call in bereft.frozen)
    assert screened.priority == pb.PRIORITY_URGENT
    assert scored.stress.score == 14


def test_complete_forms_and_phrase_flags_need_no_model(bereft):
    stub = bereft.stub()
    request = pb.ScreenRequest(
        forms=[*SITTING.forms, {"instrument": "phq9", "answers": {9: 1}}],
        interview=[*INTERVIEW, CRISIS],
        comments=[CRISIS],
    )
    response = stub.Screen(request)
    assert [scale.score for scale in response.forms[0].scales] == [14] * 3
    assert [(reason.priority, reason.part) for reason in response.reasons[:3]] == [
        (pb.PRIORITY_URGENT, part) for part in ("phq9", "interview", "comments")
    ]
    unread = [r.part for r in response.reasons if r.code == pb.REASON_CODE_MODEL_UNAVAILABLE]
    assert unread == ["interview", "comments"]
    assert not response.interview.HasField("phq9")


@settings(max_examples=50)
@given(st.sets(st.integers(1, 21), max_size=12), st.sampled_from(["interview", "comments", ""]))
def test_nothing_unchecked_is_routine(bereft, blank, part):
    answers = {item: answer for item, answer in CALM.items() if item not in blank}
    words = {part: INTERVIEW} if part else {"comments": ["", " "]}
    request = pb.ScreenRequest(forms=[{"instrument": "dass21", "answers": answers}], **words)
    response = bereft.stub().Screen(request)
    has_bands = all(scale.band for scale in response.forms[0].scales)
    assert response.priority == (
        pb.PRIORITY_ROUTINE if has_bands and not part else pb.PRIORITY_INCOMPLETE
    )


def test_score_dass21_gives_what_arithmetic_defines(bereft):
    stub, request = bereft.stub(), pb.ScoreDass21Request(answers=GAPPED)
    response = stub.ScoreDass21(request)
    assert [notice.code for notice in response.notices] == [pb.NOTICE_CODE_MODEL_UNAVAILABLE]
    assert response.depression.severity == pb.SEVERITY_EXTREMELY_SEVERE
    assert (response.anxiety.basis, response.anxiety.severity) == (pb.BASIS_INSUFFICIENT, 0)
    assert (response.stress.basis, response.stress.HasField("model")) == (pb.BASIS_SCORED, False)
    (row,) = stub.BatchScoreDass21(pb.BatchScoreDass21Request(requests=[request])).results
    assert row.response == response


def test_assess_text_fails_with_its_phrase_flags(bereft):
    stub, request = bereft.stub(), pb.AssessTextRequest(answers=["还好", CRISIS])
    status = refusal(stub.AssessText, request)
    assert status.code == grpc.StatusCode.UNAVAILABLE.value[0]
    assert [flag.answer_index for flag in findings(status).risk_flags] == [1]
    with Client(bereft.target, timeout=1) as client, pytest.raises(MindgateError) as raised:
        client.assess_text(request.answers)
    assert [flag.answer_index for flag in raised.value.risk_flags] == [1]


def test_a_failed_batch_of_text_names_its_flagged_rows(bereft):
    people = [[" "], INTERVIEW, [CRISIS]]
    batch = pb.BatchAssessTextRequest(requests=[{"answers": answers} for answers in people])
    status = refusal(bereft.stub().BatchAssessText, batch)
    assert (status.code, findings(status).rows) == (grpc.StatusCode.UNAVAILABLE.value[0], [2])
    unsendable = [[None]] * 65  # a whole batch, and one row of the next
    with Client(bereft.target, retry=False) as client, pytest.raises(MindgateError) as raised:
        list(client.assess_text_many(unsendable + people))
    assert (raised.value.is_urgent, raised.value.urgent_rows) == (True, (67,))
