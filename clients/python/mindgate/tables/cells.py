"""What kind of thing a single cell holds."""

import re
from collections.abc import Iterable
from datetime import datetime, time
from functools import lru_cache
from sys import intern

from mindgate.core.matching import labels

_BLURRED = re.compile(r"\d([.,]\d{1,9})?[eE]\+\d\d|\d*\*{2,}\d*")
_LETTER = re.compile(r"[^\W\d_]")
_CHINESE = re.compile(r"[\u4e00-\u9fff]")
# Longer than the name of a person or a class.
_SENTENCE = re.compile(r"([\u4e00-\u9fff][^\u4e00-\u9fff]{0,3}){7}|(\b[A-Za-z']{1,20}[,.]? ){5}")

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


def as_text(value: object) -> str:
    """A typed cell as a spreadsheet shows it. Interned, millions of labels are a few strings."""
    if isinstance(value, str):
        return intern(value)
    if isinstance(value, float) and value.is_integer():
        return intern(str(int(value)))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return "" if value is None else str(value)
