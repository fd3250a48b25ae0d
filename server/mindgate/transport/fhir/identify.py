"""What FHIR's names, codes and weights say about an instrument, an item or an answer."""

import re
from functools import cache
from typing import NamedTuple

from mindgate.core.instruments import INSTRUMENTS, Instrument, Scale
from mindgate.core.matching.labels import meanings, tick
from mindgate.core.matching.patterns import worded_items
from mindgate.transport.fhir.resources import Answer, Coding
from mindgate.transport.fhir.terms import answer_codes, canonical

UNSCORED = 0  # in place of an item's number, for the question about difficulty

_MOST_READ = 600  # characters of a name or a question
_GAP = r"[-_. ]?"
_CODE = re.compile(r"(?<![0-9A-Z])[0-9]{4,6}-[0-9](?![0-9])|(?<![0-9])[0-9]{9}(?![0-9])")
_NUMBERED = re.compile(r"(.*[^0-9]|)([0-9]{1,3})")
_TOTAL = re.compile(r"total|score|(?<![a-z])sum(?![a-z])|总分|得分")
STANDARD_SCORE = re.compile(r"(?<![a-z])[tz][-_ ]?score|percentile|标准分|[tz]分", re.I)  # no sum
_DIFFICULTY = re.compile(
    r"LA657(2-7|3-5|4-3|5-0)|(not|somewhat|very|extremely) difficult( at all)?"
    r"|(毫无|没有|有点|有些|非常|极度|极其)困难",
    re.I,
)
_NO_CODING = Coding.model_validate({})


class Place(NamedTuple):
    instrument: Instrument
    item: int


class _Index(NamedTuple):
    names: dict[Instrument, re.Pattern[str]]
    relative: str  # a pattern for any numbered form of a family, ours or not, such as PHQ-12
    items: dict[str, set[Place]]  # by code. A short form has its long form's.
    labels: dict[str, str]  # by code


@cache  # and not at import, which comes before a site's instruments
def _index() -> _Index:
    items: dict[str, set[Place]] = {}
    labels: dict[str, str] = {}
    for instrument in INSTRUMENTS.values():
        for n, item in [*instrument.items.items(), *((UNSCORED, i) for i in instrument.unscored)]:
            for _, code in item.codes:
                items.setdefault(code, set()).add(Place(instrument, n))
        for code, answer in _answers_by_code(instrument, 1).items():
            labels[code] = instrument.items[1].options[answer].text["en"] or code
    numbered = {family(each) for each in INSTRUMENTS.values() if each.name[-1].isdigit()}
    relative = rf"({'|'.join(map(re.escape, sorted(numbered)))}){_GAP}[0-9]+"
    return _Index({each: _name(each) for each in INSTRUMENTS.values()}, relative, items, labels)


def _name(instrument: Instrument) -> re.Pattern[str]:
    name = instrument.name.lower()
    spelt = _GAP.join(map(re.escape, re.split("[- ]", name)))
    if name[-1].isdigit():
        return re.compile(rf"{spelt}(?![0-9]|{_GAP}y(outh)?\b)")
    # Not the SAS in Kansas, nor another form such as ASQ-3, CES-D-10 or CESD-R.
    other = rf"{_GAP}((?!{len(instrument.items)}\b)[0-9][0-9]?|r|se|sv|dc)\b"
    start = "" if "-" in name else "(?<![a-z])"
    return re.compile(rf"{start}{spelt}(outh)?(?![a-z]|{other})")


@cache
def _answers_by_code(instrument: Instrument, item: int) -> dict[str, int]:
    options = instrument.items[item].options
    return {code: n for n in options for _, code in answer_codes(instrument, item, n)}


def family(instrument: Instrument) -> str:
    return instrument.name.lower().split("-")[0]


def label_of(code: str) -> str:
    return _index().labels.get(code, code)


def named(name: str) -> set[Instrument]:
    """The instruments whose name or panel code is in a title, a linkId or a URL's path."""
    if not (name := re.sub(r"^\w+://[^/]*|\|.*", "", name[:_MOST_READ])):
        return set()
    if (own := INSTRUMENTS.get(name.rpartition(":")[2])) and name == canonical(own):
        return {own}
    codes, name = codes_in(name), name.lower()
    return {
        instrument
        for instrument, pattern in _index().names.items()
        if pattern.search(name) or (codes and any(code in codes for _, code in instrument.codes))
    }


