"""Each instrument's own words, joined with the patterns in `patterns.toml`."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mindgate.core.instruments import SHIPPED, Instrument, Item
from mindgate.core.matching.spelling import squeeze

_PATTERNS = tomllib.loads(Path(__file__).with_name("patterns.toml").read_text("utf-8"))
_OPENING = 30  # bytes of an item's wording that identify it: editions differ in how they go on


class Patterns(NamedTuple):
    labels: dict[int, dict[int, re.Pattern[str]]]  # by item, and by answer
    phrases: dict[int, re.Pattern[str]]  # by item
    cues: dict[int, re.Pattern[str]]  # by item; each includes the phrase
    any_phrase: re.Pattern[str]


@cache
def patterns(instrument: Instrument) -> Patterns:
    labels, phrases, cues = {}, {}, {}
    for number, item in instrument.items.items():
        labels[number] = dict(zip(item.options, _for_labels(item), strict=True))
        own = (_identifying(text, item, instrument) for text in item.text.values())
        exact = [*own, *_for_item(instrument, number, "phrases")]
        phrases[number] = either(exact)
        cues[number] = either([*exact, *_for_item(instrument, number, "cues")])
    return Patterns(labels, phrases, cues, either(each.pattern for each in phrases.values()))


def worded_item(wording: str, instrument: Instrument) -> int | None:
    """The one item that a heading or a question asks, wherever it stands."""
    return _worded(squeeze(wording), instrument)


def worded_items(wording: str, among: Iterable[Instrument]) -> Iterator[tuple[Instrument, int]]:
    """The same for each instrument that has it, with 0 for a closing question."""
    letters = squeeze(wording)
    for instrument in among:
        if (item := _worded(letters, instrument)) or _is_closing(letters, instrument):
            yield instrument, item or 0


def _worded(letters: str, instrument: Instrument) -> int | None:
    own = patterns(instrument)
    if not own.any_phrase.search(letters):
        return None
    found = [item for item, words in own.phrases.items() if words.search(letters)]
    return found[0] if len(found) == 1 else None


def cued_items(wording: str, instrument: Instrument) -> frozenset[int]:
    """The items that it could be a rewording or a translation of."""
    letters = squeeze(wording)
    return frozenset(item for item, cue in patterns(instrument).cues.items() if cue.search(letters))


def is_closing_question(wording: str, instrument: Instrument) -> bool:
    """Whether it is one that follows the items on the form, and counts toward nothing."""
    return _is_closing(squeeze(wording), instrument)


def _is_closing(letters: str, instrument: Instrument) -> bool:
    texts = (text for item in instrument.unscored for text in item.text.values())
    return any(_opening(text) in letters for text in texts if _opening(text))


def falling_items(instrument: Instrument) -> list[int]:
    """Those that are printed from their highest answer, so that a place is not a code."""
    return [*_PATTERNS.get(instrument.id, {}).get("falling", ())]


@cache
def twins(instrument: Instrument, other: Instrument) -> dict[int, int]:
    """Where items stand in another instrument that has the very same words, or the same source."""
    return {
        number: there
        for number, item in instrument.items.items()
        for there, twin in other.items.items()
        if item.origin == twin.origin or "" != item.text["en"] == twin.text["en"]
    }


@cache
def _letters(text: str) -> str:
    return squeeze(text)


@cache
def _opening(text: str) -> str:
    return _letters(text).encode()[:_OPENING].decode(errors="ignore")


def _identifying(text: str, item: Item, instrument: Instrument) -> str:
    """The opening of a wording, or all of it where that is shared or a mistake would be urgent."""
    others = (each for each in instrument.items.values() if each is not item)
    rivals = [_letters(words) for each in others for words in each.text.values()]
    words = _opening(re.split("[(（]", text)[0])
    if item.alerts or any(rival.startswith(words) for rival in rivals):
        words = _letters(text)
    # So that 我讨厌自己 is not found in 我讨厌自己的生活.
    rests = [rival[len(words) :] for rival in rivals if words and rival.startswith(words)]
    return words + "".join(f"(?!{rest})" for rest in rests)


def _for_item(instrument: Instrument, number: int, kind: str) -> list[str]:
    found = []
    for name, entry in _PATTERNS.items():
        if kind in entry and (twin := twins(instrument, SHIPPED[name]).get(number)):
            found.append(entry[kind][twin - 1])
    return found


def _for_labels(item: Item) -> Iterator[re.Pattern[str]]:
    words = [label.text["en"] for label in item.options.values()]
    alike = [
        entry["labels"]
        for name, entry in _PATTERNS.items()
        if "labels" in entry and words == [label.text["en"] for label in SHIPPED[name].labels]
    ]
    for place, label in enumerate(item.options.values()):
        own = map(_letters, [*label.text.values(), *label.also])
        yield either([*own, *(each[place] for each in alike)])


def either(choices: Iterable[str]) -> re.Pattern[str]:
    """With no choices it matches nothing."""
    listed = dict.fromkeys(choice.replace(" ", "") for choice in choices if choice)
    return re.compile("|".join(listed) or "(?!)")
