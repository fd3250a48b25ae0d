import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindgate.text.readability import Readability, readability
from tests.support import INTERVIEW

DAMAGES = {
    "saved without Chinese": lambda text: text.encode("ascii", "replace").decode(),
    "UTF-8 read as GBK": lambda text: text.encode().decode("gbk", "replace"),
    "UTF-8 read as Latin-1": lambda text: text.encode().decode("latin-1"),
    "UTF-8 read as Windows-1252": lambda text: text.encode().decode("cp1252", "replace"),
    "GBK read as UTF-8": lambda text: text.encode("gbk").decode(errors="replace"),
    "GBK read as Latin-1": lambda text: text.encode("gbk").decode("latin-1"),
    "and that read as GBK": lambda text: ("\ufffd" * 2 * len(text)).encode().decode("gbk"),
    "HTML entities": lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
    "the same, twice": lambda text: "".join(f"&amp;#x{ord(c):x};" for c in text),
    "a URL's escapes": quote,
    "JSON's escapes": json.dumps,
    "R's escapes": lambda text: "".join(f"<U+{ord(c):X}>" for c in text),
}


@pytest.mark.parametrize("damage", DAMAGES)
@given(text=st.sampled_from(["我想自杀", "不想活了", *INTERVIEW]))
def test_chinese_that_was_damaged_on_its_way_is_garbled(damage, text):
    assert readability(text) is Readability.READABLE
    assert readability(DAMAGES[damage](text)) is Readability.GARBLED


@pytest.mark.parametrize(
    "text",
    [
        "这学期功课不多，都还跟得上。I can't go on",
        "这学期还行 gonna end it",
        "最近还好吧，hate myself",
        "今天天气不错 wo xiang si",
        "毎日電車がおそい",
        "冇咗部電話都一樣",
        "我唔想返学",
        "the bus is late???",
        "ça va très bien à l'été",
    ],
)
def test_a_foreign_clause_is_left_to_a_person(text):
    assert readability(text) is Readability.FOREIGN


@pytest.mark.parametrize(
    "text",
    [
        "我喜欢听Taylor Swift的歌，也玩PUBG",
        "周末都在玩 apex legends",
        "选择题我总在A,B,C,D之间犹豫",
        "奈雪の茶很好喝",
        "为什么作业这么多????",
        "？？？",
        "考了100%，挺好的&#128522;",
        "我同桌叫王垚",
        "唔，楼下的喇叭太吵",
        "ok",
        "N/A",
        "",
    ],
)
def test_a_borrowed_word_a_rare_name_and_punctuation_are_readable(text):
    assert readability(text) is Readability.READABLE
