"""Finds a questionnaire's items by the numbers in their headings."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.core.matching.spelling import simplify, squeeze
from mindgate.tables.layout.item_wording import Items
from mindgate.tables.table import Column

_NUMBER = re.compile(r"(?<!\d)\d{1,3}(?!\d)")
# "7.…" or "7、…". An instruction with numbers of its own may come first, so the last one counts.
_LISTED = re.compile(r"(?<![\da-z])(?<!\d[\-~])(\d{1,3}) ?[.、)] ?(?=[^\d\s])")
# A prefix that names no questionnaire. BDI1 to BDI21 is another one, scored 0-3 too.
_NEUTRAL = re.compile(
    r"\W*((g\d+)?q\d+[\W_]+|(das|eads)[\W_]?(21)?[\W_]?)?(q|sq|x|item|question|题目?|问题|条目|第)?[\W_]*"
)
_SCALE = re.compile(
    r"(?:(?<![a-z])(?<!phq.)|(?<=dass))(?:d|depr?|depression|a|anx|anxiety|s|str|stress)(?![a-z])"
    r"|(?<![a-z])[das](?=q[1-9]|q$)"
    "|抑郁|焦虑|压力"
)
_UNMISTAKABLE = ("dass", "phq", "gad")
_INITIALS = {"抑": "d", "焦": "a", "压": "s"}


class Series(NamedTuple):
    """Columns whose headings differ in a number."""

    stem: str  # what the headings have in common
    numbered: list[tuple[int, Column]]
    neutral: bool
    named: list[Instrument]  # those whose name is in the stem
    is_dass: bool  # by its three scales, or by its name in another language

    @property
    def columns(self) -> list[Column]:
        return [column for _, column in self.numbered]


def family(instrument: Instrument) -> str:
    return re.sub(r"[\W_]|\d+$", "", instrument.id)


def _named(stem: str) -> list[Instrument]:
    """By the longest name or title that it holds: DASS-Y, and not DASS."""
    found = {each: match for each in INSTRUMENTS.values() if (match := _name(each).search(stem))}
    longest = max(found, key=lambda each: len(found[each]["name"] or found[each][0]), default=None)
    return [each for each in INSTRUMENTS.values() if longest and family(each) == family(longest)]


@cache
def _name(instrument: Instrument) -> re.Pattern[str]:
    """With a hyphen or without. "SAS" is also part of other names, and "GAD" of "gadget". A title
    as short as 睡眠 or "Sleep" could be any question's."""
    name = family(instrument)
    spelt = r"[\W_]?".join(name)
    edition = r"(?P<edition>[\W_](?:r|revised|sv|sf)(?![a-z]))?"
    named = rf"(?:^|[^a-z]|pre|post)(?P<name>{spelt})(?=$|[^a-z]|q|item|pre|post){edition}"
    titles = (own for own in map(squeeze, instrument.title.values()) if len(own.encode()) > 14)
    titled = "|".join(map(r"[\W_]*".join, titles)) or "(?!)"
    named = f"(?P<name>{name})(?!get)" if name in _UNMISTAKABLE else named
    return re.compile(rf"{named}|(?P<longer>(?![测线访])[\u4e00-\u9fff])?(?:{titled})")


def is_other_edition(series: Series, instrument: Instrument) -> bool:
    """CESD-R is no CES-D, and 流调用抑郁自评量表 no 抑郁自评量表, though each has 20 items."""
    match = _name(instrument).search(series.stem)
    return bool(match and (match["longer"] or match.groupdict().get("edition")))


def stated_size(series: Series, instrument: Instrument) -> int | None:
    """The 9 of `phq9_#`."""
    stated = re.search(family(instrument) + r"[\W_]?(\d{1,3})", series.stem)
    return int(stated[1]) if stated else None


def numbered_series(columns: Sequence[Column], ticked: set[Column]) -> list[Series]:
    """The most alike come first: those that differ in nothing else, then in the words after it."""
    groups: defaultdict[tuple[int, str, str], dict[Column, int]] = defaultdict(dict)
    for column in columns:
        for text in filter(None, (_spelt(column.heading), _spelt(column.question))):
            for match in islice(_NUMBER.finditer(text), 6):
                number, before, after = int(match[0]), text[: match.start()], text[match.end() :]
                groups[0, before, after][column] = groups[2, before, ""][column] = number
                if _SCALE.search(before) or _SCALE.search(after[:14]):
                    key = 1, _SCALE.sub("", before), _SCALE.sub("", after[:14]) * (len(after) < 14)
                    groups[key][column] = number
            if listed := _LISTED.findall(text):
                groups[3, "", ""][column] = int(listed[-1])
    found = []
    for (kind, before, after), numbers in sorted(groups.items(), key=lambda group: group[0][0]):
        if len(numbers) > 1:
            numbered = [(number, column) for column, number in numbers.items()]
            # A1 to A21 is more likely part A of a survey, or an anxiety inventory.
            scales = {_scale_of(column) for column in numbers} if kind == 1 else set()
            neutral = bool(_NEUTRAL.fullmatch(before)) and len(scales) != 1
            is_dass = scales == {*"das"} or bool(re.search("das|eads", before))
            stem = f"{before}#{after}"
            for run in [numbered] if kind == 1 else _runs(numbered, ticked):
                found.append(Series(stem, run, neutral, _named(stem), is_dass))
    return [series for series in found if len(series.numbered) >= (2 if series.named else 5)]


