"""Tells tick boxes, facts and people's own words apart, by what a column's cells look like."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from enum import Enum, auto
from itertools import islice

from mindgate.core.matching.spelling import squeeze
from mindgate.tables.cells import has_letters, has_sentences, has_speech, is_chinese, is_tick
from mindgate.tables.headings import GROUPS, MAY_HOLD_ANSWERS, Role, is_open, role_of
from mindgate.tables.table import Column, Table


class Holds(Enum):
    NOTHING = auto()
    FACTS = auto()  # about the person or the row, or numbers too varied to be answers
    NAMES = auto()  # under a heading that does not say so
    TICKS = auto()
    WORDS = auto()


_NOTHING_TO_ADD = re.compile(
    "(无|暂无|没有?|没什么|还[好行]|不知道)了?|no(ne|thing|pe|comments?)?|ok|fine|nil"
)
_NAME_OR_CODE = re.compile(
    "[王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏"
    "吕丁任沈姚卢姜崔钟谭陆汪范金石廖贾夏韦付方白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵万钱]"
    r"[\u4e00-\u9fff]{1,2}|[A-Za-z]{0,4}[_-]?\d+[Xx]?|[!-~]+@[!-~]+|\d[A-Z]|[A-Za-z]_[!-~]{10,}"
)
_IDENTITY = re.compile(
    rf"{_NAME_OR_CODE.pattern}|[A-Z][a-z]+( [A-Z][a-z]+){{1,2}}"
    r"|.{0,8}[\d一二三四五六七八九十][)）]?班|.{2,14}[中小]学|学生.{1,3}"
)
_WORD = re.compile(r"[\u4e00-\u9fff]|\b[A-Za-z]{2,}\b")
# What is left of words that were saved in another encoding has no letters, or no spaces.
_MARKS = re.compile(r"[?#%\\\x80-\U0010ffff].*[?;%\\\x80-\U0010ffff]")
_FIGURES = re.compile(r"(?<![#+\da-z])\d[\d :/.,+-]{3,}")
_PERSONAL = re.compile(r"我|不想|\b(I(?='| [a-z])|[Mm]y|myself)\b")
_SAMPLE = 2_000  # of a column's distinct cells


def column_kinds(table: Table) -> dict[Column, Holds]:
    kinds = {column: _alone(table, column) for column in table.columns}
    # Labels that we do not know show themselves by recurring from one column to the next.
    grids = [block for block in _blocks(table, kinds, 3) if _share_labels(table, block)]
    grids += [block for block in _blocks(table, kinds, 14) if _are_statements(table, kinds, block)]
    return kinds | {column: Holds.TICKS for grid in grids for column in grid}


def cells_to_check(table: Table, column: Column, kind: Holds) -> set[str]:
    """The cells that look like somebody's own words."""
    values = table.values(column)
    if kind is Holds.WORDS:
        written = (cell for cell in values if has_letters(cell) or _MARKS.search(cell[:100]))
        return {cell for cell in written if not is_stock(cell)}
    once = [c for c in _suspects(table, column, kind) if values[c] == 1 or kind is not Holds.TICKS]
    found = {cell for cell in once if _PERSONAL.search(cell)}
    if kind is not Holds.FACTS:  # a few write beside "Other"
        found |= {cell for cell in once if is_chinese(cell) and not _IDENTITY.fullmatch(cell)}
    return {cell for cell in found if not is_tick(cell)}


def stray_words(table: Table, column: Column, kind: Holds) -> Iterator[tuple[str, str]]:
    """Cells outside a box for words, and their words. Without figures, 100,000 dates are a few."""
    may_answer = role_of(column) in MAY_HOLD_ANSWERS
    for cell in _suspects(table, column, kind):
        has_words = _WORD.search(cell) or (may_answer and _MARKS.search(cell[:100]))
        if has_words and not _NAME_OR_CODE.fullmatch(cell):
            yield cell, _FIGURES.sub(" ", cell)


def _suspects(table: Table, column: Column, kind: Holds) -> list[str]:
    is_read_apart = kind in (Holds.NOTHING, Holds.WORDS) or role_of(column) is Role.PROMPT
    return [] if is_read_apart else [*table.values(column)]


def is_stock(cell: str) -> bool:
    return len(cell) < 20 and bool(_NOTHING_TO_ADD.fullmatch(squeeze(cell)))


def _alone(table: Table, column: Column) -> Holds:
    values, role = table.values(column), role_of(column)
    if not values:
        return Holds.NOTHING
    said = _said(table, column)
    # 学校 or "free time" may be a topic, and not a fact.
    topic = role in (*GROUPS, Role.RECORD) and 2 * _count(said, _is_speech) > _size(said)
    if role not in MAY_HOLD_ANSWERS and not topic:
        return Holds.FACTS
    if 2 * _count(said, is_tick) > _size(said):
        return Holds.TICKS
    if not any(map(has_letters, values)):
        return Holds.FACTS
    if role or is_open(column):
        return Holds.WORDS
    if 2 * _count(said, _IDENTITY.fullmatch) > _size(said):
        return Holds.NAMES
    options = len(said) <= 8 and said.total() >= max(10, 3 * len(said), len(table.rows) / 2)
    if options and not has_speech(filter(is_chinese, said)):
        return Holds.TICKS
    # An occupation or a town, which everybody gives in a word or two.
    brief = not (any(map(is_chinese, values)) or has_sentences(values))
    return Holds.FACTS if brief and 2 * values.total() > len(table.rows) else Holds.WORDS


def _blocks(table: Table, kinds: dict[Column, Holds], size: int) -> Iterator[list[Column]]:
    """Columns side by side that each hold a few different words."""
    block: list[Column] = []
    for column in table.columns:
        values = table.values(column)
        unknown = role_of(column) is None and kinds[column] is not Holds.NAMES
        fits = unknown and len(values) <= 8 and any(map(has_letters, values))
        block = [*block[1 - size :], column] if fits and not is_open(column) else []
        if len(block) == size:
            yield block


def _share_labels(table: Table, block: list[Column]) -> bool:
    own = [_said(table, column) for column in block]
    pooled = sum(own, Counter[str]())
    shared = all(any(count < pooled[cell] for cell, count in said.items()) for said in own)
    return shared and 1 < len(pooled) <= min(7, pooled.total() / 2) and not has_speech(pooled)


def _are_statements(table: Table, kinds: dict[Column, Holds], block: list[Column]) -> bool:
    """A long form whose options are sentences, of which everybody picks one."""
    own = [_said(table, column) for column in block]
    pooled = sum(own, Counter[str]())
    return (
        2 * sum(kinds[column] is Holds.TICKS for column in block) < len(block)
        and all(2 * said.total() > len(table.rows) for said in own)
        and 1 < len(pooled) <= pooled.total() / 4
    )


def _said(table: Table, column: Column) -> Counter[str]:
    """没有 is as much an answer to an open question as a label, so it counts for neither."""
    values = table.values(column).most_common(_SAMPLE)
    return Counter({cell: count for cell, count in values if not is_stock(cell)})


def _is_speech(cell: str) -> bool:
    return has_speech([cell])


def _count(values: Counter[str], holds: Callable[[str], object]) -> int:
    return sum(count for cell, count in islice(values.items(), _SAMPLE) if holds(cell))


def _size(values: Counter[str]) -> int:
    return sum(islice(values.values(), _SAMPLE))
