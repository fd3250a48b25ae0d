"""What a ticked answer says: a number, a label, or a code for no answer."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.core.matching.patterns import either, patterns
from mindgate.core.matching.spelling import simplify, squeeze, whole_number

_LONGEST = 300
_MISSING = re.compile(
    r"(-\d+|9+|9+[78]|66+|77+|88+)(\.0+)?|\.[a-z]?|[-–—/?]+|missing|skipped|refused|no answer"
    r"|not answered|(i )?prefer not to (say|answer|respond)|拒答|未作?答|缺失|漏[答填]"
)
# Forms decorate labels with codes: "1 - Never", "A.不符合", "Never (0)", "从不=0分".
_CODE_FIRST = re.compile(
    r"[(\[]?(\d)(?!\d|[-~.,]\d| ?(?:[或到至和]|or|to) ?\d\W*$)分?[ .、)\]:=,\-–—]*(.*[^\W\d_].*)"
)
_CODE_LAST = re.compile(r"([\W\d_]*+..*?)(?: ?[(\[=:] ?| - | )(\d)分?[)\]]?|(a|ao0)(\d)")
_LETTER_FIRST = re.compile(r"^\(?[a-e][.、):] ?(?=.)")
# A question that allows several ticks exports them all in one cell.
_SEVERAL = re.compile(
    r"[;|┋]|, ?(?=(?:\d\W*)?(?:applied|did not|never|sometimes|often|almost|several|more|nearly))"
)
_TRANSLATION = re.compile(
    r"[/():]| [-–—] |(?<=[a-z]) ?(?=[\u4e00-\u9fff])|(?<=[\u4e00-\u9fff]) ?(?=[a-z])"
)
# Other questionnaires' answers, which are nobody's own words.
_OTHER_TICKS = re.compile(
    "(strongly|somewhat|slightly|mostly|neither|moderately)?(dis)?agree"
    "(strongly|somewhat|slightly|mostly|moderately|completely|al(ittle|ot)|n?ordisagree)?"
    "|neutral|undecided|rarely|seldom|(very|somewhat|not|extremely)difficult(atall)?|alittle(bit)?|moderately"
    "|quiteabit|extremely|mild|moderate|severe|yes|no|y|n|true|false|(un)?checked|(fe)?male"
    "|(非常|完全|比较|有点|基本|很)?不?太?(同意|符合|满意|赞同|确定)|一般|中立|很少|是|否|有|男|女"
    "|(没有|有些|有点|非常|极度|极其)困难|很轻|中等|偏重|严重|[轻中重]度"
)


class Tick(NamedTuple):
    code: int | None  # the number that it is or carries
    words: str  # without that, and empty for a bare number


def tick(cell: str) -> Tick:
    text = simplify(cell[:_LONGEST])
    if (number := whole_number(text.removesuffix("分"))) is not None:
        return Tick(number, "")
    if match := _CODE_FIRST.fullmatch(text):
        return Tick(int(match[1]), match[2])
    if match := _CODE_LAST.fullmatch(text):
        return Tick(int(match[2]), match[1]) if match[1] else Tick(int(match[4]), text)
    return Tick(None, _LETTER_FIRST.sub("", text))


def is_missing_code(cell: str) -> bool:
    return bool(_MISSING.fullmatch(simplify(cell[:_LONGEST])))


def meanings(words: str, instrument: Instrument, item: int = 1) -> set[int]:
    """The answers that these words name: one for a label, also beside its translation."""
    return _meanings(words, patterns(instrument).labels[item])


def _meanings(words: str, labels: Mapping[int, re.Pattern[str]]) -> set[int]:
    def named(text: str) -> set[int]:
        letters = squeeze(text)
        return {answer for answer, label in labels.items() if label.fullmatch(letters)}

    parts = [tick(part).words for part in _SEVERAL.split(words)]
    found = [named(p) or {a for half in _TRANSLATION.split(p) for a in named(half)} for p in parts]
    return set().union(*found) if all(found) else set()


def meaning(words: str, instrument: Instrument, item: int = 1) -> int | None:
    found = meanings(words, instrument, item)
    return found.pop() if len(found) == 1 else None


def is_tick(cell: str, instruments: Iterable[Instrument] | None = None) -> bool:
    """Whether this is a small number or a stock label, of any questionnaire."""
    code, words = tick(cell)
    if not words:
        return code is not None and (code <= 10 or is_missing_code(cell))
    if is_missing_code(cell) or _OTHER_TICKS.fullmatch(squeeze(words)):
        return True
    return bool(_meanings(words, {0: _any_label(*instruments or INSTRUMENTS.values())}))


@lru_cache(maxsize=8)
def _any_label(*instruments: Instrument) -> re.Pattern[str]:
    by_item = (labels for each in instruments for labels in patterns(each).labels.values())
    return either(label.pattern for labels in by_item for label in labels.values())
