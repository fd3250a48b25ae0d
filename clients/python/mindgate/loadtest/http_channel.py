"""Carries the load test's calls as JSON over HTTP/1.1, in the guise of a gRPC channel.

It reads only replies that state their length, as Mindgate's do. A general HTTP client costs more
CPU a call than the server does, and would measure itself.
"""

import asyncio
import json
import re
import threading
from collections.abc import Callable, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Self

import grpc
from google.protobuf import json_format
from google.rpc import error_details_pb2  # noqa: F401  (for the details of a row's error)

from mindgate.client import Connection
from mindgate.core.errors import UserError
from mindgate.loadtest.calls import Call
from mindgate.v1 import screening_pb2 as pb

_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)")
# A reply with none of these has nothing that the load test counts, and so is not parsed.
_SIGNS = (b'"error"', b'"abstention"', b"MODEL_UNAVAILABLE")
_Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class _Reply:
    """The part of a gRPC future that the driver uses."""

    def __init__(self, start: Callable[["_Reply"], object]) -> None:
        self._start = start
        self.status, self.body = grpc.StatusCode.OK, b""

    def add_done_callback(self, done: Callable[["_Reply"], None]) -> None:
        self.done = done
        self._start(self)  # only now, so that it cannot end unheard

    def code(self) -> grpc.StatusCode:
        return self.status

    def result(self) -> bytes:
        return self.body


class HttpChannel:
    """Has a connection for each call in flight, and keeps them open."""

    def __init__(self, connection: Connection, calls: Sequence[Call]) -> None:
        self._target = connection.target
        self._tls = connection.ssl_context()
        self._requests = {(call.method, call.payload): self._request(call) for call in calls}
        self._idle: list[_Stream] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def open(self, timeout: float) -> None:
        """Connects before the clock starts. Any reply will do."""
        request = f"GET / HTTP/1.1\r\nHost: {self._target}\r\n\r\n".encode()
        try:
            asyncio.run_coroutine_threadsafe(self._send(request), self._loop).result(timeout)
        except (OSError, EOFError, ValueError) as error:
            why = getattr(error, "strerror", None) or "it gave no HTTP reply"
            raise UserError(f"{self._target} cannot be reached over HTTP: {why}") from None

    def ask(self, call: Call, timeout: float) -> bytes:
        """One call's JSON, outside the test."""
        self.open(timeout)
        head, body = self._request(call)
        sending = self._send(b"%b\r\n%b" % (head, body))
        is_ok, reply = asyncio.run_coroutine_threadsafe(sending, self._loop).result(timeout)
        if not is_ok:
            raise UserError(f"{self._target} refused {call.method}.")
        return reply

    def unary_unary(self, method: str) -> SimpleNamespace:
        def future(payload: bytes, timeout: float) -> _Reply:
            head, body = self._requests[method, payload]
            request = b"%bConnect-Timeout-Ms: %d\r\n\r\n%b" % (head, timeout * 1000, body)
            return _Reply(partial(self._start, method, request, timeout))

        return SimpleNamespace(future=future)

    def _request(self, call: Call) -> tuple[bytes, bytes]:
        message = getattr(pb, f"{call.method.rpartition('/')[2]}Request").FromString(call.payload)
        fields = json_format.MessageToDict(message)
        body = json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode()
        head = (
            f"POST {call.method} HTTP/1.1\r\nHost: {self._target}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        )
        return head.encode(), body

    def _start(self, method: str, request: bytes, timeout: float, reply: _Reply) -> None:
        if threading.current_thread() is not self._thread:
            self._loop.call_soon_threadsafe(self._start, method, request, timeout, reply)
            return
        task = self._loop.create_task(self._call(method, request, timeout, reply))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _call(self, method: str, request: bytes, seconds: float, reply: _Reply) -> None:
        try:
            async with asyncio.timeout(seconds):
                is_ok, body = await self._send(request)
            if not is_ok:
                reply.status = grpc.StatusCode[json.loads(body)["code"].upper()]
            elif any(sign in body for sign in _SIGNS):
                response = getattr(pb, f"{method.rpartition('/')[2]}Response")()
                reply.body = json_format.Parse(body, response, True).SerializeToString()
        except TimeoutError:
            reply.status = grpc.StatusCode.DEADLINE_EXCEEDED
        except (OSError, EOFError):
            reply.status = grpc.StatusCode.UNAVAILABLE
        except (ValueError, KeyError, json_format.ParseError):  # such as a proxy's own error page
            reply.status = grpc.StatusCode.UNKNOWN
        reply.done(reply)

    async def _send(self, request: bytes) -> tuple[bool, bytes]:
        while self._idle and self._idle[-1][0].at_eof():
            self._idle.pop()[1].close()
        if self._idle:
            reader, writer = self._idle.pop()
        else:
            host, _, port = self._target.rpartition(":")
            reader, writer = await asyncio.open_connection(host.strip("[]"), port, ssl=self._tls)
        try:
            writer.write(request)
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            if not (length := _LENGTH.search(head)):
                raise ValueError("a reply of no stated length")
            body = await reader.readexactly(int(length[1]))
        except BaseException:
            writer.close()
            raise
        if b"\r\nconnection: close" in head:
            writer.close()
        else:
            self._idle.append((reader, writer))
        return head.startswith(b"http/1.1 200"), body

    async def _close(self) -> None:
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        for _, writer in self._idle:
            writer.transport.abort()
