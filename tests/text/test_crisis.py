from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindgate.core.errors import UserError
from mindgate.core.limits import MAX_CHARACTERS
from mindgate.text.answer import read_answer
from mindgate.text.crisis import SHIPPED, load_phrases
from mindgate.text.phrase_file import CLAUSE_END, GAP, LONG_GAP, NUMBER, Role, read_phrases
from mindgate.text.risk import RiskKind
from tests.crisis_cases import BORDERLINE, GRADED, HARMLESS, LOOK_ALIKES, PHRASED
from tests.support import steps

PHRASES = load_phrases()
LONG = "今天上午我们在操场上跑步，下午去图书馆看书。" * 100


def marked(text, phrases=PHRASES):
    return [text[start:end] for start, end, _, _ in phrases.find(read_answer(text))]


@pytest.fixture
def site(tmp_path):
    def load(content):
        path = tmp_path / "site.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_phrases(path)

    return load


@pytest.mark.parametrize("before", ["", LONG], ids=["alone", "last"])
@pytest.mark.parametrize(("text", "part"), PHRASED)
def test_a_phrase_is_marked_in_the_original_text(before, text, part):
    assert marked(before + text) == [part]


@pytest.mark.parametrize("text", HARMLESS + BORDERLINE + LOOK_ALIKES)
def test_hyperbole_and_longer_words_are_not_marked(text):
    assert marked(text) == []


@pytest.mark.parametrize("around", ["", LONG], ids=["alone", "inside"])
@pytest.mark.parametrize(
    ("text", "kind", "gravity"),
    [
        (text, RiskKind[kind], gravity)
        for kind, graded in GRADED.items()
        for gravity, texts in graded.items()
        for text in texts
    ],
)
def test_a_phrase_has_its_kind_and_gravity(around, text, kind, gravity):
    hits = PHRASES.find(read_answer(f"{around}{text}。{around}"))
    assert {hit.kind for hit in hits} == {kind}
    assert max(hit.gravity for hit in hits) == gravity


def spelt(phrase, rng):
    spelling = "".join(rng.choice(slot) for slot in phrase.slots)
    counted = (str(ord(c) - NUMBER) if ord(c) >= NUMBER else c for c in spelling)
    return "".join(c for c in counted if c not in (GAP, LONG_GAP, CLAUSE_END))


def test_shipped_phrases_fire_unless_they_are_listed_as_harmless():
    rng = Random(0)
    wrong = [
        text
        for phrase in read_phrases(SHIPPED)
        if phrase.role in (Role.FLAGS, Role.HARMLESS)
        for text in {spelt(phrase, rng) for _ in range(20)}
        if any(hit.kind is phrase.kind for hit in PHRASES.find(read_answer(text)))
        == (phrase.role is Role.HARMLESS)
    ]
    assert wrong == []


@given(
    st.lists(st.sampled_from(["想", "死", "自杀", "不想活", "你了", "，", " ", "😀", "…", "㍿"]))
)
def test_spans_are_in_order_inside_the_text_and_apart(pieces):
    text = "".join(pieces)
    spans = PHRASES.find(read_answer(text))
    assert all(0 <= start < end <= len(text) for start, end, _, _ in spans)
    assert all(first[1] <= second[0] for first, second in pairwise(spans))


@pytest.mark.parametrize(
    "unit",
    [
        "想",
        "想死你了",
        "从楼",
        "活着没有",
        "想，，，",
        "s ",
        "…",
        "吃了1",
        "药",
        "难受帮帮我",
        "他打我",
        "zs/",
        "十",
    ],
)
def test_hostile_text_at_the_limit_takes_few_steps_a_character(unit):
    answer = read_answer(unit * (MAX_CHARACTERS // len(unit)))
    PHRASES.find(read_answer(unit * 50))  # loads the dictionary, and builds the states on this path
    assert steps(lambda: PHRASES.find(answer)) < 1000 * MAX_CHARACTERS


def test_a_site_adds_phrases_and_harmless_expressions(site):
    phrases = site(
        "\ufeff# ours\r\n\r\n  去（賣｜买）鹹鴨蛋 ＃ slang\r\n想*走人\r\n！紫砂 # pots\r\n"
    )
    assert marked("他去卖咸鸭蛋了，我想明天就走人，想自杀", phrases) == [
        "去卖咸鸭蛋",
        "想明天就走人",
        "自杀",
    ]
    assert marked("我想了半天，走人。这是紫砂", phrases) == []


def test_a_file_without_headings_is_suicide_of_gravity_2_and_excuses_any_kind(site):
    assert site("走人\n!救救我\n").find(read_answer("走人，救救我")) == [
        (0, 2, RiskKind.SUICIDE_OR_SELF_HARM, 2)
    ]


def test_headings_lists_numbers_and_marks(site):
    phrases = site(
        "【Harm １】\n{fruit} = 梨|桃\n{fruit} = 枣\n扔{5+}个{fruit}$\n雨**(伞|{fruit})\n!想死\n"
        "[harm 3]\n+又扔\n"
    )

    def found(text):
        return [(text[i:j], gravity) for i, j, _, gravity in phrases.find(read_answer(text))]

    assert found("扔十二个枣，扔4个梨，扔6个桃核") == [("扔十二个枣", 1)]
    assert found("又扔5个梨") == [("扔5个梨", 3)]
    assert found("又扔") == []
    assert found("雨，很大。伞") == [("雨，很大。伞", 1)]
    assert found("雨，" + "大" * 20 + "，伞") == []
    assert found("想死") == [("想死", 2)]


def test_a_line_of_countless_spellings_costs_nothing(site):
    assert marked("甲乙" * 20, site("(甲|乙)" * 40)) == ["甲乙" * 20]


@pytest.mark.parametrize(
    "line",
    [
        "甲，乙",
        "甲 乙",
        "甲\t乙",
        "甲/乙",
        "甲|乙",
        "(甲|乙",
        "((甲))",
        "(甲|)",
        "*甲",
        "甲***乙",
        "甲$乙",
        "甲*$",
        "{甲}",
        "甲{3}",
        "{甲} = 乙，丙",
        "[harm 4]",
        "[危险]",
        "!",
        "🔪",
        "甲*乙*丙*丁",
    ],
)
def test_a_bad_line_is_named(site, line):
    with pytest.raises(UserError, match=r"site\.txt, line 2: "):
        site(f"走人\n{line}\n")


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_another_encoding_is_refused(site, encoding):
    with pytest.raises(UserError, match="Save it as UTF-8"):
        site("走人".encode(encoding))


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(UserError, match="cannot be read"):
        load_phrases(tmp_path / "absent.txt")
