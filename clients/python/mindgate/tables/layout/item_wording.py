"""Finds a questionnaire's items by the words of their headings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.core.matching import patterns
from mindgate.core.matching.spelling import squeeze
from mindgate.tables.cells import has_letters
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
        return bool(_NO_ITEM.search(squeeze(text))) and not (is_series or _is_worded(column))

    return [column for column in columns if not is_other(column)]


@lru_cache(maxsize=16_384)
def worded_item(column: Column, instrument: Instrument) -> int | None:
    return patterns.worded_item(f"{column.heading[-400:]} {column.question[-400:]}", instrument)


@lru_cache(maxsize=16_384)
def cued_items(column: Column, instrument: Instrument) -> frozenset[int]:
    if item := worded_item(column, instrument):
        return frozenset([item])
    return patterns.cued_items(_AFTER_INSTRUCTION.sub("", column.title[-400:]), instrument)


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
            reach = len(absent)
            near = columns[max(first - reach, 0) : last + 1 + reach]
            free = [c for c in near if c not in items.values() and not _is_worded(c)]
            items |= _reworded(instrument, absent, free, spare)
        if not (spare and absent - items.keys()):
            yield items


def _reworded(
    instrument: Instrument, absent: set[int], free: list[Column], spare: list[Column]
) -> Items:
    """All the absent items, each as the one column left with its cue, or else none of them."""
    cued = {item: [c for c in free if item in cued_items(c, instrument)] for item in absent}
    if len(absent) == 1 and not cued[only := min(absent)] and only not in instrument.alert_items:
        cued[only] = [column for column in spare if column in free]
    found: Items = {}
    while sure := [item for item, columns in cued.items() if len(columns) == 1]:
        [found[sure[0]]] = cued.pop(sure[0])
        cued = {item: [c for c in own if c not in found.values()] for item, own in cued.items()}
    return {} if cued else found


def in_order(
    columns: Sequence[Column], instruments: Iterable[Instrument]
) -> Iterator[tuple[Instrument, Items]]:
    """Columns in the form's own order, in any wording that has enough cues in their places."""
    votes: defaultdict[int, Counter[Instrument]] = defaultdict(Counter)
    for instrument in instruments:
        for index, column in enumerate(columns):
            for item in cued_items(column, instrument):
                votes[index - item + 1][instrument] += 1
    for start, counts in votes.items():
        # DASS-42 begins much as DASS-21 does, and DASS-Y follows it throughout.
        (instrument, count), *rivals = counts.most_common(2)
        size = len(instrument.items)
        enough = count >= max(min(6, size - 2), size // 4, 4) and all(n < count for _, n in rivals)
        if enough and 0 <= start <= len(columns) - size:
            items = dict(enumerate(columns[start : start + size], 1))
            if _holds_together(items, instrument) and _ends_fit(columns, start, instrument):
                yield instrument, items


def _holds_together(items: Items, instrument: Instrument) -> bool:
    """An item left out or a question put in would leave the rest one place off."""
    unsure = {n: c for n, c in items.items() if n not in cued_items(c, instrument)}
    shifted = [
        sum(n + by in cued_items(c, instrument) for n, c in unsure.items()) for by in (-1, 1)
    ]
    return (
        max(shifted) < 2
        and not contradictions(items, instrument)
        and instrument.alert_items.keys().isdisjoint(unsure)
        and all(has_letters(column.title) for column in unsure.values())
    )


def _ends_fit(columns: Sequence[Column], start: int, instrument: Instrument) -> bool:
    """A first or last column with no cue may be a neighbouring questionnaire's."""
    size = len(instrument.items)
    for item, step in ((1, -1), (size, 1)):
        index = start + item - 1
        end, inner = columns[index], columns[index - step]
        if item in cued_items(end, instrument):
            continue
        outer = columns[index + step] if 0 <= index + step < len(columns) else None
        alone = outer is None or abs(outer.position - end.position) > 1 or _is_worded(outer)
        ours, theirs = (re.findall(r"\d+", column.heading)[-1:] for column in (end, inner))
        follows = ours and theirs and int(ours[0][:9]) - int(theirs[0][:9]) in (0, step)
        if _is_worded(end) or not (follows or (alone and end.position - inner.position == step)):
            return False
    return True


def _is_worded(column: Column) -> bool:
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
