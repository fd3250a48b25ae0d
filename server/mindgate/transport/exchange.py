"""Takes one HTTP request to the service: its caller, its deadline and its body, within limits."""

import asyncio
import math
from collections.abc import Sequence
from time import monotonic
from typing import cast

from aiohttp import HttpVersion11, web
from aiohttp.http import HttpProcessingError
from google.rpc import code_pb2, error_details_pb2
from google.rpc.status_pb2 import Status

from mindgate.core.errors import Overloaded, Unreadable
from mindgate.core.limits import MAX_REQUEST_BYTES
from mindgate.core.messages import Message
from mindgate.service.call import REQUEST_ID_HEADER, Call
from mindgate.service.service import Decode, Service
from mindgate.service.statuses import status_of
from mindgate.transport.json_text import fault
from mindgate.transport.listener import PATIENCE, Connection

TIMEOUT_HEADER = "Connect-Timeout-Ms"
# The Connect protocol's, for the codes that the service gives.
_HTTP_STATUSES: dict[int, int] = {
    code_pb2.INVALID_ARGUMENT: 400,
    code_pb2.PERMISSION_DENIED: 403,
    code_pb2.RESOURCE_EXHAUSTED: 429,
    code_pb2.INTERNAL: 500,
    code_pb2.UNAVAILABLE: 503,
    code_pb2.DEADLINE_EXCEEDED: 504,
}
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
        self.http_status = 0  # of a refusal, where HTTP has a more exact one than its code's

    async def ask(
        self, decode: Decode | None = None, media_types: Sequence[str] = ()
    ) -> bytes | Status:
        """The service's reply to what `decode` makes of the body, or else to an empty request.

        The body is not read until the service has let the call in.
        """

        async def fetch() -> bytes:
            if self._seconds is None and TIMEOUT_HEADER in self.request.headers:
                raise fault(TIMEOUT_HEADER, "timeout")
            try:
                return await self._body(media_types) if decode else b""
            except Unreadable as error:
                self.http_status = error.http_status
                raise

        if self._seconds is None:
            return await self._service.handle(self.call, fetch, decode)
        try:
            async with asyncio.timeout(self._seconds):
                return await self._service.handle(self.call, fetch, decode)
        except TimeoutError:
            return self.refusal(Unreadable(504, "DEADLINE_EXCEEDED", Message("http.late")))

    def refusal(self, error: Unreadable) -> Status:
        self.http_status = error.http_status
        return status_of(error, self.call.language)

    def respond(self, body: bytes, media_type: str, failure: Status | None = None) -> web.Response:
        headers = {
            "Content-Type": media_type,
            "Cache-Control": "no-store",
            "X-Content-Type-Options": "nosniff",
            "Server": "mindgate",
            REQUEST_ID_HEADER: self.call.request_id,
        }
        if failure is None:
            return web.Response(body=body, headers=headers)
        retry = error_details_pb2.RetryInfo()
        if any(detail.Unpack(retry) for detail in failure.details):
            headers["Retry-After"] = str(math.ceil(retry.retry_delay.ToMilliseconds() / 1000))
        status = self.http_status or _HTTP_STATUSES[failure.code]
        return web.Response(body=body, status=status, headers=headers)

    async def _body(self, media_types: Sequence[str]) -> bytes:
        request = self.request
        # Being strict here also keeps a web page from posting to a server on loopback.
        has_charset = ";" in request.headers.get("Content-Type", "") and request.charset
        if self.media_type not in media_types or (has_charset or "utf-8").lower() != "utf-8":
            wrong = Message("http.media_type", known=", ".join(media_types))
            raise Unreadable(415, "INVALID_ARGUMENT", wrong)
        if request.headers.get("Content-Encoding", "identity").lower() != "identity":
            raise Unreadable(415, "UNIMPLEMENTED", Message("http.compressed"))
        try:
            if request.content.is_eof():  # as a small one has, with its headers
                return request.content.read_nowait()
            return await self._upload()
        except (web.RequestPayloadError, HttpProcessingError):
            raise Unreadable(400, "INVALID_ARGUMENT", Message("http.malformed")) from None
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
                    crowded = Message("http.uploads", delay=_UPLOAD_RETRY_DELAY)
                    raise Overloaded(crowded, _UPLOAD_RETRY_DELAY)
        except TimeoutError:
            slow = Message("http.slow_body", seconds=PATIENCE, rate=_SLOWEST_UPLOAD)
            raise Unreadable(408, "DEADLINE_EXCEEDED", slow) from None
        finally:
            Exchange._uploading -= len(body)
            body.clear()  # A traceback may keep this frame for a while.


def _check_size(size: int) -> None:
    if size > MAX_REQUEST_BYTES:
        # gRPC's code for it, but not 429, which would have the caller send it again.
        too_large = Message("http.too_large", most=MAX_REQUEST_BYTES)
        raise Unreadable(413, "RESOURCE_EXHAUSTED", too_large)
