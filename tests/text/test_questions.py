"""Invented questions and answers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindgate.core.instruments import INSTRUMENTS, PHQ9
from mindgate.text.crisis import load_phrases
from mindgate.text.questions import Reply, Topics, reply_of, statement

NO = """
    | (跳过)|N/A|0|0次|没有|沒有|没有。|没有没有|没有啊|嗯，没有|没有，从来没有
    |无|否|不|不是|不会|从不|从未|从来没有过
    |没想过|没想过这些事情|没有这种想法|我从来没有想过要自杀|完全不会
    |不符合|没有或很少时间|非常不同意|低|A.没有|否(0)|否/No
    |No|no.|N|Never|No, never|Not at all|1 - Never
    |None of the time|false|I have never thought about it
    |以上都没有|这个倒没有|没有，谢谢老师|没割过|一点也不|我不想自杀|No I haven't|None of the above
    |I did not attempt suicide during the past 12 months
    |Rarely or none of the time (less than 1 day)
    |I don't have any thoughts of killing myself|I do not think about killing myself
"""
UNCLEAR = (
    "1|2|12|2.5|B|a2|LA33-6|choice_b|99|-|×|不想说|拒绝回答|不方便透露|Prefer not to say|declined"
)
OTHER = """
    有|是|想过|√|Y|Yes|true|2次|偶尔|很少|几乎每天|无数次|没有一天不想
    |无时无刻|从不间断|不是没有|不是没想过|没有？
    |现在没有|应该没有吧|没有，但是以前有|没有具体的计划|没想过告诉别人|不知道|不想活了|没有活下去的理由|否，是
    |没有计划|没停过|没有（其实有）|没有/有|want2die|rarely or none of the time except last night
    |No idea how to stop them|Not any more|Not yet|No, but I did last year
    |Not sure|no reason to live
"""
ON_RISK = {
    "你是否有过自杀的想法？（答案保密）": 2,
    "你是否有過跳樓的念頭？": 2,
    "97、你会不会偶尔觉得死了反倒好？": 2,
    "19、我想，要是我死了，大家会过得更好": 2,
    "本问卷已获知情同意。你是否想过结束自己的生命？": 2,
    "你是否有过自杀想法？（如有风险，我们将告知家长）": 2,
    "你是否被同学欺凌？": 2,
    "家里有人打过你吗？": 2,
    "你有没有想过伤害别人？": 2,
    "In the past few weeks, have you wished you were dead?": 2,
    "Have you had thoughts of self-harm/suicide?": 2,
    "Does anyone at home hit you?": 2,
    "Have you had thoughts of hurting other people?": 2,
    "本问卷严格保密，如有自杀想法请选“是”": 1,
    "如果有自杀的想法，你是否告知过家人？": 1,
    "Have you been sexually assaulted or touched in a way you did not consent to?": 1,
    "Does your father or mother hit you?": 1,
    "Do you ever wish you weren't alive?": 1,
    "SuicidalIdeation": 1,
    PHQ9.items[9].text["en"]: 1,
    PHQ9.items[9].text["zh"]: 1,
    "您现在是否有自杀的计划？": 3,
    "你曾经故意划伤自己吗？": 3,
    "Do you have a plan to kill yourself now?": 3,
    "Have you worked out how you would kill yourself?": 3,
    "suicide_attempt": 3,
}
HARMLESS = [
    "你每天都吃早饭吗？",
    "你是否希望和心理老师聊一聊？",
    "你是否参加过预防校园欺凌的讲座？",
    "我已知晓：如有自杀风险，学校会联系家长。",
    "本问卷严格保密，除非发现自伤风险。你是否同意参加？",
    "I understand that confidentiality ends if I am at risk of suicide.",
    "Have you had a suicide prevention lesson?",
    "Anything else? If you are thinking about suicide, call 988.",
    "还有什么想说的？（如有自杀或自伤想法请拨打热线12356）",
    "你知道什么是校园欺凌吗？",
    "This survey asks about suicide and self-harm. Do you wish to continue?",
    "Does your back hurt?",
]


def listed(text):
    return [each.strip() for each in text.split("|")]


@pytest.fixture(scope="module")
def topics():
    return Topics(load_phrases())


@pytest.mark.parametrize(("reply", "answers"), [("NO", NO), ("UNCLEAR", UNCLEAR), ("OTHER", OTHER)])
def test_only_a_whole_plain_no_is_one(reply, answers):
    assert [each for each in listed(answers) if reply_of(each) is not Reply[reply]] == []


@given(st.sampled_from(listed(NO)[5:]), st.sampled_from(listed(OTHER)), st.sampled_from("，。"))
def test_a_no_that_goes_on_is_none(no, more, between):
    assert reply_of(no + between + more) is not Reply.NO


@pytest.mark.parametrize(("wording", "least"), ON_RISK.items())
def test_the_phrases_know_a_question_on_risk(topics, wording, least):
    assert topics.gravity(statement(wording)) >= least


def test_a_thought_is_less_grave_than_a_plan(topics):
    assert topics.gravity(statement("你是否有过自杀的想法？")) == 2


def test_consent_lessons_and_the_forms_other_items_are_not_on_risk(topics):
    items = [i for each in INSTRUMENTS.values() for i in each.items.values() if not i.alert_from]
    wordings = [*HARMLESS, *(text for item in items for text in item.text.values())]
    assert [each for each in wordings if topics.gravity(statement(each))] == []


@pytest.mark.parametrize("unit", ["?? ", "如果", "没有", "if you ", "我已阅读", "a"])
def test_long_repeated_text_is_read_to_its_end(topics, unit):
    assert reply_of(unit * 40 + "想") is Reply.OTHER
    assert topics.gravity(statement(unit * 2000 + "。你想过自杀吗？"))
