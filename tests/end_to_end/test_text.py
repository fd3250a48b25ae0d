import pytest

from mindgate.v1 import screening_pb2 as pb
from tests.support import INTERVIEW, PERSON, refusal, violation

CONTENT = [
    "这阵子每天都挺开心，下课就和哥们去投篮。",
    "睡得很香，一觉到天亮，早上精神十足。",
    "胃口好得很，一顿能添两碗饭。",
    "功课跟得上，没什么可操心的。",
    "家里人都疼我，周末常一块去爬山。",
    "朋友不少，有事大家商量着办。",
]
TROUBLED = [
    "这阵子干什么都没劲，心里堵得慌，动不动就掉眼泪。",
    "整宿整宿地失眠，好不容易睡着又被噩梦吓醒。",
    "看见饭就反胃，一个月瘦了六斤。",
    "上课一个字也听不进，总觉得自己是个废物，又怕又急。",
    "家里天天吵架，没人在乎我难不难受。",
    "同学都躲着我，我紧张得手抖，只想一个人待着。",
]


def assess(stub, answers, **more):
    return stub.AssessText(pb.AssessTextRequest(answers=answers, **more))


def test_a_troubled_interview_is_told_from_a_content_one(stub):
    content, troubled = assess(stub, CONTENT), assess(stub, TROUBLED)
    for scale, top in (("phq9", 27), ("gad7", 21)):
        low, high = getattr(content, scale), getattr(troubled, scale)
        assert low.estimated_score < 7 < 10 < high.estimated_score
        assert (low.screen_positive, high.screen_positive) == (False, True)
        for one in (low, high):
            assert 0 <= one.interval_low <= one.estimated_score <= one.interval_high <= top
            assert sum(one.probabilities) == pytest.approx(1, abs=1e-4)
            least, most = {1: (0, 5), 2: (5, 10), 3: (10, 28)}[one.level]
            assert one.interval_low < most
            assert one.interval_high >= least


def test_the_end_of_a_long_answer_counts(stub):
    start = "".join(INTERVIEW + CONTENT)
    ending_well = assess(stub, [start + "".join(reversed(CONTENT))])
    ending_badly = assess(stub, [start + "".join(TROUBLED)])
    assert ending_badly.phq9.estimated_score > ending_well.phq9.estimated_score + 1


def test_a_result_does_not_depend_on_who_else_is_being_served(stub):
    people = [pb.AssessTextRequest(answers=a) for a in (CONTENT, TROUBLED, INTERVIEW, TROUBLED[1:])]
    alone = [stub.AssessText(person).phq9.estimated_score for person in people]
    futures = [stub.AssessText.future(person) for person in people * 2]
    batch = stub.BatchAssessText(pb.BatchAssessTextRequest(requests=people))
    together = [future.result() for future in futures] + [row.response for row in batch.results]
    assert [r.phq9.estimated_score for r in together] == pytest.approx(alone * 3, abs=0.05)


def test_a_contribution_is_the_change_from_leaving_that_answer_out(stub):
    answers = [*CONTENT[:2], "😀", TROUBLED[1], *CONTENT[2:]]
    response = assess(stub, answers, explain=True)
    moved = response.explanation.contributions
    assert [entry.answer_index for entry in moved] == list(range(len(answers)))
    assert moved[2].phq9 == 0
    without = assess(stub, CONTENT)
    assert not without.HasField("explanation")
    for scale in ("phq9", "gad7"):
        change = getattr(response, scale).estimated_score - getattr(without, scale).estimated_score
        assert getattr(moved[3], scale) == pytest.approx(change, abs=0.05)
    found = response.explanation.bodily_complaints[0]
    assert (found.answer_index, found.kind) == (3, "sleep")
    assert answers[3][found.span.start : found.span.end] == "失眠"


def test_text_at_both_limits_is_read(stub):
    response = assess(stub, ["".join(INTERVIEW * 2)[start : start + 160] for start in range(50)])
    assert response.model_version
    assert response.HasField("phq9") != response.HasField("abstention")


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        ([], "at least 1 answer that is not blank"),
        (["秘密"] * 51, "1 to 50 entries, and has 51"),
        (["秘密" * 2000, "密" * 4001], "8000 characters in all, and has 8001"),
        (["", " \n"], "not blank"),
        ([("㍿" * 12 + "。") * 615], "may fill 512 windows"),
    ],
)
def test_bad_input_names_its_limit_and_in_a_batch_fails_alone(stub, answers, words):
    bad = pb.AssessTextRequest(answers=answers)
    status = refusal(stub.AssessText, bad)
    assert violation(status).field == "answers"
    assert words in status.message
    assert "密" not in status.message
    rows = stub.BatchAssessText(pb.BatchAssessTextRequest(requests=[bad, PERSON])).results
    assert rows[0].error == status
    assert rows[1].response.HasField("phq9")


def test_a_batch_past_the_limit_is_refused(stub):
    status = refusal(stub.BatchAssessText, pb.BatchAssessTextRequest(requests=[PERSON] * 65))
    assert status.message == "requests: needs 1 to 64 entries, and has 65"
