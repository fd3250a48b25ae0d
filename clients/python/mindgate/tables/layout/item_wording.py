"""Finds a questionnaire's items by the words of their headings."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from mindgate.core.instruments import INSTRUMENTS, Instrument, Item
from mindgate.core.matching import patterns
from mindgate.core.matching.spelling import squeeze
from mindgate.tables.table import Column

Items = dict[int, Column]  # by item number

_LONGEST_GAP = 8  # tick-box columns between two items of one form
# What stands among the items and is none: the closing question, a check of attention, a total.
_NO_ITEM = re.compile(
    "howdifficult|checkedoffany|多大的?困难|attentioncheck|please(select|choose)[a-z0-9]{0,25}$"
    "|[本此这]道?题请选|测谎|(total|sum|mean|score|severity|complete)$|总分|合计|均分"
)
# What Qualtrics records about each question.
_ABOUT_AN_ITEM = re.compile(r"_DO_\d|Display Order|(First|Last) Click|Page Submit|Click Count")
# A grid's instruction comes before the item, and may mention anything.
_AFTER_INSTRUCTION = re.compile(r".*(?:\[(?=[^\]]{8,}\]\W*$)| - |—)(?=.{6})", re.DOTALL)


def without_other_questions(columns: Sequence[Column]) -> list[Column]:
    shapes = {column: re.sub(r"\d+", "#", column.heading) for column in columns}
    alike = Counter(shapes.values())

    def is_other(column: Column) -> bool:
        text = f"{column.heading[-400:]} {column.question[-400:]}"
        if _ABOUT_AN_ITEM.search(text):
            return True
        # `phq9_score` is a total, unless `phq1_score` to `phq8_score` are there too.
        is_series = alike[shapes[column]] >= 7 and _NO_ITEM.search(squeeze(column.heading))
        return bool(_NO_ITEM.search(squeeze(text))) and not (is_series or is_worded(column))

    return [column for column in columns if not is_other(column)]


@lru_cache(maxsize=16_384)
def worded_item(column: Column, instrument: Instrument) -> int | None:
    return patterns.worded_item(f"{column.heading[-400:]} {column.question[-400:]}", instrument)


@lru_cache(maxsize=16_384)
def cued_items(column: Column, instrument: Instrument) -> frozenset[int]:
    if item := worded_item(column, instrument):
        return frozenset([item])
    return patterns.cued_items(_AFTER_INSTRUCTION.sub("", column.title[-400:]), instrument)


def is_verbatim(column: Column, item: Item) -> bool:
    return any(text and squeeze(text) in squeeze(column.title) for text in item.text.values())


def are_worded(columns: Sequence[Column]) -> bool:
    """Whether the headings say different things, rather than differ by a number."""
    words = {re.sub(r"\d", "", squeeze(column.title)) for column in columns}
    return 3 * len(words) > 2 * len(columns)


def contradictions(items: Items, instrument: Instrument) -> list[Column]:
    """The columns whose words are those of another item."""
    wrong = [c for item, c in items.items() if worded_item(c, instrument) not in (None, item)]
    cued = {item: cued_items(column, instrument) for item, column in items.items()}
    elsewhere = [items[item] for item, cues in cued.items() if cues and item not in cues]
    agreeing = sum(item in cues for item, cues in cued.items())
    hinted = set().union(*cued.values())
    shuffled = len(elsewhere) > agreeing and 4 * len(hinted) >= 3 * len(instrument.items)
    return wrong or (elsewhere if shuffled else [])


def by_phrases(columns: Sequence[Column], instrument: Instrument) -> Iterator[Items]:
    """In any order. Reworded items are known as the columns that are left among the others."""
    found = [(i, item) for i, c in enumerate(columns) if (item := worded_item(c, instrument))]
    clusters: list[list[tuple[int, int]]] = []
    for index, item in found:
        if not clusters or index - clusters[-1][-1][0] > _LONGEST_GAP:
            clusters.append([])
        clusters[-1].append((index, item))
    while clusters:
        cluster = clusters.pop(0)
        start, end = _tightest([item for _, item in cluster])
        clusters += filter(None, (cluster[:start], cluster[end:]))
        items = {item: columns[index] for index, item in cluster[start:end]}
        if len(items) < end - start:  # an item twice, and nothing to choose by
            continue
        first, last = cluster[start][0], cluster[end - 1][0]
        spare = [c for c in columns[first : last + 1] if c not in items.values()]
        absent = set(instrument.required) - items.keys()
        if absent and len(items) >= max(2, len(absent) / 2):
            near = columns[max(first - len(absent), 0) : last + 1 + len(absent)]
            free = [c for c in near if c not in items.values() and not is_worded(c)]
            items |= _reworded(instrument, absent, free, spare)
        if not (spare and absent - items.keys()):
            yield items


def _reworded(form: Instrument, absent: set[int], free: list[Column], spare: list[Column]) -> Items:
    """All the absent items, each as the one column left with its cue, or else none of them."""
    cued = {item: [c for c in free if item in cued_items(c, form)] for item in absent}
    if len(absent) == 1 and not cued[only := min(absent)] and only not in form.alert_items:
        cued[only] = [column for column in spare if column in free]
    found: Items = {}
    while sure := [item for item, columns in cued.items() if len(columns) == 1]:
        [found[sure[0]]] = cued.pop(sure[0])
        cued = {item: [c for c in own if c not in found.values()] for item, own in cued.items()}
    return {} if cued else found


def by_cues(columns: Sequence[Column]) -> Iterator[tuple[Instrument, Items]]:
    """In other words, but with nine cues in ten in their places, and no rival form's as many."""
    long_forms = (each for each in INSTRUMENTS.values() if not each.long_forms)
    cued = ((each, *pair) for each in long_forms for pair in placed_cues(columns, each).items())
    likely = [(each, start, n) for each, start, n in cued if n > 0.9 * len(each.items)]
    for instrument, start, count in likely:
        items = dict(enumerate(columns[max(start, 0) : start + len(instrument.items)], 1))
        # An end with no cue may be a neighbouring form's.
        own = {n for n, column in items.items() if n in cued_items(column, instrument)}
        is_best = sum(other == start and n >= count for _, other, n in likely) == 1
        if is_best and own >= {1, len(instrument.items)} and not contradictions(items, instrument):
            yield instrument, items


def placed_cues(columns: Sequence[Column], instrument: Instrument) -> Counter[int]:
    """By the index at which the form would start, how many of its cues are then in their places."""
    return Counter(i - n + 1 for i, c in enumerate(columns) for n in cued_items(c, instrument))


def is_worded(column: Column) -> bool:
    return any(worded_item(column, instrument) for instrument in INSTRUMENTS.values())


def _tightest(items: list[int]) -> tuple[int, int]:
    """The first of the shortest stretches that hold every item. Others ask some of ours too."""
    wanted, held = len(set(items)), Counter[int]()
    best, start = (0, len(items)), 0
    for end, item in enumerate(items, 1):
        held[item] += 1
        while held[items[start]] > 1:
            held[items[start]] -= 1
            start += 1
        if len(held) == wanted and end - start < best[1] - best[0]:
            best = start, end
    return best
