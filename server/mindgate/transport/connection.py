"""One HTTP connection: who is calling, what they still wait for, and by when they must be heard."""

import asyncio
import ipaddress
from collections.abc import Callable, Iterator
from contextlib import suppress
from time import monotonic
from typing import Any, cast

from aiohttp import EMPTY_PAYLOAD, StreamReader, web
from aiohttp.http import HttpRequestParser

from mindgate.triton.discovery import join_address

# Seconds that a caller is given.
PATIENCE = 5.0  # to finish a request's headers, and before its body must keep up a rate
TO_BEGIN = 10.0  # for a TLS handshake, and then to begin the first request
_TO_HALF_CLOSE = 1.0
_READ_BUFFER = 1 << 16

# For a request with no sound headers, by HTTP status.
Refuse = Callable[["Connection", int], web.Response]


class Connection(web.RequestHandler):
    def __init__(self, server: web.Server, refuse: Refuse) -> None:
        loop = asyncio.get_running_loop()
        super().__init__(
            server,
            loop=loop,
            access_log=None,  # type: ignore[arg-type]
            read_bufsize=_READ_BUFFER,
            lingering_time=PATIENCE,
        )
        # This parser stops after each request. aiohttp's own reads on, and if what follows is
        # malformed it drops the sound requests that came in the same packet.
        self._parser = HttpRequestParser(
            self,
            loop,
            _READ_BUFFER,
            payload_exception=web.RequestPayloadError,
            auto_decompress=False,
            max_msg_queue_size=1,
        )
        self._refuse = refuse
        self._last_body: StreamReader = EMPTY_PAYLOAD
        self.opened = self._heard = monotonic()
        self.due = self.opened + TO_BEGIN
        self.is_idle = True
        self.is_half_closed = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._wire = cast(asyncio.Transport, transport)  # aiohttp forgets it on closing
        host, port, *_ = transport.get_extra_info("peername") or ("", 0)
        self.peer = f"ipv{6 if ':' in host else 4}:{join_address(host, port)}"  # as gRPC's
        self.names = [*_certified_names(transport.get_extra_info("peercert") or {})]

    def data_received(self, data: bytes) -> None:
        self._heard = monotonic()
        if self.is_idle and data:
            self.is_idle, self.due = False, self._heard + PATIENCE
        super().data_received(data)
        self.parse_on()

    def parse_on(self) -> None:
        """Queues the requests that the parser has stopped before, while there is room."""
        parsed = -1
        while parsed < (parsed := len(self._messages)) < self._max_msg_queue_size:
            super().data_received(b"")
        if self._messages:
            _, self._last_body = self._messages[-1]

    def eof_received(self) -> bool:  # type: ignore[override]
        """Whether to stay open and reply.

        A caller who has finished sending looks the same as one who has hung up. The first says so
        right after its request, and the second after waiting in vain.
        """
        if not self._last_body.is_eof():  # That call ends, and those before it are still answered.
            self._last_body.set_exception(asyncio.CancelledError())
        self.is_half_closed = (
            not self.is_idle
            and monotonic() < self._heard + _TO_HALF_CLOSE
            and self._wire.can_write_eof()  # which the event loop's TLS cannot
        )
        return self.is_half_closed

    def handle_error(
        self, request: web.BaseRequest, status: int = 500, exc: Any = None, message: Any = None
    ) -> web.StreamResponse:
        """In place of aiohttp's, which quotes the offending line."""
        if status >= 500:
            self.log_exception("An HTTP request failed unexpectedly.", exc_info=exc)
        response = self._refuse(self, status)
        response.force_close()
        return response

    def expire(self) -> None:
        if self._wire.is_closing() or not self.has_sent_all:
            self._wire.abort()
            return
        if not self.is_idle:
            response = self._refuse(self, 408)
            body = cast(bytes, response.body)
            headers = {**response.headers, "Content-Length": len(body), "Connection": "close"}
            lines = [f"HTTP/1.1 {response.status} {response.reason}"]
            lines += [f"{name}: {value}" for name, value in headers.items()]
            self._wire.write("\r\n".join([*lines, "", ""]).encode() + body)
        self.force_close()

    @property
    def has_pipelined(self) -> bool:
        """Whether another request waits behind the one that is being answered."""
        return bool(self._messages)

    @property
    def has_sent_all(self) -> bool:
        return not self._wire.get_write_buffer_size()


def _certified_names(certificate: dict[str, Any]) -> Iterator[str]:
    """The names that gRPC would take from it: the alternative ones, and the first common name."""
    for kind, name in certificate.get("subjectAltName", ()):
        if kind in ("DNS", "URI", "email"):
            yield name
        elif kind == "IP Address":
            with suppress(ValueError):
                yield str(ipaddress.ip_address(name.strip()))
    subject = (pair for part in certificate.get("subject", ()) for pair in part)
    yield from [name for key, name in subject if key == "commonName"][:1]
