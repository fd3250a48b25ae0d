"""What FHIR's names, codes and weights say about an instrument, an item or an answer."""

import re
from typing import NamedTuple

from mindgate.core.instruments import INSTRUMENTS, Instrument, Scale
from mindgate.core.matching.labels import meanings, tick
from mindgate.core.matching.patterns import is_closing_question, worded_item
from mindgate.transport.fhir.resources import Answer, Coding, Extended
from mindgate.transport.fhir.terms import answer_codes

UNSCORED = 0  # in place of an item's number, for the question about difficulty

_MOST_READ = 600  # characters of a name or a question
_GAP = r"[-_. ]?"
_CODE = re.compile(r"(?<![0-9A-Z])[0-9]{4,6}-[0-9](?![0-9])|(?<![0-9])[0-9]{9}(?![0-9])")
_NAMES = {
    instrument: re.compile(
        _GAP.join(map(re.escape, instrument.name.lower().split("-")))
        + (rf"(?![0-9]|{_GAP}y(outh)?\b)" if instrument.name[-1].isdigit() else "(outh)?(?![a-z])")
    )
    for instrument in INSTRUMENTS.values()
}
FAMILIES = {instrument: instrument.name.lower().split("-")[0] for instrument in _NAMES}
# Ours or not, such as PHQ-8.
_RELATIVE = rf"({'|'.join(map(re.escape, sorted(set(FAMILIES.values()))))}){_GAP}[0-9]+"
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


_ITEMS = [
    (Place(instrument, number), item)
    for instrument in INSTRUMENTS.values()
    for number, item in [*instrument.items.items(), *((UNSCORED, i) for i in instrument.unscored)]
]
_ITEMS_BY_CODE = {code: place for place, item in _ITEMS for _, code in item.codes}
_ANSWERS_BY_CODE = {
    instrument: {code: n for n in instrument.answers for _, code in answer_codes(instrument, n)}
    for instrument in INSTRUMENTS.values()
}
LABELS_BY_CODE = {
    code: instrument.labels[answer].text["en"]
    for instrument, answers in _ANSWERS_BY_CODE.items()
    for code, answer in answers.items()
}


def named(name: str) -> set[Instrument]:
    """The instruments whose name or panel code is in a title, a linkId or a URL's path."""
    name = re.sub(r"^\w+://[^/]*|\|.*", "", name[:_MOST_READ])
    codes = codes_in(name)
    return {
        instrument
        for instrument, pattern in _NAMES.items()
        if pattern.search(name.lower()) or any(code in codes for _, code in instrument.codes)
    }


def names_a_relative(name: str) -> bool:
    return bool(re.search(_RELATIVE, name[:_MOST_READ].lower()))


def codes_in(name: str) -> list[str]:
    """What looks like a LOINC or a SNOMED CT code."""
    return _CODE.findall(name[-_MOST_READ:])


def coded(codes: list[str]) -> set[Place]:
    return {_ITEMS_BY_CODE[code] for code in codes if code in _ITEMS_BY_CODE}


def worded(text: str) -> set[Place]:
    text = text[-_MOST_READ:]
    return {
        Place(instrument, item or UNSCORED)
        for instrument in INSTRUMENTS.values()
        if (item := worded_item(text, instrument)) or is_closing_question(text, instrument)
    }


def numbered(link_id: str) -> tuple[str, int] | None:
    """The prefix and the number of a linkId such as PHQ9_q03, less the instrument's own number."""
    if len(link_id) > _MOST_READ or re.search(r"[0-9]{4}-[0-9]$", link_id):  # a LOINC code
        return None
    found = _NUMBERED.fullmatch(re.sub(rf"{_RELATIVE}(?=[^0-9])", r"\1", link_id.lower()))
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


def labelled(instrument: Instrument, answer: Answer) -> set[float]:
    """What an answer's code and words mean on this instrument."""
    coding, by_code = answer.value_coding or _NO_CODING, _ANSWERS_BY_CODE[instrument]
    # A code such as "never" is a label, but "a" or "a1" could be the first answer or the second.
    code = coding.code if coding.code[1:] and not re.search(r"\d", coding.code) else ""
    said = (each for each in (code, coding.display, answer.value_string) if 0 < len(each) < 200)
    meant: set[float] = {by_code[coding.code]} if coding.code in by_code else set()
    return meant.union(
        *(meanings(tick(each).words, instrument) for each in said if tick(each).words)
    )


def values(instrument: Instrument, answer: Answer, options: dict[str, Answer]) -> set[float]:
    """Every value that an answer claims, which should be one. A local code claims none, even if
    it is a digit: some forms count from 0 and some from 1."""
    claims, coding = labelled(instrument, answer), answer.value_coding
    weighed: list[Extended] = [answer]
    if coding:
        if (
            re.fullmatch(r"LA[0-9]+-[0-9]", coding.code)
            and coding.code not in _ANSWERS_BY_CODE[instrument]
        ):
            return set()  # LOINC's code for some other answer
        weighed.append(coding)
        if (option := options.get(coding.code)) and option.value_coding:
            weighed += option, option.value_coding
            claims |= labelled(instrument, option)
    if answer.number is not None:
        claims.add(answer.number)
    return claims.union(*(element.weights for element in weighed))
