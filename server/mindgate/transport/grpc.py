"""The service over gRPC."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

import grpc
from grpc_status import rpc_status

from mindgate.service.call import REQUEST_ID_HEADER, Call
from mindgate.service.methods import Refused
from mindgate.service.respond.errors import status_of
from mindgate.service.service import Fetch, Service
from mindgate.transport.gathering import Gathering, Refusals
from mindgate.v1 import screening_pb2

SERVICE_NAME = screening_pb2.DESCRIPTOR.services_by_name["ScreeningService"].full_name

Context = grpc.aio.ServicerContext[bytes, bytes]
Answer = Callable[[bytes | Fetch, Context], Awaitable[bytes]]


def handlers(service: Service) -> grpc.GenericRpcHandler:
    # They take bytes, so that a request that does not parse is refused and audited too.
    answer = partial(_answer, service, Refusals())
    by_name = {
        name: (_gathered if name == "Screen" else _unread)(partial(answer, name))
        for name in service.methods
    }
    return grpc.method_handlers_generic_handler(SERVICE_NAME, by_name)


def _unread(answer: Answer) -> "grpc.RpcMethodHandler[bytes, bytes]":
    """Taken as a stream, which looks the same on the wire, a request can be refused unread."""

    async def handle(_: AsyncIterator[bytes], context: Context) -> bytes:
        return await answer(partial(_read, context), context)

    return grpc.stream_unary_rpc_method_handler(handle)


def _gathered(answer: Answer) -> "grpc.RpcMethodHandler[bytes, bytes]":
    """For many small calls that may need no model, whose batcher would otherwise gather them."""
    gathering = Gathering()

    async def handle(request: bytes, context: Context) -> bytes:
        if turn := gathering.join():
            try:
                await turn
            except asyncio.CancelledError:
                return await answer(_gone, context)  # for its audit record
        reply = await answer(request, context)
        if turn:
            await asyncio.sleep(0)  # the rest of those gathered go before gRPC's sending does
        return reply

    return grpc.unary_unary_rpc_method_handler(handle)


async def _answer(
    service: Service, refusals: Refusals, method: str, body: bytes | Fetch, context: Context
) -> bytes:
    headers: dict[str, object] = dict(context.invocation_metadata() or ())
    names = _certified_names(context) if service.identities else ()
    call = Call(method, context.peer(), headers, context.time_remaining(), names)
    reply = await service.handle(call, body)
    trailers = ((REQUEST_ID_HEADER, call.request_id),)
    if not isinstance(reply, Refused):
        context.set_trailing_metadata(trailers)
        return reply.SerializeToString()
    status = rpc_status.to_status(status_of(reply.fault, call.language, reply.findings))
    if status.code is grpc.StatusCode.RESOURCE_EXHAUSTED:
        await refusals.gather()
    try:
        await context.abort(status.code, status.details, trailers + status.trailing_metadata)
    except grpc.aio.AbortError as aborted:
        # The call keeps this error, whose frames keep the call and its request: a cycle, and
        # hundreds would pile up between collections. gRPC raises it again when we return.
        aborted.__traceback__ = None
    return b""


async def _read(context: Context) -> bytes:
    if not isinstance(request := await context.read(), bytes):
        raise asyncio.CancelledError  # The caller has gone, or gRPC has refused it as too large.
    return request


async def _gone() -> bytes:
    raise asyncio.CancelledError


def _certified_names(context: Context) -> list[str]:
    """The alternative names and the common name in the caller's verified certificate."""
    auth, fields = context.auth_context(), ("x509_subject_alternative_name", "x509_common_name")
    return [name.decode(errors="replace") for field in fields for name in auth.get(field, ())]