def by_numbers(series: Series, instrument: Instrument) -> Items | None:
    """The items, if the numbers can only be this instrument's."""
    numbered = _by_scale(series, instrument)
    items, wanted = dict(numbered), instrument.items.keys()
    if not items or len(items) < len(numbered):
        return None
    if instrument not in series.named:
        return items if series.neutral and items.keys() == wanted else None
    if _names_another(series, instrument) or is_other_edition(series, instrument):
        return None
    is_stated = stated_size(series, instrument) == len(wanted)
    # The closing question on difficulty has the next number.
    closing = bool(instrument.unscored or (instrument.long_forms and is_stated))
    if {*instrument.required} <= items.keys() <= {*wanted, len(wanted) + closing}:
        return {number: column for number, column in items.items() if number in wanted}
    # Numbers with no gap may have been given afresh after some items were dropped.
    gapped = max(items) - min(items) >= len(items)
    is_own = is_stated or stated_size(series, instrument) is None
    return items if gapped and is_own and items.keys() < wanted else None


def _names_another(series: Series, instrument: Instrument) -> bool:
    """`phq9_1` to `phq9_8` are no PHQ-8, nor `phq8_9` an item 9, nor `phq_t1` an item at all."""
    stated, size = stated_size(series, instrument), len(instrument.items)
    if stated == size or instrument.id == family(instrument):
        return False
    if not instrument.long_forms:
        sizes = {len(other.items) for other in series.named}
        return stated in sizes and len(series.numbered) - 1 == stated
    is_plain = re.search(family(instrument) + r"[\W_]?(q|item)?[\W_]?#", series.stem)
    return not is_plain or len(instrument.long_forms) > 1


def _by_scale(series: Series, instrument: Instrument) -> list[tuple[int, Column]]:
    """In S1, A2, D3 the number is the item, but DEP1 to DEP7 and Q15_D1 to Q21_D7 are a scale's."""
    groups: defaultdict[str, list[tuple[int, Column]]] = defaultdict(list)
    for number, column in series.numbered:
        groups[_scale_of(column)].append((number, column))
    # Open Psychometrics' Q1A to Q42A name no scale.
    everything = len(groups) == 1 and len(series.numbered) >= len(instrument.items)
    if "" in groups or everything or not instrument.scales[1:]:
        return series.numbered
    numbered = []
    for initial, group in groups.items():
        items = next((s.items for s in instrument.scales if s.name[0] == initial), ())
        numbers = sorted({number for number, _ in group})
        if set(numbers) <= set(items):
            numbered += group
        elif len(numbers) == len(group) == len(items):
            numbered += [(sorted(items)[numbers.index(n)], column) for n, column in group]
        else:
            return []
    return numbered


def _scale_of(column: Column) -> str:
    """The initial of the scale that a heading's code names, if any."""
    heading = simplify(column.heading)
    code = heading if len(heading) < 30 else re.split("[ .、:]", heading)[0]
    named = re.findall(r"\(([das])\)\W*$", heading) or _SCALE.findall(code)
    return _INITIALS.get(named[-1][0], named[-1][0]) if named else ""


def _runs(
    numbered: list[tuple[int, Column]], ticked: set[Column]
) -> Iterator[list[tuple[int, Column]]]:
    """Without the other questions that share the numbering, and apart where it starts again."""
    answered = {number for number, column in numbered if column in ticked}
    numbered = [(n, column) for n, column in numbered if column in ticked or n not in answered]
    if max(Counter(number for number, _ in numbered).values(), default=0) > 1:
        starts = [i for i in range(1, len(numbered)) if numbered[i][0] <= numbered[i - 1][0]]
        runs = [numbered[a:b] for a, b in zip([0, *starts], [*starts, None], strict=True)]
        if all(len(run) > 1 or run[0][0] <= 2 for run in runs):
            yield from runs
            return
    yield numbered
    last = max(answered, default=0)
    if any(number > last for number, _ in numbered):  # open questions after the last item
        yield [(number, column) for number, column in numbered if number <= last]


def _spelt(heading: str) -> str:
    """NHANES numbers PHQ-9's items DPQ010 to DPQ090, and the paper form letters them."""
    text = re.sub(r"^dpq(\d\d)0$", r"phq\1", simplify(heading[:400]))
    text = re.sub(rf"({'|'.join(INSTRUMENTS)})(?=\d)", r"\1_", text)  # PHQ91 is item 1
    lettered = re.fullmatch(r"(.*(?:phq|gad)[\W_]?\d?[\W_]?)([a-j])", text)
    return f"{lettered[1]}_{ord(lettered[2]) - 96}" if lettered else text
