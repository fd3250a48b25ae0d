"""Each method as a unary call of the Connect protocol, in JSON or in protobuf's encoding."""

from base64 import b64encode
from functools import partial
from typing import Any

from aiohttp import web
from google.protobuf import json_format
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass

from mindgate.core.errors import Fault, Refusal
from mindgate.core.limits import MAX_JSON_CONTAINERS, MAX_SCANNED_ROWS
from mindgate.service.call import Call
from mindgate.service.methods import Refused
from mindgate.service.respond.errors import status_of
from mindgate.service.validate.decoding import Received
from mindgate.transport import json_text, proto_json
from mindgate.transport.exchange import Exchange, respond

JSON, BINARY = "application/json", "application/proto"
_MEDIA_TYPES = (JSON, BINARY)


class Procedure:
    def __init__(self, method: MethodDescriptor) -> None:
        self._request = GetMessageClass(method.input_type)
        self._read = proto_json.reader(method.input_type)
        rows = method.input_type.fields_by_name.get("requests")
        self._read_row = (
            proto_json.reader(rows.message_type) if rows and rows.message_type else None
        )

    async def __call__(self, exchange: Exchange) -> web.Response:
        is_binary = exchange.media_type == BINARY
        decode = None if is_binary else partial(self._decode, exchange)
        reply = await exchange.ask(decode, _MEDIA_TYPES)
        if isinstance(reply, Refused):
            return refuse(exchange.call, reply)
        if is_binary:
            return respond(exchange.call, reply.SerializeToString(), BINARY)
        return respond(exchange.call, proto_json.to_json(reply), JSON)

    async def _decode(self, exchange: Exchange, body: bytes) -> Received:
        match given := json_text.parse(body, tuple):
            case (("requests", list(rows)),) if self._read_row and type(given) is tuple:
                return await self._decode_rows(exchange, rows, self._read_row)
        fields, fault = _read(self._read, given)
        return Received(self._request(**fields).SerializeToString(), fault)

    async def _decode_rows(
        self, exchange: Exchange, rows: list[object], read: proto_json.Read
    ) -> Received:
        """Each row is read apart, so that a bad one fails alone."""
        # Objects are counted in parsing, so this many rows are not objects.
        if len(rows) > MAX_JSON_CONTAINERS:
            raise Refusal(json_text.fault("requests", "rows"))
        batch: Any = self._request()
        faults: dict[int, Fault] = {}
        for index, row in enumerate(rows):
            await exchange.pause()
            fields, fault = _read(read, row if index < MAX_SCANNED_ROWS else ())  # or only counted
            batch.requests.add(**fields)
            if fault:
                faults[index] = fault
        return Received(batch.SerializeToString(), None, faults)


def _read(read: proto_json.Read, given: object) -> tuple[Any, Fault | None]:
    faults: list[Fault] = []
    fields = read(given, faults)
    return fields, faults[0]._replace(field=faults[0].field or "request") if faults else None


def refuse(call: Call, refused: Refused) -> web.Response:
    status = status_of(refused.fault, call.language, refused.findings)
    error: dict[str, object] = {
        "code": refused.fault.code.lower(),
        "message": status.message,
    }
    if status.details:
        error["details"] = [
            {
                "type": detail.TypeName(),
                "value": b64encode(detail.value).decode().rstrip("="),
                "debug": {
                    k: v for k, v in json_format.MessageToDict(detail).items() if k != "@type"
                },
            }
            for detail in status.details
        ]
    return respond(call, proto_json.dumps(error), JSON, refused.fault)
