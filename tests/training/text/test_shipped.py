"""The shipped weights."""

from mindgate.v1 import screening_pb2 as pb
from tests.support import INTERVIEW

CALM = [
    "社团的机器人拿了奖，我乐了一整周。",
    "沾枕头就着，早起还能跑两圈。",
    "跟家里人什么都聊得来。",
]
LOW = [
    "干什么都没兴致，躲在被窝里掉眼泪。",
    "整宿睁着眼，白天心慌得厉害。",
    "觉得自己是全家的累赘。",
]


def assess(stub, answers):
    return stub.AssessText(pb.AssessTextRequest(answers=answers, explain=True))


def test_distress_screens_positive_and_calm_does_not(stub):
    calm, low = assess(stub, CALM), assess(stub, LOW)
    assert low.phq9.screen_positive and low.gad7.screen_positive
    assert not calm.phq9.screen_positive and not calm.gad7.screen_positive


def test_the_distressed_answer_is_the_one_that_raised_the_estimate(stub):
    contributions = assess(stub, [*CALM, LOW[0]]).explanation.contributions
    assert max(contributions, key=lambda each: each.phq9).answer_index == 3


def test_joining_two_answers_hardly_moves_an_estimate(stub):
    joined = [
        [*INTERVIEW[:i], "".join(INTERVIEW[i : i + 2]), *INTERVIEW[i + 2 :]]
        for i in range(len(INTERVIEW) - 1)
    ]
    scores = [assess(stub, answers).phq9.estimated_score for answers in joined]
    moves = [abs(score - assess(stub, INTERVIEW).phq9.estimated_score) for score in scores]
    assert max(moves) < 0.8 and sum(moves) / len(moves) < 0.5
