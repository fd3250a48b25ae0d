import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindgate.core.limits import MAX_CHARACTERS
from mindgate.text.answer import read_answer
from mindgate.text.cleaning import clean, origins
from mindgate.text.features import featurize
from tests.support import steps

# A clean piece of text, then other ways to type it.
SPELLINGS = [
    ("头发", "頭髮"),
    ("这里", "這裡", "這裏"),
    ("睡不着", "睡不著"),
    ("为什么", "為什麼", "爲什麽"),
    ("你", "妳", "你\ufe00"),
    ("了解", "瞭解"),
    ("，", ",", "﹐"),
    ("？", "?"),
    ("。。。", "…", "..."),
    ("考了3.5分", "考了３．５分"),
    ("还ok吧", "還ＯＫ吧", "还 Ok 吧"),
]
NOISE = [
    "",
    " ",
    "\u3000",
    "\r\n",
    "\t",
    "\xa0",
    "\u200b",
    "\ufeff",
    "😀",
    "👍🏽",
    "👨‍👩‍👧",
    "❤️",
    "🇨🇳",
]


@st.composite
def clean_and_dirty(draw):
    pieces = draw(st.lists(st.sampled_from(SPELLINGS)))
    dirty = [draw(st.sampled_from(NOISE)) + draw(st.sampled_from(piece)) for piece in pieces]
    return "".join(piece[0] for piece in pieces), "".join(dirty) + draw(st.sampled_from(NOISE))


@given(clean_and_dirty())
def test_script_width_emoji_and_white_space_make_no_difference(pair):
    assert clean(pair[1]) == pair[0]


def test_latin_words_keep_one_space():
    assert clean("  Ｉ  can't\n😀 sleep 了 ") == "i cant sleep了"


@given(st.text())
def test_every_cleaned_character_has_an_origin_in_order(text):
    indices = origins(text)
    assert len(indices) == len(clean(text))
    assert indices == sorted(indices)
    assert set(indices) <= set(range(len(text)))


@given(st.text(), st.text())
def test_a_span_maps_back_to_what_was_typed(before, after):
    answer = read_answer(f"{before}鸚 😀鵡{after}")
    start = answer.text.index("鹦鹉", len(clean(before)))
    assert answer.original_span(start, start + 2) == (len(before), len(before) + 4)


hostile = pytest.mark.parametrize(
    "unit", [" ", "a ", "1.", "一", "中华人民", "㍿", "\u0301", "…", "头疼"]
)


@hostile
def test_hostile_text_at_the_limit_takes_few_steps_a_character(unit):
    def prepare(characters):
        answer = read_answer(f"a{unit * (characters // len(unit))}a")
        return featurize([answer], somatic=True), answer.original_span(0, 1)

    prepare(50)  # loads the dictionary and the vocabulary
    assert steps(lambda: prepare(MAX_CHARACTERS)) < 1000 * MAX_CHARACTERS


@hostile
def test_no_pattern_of_cleaning_backtracks(unit):
    """`steps` cannot see inside a pattern. At this length, one that backtracked would never end."""
    cleaned = clean(f"a{unit * (100 * MAX_CHARACTERS // len(unit))}猫")
    assert cleaned.endswith("猫")
