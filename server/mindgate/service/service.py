"""What every transport calls: access, admission, audit, metrics and a trace around each method."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Set
from functools import cache

from google.protobuf.message import Message as Proto

from mindgate.core.errors import Fault, Refusal
from mindgate.core.messages import Message
from mindgate.service.admit.turns import Turns
from mindgate.service.call import Call
from mindgate.service.methods import Method, Refused
from mindgate.service.record import metrics, tracing
from mindgate.service.record.audit import AuditLog
from mindgate.service.respond.errors import fault_of
from mindgate.service.validate.decoding import Received

_counter = cache(metrics.REQUESTS.labels)  # looking labels up costs more than counting

Fetch = Callable[[], Awaitable[bytes]]
Decode = Callable[[bytes], Awaitable[Received]]


class Service:
    def __init__(
        self,
        methods: Mapping[str, Method],
        turns: Turns,
        audit: AuditLog,
        identities: Set[str],
        traced: bool,
    ) -> None:
        self.methods = methods
        self.identities = identities  # empty where anyone may call
        self.flowing = asyncio.Event()  # cleared for a moment at shutdown
        self.flowing.set()
        self.pause = turns.pause  # for a `decode` that takes long
        self._turns = turns
        self._audit = audit
        self._traced = traced
        self._seconds = {name: metrics.REQUEST_SECONDS.labels(name) for name in methods}
        for name in methods:
            _counter(name, "OK")

    async def handle(
        self, call: Call, fetch: Fetch, decode: Decode | None = None
    ) -> Proto | Refused:
        """`fetch` gives the request of a caller who is allowed, and `decode` reads one that is not
        protobuf, in the call's turn. Both may raise a Refusal. Cancel this if the caller goes."""
        if not self._traced:
            return await self._handle(call, fetch, decode)
        with tracing.call_span(call):
            return await self._handle(call, fetch, decode)

    def refuse(self, call: Call, fault: Fault) -> Refused:
        """Records a call that its transport could not bring to a method."""
        try:
            if self.identities:
                self._authorize(call)
        except Refusal as refusal:
            fault = refusal.fault
        call.status = fault.code
        return self._record(call) or Refused(fault)

    async def _handle(self, call: Call, fetch: Fetch, decode: Decode | None) -> Proto | Refused:
        method = self.methods[call.method]
        try:
            body = await self._let_in(call, fetch)
            await self._turns.begin(call)
            if call.refusal and not body:
                raise Refusal(call.refusal)
            if method.admission:
                method.admission.check(call)
            request = await decode(body) if decode else Received(body)
            if method.max_bytes and (size := len(request.encoded)) > method.max_bytes:
                too_large = Message("refusal.bytes", most=method.max_bytes, count=size)
                raise Refusal(Fault(too_large, "requests" if call.is_batch else "answers"))
            reply = await method.answer(request, call)
        except asyncio.CancelledError:
            # The client's timer starts a little before ours.
            late = time.monotonic() > call.deadline - 0.005
            call.status = "DEADLINE_EXCEEDED" if late else "CANCELLED"
            self._record(call)
            raise
        except Exception as error:
            reply = Refused(fault_of(error))
        if isinstance(reply, Refused):
            call.status = reply.fault.code
        return self._record(call) or reply

    async def _let_in(self, call: Call, fetch: Fetch) -> bytes:
        """The request. That of a refused call is dropped, unless it is to be skimmed."""
        body = b""
        try:
            if self.identities:
                self._authorize(call)
            if not self.flowing.is_set():
                await self.flowing.wait()
            body = await fetch()
            call.size = max(call.size, len(body))
            self._turns.check(call)
        except Refusal as refusal:
            call.refusal = refusal.fault
            return body if call.size <= self.methods[call.method].skimmed_bytes else b""
        return body

    def _authorize(self, call: Call) -> None:
        allowed = [name for name in call.names if name in self.identities]
        call.caller = (allowed or call.names or [call.caller])[0]
        if not allowed:
            raise Refusal(Fault(Message("refusal.not_allowed"), code="PERMISSION_DENIED"))

    def _record(self, call: Call) -> Refused | None:
        """Gives a failure if the call cannot be audited: no result leaves without a record."""
        try:
            self._audit.write(call)
        except OSError:  # The health check logs the cause, once.
            call.status = "UNAVAILABLE"
            return Refused(Fault(Message("refusal.no_audit"), code=call.status))
        finally:
            _counter(call.method, call.status).inc()
        if call.status == "OK":
            self._seconds[call.method].observe(time.monotonic() - call.started)
        return None
