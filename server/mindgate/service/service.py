"""What every transport calls: access, admission, audit, metrics and a trace around each method."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Set
from functools import cache

from google.rpc import code_pb2
from google.rpc.status_pb2 import Status

from mindgate.core.errors import InvalidInput, NotAllowed, Unavailable
from mindgate.core.messages import Message
from mindgate.service import metrics, tracing
from mindgate.service.audit import AuditLog
from mindgate.service.call import Call
from mindgate.service.collector import Collector
from mindgate.service.line import LARGE, Line
from mindgate.service.methods import Method
from mindgate.service.statuses import status_of

_counter = cache(metrics.REQUESTS.labels)  # looking labels up costs more than counting

Fetch = Callable[[], Awaitable[bytes]]
Decode = Callable[[bytes], bytes]


class Service:
    def __init__(
        self, methods: Mapping[str, Method], audit: AuditLog, identities: Set[str], traced: bool
    ) -> None:
        self.methods = methods
        self.identities = identities  # empty where anyone may call
        self.flowing = asyncio.Event()  # cleared for a moment at shutdown
        self.flowing.set()
        self._line = Line()
        self._collector = Collector()
        self._audit = audit
        self._traced = traced
        self._seconds = {name: metrics.REQUEST_SECONDS.labels(name) for name in methods}
        for name in methods:
            _counter(name, "OK")

    async def handle(
        self, call: Call, body: bytes | Fetch, decode: Decode | None = None
    ) -> bytes | Status:
        """The method's response in protobuf's encoding, or the status of its failure.

        `body` is the request or else fetches it, and `decode` turns it into that encoding. They
        run only for a call that is let in, and may raise a Refusal. Cancel this if the caller goes.
        """
        if not self._traced:
            return await self._handle(call, body, decode)
        with tracing.call_span(call):
            return await self._handle(call, body, decode)

    async def _handle(
        self, call: Call, body: bytes | Fetch, decode: Decode | None
    ) -> bytes | Status:
        method = self.methods[call.method]
        self._line.arrivals += 1
        reply: bytes | Status
        try:
            if self.identities:
                self._authorize(call)
            if not self.flowing.is_set():
                await self.flowing.wait()
            if not isinstance(body, bytes):
                self._refuse_unread(method, call)
                body = await body()
            self._collector.count(body)
            if len(body) > LARGE and call.is_batch:
                await self._line.wait(len(body), call)
            if method.admission:  # again, since time has passed
                method.admission.check(call)
            if decode:
                body = decode(body)
            if len(body) > method.max_bytes:
                too_large = Message("refusal.bytes", most=method.max_bytes, count=len(body))
                raise InvalidInput("requests" if call.is_batch else method.bulk, too_large)
            reply = await method.run(body, call)
        except asyncio.CancelledError:
            # The client's timer starts a little before ours.
            late = time.monotonic() > call.deadline - 0.005
            call.status = "DEADLINE_EXCEEDED" if late else "CANCELLED"
            self._record(call)
            raise
        except Exception as error:
            reply = status_of(error, call.language)
        if not isinstance(reply, bytes):
            call.status = code_pb2.Code.Name(reply.code)
        return self._record(call) or reply

    def _authorize(self, call: Call) -> None:
        allowed = [name for name in call.names if name in self.identities]
        call.caller = (allowed or call.names or [call.caller])[0]
        if not allowed:
            raise NotAllowed(Message("refusal.not_allowed"))

    def _refuse_unread(self, method: Method, call: Call) -> None:
        """This costs least. It spares the methods whose small requests may need no queue at all."""
        if method.admission:
            method.admission.check(call)
            if call.is_batch:
                self._line.admission.check(call)

    def _record(self, call: Call) -> Status | None:
        """Gives a failure if the call cannot be audited: no result leaves without a record."""
        try:
            self._audit.write(call)
        except OSError:  # The health check logs the cause, once.
            call.status = "UNAVAILABLE"
            return status_of(Unavailable(Message("refusal.no_audit")), call.language)
        finally:
            _counter(call.method, call.status).inc()
        if call.status == "OK":
            self._seconds[call.method].observe(time.monotonic() - call.started)
        return None
