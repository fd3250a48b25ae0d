"""Parses callers' JSON in bounded time and memory, with errors that quote none of it."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from mindgate.core.errors import Fault, Refusal
from mindgate.core.limits import MAX_JSON_CONTAINERS
from mindgate.core.messages import Message


def fault(field: str, key: str, **values: object) -> Fault:
    return Fault(Message(f"http.{key}", **values), field)


def parse(body: bytes, make_object: Callable[[list[tuple[str, Any]]], object]) -> Any:
    """`make_object` gets an object's pairs, and so can see a key that is given twice."""
    could_be_crowded = body.count(b"{") + body.count(b"[") > MAX_JSON_CONTAINERS
    if could_be_crowded and (count := containers(body)) > MAX_JSON_CONTAINERS:
        raise Refusal(fault("request", "crowded", most=MAX_JSON_CONTAINERS, count=count))
    try:
        text = body.decode().removeprefix("\ufeff")
        return json.loads(text, object_pairs_hook=make_object)
    except UnicodeDecodeError as error:
        why = fault("request", "utf8", at=error.start)
    except json.JSONDecodeError as error:
        why = fault("request", "syntax", line=error.lineno, column=error.colno)
    except ValueError:
        why = fault("request", "number")
    except RecursionError:
        why = fault("request", "deep")
    raise Refusal(why)


def containers(body: bytes) -> int:
    """The objects and arrays that it opens, less brackets in strings, as in the sticker [流泪]."""
    unescaped = np.frombuffer(body.replace(b"\\\\", b"").replace(b'\\"', b""), np.uint8)
    outside: bytes = unescaped[~np.logical_xor.accumulate(unescaped == ord('"'))].tobytes()
    return outside.count(b"{") + outside.count(b"[")
