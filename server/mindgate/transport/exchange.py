"""Takes one HTTP request to the service: its caller, its deadline and its body, within limits."""

import asyncio
import math
import zlib
from collections.abc import Sequence
from contextlib import suppress
from time import monotonic
from typing import cast

from aiohttp import HttpVersion11, web
from aiohttp.http import HttpProcessingError
from google.protobuf.message import Message as Proto

from mindgate.core.errors import Fault, Refusal
from mindgate.core.limits import MAX_REQUEST_BYTES
from mindgate.core.messages import Message
from mindgate.service.call import REQUEST_ID_HEADER, Call
from mindgate.service.methods import Refused
from mindgate.service.service import Decode, Service
from mindgate.service.validate.decoding import Received
from mindgate.transport.connection import PATIENCE, Connection
from mindgate.transport.json_text import fault

TIMEOUT_HEADER = "Connect-Timeout-Ms"
# The Connect protocol's, for the codes that the service gives.
_HTTP_STATUSES = {
    "INVALID_ARGUMENT": 400,
    "PERMISSION_DENIED": 403,
    "RESOURCE_EXHAUSTED": 429,
    "INTERNAL": 500,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}
_UTF_8 = ("utf-8", "utf8")
_PLAIN, _GZIP = ("", "identity"), ("gzip", "x-gzip")
_SLOWEST_UPLOAD = 1 << 16  # bytes a second
_MOST_UPLOADING = 16 * MAX_REQUEST_BYTES  # in the unfinished bodies of one worker
_UPLOAD_RETRY_DELAY = 1.0


class Exchange:
    """One request and its reply."""

    _uploading = 0

    def __init__(self, service: Service, request: web.BaseRequest, method: str) -> None:
        self._service = service
        self.request = request
        connection, headers = cast(Connection, request.protocol), request.headers
        timeout = headers.get(TIMEOUT_HEADER)
        is_sound = timeout and len(timeout) <= 10 and timeout.isascii() and timeout.isdigit()
        self._seconds = int(timeout) / 1000 if timeout and is_sound else None
        self.call = Call(method, connection.peer, headers, self._seconds, connection.names)
        self.media_type = headers.get("Content-Type", "").partition(";")[0].strip().lower()
        self._encoding = headers.get("Content-Encoding", "").lower()

    async def ask(
        self, decode: Decode | None = None, media_types: Sequence[str] = ()
    ) -> Proto | Refused:
        """The service's reply to what `decode` makes of the body, which is empty without a type.

        The body is not read until the service has let the call in.
        """

        async def fetch() -> bytes:
            if self._seconds is None and TIMEOUT_HEADER in self.request.headers:
                raise Refusal(fault(TIMEOUT_HEADER, "timeout"))
            body = await self._body(media_types) if media_types else b""
            if self._encoding in _GZIP:  # The queue goes by size, which gzip states at its end.
                self.call.size = min(int.from_bytes(body[-4:], "little"), MAX_REQUEST_BYTES)
            return body

        async def unpack(body: bytes) -> Received:
            body = _gunzip(body) if body and self._encoding in _GZIP else body
            return await decode(body) if decode else Received(body)

        if self._seconds is None:
            return await self._service.handle(self.call, fetch, unpack)
        try:
            async with asyncio.timeout(self._seconds):
                return await self._service.handle(self.call, fetch, unpack)
        except TimeoutError:
            return Refused(http_fault(504, "DEADLINE_EXCEEDED", "late"))

    async def pause(self) -> None:
        """Lets other calls in, between the pieces of a long decoding."""
        await self._service.pause(self.call)

    def turn_away(self, why: Fault) -> Refused:
        """In place of `ask`, so that the call is audited all the same."""
        return self._service.refuse(self.call, why)

    async def _body(self, media_types: Sequence[str]) -> bytes:
        request = self.request
        # Being strict here also keeps a web page from posting to a server on loopback.
        has_charset = ";" in request.headers.get("Content-Type", "") and request.charset
        if self.media_type not in media_types or (has_charset or "utf-8").lower() not in _UTF_8:
            known = ", ".join(media_types)
            raise Refusal(http_fault(415, "INVALID_ARGUMENT", "media_type", known=known))
        if self._encoding not in _PLAIN + _GZIP:
            raise Refusal(http_fault(415, "UNIMPLEMENTED", "compressed"))
        try:
            if request.content.is_eof():  # A small body arrives with its headers.
                return request.content.read_nowait()
            return await self._upload()
        except (web.RequestPayloadError, HttpProcessingError):
            raise Refusal(http_fault(400, "INVALID_ARGUMENT", "malformed")) from None
        except ConnectionError:
            raise asyncio.CancelledError from None  # the caller has gone

    async def _upload(self) -> bytes:
        request, body, began = self.request, bytearray(), monotonic()
        _check_size(request.content_length or 0)
        expects = request.headers.get("Expect", "").lower() == "100-continue"
        if expects and request.version == HttpVersion11 and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        try:
            while True:
                allowed = PATIENCE + len(body) / _SLOWEST_UPLOAD
                async with asyncio.timeout(began + allowed - monotonic()):
                    chunk = await request.content.readany()
                body += chunk
                Exchange._uploading += len(chunk)
                _check_size(len(body))
                if request.content.at_eof():
                    return bytes(body)
                if Exchange._uploading > _MOST_UPLOADING:
                    full = http_fault(
                        429, "RESOURCE_EXHAUSTED", "uploads", delay=_UPLOAD_RETRY_DELAY
                    )
                    raise Refusal(full._replace(retry_after=_UPLOAD_RETRY_DELAY))
        except TimeoutError:
            limit = {"seconds": PATIENCE, "rate": _SLOWEST_UPLOAD}
            raise Refusal(http_fault(408, "DEADLINE_EXCEEDED", "slow_body", **limit)) from None
        finally:
            Exchange._uploading -= len(body)
            body.clear()  # A traceback may keep this frame for a while.


def respond(call: Call, body: bytes, media_type: str, failure: Fault | None = None) -> web.Response:
    headers = {
        "Content-Type": media_type,
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
        "Server": "mindgate",
        REQUEST_ID_HEADER: call.request_id,
    }
    if failure is None:
        return web.Response(body=body, headers=headers)
    if failure.retry_after is not None:
        headers["Retry-After"] = str(math.ceil(failure.retry_after))
    status = failure.http_status or _HTTP_STATUSES[failure.code]
    return web.Response(body=body, status=status, headers=headers)


def http_fault(http_status: int, code: str, key: str, **values: object) -> Fault:
    return Fault(Message(f"http.{key}", **values), code=code, http_status=http_status)


def _gunzip(body: bytes) -> bytes:
    """Stops one byte past the limit, however far the body would expand."""
    stream = zlib.decompressobj(16 + zlib.MAX_WBITS)  # 16 selects gzip's framing
    with suppress(zlib.error):
        unpacked = stream.decompress(body, MAX_REQUEST_BYTES + 1)
        _check_size(len(unpacked))
        if stream.eof and not stream.unused_data:
            return unpacked
    raise Refusal(fault("request", "gzip"))


def _check_size(size: int) -> None:
    if size > MAX_REQUEST_BYTES:
        # gRPC's code for it, but not 429, which would have the caller send it again.
        raise Refusal(http_fault(413, "RESOURCE_EXHAUSTED", "too_large", most=MAX_REQUEST_BYTES))
