"""What a single cell or heading says, however it was typed."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime, time
from sys import intern

# (空) and (跳过) are Wenjuanxing's marks for a question left empty and one skipped.
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "#null!", "<na>", "(空)", "(跳过)"}
_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff]")
_WHOLE_NUMBER = re.compile(r"(-?[0-9]{1,9})([.,]0{1,2}|\.0+)?")
_BLURRED = re.compile(r"\d([.,]\d{1,9})?[eE]\+\d\d|\d*\*{2,}\d*")
_LETTER = re.compile(r"[^\W\d_]")
_CHINESE = re.compile(r"[\u4e00-\u9fff]")
# Longer than the name of a person or a class.
_SENTENCE = re.compile(r"([\u4e00-\u9fff][^\u4e00-\u9fff]{0,3}){7}|(\b[A-Za-z']{1,20}[,.]? ){5}")
# The traditional characters in the headings and labels that are looked for.
_SIMPLIFIED = str.maketrans(
    "難靜來乾暢動開過應顫醜將沒麼鬆讓憂鬱傷喪無礙潰產熱觸緣義時經總從適頗確為幾數會興樂緊張慮煩擔"
    "覺頭暈討厭氣壓懼聲說話專閱讀報電視敗飲眾體勞發現對們這個與於種樣級學號別齡歲間問題週絕極價"
    "驚嚥穩減慾較點爾區組編備註當擾處勁",
    "难静来干畅动开过应颤丑将没么松让忧郁伤丧无碍溃产热触缘义时经总从适颇确为几数会兴乐紧张虑烦担"
    "觉头晕讨厌气压惧声说话专阅读报电视败饮众体劳发现对们这个与于种样级学号别龄岁间问题周绝极价"
    "惊咽稳减欲较点尔区组编备注当扰处劲",
)


def fold(text: str) -> str:
    """Text without its case, full-width forms, invisible characters and spare spaces."""
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
    return " ".join(text.replace("’", "'").casefold().split())


def simplify(text: str) -> str:
    return fold(text).translate(_SIMPLIFIED)


def squeeze(text: str) -> str:
    """Only letters and digits, without accents: all that R, SPSS and Stata leave of a heading."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFD", simplify(text))))


def is_blank(cell: str) -> bool:
    return fold(cell) in _BLANKS


def is_blurred(cell: str) -> bool:
    """An id that a spreadsheet rounded to 2.026E+11, or a masked one, is many people's."""
    return bool(_BLURRED.fullmatch(cell.strip()))


def whole_number(text: str) -> int | None:
    match = _WHOLE_NUMBER.fullmatch(fold(text))
    return int(match[1]) if match else None


def has_letters(cell: str) -> bool:
    return bool(_LETTER.search(cell))


def is_chinese(cell: str) -> bool:
    return bool(_CHINESE.search(cell))


def has_sentences(cells: Iterable[str]) -> bool:
    return any(map(_SENTENCE.search, cells))


def has_speech(cells: Iterable[str]) -> bool:
    """Sentences that are no school's name, address or answer label."""
    return has_sentences(cell for cell in cells if re.search(r"[我，。！？]|\bI\b", cell))


def as_text(value: object) -> str:
    """A typed cell as a spreadsheet shows it. Interned, millions of labels are a few strings."""
    if isinstance(value, str):
        return intern(value)
    if isinstance(value, float) and value.is_integer():
        return intern(str(int(value)))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return "" if value is None else str(value)
