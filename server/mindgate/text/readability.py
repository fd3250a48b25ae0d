"""Whether a text can be checked for risk, or has to be left to a person."""

import html
from enum import Enum, auto
from urllib.parse import unquote

import regex

from mindgate.text.rows import VOCABULARY


class Readability(Enum):
    READABLE = auto()  # Chinese, or no words at all
    FOREIGN = auto()  # all or part of it is in a language that had no real test, such as Cantonese
    GARBLED = auto()  # damaged on its way, so that what was written is lost


_HAN = regex.compile(r"\p{Han}")
_HAN_RUN = regex.compile(r"\p{Han}+")
_TWO_HAN = regex.compile(r"\p{Han}{2}")
_LETTER = r"[^\P{L}\p{Han}]"  # of any other script
_WORDS_IN_A_ROW = regex.compile(rf"{_LETTER}++(?:[\s'’]++{_LETTER}++)*+")
_JAPANESE = regex.compile(r"\p{Hiragana}{3}")  # It has no spaces, and shares Chinese characters.
_STOCK_REPLIES = {"no", "none", "nothing", "nope", "na", "nil", "null", "ok", "okay", "yes"}
# Beside another word, one of these makes a clause rather than a borrowed name.
_CLAUSE_WORDS = regex.compile(
    r"\b(i|im|me|my|myself|it|he|she|him|her|to|not|cant|gonna|wanna|want|wo|xiang)\b"
)
# Characters that only written Cantonese uses often, in both scripts.
_CANTONESE_ONLY = "冇咗嘅佢哋喺啲嚟嘢瞓諗谂噉㗎嗰攰搵揾咁嘥冧𠝹鎅畀俾"
_CANTONESE = regex.compile(rf"[{_CANTONESE_ONLY}]|唔(?=\p{{Han}})|喇(?!叭|嘛)|老豆(?!腐)")
_LEAST_CANTONESE = 0.03  # of the Chinese characters
# A word of Latin letters counts as one Chinese character does, and so does another letter or digit.
_WORD = regex.compile(r"[a-z]{1,12}|[^\W\p{Han}]")

# Replacement marks, their classic misreading as GBK, and Chinese bytes read as Windows-1252.
_WESTERN = "[\x80-\xff\u0152-\u02dc\u2013-\u2122]"
_DAMAGE = regex.compile(rf"\ufffd|锟斤拷|[ä-é]{_WESTERN}{{2}}[ã-ï]|[¡-ÿ]{{2}}[À-ÖØ-öø-þ][¡-ÿ]")
# An encoding without Chinese leaves only question marks.
_LOST = regex.compile(r"\?{4}|^(?=.*\?\?)[\W\d]*+$", regex.DOTALL)
_ESCAPED = regex.compile(r"(?:\\u|%u|<U\+|_x)[4-9][0-9a-f]{3}", regex.IGNORECASE)
_COMMON = frozenset(_HAN.findall(VOCABULARY.read_text("utf-8") + _CANTONESE_ONLY))
_MOST_RARE = 0.3  # of the Chinese characters. Bytes read in the wrong encoding give far more.


def readability(text: str) -> Readability:
    chinese = _HAN.findall(text)
    if _is_garbled(text, chinese):
        return Readability.GARBLED
    return Readability.FOREIGN if _is_foreign(text, len(chinese)) else Readability.READABLE


def is_mostly_chinese(cleaned: str) -> bool:
    others = len(_HAN_RUN.sub("", cleaned))
    # The lengths alone nearly always settle it, which saves counting words.
    return len(cleaned) - others >= others or len(cleaned) - others >= len(_WORD.findall(cleaned))


def is_cantonese(text: str) -> bool:
    marks = len(_CANTONESE.findall(text))
    return marks > 0 and marks > _LEAST_CANTONESE * len(_HAN.findall(text))


def _is_garbled(text: str, chinese: list[str]) -> bool:
    if _DAMAGE.search(text) or _ESCAPED.search(text) or (not chinese and _LOST.search(text)):
        return True
    unescaped = unquote(html.unescape(html.unescape(text)))
    if unescaped != text and len(_HAN.findall(unescaped)) > len(chinese):
        return True
    if _COMMON.issuperset(chinese):
        return False
    rare = sum(character not in _COMMON for character in chinese)
    if rare == 1:  # as in many a name, but also in two characters of UTF-8 that were read as GBK
        return bool(_TWO_HAN.fullmatch(text.encode("gbk", "ignore").decode(errors="replace")))
    return rare >= _MOST_RARE * len(chinese)


def _is_foreign(text: str, chinese: int) -> bool:
    """Whether it is Cantonese, has a foreign clause, or has more foreign words than Chinese."""
    if is_cantonese(text):
        return True
    count = 0
    for run in _WORDS_IN_A_ROW.findall(text):
        words = [word for word in run.lower().split() if word not in _STOCK_REPLIES]
        count += sum(len(word) > 1 for word in words)
        is_clause = len(words) > (3 if run.istitle() else 2)
        if is_clause or (words[1:] and _CLAUSE_WORDS.search(run.lower())) or _JAPANESE.search(run):
            return True
    return count > chinese
