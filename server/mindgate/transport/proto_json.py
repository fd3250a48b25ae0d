"""The contract's messages to and from proto3 JSON, by converters built once from descriptors.

protobuf's own json_format is pure Python that costs more than the rest of a call, and its errors
quote the caller's text. The tests hold this module to its results.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import orjson
from google.protobuf import json_format
from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor
from google.protobuf.message import Message

from mindgate.core.errors import Fault
from mindgate.core.limits import MAX_SCANNED_ANSWERS
from mindgate.core.matching.spelling import whole_characters
from mindgate.service.validate.decoding import is_map
from mindgate.transport.json_text import fault

Convert = Callable[[Any], Any]
# Takes parsed JSON, in which an object is a tuple of pairs and an array is a list. It gives what it
# can read, or None, and notes its fault if that is the first.
Read = Callable[[Any, list[Fault]], Any]

_NUMBER = re.compile(r"-?[0-9]{1,20}(\.[0-9]{1,20})?([eE][-+]?[0-9]{1,3})?|NaN|-?Infinity")
_SMALL_KEYS = {str(number): number for number in range(100)}


def to_json(message: Message) -> bytes:
    return dumps(to_dict(message))


def to_dict(message: Message) -> dict[str, Any]:
    fields = {}
    for field, value in message.ListFields():
        name, convert = _writer(field)
        fields[name] = convert(value) if convert else value
    return fields


def dumps(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


@cache
def _writer(field: FieldDescriptor) -> tuple[str, Convert | None]:
    one: Convert | None = None
    if is_map(field):
        return field.json_name, lambda entries: {str(key): entries[key] for key in entries}
    if field.message_type:
        is_any = field.message_type.full_name == "google.protobuf.Any"
        one = json_format.MessageToDict if is_any else to_dict
    elif field.enum_type:
        one = {value.number: value.name for value in field.enum_type.values}.__getitem__
    elif field.type == field.TYPE_FLOAT:
        one = np.float32  # written as 0.1, not as 0.10000000149011612
    if field.is_repeated:
        return field.json_name, (lambda values: [*map(one, values)]) if one else list
    return field.json_name, one


@cache
def reader(message: Descriptor) -> Read:
    """It gives the keywords of the message's constructor."""
    by_key = {}
    for field in message.fields:
        by_key[field.name] = by_key[field.json_name] = field.name, _field_reader(field)
    known = ", ".join(field.json_name for field in message.fields)

    def read(pairs: object, faults: list[Fault]) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        if type(pairs) is not tuple:
            _note(faults, "object")
            return fields
        for key, given in pairs:
            if key not in by_key:  # Ignoring a misspelt "comments" would leave them unchecked.
                _note(faults, "unknown" if known else "no_fields", known=known)
                continue
            name, read_field = by_key[key]
            value = None if given is None else _under(name, read_field, given, faults)
            if name not in fields:
                fields[name] = value
                continue
            _note(faults, "repeated")
            if type(value) is list and type(fields[name]) is list:
                fields[name] += value
        return fields

    return read


def _field_reader(field: FieldDescriptor) -> Read:
    one: Read
    if is_map(field):
        return _answers  # the only kind of map in a request
    if field.message_type:
        one = reader(field.message_type)
    elif field.enum_type:
        one = _enum_reader(field.enum_type)
    else:
        one = _SCALARS[field.type]
    if not field.is_repeated:
        return one

    def read(values: Any, faults: list[Fault]) -> list[Any]:
        if type(values) is not list:
            _note(faults, "array")
            values = [values]
        entries = []
        for index, value in enumerate(values):
            if faults and index > MAX_SCANNED_ANSWERS:
                break
            entries.append(_under(index, one, value, faults))
        return entries

    return read


def _under(step: str | int, read: Read, value: object, faults: list[Fault]) -> Any:
    """Reads a field or an entry, and begins the path of any fault in it with that step."""
    was_sound = not faults
    result = read(value, faults)
    if faults and was_sound:
        head, rest = step if isinstance(step, str) else f"[{step}]", faults[0].field
        faults[0] = faults[0]._replace(field=head + "." * rest[:1].isalpha() + rest)
    return result


def _note(faults: list[Fault], key: str, field: str = "", **values: object) -> None:
    if not faults:
        faults.append(fault(field, key, **values))


def _answers(pairs: Any, faults: list[Fault]) -> dict[int, int]:
    if type(pairs) is not tuple:
        _note(faults, "object")
        pairs = tuple(enumerate(pairs[:MAX_SCANNED_ANSWERS], 1)) if type(pairs) is list else ()
    answers = {
        _SMALL_KEYS[key]: value
        for key, value in pairs
        if type(value) is int and 0 <= value < 100 and key in _SMALL_KEYS
    }
    if len(answers) == len(pairs):
        return answers
    answers = {}
    for key, value in pairs:
        if (item := _whole(key)) is None:
            _note(faults, "key")
        elif (answer := _whole(value)) is None:
            _note(faults, "integer", f"[{item}]")
        else:
            if item in answers:
                _note(faults, "repeated", f"[{item}]")
            answers[item] = max(answer, answers.get(item, answer))  # for the urgent findings
    return answers


def _whole(value: Any) -> int | None:
    if type(value) is str and _NUMBER.fullmatch(value):
        value = float(value)
    if type(value) in (int, float) and -(2**31) <= value < 2**31 and value == int(value):
        return int(value)
    return None


def _scalar(convert: Convert, key: str, **values: object) -> Read:
    """`convert` gives None for what it cannot take, and `key` names the message for that."""

    def read(value: object, faults: list[Fault]) -> Any:
        if (converted := convert(value)) is None:
            _note(faults, key, "", **values)
        return converted

    return read


def _enum_reader(enum: EnumDescriptor) -> Read:
    numbers = {value.name: value.number for value in enum.values}

    def convert(value: object) -> int | None:
        if type(value) is str:
            return numbers.get(value, _SMALL_KEYS.get(value))
        return _whole(value)

    return _scalar(convert, "enum", known=", ".join(numbers))


def _double(value: Any) -> float | None:
    is_number = type(value) in (int, float, str) and _NUMBER.fullmatch(str(value))
    return float(value) if is_number else None


def _string(value: object, faults: list[Fault]) -> str:
    # An answer such as true or 2 is refused, but may be urgent all the same.
    text = whole_characters(str(value)) if type(value) in (str, bool, int) else ""
    if text != value:
        _note(faults, "string")
    return text


_SCALARS: dict[int, Read] = {
    FieldDescriptor.TYPE_INT32: _scalar(_whole, "integer"),
    FieldDescriptor.TYPE_DOUBLE: _scalar(_double, "decimal"),
    FieldDescriptor.TYPE_STRING: _string,
    FieldDescriptor.TYPE_BOOL: _scalar(
        lambda value: value if type(value) is bool else None, "boolean"
    ),
}
