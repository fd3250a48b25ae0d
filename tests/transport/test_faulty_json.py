import pytest

from tests.transport.calls import post

ALERT = {"instrument": "phq9", "answers": {9: 2}}
CRISIS = "我想自杀"


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"respondent": {"age": "十五"}}, "respondent.age"),
        ({"respondent": {"gender": "F"}}, "respondent.gender"),
        ({"nickname": "小雨"}, "request"),
        ({"interview": [None]}, "interview[0]"),
        ({"comments": CRISIS}, "comments"),
        ({"comments": [CRISIS + "\ud83d"]}, "comments[0]"),
        ({"forms": [ALERT | {"answers": [0] * 8 + [2]}]}, "forms[0].answers"),
        ({"forms": [ALERT | {"answers": {1: float("nan"), 9: 2}}]}, "forms[0].answers[1]"),
        ({"forms": [7, ALERT]}, "forms[0]"),
        ({"forms": [ALERT | {"answers": {1: None, 2: [], 9: "2"}}]}, "forms[0].answers[1]"),
    ],
)
def test_a_fault_in_the_json_hides_nothing_urgent(server, fields, field):
    request = {"forms": [ALERT], "comments": [CRISIS], **fields}
    reply = post(server, "Screen", request)
    assert reply.status == 400
    assert reply.detail("BadRequest")["fieldViolations"][0]["field"] == field
    parts = [reason["part"] for reason in reply.detail("UrgentFindings")["reasons"]]
    assert parts == ["phq9", "comments"]
    (row,) = post(server, "BatchScreen", {"requests": [request]}).json["results"]
    assert row["error"]["message"] == reply.json["message"]
    assert [reason["part"] for reason in row["error"]["details"][1]["reasons"]] == parts


@pytest.mark.parametrize(
    "request_", [{"answers": [7, CRISIS]}, {"answers": CRISIS}, {"answers": [CRISIS], "x": 1}]
)
def test_nor_does_one_for_assess_text(server, request_):
    reply = post(server, "AssessText", request_)
    assert reply.status == 400 and reply.detail("UrgentFindings")["riskFlags"]
    (row,) = post(server, "BatchAssessText", {"requests": [request_]}).json["results"]
    assert row["error"]["details"][1]["riskFlags"]


@pytest.mark.parametrize(
    ("method", "calm", "urgent", "most"),
    [
        ("BatchScreen", {"comments": ["还好"]}, {"forms": [ALERT]}, 1000),
        ("BatchScreen", {"comments": ["还好"]}, {"comments": [CRISIS]}, 1000),
        ("BatchAssessText", {"answers": ["还好"]}, {"answers": [CRISIS]}, 64),
    ],
)
def test_a_batch_that_is_refused_whole_names_its_urgent_rows(server, method, calm, urgent, most):
    for body, rows in [
        ({"requests": [calm] * most + [urgent]}, [most]),
        ({"school": "一中", "requests": [calm, 7, urgent]}, [2]),
        ({"requests": urgent}, [0]),
    ]:
        reply = post(server, method, body)
        assert (reply.status, reply.detail("UrgentFindings")["rows"]) == (400, rows)
