"""The keys that an instrument's file may have, and the kind of value that each takes."""

import difflib
import re
from typing import Any

NAME = re.compile(r"[a-z][a-z0-9_]*")  # of a scale or a band

# A list stands for a list of its one entry, and a tuple for a choice. The key `str` is any name.
_WORDS = {"en": str, "zh": str}
_CODES = {"loinc": [str], "snomed": [str]}
_OPTIONS = {
    "labels": ([{**_WORDS, **_CODES, "also": [str], "points": int}], "yes_no"),
    "first_answer": int,
}
_ITEM = {
    **_WORDS,
    **_CODES,
    **_OPTIONS,
    "same_as": str,
    "reversed": bool,
    "optional": bool,
    "alert_from": int,
    "grave_from": int,
    "topic": _WORDS,
}
_RULES = {"multiplier": float, "rounding": ("half_up", "down"), "follow_up": str}
_SCALE = {
    **_RULES,
    **_CODES,
    "title": _WORDS,
    "items": [int],
    "mean": bool,
    "bands": [str],
    "cutoffs": [float],
    "max_prorated": int,
    "estimated_from": int,
    "reliable_change": float,
}
FILE = {
    **_RULES,
    **_CODES,
    **_OPTIONS,
    "name": str,
    "site": str,
    "title": _WORDS,
    "prompt": _WORDS,
    "items": [_ITEM],
    "unscored": [_WORDS | _CODES],
    "bands": {str: _WORDS},
    "scales": {str: _SCALE},
    "min_age": int,
    "max_age": int,
    "youth_form": str,
    "seconds_per_item": float,
    "sources": {str: str},
}
_KINDS = {
    str: "text in quotes",
    int: "a whole number, within 10,000 of 0",
    float: "a number, within 10,000 of 0",
    bool: "true or false",
    list: "a list",
    dict: "a table",
}


class Invalid(Exception):
    """A key, and what is wrong with it."""


def need(is_right: object, key: str, rule: str) -> None:
    if not is_right:
        raise Invalid(f"{key.lstrip('.')}: {rule}")


def check(value: Any, shape: Any, key: str = "") -> None:
    """Lists count from 1 in a key, as items do."""
    choices = shape if isinstance(shape, tuple) else (shape,)
    shape = next((each for each in choices if _fits(value, each)), None)
    if shape is None:
        said = (f'"{each}"' if type(each) is str else _KINDS[_kind(each)] for each in choices)
        need(False, key, f"must be {' or '.join(said)}")
    if isinstance(shape, list):
        for number, entry in enumerate(value, 1):
            check(entry, shape[0], f"{key}[{number}]")
    elif isinstance(shape, dict):
        for name, entry in value.items():
            at = f"{key}.{name}"
            if str in shape:
                need(NAME.fullmatch(name), at, "a name takes a-z, 0-9 and _, and starts with a-z")
            elif name not in shape:
                near = difflib.get_close_matches(name, shape, n=1) or sorted(shape)
                need(False, at, f"is no key here. Did you mean {' or '.join(near)}?")
            check(entry, shape.get(name, shape.get(str)), at)


def _fits(value: Any, shape: Any) -> bool:
    if shape is int or shape is float:
        return type(value) in (int, shape) and abs(value) <= 10_000
    if isinstance(shape, str):
        return bool(value == shape)
    return type(value) is _kind(shape)


def _kind(shape: Any) -> type:
    return shape if isinstance(shape, type) else type(shape)
