"""HTTP connections: accepting them, with TLS or not, closing those that stall, and draining."""

import asyncio
import math
import resource
import socket
import ssl
from collections.abc import Awaitable, Callable
from contextlib import suppress
from time import monotonic
from typing import cast

from aiohttp import web

from mindgate.transport.connection import TO_BEGIN, Connection, Refuse

# Seconds that a caller is given.
_IDLE = 75.0  # to take a reply and begin another request: longer than most proxies keep one idle
_WHILE_DRAINING = 0.5  # for a request that was already on its way
_SWEEP_EVERY = 0.25
# With so many requests unanswered, new connections wait in the kernel. Otherwise a caller that
# opens one for each waiting call would have the worker do nothing but take and refuse them.
_MOST_UNANSWERED = 2_000

Handler = Callable[[web.BaseRequest], Awaitable[web.Response]]


class _Server(web.Server):
    @property
    def connection_count(self) -> int:
        return len(self._connections)  # `connections` would copy them all


class Listener:
    def __init__(
        self,
        handler: Handler,
        refuse: Refuse,
        tls: Callable[[], ssl.SSLContext | None],
        max_age: float,
    ) -> None:
        """`tls` is asked for each connection, so that renewed certificates take effect at once."""
        self._handler, self._refuse, self._tls, self._max_age = handler, refuse, tls, max_age
        self._server = _Server(self._handle, handler_cancellation=True)
        self._handshakes: set[asyncio.Task[None]] = set()
        self._unanswered = 0
        self._is_draining = False
        self._sweeping: asyncio.Task[None] | None = None

    def start(self, host: str, port: int) -> None:
        is_v6 = ":" in host
        self._socket = socket.create_server(
            (host, port),
            family=socket.AF_INET6 if is_v6 else socket.AF_INET,
            backlog=socket.SOMAXCONN,
            reuse_port=True,  # the workers share it
            dualstack_ipv6=is_v6,
        )
        self._socket.setblocking(False)
        self._listen()
        self._sweeping = asyncio.create_task(self._sweep())

    async def stop(self, grace: float) -> None:
        """Answers every request that has begun to arrive, for up to `grace` seconds."""
        if not self._sweeping:
            return  # never started
        self._is_draining = True
        while self._accept():  # Closing the socket would reset those that wait in its queue.
            pass
        asyncio.get_running_loop().remove_reader(self._socket)
        self._socket.close()
        give_up = monotonic() + grace
        while (self._handshakes or self._connections) and monotonic() < give_up:
            for connection in self._connections:
                if connection.is_idle and connection.has_sent_all:
                    connection.due = min(connection.due, monotonic() + _WHILE_DRAINING)
            await asyncio.sleep(0.02)
        self._sweeping.cancel()
        await self._server.shutdown(0.1)

    @property
    def _connections(self) -> list[Connection]:
        return cast(list[Connection], self._server.connections)

    def _listen(self) -> None:
        if not self._is_draining:
            asyncio.get_running_loop().add_reader(self._socket, self._accept)

    def _accept(self) -> bool:
        """Takes one connection, if one waits and there is room for it."""
        # Not the loop's own server, whose one TLS context would go on resuming the sessions of an
        # authority that has since been replaced.
        if not self._has_room():
            self._pause()
            return False
        try:
            accepted, _ = self._socket.accept()
        except (BlockingIOError, ConnectionError):
            return False
        except OSError:  # out of descriptors, which the health check reports
            self._pause()
            return False
        self._handshakes.add(task := asyncio.create_task(self._open(accepted)))
        task.add_done_callback(self._handshakes.discard)
        return True

    def _has_room(self) -> bool:
        """Half of the file descriptors are left for gRPC, Triton and the audit log."""
        descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        held = self._server.connection_count + len(self._handshakes)
        return held < descriptors // 2 and self._unanswered < _MOST_UNANSWERED

    def _pause(self) -> None:
        asyncio.get_running_loop().remove_reader(self._socket)
        asyncio.get_running_loop().call_later(0.1, self._listen)

    async def _open(self, accepted: socket.socket) -> None:
        context = self._tls()
        with suppress(OSError):  # a caller that hung up, or whose certificate is refused
            await asyncio.get_running_loop().connect_accepted_socket(
                lambda: Connection(self._server, self._refuse),
                accepted,
                ssl=context,
                ssl_handshake_timeout=TO_BEGIN if context else None,
                ssl_shutdown_timeout=1.0 if context else None,
            )

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        connection = cast(Connection, request.protocol)
        connection.is_idle, connection.due = False, math.inf
        self._unanswered += 1
        try:
            response = await self._handler(request)
        finally:
            self._unanswered -= 1
        connection.parse_on()
        now, is_read, is_last = monotonic(), request.content.is_eof(), not connection.has_pipelined
        # While the rest of a refused body is thrown away, no other request can be beginning.
        connection.is_idle, connection.due = is_read and is_last, now + _IDLE
        is_ending = self._is_draining or connection.is_half_closed
        if (is_ending and is_last) or not is_read or now > connection.opened + self._max_age:
            response.force_close()
        return response

    async def _sweep(self) -> None:
        """One timer for all, since setting one for each request would slow every call."""
        while True:
            # As of before the sleep, so that a pause of our own is not held against a caller.
            then = monotonic()
            await asyncio.sleep(_SWEEP_EVERY)
            for connection in self._connections:
                if connection.due < then:
                    connection.expire()