def names_a_relative(name: str) -> bool:
    return bool(re.search(_index().relative, name[:_MOST_READ].lower()))


def codes_in(name: str) -> list[str]:
    """What looks like a LOINC or a SNOMED CT code."""
    return _CODE.findall(name[-_MOST_READ:])


def coded(codes: list[str]) -> set[Place]:
    return {place for code in codes for place in _index().items.get(code, ())}


def worded(text: str) -> set[Place]:
    return {Place(*each) for each in worded_items(text[-_MOST_READ:], INSTRUMENTS.values())}


def numbered(link_id: str) -> tuple[str, int] | None:
    """The prefix and the number of a linkId such as PHQ9_q03, less the instrument's own number."""
    if len(link_id) > _MOST_READ or re.search(r"[0-9]{4}-[0-9]$", link_id):  # a LOINC code
        return None
    found = _NUMBERED.fullmatch(re.sub(rf"{_index().relative}(?=[^0-9])", r"\1", link_id.lower()))
    return (found[1], int(found[2])) if found else None


def totalled(instrument: Instrument, codes: list[str], words: str) -> Scale | None:
    """The scale whose score an item states."""
    words = words[:_MOST_READ].lower()
    for scale in instrument.scales:
        if any(code in codes for _, code in scale.codes):
            return scale
    if not _TOTAL.search(words):
        return None
    if len(instrument.scales) == 1:
        return instrument.scales[0]
    found = [s for s in instrument.scales if s.name in words or s.title["zh"] in words]
    found = [scale for scale in found if len(scale.items) < len(instrument.items)] or found
    return found[0] if len(found) == 1 else None


def is_difficulty(answer: Answer) -> bool:
    coding = answer.value_coding or _NO_CODING
    return any(map(_DIFFICULTY.fullmatch, (coding.code, coding.display, answer.value_string)))


def labelled(instrument: Instrument, answer: Answer, item: int = 1) -> set[float]:
    """What an answer's code and words mean on this item."""
    coding, by_code = answer.value_coding or _NO_CODING, _answers_by_code(instrument, item)
    # A code such as "never" or "Y" is a label, but "a" or "a1" could be the first or the second.
    code = coding.code if re.fullmatch(r"\D{2,}|[YN]", coding.code) else ""
    truth = "" if answer.value_boolean is None else "yes" if answer.value_boolean else "no"
    said = (e for e in (code, coding.display, answer.value_string, truth) if 0 < len(e) < 200)
    meant: set[float] = {by_code[coding.code]} if coding.code in by_code else set()
    return meant.union(
        *(meanings(words, instrument, item) for _, words in map(tick, said) if words)
    )


def values(
    instrument: Instrument, answer: Answer, options: dict[str, Answer], item: int = 1
) -> set[float]:
    """Every value that an answer claims, which should be one. A local code claims none, even if
    it is a digit: some forms count from 0 and some from 1."""
    claims, coding = labelled(instrument, answer, item), answer.value_coding
    weights = answer.all_weights
    if coding:
        is_ours = coding.code in _answers_by_code(instrument, item)
        if re.fullmatch(r"LA[0-9]+-[0-9]", coding.code) and not is_ours:
            return set()  # LOINC's code for some other answer
        if option := options.get(coding.code):
            weights |= option.all_weights
            claims |= labelled(instrument, option, item)
    if answer.number is not None:
        claims.add(answer.number)
    points: dict[float, int] = {n: o.points for n, o in instrument.items[item].options.items()}
    if not weights or [*points] == [*points.values()]:
        return claims | weights
    # On a reversed item, some forms weigh an answer by its code and some by its points.
    if claims:
        return claims | (weights - {points.get(claim) for claim in claims})
    listed = [max(each.all_weights, default=None) for each in options.values()]
    is_listed = len(weights) == 1 and weights <= {*listed} and len({*listed}) == len(listed)
    if is_listed and listed in ([*points], [*points.values()]):
        return {[*points][listed.index(max(weights))]}
    return set()
