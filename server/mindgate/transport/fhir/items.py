"""A response's items as a flat list, each with all that could identify it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from mindgate.core.errors import Fault
from mindgate.core.instruments import Instrument
from mindgate.core.limits import MAX_CHARACTERS, MAX_SCANNED_ANSWERS
from mindgate.core.messages import Message
from mindgate.transport.fhir import identify
from mindgate.transport.fhir.identify import Place
from mindgate.transport.fhir.resources import MAX_DEPTH, MAX_ITEMS, Answer, Document, Item, checked
from mindgate.transport.fhir.terms import INTERVIEW, ROOT

_NUMBER = re.compile(r"\W*[A-Za-z]{0,8}[ _.-]?\d+\W*")
_LAST_LETTER = re.compile(r"(?<=[-_. ])[a-zA-Z]$")
_STEM = (":", "：", "?", "？")
_TOO_MANY = Fault(Message("fhir.items", most=MAX_ITEMS, depth=MAX_DEPTH), f"{ROOT}.item")


@dataclass(eq=False)
class Question:
    path: str  # in FHIRPath
    link_id: str
    text: str
    wording: str  # its text after any group's that it completes, and empty if that is only a number
    codes: list[str]  # of LOINC or SNOMED CT
    worded: set[Place]  # the items that its text asks. Instruments share some.
    answers: dict[str, Answer]  # those that have a value, by path
    definition: Item  # the Questionnaire's item, or else the response's own
    section: set[Instrument]  # that its own linkId, or else the nearest group, names
    in_interview: bool
    is_modified: bool
    is_declined: bool

    @property
    def answer(self) -> Answer:
        return next(iter(self.answers.values()))

    def values(self, answer: Answer, instrument: Instrument, item: int = 1) -> set[float]:
        """Every value that an answer claims, in the instrument's own codes."""
        claims = identify.values(instrument, answer, self.definition.options, item)
        if not (own_codes := self._renumbering(instrument, item)):
            return claims
        by_label = identify.labelled(instrument, answer, item)
        return by_label | {own_codes.get(claim, claim) for claim in claims - by_label}

    def has_other_options(self, instrument: Instrument, item: int) -> bool:
        options, weights = instrument.items[item].options, self.definition.option_weights
        if numbers := self.definition.numbers:
            return numbers != {*options}
        points = {label.points for label in options.values()}
        return bool(weights) and not (
            _counts_as(weights, {*options}) or _counts_as(weights, points)
        )

    def _renumbering(self, instrument: Instrument, item: int) -> dict[float, int]:
        """Where the Questionnaire has other numbers for the options, as 1 to 4 for 0 to 3."""
        options = instrument.items[item].options
        listed = self.definition.numbers or self.definition.option_weights
        if len(listed) < len(options) or options.keys() <= listed:
            return {}
        if not self.has_other_options(instrument, item):
            return {}
        return dict(zip(self.definition.ranked, options, strict=False))


def _counts_as(weights: set[float], own: set[int]) -> bool:
    """A further option, such as 9 for a refusal, must not look like the end of another series."""
    return own <= weights and not weights & ({min(own) - 1, max(own) + 1} - {-1})


def titles(document: Document) -> list[str]:
    """All that the response calls its questionnaire."""
    response, form, _ = document
    found = [response.questionnaire]
    if about := response.about_questionnaire:  # as US Core names one that is not in FHIR
        found += [each.value_uri or each.value_string for each in about.extension]
    return [*found, form.url, form.name, form.title, *(coding.code for coding in form.code)]


def questions(document: Document) -> list[Question]:
    """Every item, answered or not, in the response's order."""
    response, form, faults = document
    defined = {item.link_id: item for _, item, _ in _flatten(form.item, "Questionnaire", faults)}
    found: dict[str, Question] = {}
    for path, item, parent_path in _flatten(response.item, ROOT, faults):
        parent, own = found.get(parent_path), defined.get(item.link_id, item)
        text = item.text or own.text or next((each.display for each in own.code[:1]), "")
        if item.item and not item.answer:
            section = identify.named(item.link_id) or identify.named(text)
        else:  # A name at its very end, as in phq9 or phq_a, may be the item's number or letter.
            section = identify.named(_LAST_LETTER.sub("", item.link_id.rstrip("0123456789")))
        wording = "" if _NUMBER.fullmatch(text[:20]) else text
        if (
            parent
            and not parent.answers
            and (parent.text.endswith(_STEM) or not text.endswith(_STEM[2:]))
        ):
            wording = wording and f"{parent.wording[-400:]} {wording[:MAX_CHARACTERS]}".strip()
        names = (item.link_id, item.definition, *(each.code for each in own.code[:10]))
        answers = {f"{path}.answer[{index}]": each for index, each in enumerate(item.answer)}
        found[path] = Question(
            path=path,
            link_id=item.link_id,
            text=text,
            wording=wording,
            codes=[code for name in names for code in identify.codes_in(name)[-1:]],
            worded=identify.worded(text) if text and answers else set(),
            answers={at: each for at, each in answers.items() if each.is_given},
            definition=own,
            section=section or (parent.section if parent else set()),
            in_interview=item.link_id == INTERVIEW or bool(parent and parent.in_interview),
            is_modified=any(each.modifier_extension for each in (item, *item.answer)),
            is_declined=any(each.is_declined for each in item.answer),
        )
    return list(found.values())


def _flatten(items: list[Any], root: str, faults: list[Fault]) -> Iterator[tuple[str, Item, str]]:
    """Each item, with its own path and its parent's. It reads on past the limits, for a while."""
    count, stack = 0, [(enumerate(items), root, "", 1)]
    while stack and count < MAX_SCANNED_ANSWERS:
        siblings, at, parent, depth = stack[-1]
        if (entry := next(siblings, None)) is None:
            stack.pop()
            continue
        path = f"{at}.item[{entry[0]}]"
        item = checked(Item, entry[1], path, faults)
        count += max(1, len(item.answer))
        if (count > MAX_ITEMS or depth > MAX_DEPTH) and not faults:
            faults.append(_TOO_MANY)
        yield path, item, parent
        lists = [
            (item.item, path),
            *((a.item, f"{path}.answer[{n}]") for n, a in enumerate(item.answer)),
        ]
        stack += [(enumerate(own), at, path, depth + 1) for own, at in reversed(lists) if own]
