"""The one catalogue of words for people, in English and Chinese.

The key `refusal.count` is the entry `count` of `refusal.toml` in this folder.
"""

import tomllib
from collections.abc import Mapping
from enum import StrEnum
from functools import cache, lru_cache
from pathlib import Path
from typing import Any


class Language(StrEnum):
    ENGLISH = "en"
    CHINESE = "zh"


class Message:
    """Words whose language is chosen later. A value may be a Message, or a wording by language."""

    __slots__ = ("_texts", "key", "values")

    def __init__(self, key: str, /, **values: object) -> None:
        self.key = key
        self.values = values
        self._texts: dict[Language, str] = {}  # Many people share the reason for one score.

    def text(self, language: Language = Language.ENGLISH) -> str:
        if language not in self._texts:
            self._texts[language] = self._worded(language)
        return self._texts[language]

    def _worded(self, language: Language) -> str:
        name, _, path = self.key.partition(".")
        entry = section(name)
        for part in path.split("."):
            entry = entry[part]
        template: str = entry[language]
        return template.format_map({k: _value(v, language) for k, v in self.values.items()})

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"Message({self.key!r})"


@cache
def section(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


def load_every_section() -> None:
    """For a server, which must have its words even when it can open no more files."""
    for path in Path(__file__).parent.glob("*.toml"):
        section(path.stem)


@lru_cache(maxsize=64)
def preferred(accept_language: str) -> Language:
    """The language of ours that an Accept-Language header ranks highest, or else English."""
    best, best_weight = Language.ENGLISH, 0.0
    for choice in accept_language.lower().replace(" ", "").split(","):
        tag, _, given = choice.partition(";q=")
        try:
            language, weight = Language(tag.replace("_", "-").split("-")[0]), float(given or 1)
        except ValueError:
            continue
        if weight > best_weight:
            best, best_weight = language, weight
    return best


def said(words: object, language: Language) -> str:
    """A Message, a wording by language, or anything else as it is."""
    return str(_value(words, language))


def _value(value: object, language: Language) -> object:
    if isinstance(value, Message):
        return value.text(language)
    return value[language] if isinstance(value, Mapping) else value
