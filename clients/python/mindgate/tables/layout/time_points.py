"""Names the time points of a table, and puts them in order where their names tell it."""

import re
from collections import Counter
from collections.abc import Sequence

from mindgate.core.matching.spelling import simplify
from mindgate.tables.headings import Heading, having, plain
from mindgate.tables.layout.item_numbers import family
from mindgate.tables.layout.model import FormColumns
from mindgate.tables.table import Column, Table

_MOST_TIME_POINTS = 30
_LOOSE_HEADING = re.compile("time|t|day|week|month|year|period|时间")
_TIMESTAMP = re.compile(r":|\d[-/.]\d+[-/.]\d")
_DAYS = {"d": 1, "w": 7, "m": 30, "y": 365, "天": 1, "周": 7, "月": 30}
_UNIT = "d|days?|w|wks?|weeks?|m|mos?|months?|y|yrs?|years?|天|周|个?月"
_ELAPSED = re.compile(
    rf"(?<![a-z\d])(\d{{1,3}}) ?({_UNIT})(?![a-z])|(?<![a-z])(day|week|month|year|m) ?(\d{{1,3}})"
)
_COUNTED = re.compile(
    r"(?<![a-z])(?:t|tp|w|v|time|wave|visit|session|round) ?(\d{1,3})|第(\d{1,3})[次轮]"
)
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_STAGES = [
    "pre(test)?|baseline|base|bl|before|intake|前测|基线|干预前|入院",
    "mid(point)?|中测",
    "post(test)?|after|end(line)?|discharge|后测|干预后|出院",
    "fu|fup|follow ?up|随访|追踪",
]
_WORD = re.compile(r"[a-z]+\d*|\d+[a-z]{0,6}|[\u4e00-\u9fff]+")
_BEFORE_STAGE = re.compile(r"(?<=\d)(?=pre|post|fu|t\d)")


def time_column(table: Table, people: Sequence[Column] = ()) -> Column | None:
    """By its heading or, where `people` have a row for each value, by values such as `pre`."""
    few = [c for c in table.columns if 1 < len(table.values(c)) <= _MOST_TIME_POINTS]
    for column in few:
        values = [*table.values(column)]
        if having([column], Heading.TIME):
            return column
        loosely = _LOOSE_HEADING.fullmatch(plain(column.heading))
        is_loose = loosely and not any(map(_TIMESTAMP.search, values))
        # Under any other heading, "2 days" and "3 weeks" are more likely answers.
        is_named = people and not all(v[0].isdigit() for v in values) and in_time_order(values)
        if (is_loose or is_named) and _recur(table, people, column):
            return column
    return None


def _recur(table: Table, people: Sequence[Column], column: Column) -> bool:
    """Where few are there at two of its values, "time" is something else, such as minutes taken."""
    pairs = {(tuple(c.shown(row) for c in people), column.shown(row)) for row in table.rows}
    counts = Counter(person for person, _ in pairs)
    return 4 * sum(count > 1 for count in counts.values()) >= len(counts)


def labels_of(sets: Sequence[FormColumns]) -> list[str]:
    """For several sets of one questionnaire, what tells their headings apart, such as `pre`."""

    def shared(found: FormColumns) -> list[str]:
        name = family(found.instrument) + rf"[\W_]?(?:{len(found.instrument.items)}(?=\D+\d))?"
        headings = (re.sub(name, " ", simplify(column.heading)) for column in found.columns)
        first, *rest = (_WORD.findall(_BEFORE_STAGE.sub(" ", text)) for text in headings)
        return [word for word in dict.fromkeys(first) if all(word in other for other in rest)]

    words = [shared(found) for found in sets]
    labels = ["_".join(w for w in own if not all(w in other for other in words)) for own in words]
    if len(set(labels)) < len(labels) or max(map(len, labels)) > 24:
        return [f"set{number}" for number in range(1, len(sets) + 1)]
    return [label or "first" for label in labels]


def in_time_order(labels: Sequence[str], *, numbers: bool = False) -> list[str] | None:
    """None unless every label says when. With `numbers`, a bare number or a date does."""
    years = {label: "".join(_YEAR.findall(label)[:1]) for label in labels}
    if len(set(years.values()) - {""}) > 1:  # months and weeks start again each year
        each = [
            own if len(own) == 1 else in_time_order(own, numbers=numbers)
            for year in sorted(set(years.values()))
            for own in [[label for label in labels if years[label] == year]]
        ]
        known_order = all(years.values()) and all(each)
        return [label for own in each for label in own or ()] if known_order else None
    moments = {label: _moment(label, numbers) for label in labels}
    known = {label: moment for label, moment in moments.items() if moment is not None}
    if len(set(known.values())) < len(moments):
        return None
    return sorted(known, key=known.__getitem__)


def _moment(label: str, numbers: bool) -> tuple[float, ...] | None:
    text = re.sub(r"_|-(?=[a-z])", " ", simplify(label))
    if text in ("", "first"):
        return 0, 0.5  # after "pre", and before "post" or "t1"
    if re.fullmatch(r"\d+ ?月份?", text):  # a school year has September before March
        return None
    stages = (re.search(f"(?<![a-z])({words})(?![a-z])", text) for words in _STAGES)
    stage = next((index for index, match in enumerate(stages) if match), None)
    if match := _ELAPSED.search(text):
        count, unit = (match[1], match[2]) if match[1] else (match[4], match[3])
        return len(_STAGES) - 1, int(count) * _DAYS[unit.lstrip("个")[0]]
    if match := _COUNTED.search(text):
        count = int(match[1] or match[2])
        return (1 if count else 0) if stage is None else stage, count
    if stage is not None:
        return stage, int(match[0]) if (match := re.search(r"(?<!arm )\d{1,3}", text)) else 0
    if numbers and re.fullmatch(r"\d{1,4}|\d{4}([-/.]\d\d?){1,2}", text):
        return 1, *map(int, re.findall(r"\d+", text))
    return None
