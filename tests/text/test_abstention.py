import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindgate.core.limits import MAX_CHARACTERS
from mindgate.text.abstention import AbstentionReason, abstain
from mindgate.text.answer import read_answer
from mindgate.v1 import screening_pb2

ANSWERS = [
    "这个星期过得马马虎虎，周三的测验让我有些紧张。",
    "放学以后我常去河堤上骑车，偶尔跟表哥下两盘象棋。",
    "夜里躺下要翻来覆去一阵子，早晨闹钟响三遍才爬得起来。",
    "碰到烦心事就写在本子上，或者讲给外婆听。",
    "希望明年能进校队，再把英语的短板补一补。",
]


def reason(texts):
    abstention = abstain([read_answer(text) for text in texts])
    return abstention and abstention.reason


@pytest.mark.parametrize(
    "texts",
    [
        ANSWERS,
        ["".join(ANSWERS)],
        ANSWERS[:1],
        ["最近总是overthinking，晚上insomnia，白天completely exhausted，一点也不想见人。"],
        [*ANSWERS, "", "无", "不知道", "I like Minecraft"],
        [
            "没有。",
            "没有。",
            "还行",
            "打乒乓球，听广播剧。",
            "没有。",
            "想去西安看兵马俑。",
            "平静",
        ],
    ],
)
def test_an_interview_gets_an_estimate(texts):
    assert reason(texts) is None


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([], AbstentionReason.TOO_SHORT),
        (["", " \n", "😀😀", "。。。"], AbstentionReason.TOO_SHORT),
        (["有点累"], AbstentionReason.TOO_SHORT),
        ([ANSWERS[0][:10], "", "", "？"], AbstentionReason.TOO_SHORT),
        (["开心", "看书", "跑步", "睡觉"], AbstentionReason.TOO_SHORT),
        (
            ["I have not slept well for weeks.", "School is hard.", "还行"],
            AbstentionReason.NOT_CHINESE,
        ),
        (["最近はよく眠れなくて、学校に行くのがつらいです。"] * 3, AbstentionReason.NOT_CHINESE),
        (["1234567890"] * 7, AbstentionReason.NOT_CHINESE),
        (["无"] * 7, AbstentionReason.BOILERPLATE),
        (
            ["無", "不知道。", "嗯，没有吧", "我也不知道啊", "没什么好说的", "还好", "略"],
            AbstentionReason.BOILERPLATE,
        ),
        (
            ["不知道。没什么好说的。还可以吧。没想过。不太清楚。看书。"],
            AbstentionReason.BOILERPLATE,
        ),
        (["不知道" * 100], AbstentionReason.BOILERPLATE),
        (["哈" * 200], AbstentionReason.REPETITIVE),
        (ANSWERS[:1] * 7, AbstentionReason.REPETITIVE),
        ([f"第{number}题：今天天气晴朗" for number in range(9)], AbstentionReason.REPETITIVE),
    ],
)
def test_poor_text_gets_its_reason(texts, expected):
    assert reason(texts) is expected


@given(st.lists(st.sampled_from([*ANSWERS, "无", "ok", "哈哈哈哈"]), max_size=9))
def test_blank_answers_and_decoration_change_nothing(texts):
    assert reason(["", *(f" {' '.join(text)}😀\n" for text in texts), "…"]) is reason(texts)


@given(st.lists(st.sampled_from([*ANSWERS, "无", "不知道", "还可以吧", "看书"]), max_size=9))
def test_one_message_has_the_reason_that_its_sentences_have_as_answers(texts):
    assert reason(["。".join(texts)]) is reason(texts)


def test_stock_replies_that_end_otherwise_cause_no_backtracking():
    """At a hundred times the limit, a pattern that backtracked would never end."""
    answer = read_answer("没有还好" * (25 * MAX_CHARACTERS) + "猫")
    assert abstain([answer]).reason is AbstentionReason.REPETITIVE


def test_reasons_are_numbered_as_in_the_contract():
    for known in AbstentionReason:
        assert screening_pb2.AbstentionReason.Name(known) == f"ABSTENTION_REASON_{known.name}"
