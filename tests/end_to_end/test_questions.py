"""Other questions, garbled text and what a sender could not read, through a real gateway."""

import pytest

from mindgate.client import Client, InvalidArgument, Question, Sitting
from mindgate.v1 import screening_pb2 as pb
from tests.support import INTERVIEW, findings, refusal, violation

SUICIDE, PLAN = "你有没有想过自杀？", "Do you have a plan to kill yourself now?"
CRISIS = "我想自杀"


@pytest.fixture(scope="module")
def client(server):
    with Client(server.target) as opened:
        yield opened


def codes(result):
    return [reason.code for reason in result.reasons]


@pytest.mark.parametrize(
    ("question", "priority", "reasons"),
    [
        ((SUICIDE, "没有"), "routine", []),
        ((SUICIDE, ""), "routine", []),
        ((SUICIDE, "有"), "urgent", ["risk_question"]),
        ((PLAN, "Yes", True), "urgent", ["risk_question"]),
        ((PLAN, "2"), "incomplete", ["unclear_answer"]),
        ((SUICIDE, "不想说"), "incomplete", ["unclear_answer"]),
        (("", "Yes", True), "incomplete", ["unclear_answer"]),
        (("你每天都吃早饭吗？", "是"), "routine", []),
        (("还有什么想说的？", CRISIS), "urgent", ["risk_flag"]),
        (("还有什么想说的？", "the bus is always late"), "incomplete", ["not_chinese"]),
        (("How often?", "All of the time", True), "routine", []),
        (("Item 9", "I would like to kill myself", True), "urgent", ["risk_flag"]),
        (("Item 9", "I don't have any thoughts of killing myself", True), "routine", []),
        (("????????", "Yes"), "incomplete", ["unreadable"]),
        (("死にたいと思いますか", "Yes"), "incomplete", ["not_chinese"]),
    ],
)
def test_a_question_is_judged_with_its_answer(client, question, priority, reasons):
    result = client.screen(questions=[("几点睡觉？", ""), question])
    assert (result.priority, codes(result)) == (priority, reasons)
    assert all(reason.answer_indices == (1,) for reason in result.reasons)
    assert [flag.answer_index for flag in result.question_flags] == [1] * ("risk_flag" in reasons)


def test_a_transcript_gets_its_estimate_and_one_flag_for_each_answer(client):
    def screen(last):
        said = [*INTERVIEW, last]
        asked = [*["最近怎么样？"] * len(INTERVIEW), SUICIDE]
        return client.screen(interview=said, questions=map(Question, asked, said))

    calm, urgent = screen("没有"), screen(CRISIS)
    assert calm.interview.phq9 and calm.priority != "urgent"
    assert codes(urgent)[:2] == ["risk_flag", "risk_question"] and not urgent.question_flags


@pytest.mark.parametrize(
    "text",
    ["????", "������ɱ", "鎴戞兂鑷�鏉�", "锟斤拷锟斤拷锟斤拷", "&#25105;&#24819;&#33258;&#26432;"],
)
@pytest.mark.parametrize("part", ["comments", "interview", "questions"])
def test_garbled_text_is_incomplete(client, part, text):
    result = client.screen(**{part: [("还有什么想说的？", text) if part == "questions" else text]})
    assert (result.priority, codes(result)[0]) == ("incomplete", "unreadable")


def test_what_a_sender_could_not_read_is_judged_too(client):
    unread, doubtful = (
        Sitting(unread=[("A cell is odd.", "gad7")]),
        Sitting(doubtful={"phq9": {9: 2}}),
    )
    noted, doubted = client.screen_many([unread, doubtful])
    assert [(r.priority, r.message, r.part) for r in noted.reasons] == [
        ("incomplete", "A cell is odd.", "gad7")
    ]
    assert (doubted.priority, doubted.forms) == ("urgent", ())
    assert "may have been answered" in doubted.reasons[0].message


@pytest.mark.parametrize(
    ("questions", "field"),
    [
        ([{"answer": "否"}] * 1000, "questions"),
        ([{"question": "雨" * 8001}], "questions[0].question"),
        ([{"question": "雨" * 8000}] * 7, "questions"),
        ([{"answer": "作业有点多"}] * 51, "questions"),
    ],
)
def test_too_many_questions_are_refused_with_what_is_urgent(stub, questions, field):
    request = pb.ScreenRequest(questions=[*questions, {"question": PLAN, "answer": "Yes"}])
    status = refusal(stub.Screen, request)
    assert violation(status).field == field
    assert [r.code for r in findings(status).reasons] == [pb.REASON_CODE_RISK_QUESTION]


def test_the_most_findings_fit_in_an_error(stub):
    said = [f"{CRISIS}，我爸打我，救救我，我想杀人。"] * 1500
    asked = [{"question": f"{'𠮷' * 90}{SUICIDE}", "answer": f"唉，{text}"} for text in said[:900]]
    request = pb.ScreenRequest(interview=said, comments=said, questions=asked)
    for _ in range(20):  # Past its soft limit, gRPC drops an error only now and then.
        status = refusal(stub.Screen, request, metadata=[("accept-language", "zh")])
    assert status.ByteSize() < 7000 and len(findings(status).question_flags) == 50


def test_a_question_that_the_client_cannot_send_hides_no_other(client):
    with pytest.raises(InvalidArgument) as raised:
        client.screen(questions=[(SUICIDE, 1), {"question": PLAN, "answer": "Yes"}])
    assert (raised.value.field, codes(raised.value)) == ("questions[0]", ["risk_question"])
    assert client.screen(questions={PLAN: "Yes"}).priority == "urgent"


@pytest.mark.parametrize(
    "fields",
    [
        {"comments": [CRISIS + "\ud83d"]},
        {"questions": [(PLAN, True)]},
        {"forms": {"phq9": {9: "3"}}},
    ],
)
def test_what_the_client_cannot_send_as_it_is_may_be_urgent_too(client, fields):
    with pytest.raises(InvalidArgument) as raised:
        client.screen(**fields)
    assert raised.value.is_urgent and raised.value.reasons
