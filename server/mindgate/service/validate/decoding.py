"""Decodes protobuf so that a bad row or a bad string costs nothing beside it."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

from google.protobuf import descriptor_pb2, message_factory
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message import Message as Proto

from mindgate.core.errors import Fault, Refusal
from mindgate.core.limits import MAX_SCANNED_ANSWERS
from mindgate.core.messages import Message
from mindgate.v1 import screening_pb2 as pb

P = TypeVar("P", bound=Proto)

UNDECODABLE = Fault(Message("refusal.undecodable"), "request")


class Received(NamedTuple):
    """What a transport could read of a request, in protobuf's encoding, and what it could not."""

    encoded: bytes
    fault: Fault | None = None
    row_faults: Mapping[int, Fault] = {}  # of a batch


def split_batch(encoded: bytes) -> Sequence[bytes]:
    try:  # Every kind of batch has its rows in the same field.
        batch = _undecoded(pb.BatchScreenRequest.DESCRIPTOR).FromString(encoded)
    except DecodeError:
        raise Refusal(UNDECODABLE) from None
    rows: Sequence[bytes] = batch.requests
    return rows


def decode(kind: type[P], encoded: bytes, faults: list[Fault]) -> P:
    """Text that is not UTF-8, as when a sender cut a character in two, is a fault but is kept."""
    try:
        return kind.FromString(encoded)
    except DecodeError:
        faults.append(UNDECODABLE)
    try:
        return kind.FromString(_mended(kind.DESCRIPTOR, encoded))
    except DecodeError:
        return kind()


def _mended(kind: Any, encoded: bytes) -> bytes:
    raw = _undecoded(kind).FromString(encoded)
    for field, entries in raw.ListFields():
        inner = kind.fields_by_name[field.name].message_type
        entries[:] = [
            _mended(inner, entry) if inner else entry.decode(errors="replace").encode()
            for entry in entries[:MAX_SCANNED_ANSWERS]
        ]
    mended: bytes = raw.SerializeToString()
    return mended


@cache
def _undecoded(kind: Descriptor) -> Any:
    """A message class that leaves this one's strings and messages as bytes, and keeps the rest."""
    file = descriptor_pb2.FileDescriptorProto(name="undecoded.proto")
    fields = file.message_type.add(name="Undecoded").field
    for field in kind.fields:
        if field.type in (field.TYPE_STRING, field.TYPE_MESSAGE) and not is_map(field):
            fields.add(
                name=field.name, number=field.number, type="TYPE_BYTES", label="LABEL_REPEATED"
            )
    return message_factory.GetMessages([file])["Undecoded"]


def is_map(field: FieldDescriptor) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)
