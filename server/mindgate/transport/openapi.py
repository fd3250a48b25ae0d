"""An OpenAPI 3.0 description, made from the contract and its comments."""

import re
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor, MethodDescriptor

from mindgate.service.call import REQUEST_ID_HEADER
from mindgate.service.validate.decoding import is_map
from mindgate.transport.connect import JSON
from mindgate.transport.exchange import TIMEOUT_HEADER
from mindgate.v1 import screening_pb2 as pb

Schema = dict[str, Any]

SERVICE = pb.DESCRIPTOR.services_by_name["ScreeningService"]
_DECLARATION = re.compile(r"(?:message|enum|service|rpc) (\w+)|.*?(\w+) = \d+")
_STRING: Schema = {"type": "string"}
_SCALARS: dict[int, Schema] = {
    FieldDescriptor.TYPE_STRING: _STRING,
    FieldDescriptor.TYPE_BOOL: {"type": "boolean"},
    FieldDescriptor.TYPE_INT32: {"type": "integer", "format": "int32"},
    FieldDescriptor.TYPE_FLOAT: {"type": "number", "format": "float"},
    FieldDescriptor.TYPE_DOUBLE: {"type": "number", "format": "double"},
}
_ANY: Schema = {"type": "object", "properties": {"@type": _STRING}, "additionalProperties": True}
_DETAIL: Schema = {
    "type": "object",
    "properties": {
        "type": {"type": "string", "description": "Such as mindgate.v1.UrgentFindings."},
        "value": {"type": "string", "description": "That message, in base64 without padding."},
        "debug": {"type": "object", "description": "The same message as JSON."},
    },
}
_ERROR: Schema = {
    "type": "object",
    "description": "A failed call, as the Connect protocol gives it.",
    "required": ["code", "message"],
    "properties": {
        "code": {"type": "string", "description": "gRPC's status code, in lower case."},
        "message": _STRING,
        "details": {"type": "array", "items": _DETAIL},
    },
}
_HEADERS = {
    TIMEOUT_HEADER: "The call's deadline, in milliseconds from now.",
    "Accept-Language": "zh for messages in Chinese.",
    REQUEST_ID_HEADER: "Names the call in the audit log.",
}


def path(method: MethodDescriptor) -> str:
    return f"/{SERVICE.full_name}/{method.name}"


@cache
def description() -> Schema:
    schemas = {"ConnectError": _ERROR}
    for message in pb.DESCRIPTOR.message_types_by_name.values():
        _refer(message, schemas)
    return {
        "openapi": "3.0.3",
        "info": {
            "title": "Mindgate",
            "version": version("mindgate"),
            "description": _comments()[SERVICE.full_name],
        },
        "paths": {
            path(method): {"post": _operation(method, schemas)} for method in SERVICE.methods
        },
        "components": {"schemas": schemas},
    }


def _operation(method: MethodDescriptor, schemas: dict[str, Schema]) -> Schema:
    def content(schema: Schema) -> Schema:
        return {"content": {JSON: {"schema": schema}}}

    return {
        "operationId": method.name,
        "description": _comments()[method.full_name],
        "parameters": [
            {"name": name, "in": "header", "description": text, "schema": _STRING}
            for name, text in _HEADERS.items()
        ],
        "requestBody": {"required": True, **content(_refer(method.input_type, schemas))},
        "responses": {
            "200": {"description": "The result.", **content(_refer(method.output_type, schemas))},
            "default": {"description": "A refusal.", **content(_reference("ConnectError"))},
        },
    }


def _refer(kind: Descriptor | EnumDescriptor, schemas: dict[str, Schema]) -> Schema:
    """Adds the type to `schemas`, with those that it uses."""
    if kind.full_name == "google.protobuf.Any":
        return _ANY
    if kind.name not in schemas:
        comments = _comments()
        schema = schemas[kind.name] = {"description": comments.get(kind.full_name, kind.full_name)}
        if isinstance(kind, Descriptor):
            properties = {field.json_name: _property(field, schemas) for field in kind.fields}
            schema.update({"type": "object", "properties": properties})
        else:
            names = [value.name for value in kind.values]
            lines = (f"\n- {name}: {comments[f'{kind.full_name}.{name}']}" for name in names)
            schema["description"] += "\n" + "".join(lines)
            schema.update({"type": "string", "enum": names})
    return _reference(kind.name)


def _property(field: FieldDescriptor, schemas: dict[str, Schema]) -> Schema:
    kind = field.message_type or field.enum_type
    if field.message_type and is_map(field):
        values = _SCALARS[field.message_type.fields_by_name["value"].type]
        schema: Schema = {"type": "object", "additionalProperties": values}
    elif field.is_repeated:
        schema = {"type": "array", "items": _refer(kind, schemas) if kind else _SCALARS[field.type]}
    elif kind:
        schema = {"allOf": [_refer(kind, schemas)]}  # A bare reference can have no description.
    elif field.has_presence:
        schema = _SCALARS[field.type]
    else:
        schema = _SCALARS[field.type] | {"default": field.default_value}  # which JSON leaves out
    comment = _comments().get(field.full_name)
    return schema | {"description": comment} if comment else schema


def _reference(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


@cache
def _comments() -> dict[str, str]:
    """By full name. Compiled descriptors have none, so they come from the contract's own text."""
    comments, lines, parent = {}, list[str](), ""
    for line in Path(pb.__file__).with_name("screening.proto").read_text("utf-8").splitlines():
        if (text := line.strip()).startswith("//"):
            lines.append(text[2:].strip() or "\n\n")
            continue
        if declared := _DECLARATION.match(text):
            name = declared[1] or declared[2]
            if line == text:
                name = parent = f"{pb.DESCRIPTOR.package}.{name}"
            else:
                name = f"{parent}.{name}"
            comments[name] = " ".join(lines).replace(" \n\n ", "\n\n")
        lines = []
    return comments
