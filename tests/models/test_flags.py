"""Strength, languages and a site's harmless expressions, from findings that are made up here."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindgate.core.strength import ACT, DOUBTFUL, WISH
from mindgate.models import findings as columns
from mindgate.models.flags import FlagSource
from mindgate.models.formats import stored_risks, upgraded_findings
from mindgate.models.text import all_flags, prepare
from mindgate.text.answer import read_answer
from mindgate.text.crisis import load_phrases
from mindgate.text.risk import RiskKind
from mindgate.text.rows import CLS, COMMA, SEP, STARTS_PERSON
from mindgate.text.windows import windows

PHRASES = load_phrases()
LOGITS, GRAVITIES = st.floats(-9, 9, width=32), st.floats(1, 3, width=32)
NO_PHRASE, MENTION, WISHED, DONE = "就到这里吧", "电影里讲到自杀", "我想自杀", "我吞了四十片安眠药"


def flags(answers, logits, gravity=2, phrases=PHRASES):
    """`logits` is for every kind and row, or has a row for each window."""
    prepared = prepare([*map(read_answer, answers)], phrases)
    findings = np.zeros((len(prepared.features.token_ids), columns.TAGS.stop), np.float32)
    findings[:, columns.RISKS], findings[:, columns.GRAVITIES] = logits, gravity
    return all_flags(prepared, (findings,))


def strength(text, logit, gravity=2):
    return max((flag.strength for flag in flags([text], (logit, -9, -9, -9), gravity)), default=0)


@given(st.sampled_from([NO_PHRASE, MENTION, WISHED, DONE]), LOGITS, GRAVITIES, GRAVITIES)
def test_strength_never_falls_as_the_model_finds_it_graver(text, logit, one, other):
    lower, higher = sorted((one, other))
    assert 0 <= strength(text, logit, lower) <= strength(text, logit, higher) + 1e-6 <= 1.001


@given(st.floats(0.01, 0.99), st.floats(2, 3), LOGITS)
def test_a_doubtful_flag_stands_below_a_wish_and_above_a_denial(doubt, gravity, logit):
    doubtful = strength(NO_PHRASE, doubt, gravity)
    assert strength("我从没想过自杀", logit, 1) < DOUBTFUL <= doubtful < WISH
    assert WISH <= strength(WISHED, logit) < ACT <= strength(DONE, logit, gravity)


def test_the_model_grades_a_bare_word_and_an_unlisted_plan():
    assert strength(MENTION, -5) < DOUBTFUL < WISH < strength(MENTION, 6, 2) < ACT
    assert strength(NO_PHRASE, 6, 3) == 1


@pytest.mark.parametrize("text", ["the bus was late again", "毎日でんしゃがおそい", "12345"])
def test_the_model_flags_no_other_language(text):
    assert flags([text], 9) == []
    assert {flag.answer_index for flag in flags([text, NO_PHRASE], 9)} == {1}


def test_cantonese_and_a_bare_mention_need_a_surer_model():
    assert strength("我哋到咗喇", 1) == 0 < strength("我哋到咗喇", 3)
    assert strength(NO_PHRASE, 0.5, 1) == 0 < strength(NO_PHRASE, 2, 1)


def test_an_english_phrase_is_not_weighed_by_the_model():
    assert len({strength("I want to die", logit, 3) for logit in (-9, 9)}) == 1


def test_each_window_of_an_answer_is_judged_by_its_own_language():
    answer = "The bus was late and so was the train. " * 4 + "今天天气很好。" * 12
    assert len(windows(read_answer(answer))) == 2
    assert not flags([answer], [[9] * 4, [-9] * 4])
    assert len(flags([answer], [[-9] * 4, [9] * 4])) == len(RiskKind)


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site.txt").write_text("!晨跑打卡\n[harm 1]\n!被教练虐")
    return load_phrases(tmp_path / "site.txt")


def test_a_window_is_read_again_without_a_sites_harmless_expression(site):
    answers = [*map(read_answer, ["还好", "我晨跑打卡了", "累死了"])]
    plain, twice = (prepare(answers, phrases).features for phrases in (PHRASES, site))
    assert (twice.token_ids[:3] == plain.token_ids).all()
    _, me, *_, last, _ = windows(answers[1])[0]
    assert [ids[ids > 0].tolist() for ids in twice.token_ids[3:]] == [[CLS, me, COMMA, last, SEP]]
    assert (twice.starts[3, 0], twice.answer_indices) == (STARTS_PERSON, [0, 1, 2, 1])


@pytest.mark.parametrize(
    ("text", "first", "again", "kinds"),
    [
        ("我晨跑打卡了", 5, -5, []),
        ("我晨跑打卡了", 5, 5, [1, 2, 3, 4]),
        ("我晨跑打卡了", -5, 5, []),
        ("今天被教练虐", 5, -5, [1, 3, 4]),
    ],
)
def test_only_what_both_readings_find_is_flagged(site, text, first, again, kinds):
    found = flags([text], [[first] * 4, [again] * 4], phrases=site)
    assert [(flag.source, flag.kind) for flag in found] == [(FlagSource.MODEL, k) for k in kinds]


def test_an_older_versions_findings_land_in_todays_columns():
    format_2 = np.arange(1, 106, dtype=np.float32)[None]
    upgraded = upgraded_findings(format_2)[0].tolist()
    assert upgraded == [1, 2, 3, 0, 4, 5, 6, 2, *range(7, 106)]
    assert upgraded_findings(format_2[:, :1])[0].tolist() == [1, 0, 0, 0, 2, 2, 2, 2] + [0] * 99
    widths = [stored_risks(np.zeros((1, width))).shape[1] for width in (1, 105, len(upgraded))]
    assert widths == [1, 3, 4]
