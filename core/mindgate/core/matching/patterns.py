"""Each instrument's own words, joined with the patterns in `patterns.toml`."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.core.matching.spelling import squeeze

_PATTERNS = tomllib.loads(Path(__file__).with_name("patterns.toml").read_text("utf-8"))
_OPENING = 30  # bytes of an item's wording that identify it: editions differ in how they go on


class Patterns(NamedTuple):
    labels: list[re.Pattern[str]]  # by answer
    phrases: dict[int, re.Pattern[str]]  # by item
    cues: dict[int, re.Pattern[str]]  # by item; each includes the phrase


@cache
def patterns(instrument: Instrument) -> Patterns:
    labels = [
        _either([*map(squeeze, [*label.text.values(), *label.also]), *_for_label(instrument, n)])
        for n, label in enumerate(instrument.labels)
    ]
    phrases, cues = {}, {}
    for number, item in instrument.items.items():
        own = [re.split("[(（]", text)[0] for text in item.text.values()]
        # So that 我讨厌自己 is not found in 我讨厌自己的生活.
        ends = [_until_another(_opening(text), instrument) for text in own]
        exact = [*ends, *_for_item(instrument, number, "phrases")]
        phrases[number] = _either(exact)
        cues[number] = _either([*exact, *_for_item(instrument, number, "cues")])
    return Patterns(labels, phrases, cues)


def worded_item(wording: str, instrument: Instrument) -> int | None:
    """The one item that a heading or a question asks, wherever it stands."""
    letters = squeeze(wording)
    found = [item for item, words in patterns(instrument).phrases.items() if words.search(letters)]
    return found[0] if len(found) == 1 else None


def cued_items(wording: str, instrument: Instrument) -> frozenset[int]:
    """The items that it could be a rewording or a translation of."""
    letters = squeeze(wording)
    return frozenset(item for item, cue in patterns(instrument).cues.items() if cue.search(letters))


def is_closing_question(wording: str, instrument: Instrument) -> bool:
    """Whether it is one that follows the items on the form, and counts toward nothing."""
    texts = (text for item in instrument.unscored for text in item.text.values())
    return any(_opening(text) in squeeze(wording) for text in texts)


@cache
def twins(instrument: Instrument, other: Instrument) -> dict[int, int]:
    """Where items stand in another instrument that has the very same words."""
    there = {item.text["en"]: number for number, item in other.items.items()}
    texts = ((number, item.text["en"]) for number, item in instrument.items.items())
    return {number: there[text] for number, text in texts if text in there}


@cache
def _opening(text: str) -> str:
    return squeeze(text).encode()[:_OPENING].decode(errors="ignore")


def _for_item(instrument: Instrument, number: int, kind: str) -> list[str]:
    found = []
    for name, entry in _PATTERNS.items():
        if kind in entry and (twin := twins(instrument, INSTRUMENTS[name]).get(number)):
            found.append(entry[kind][twin - 1])
    return found


def _for_label(instrument: Instrument, answer: int) -> list[str]:
    words = [label.text["en"] for label in instrument.labels]
    return [
        entry["labels"][answer]
        for name, entry in _PATTERNS.items()
        if "labels" in entry and words == [label.text["en"] for label in INSTRUMENTS[name].labels]
    ]


def _until_another(words: str, instrument: Instrument) -> str:
    others = (squeeze(text) for item in instrument.items.values() for text in item.text.values())
    rests = [text[len(words) :] for text in others if text.startswith(words)]
    return words + "".join(f"(?!{rest})" for rest in rests if rest and len(rests) > 1)


def _either(choices: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(choice.replace(" ", "") for choice in choices))
