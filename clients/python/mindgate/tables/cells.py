"""What kind of thing a single cell holds."""

import re
from collections.abc import Iterable
from datetime import datetime, time
from functools import lru_cache
from sys import intern

from mindgate.core.matching import labels
from mindgate.core.matching.spelling import fold, is_blank, simplify, squeeze, whole_number

_BLURRED = re.compile(r"\d([.,]\d{1,9})?[eE]\+\d\d|\d*\*{2,}\d*")
_LETTER = re.compile(r"[^\W\d_]")
_CHINESE = re.compile(r"[\u4e00-\u9fff]")
# Longer than the name of a person or a class.
_SENTENCE = re.compile(r"([\u4e00-\u9fff][^\u4e00-\u9fff]{0,3}){7}|(\b[A-Za-z']{1,20}[,.]? ){5}")
_NOTHING_TO_ADD = re.compile(
    "(无|暂无|没有?|没什么|还[好行]|不知道)了?|no(ne|thing|pe|comments?)?|ok|fine|nil"
)
_NOBODY = re.compile("0*|无|没有|匿名|保密|不知道|anon(ymous)?|none|unknown|x+")
_DIGITS = "一二三四五六七八九"
# In 初二十班, 二 is the year and 十 the class.
_NUMERAL = re.compile(rf"(?<=[初高])[一二三123]|[二三四五]?十[{_DIGITS}]?|[{_DIGITS}]|[0-9]{{1,9}}")
# A year alone keeps its word, since 七年级 is not 七班.
_FILLER = re.compile(r"[ ()\[\]【】]|(?<=[初高]\d{9})年级|年级(?=.*\w)|班$")
NAME_OR_CODE = re.compile(
    "[王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏"
    "吕丁任沈姚卢姜崔钟谭陆汪范金石廖贾夏韦付方白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵万钱]"
    r"[\u4e00-\u9fff]{1,2}|[A-Za-z]{0,4}[_-]?\d+[Xx]?|[!-~]+@[!-~]+|\d[A-Z]|[A-Za-z]_[!-~]{10,}"
)
IDENTITY = re.compile(
    rf"{NAME_OR_CODE.pattern}|[A-Z][a-z]+( [A-Z][a-z]+){{1,2}}"
    r"|.{0,8}[\d一二三四五六七八九十][)）]?班|.{2,14}[中小]学|学生.{1,3}"
)

# A table repeats a few labels millions of times.
tick = lru_cache(maxsize=4096)(labels.tick)
is_tick = lru_cache(maxsize=4096)(labels.is_tick)


def is_blurred(cell: str) -> bool:
    """An id that a spreadsheet rounded to 2.026E+11, or a masked one, is many people's."""
    return bool(_BLURRED.fullmatch(cell.strip()))


def has_letters(cell: str) -> bool:
    return bool(_LETTER.search(cell))


def is_chinese(cell: str) -> bool:
    return bool(_CHINESE.search(cell))


def has_sentences(cells: Iterable[str]) -> bool:
    return any(map(_SENTENCE.search, cells))


def has_speech(cells: Iterable[str]) -> bool:
    """Sentences that are no school's name, address or answer label."""
    return has_sentences(cell for cell in cells if re.search(r"[我，。！？]|\bI\b", cell))


def is_stock(cell: str) -> bool:
    return len(cell) < 20 and bool(_NOTHING_TO_ADD.fullmatch(squeeze(cell)))


def code_spelling(cell: str) -> str:
    """One spelling for `2`, `2.0` and `２`, and for a label in either case."""
    number = whole_number(cell)
    return fold(cell) if number is None else str(number)


@lru_cache(maxsize=4096)
def spelling(cell: str) -> str:
    """One spelling for an id or a name, and none for nobody's. Spreadsheets drop leading zeros."""
    if is_blank(cell) or is_blurred(cell) or _NOBODY.fullmatch(squeeze(cell)):
        return ""
    text = code_spelling(cell)
    return re.sub(r"[ ()]", "", text.lstrip("0") if text.isdigit() else text)


@lru_cache(maxsize=4096)
def group_spelling(cell: str) -> str:
    """One spelling for 初一(1)班, 初一1班 and 初一一班, which sorts class 2 before class 10."""

    def padded(numeral: re.Match[str]) -> str:
        tens, ten, ones = numeral[0].rpartition("十")
        number = int(ones) if ones.isdigit() else _DIGITS.index(ones) + 1 if ones else 0
        return f"{number + (10 * (_DIGITS.index(tens) + 1) if ten else 0):09}"

    text = simplify(cell) if whole_number(cell) is None else spelling(cell)
    return spelling(cell) and _FILLER.sub("", _NUMERAL.sub(padded, text))


def as_text(value: object) -> str:
    """A typed cell as a spreadsheet shows it. Interned, millions of labels are a few strings."""
    if isinstance(value, str):
        return intern(value)
    if isinstance(value, float) and value.is_integer():
        return intern(str(int(value)))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return "" if value is None else str(value)
