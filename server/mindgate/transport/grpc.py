"""The service over gRPC."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from typing import Any, TypeAlias

import grpc
from google.protobuf.message import Message as Proto
from grpc_status import rpc_status

from mindgate.core.errors import Fault
from mindgate.core.messages import Message
from mindgate.service.call import REQUEST_ID_HEADER, UNKNOWN_METHOD, Call
from mindgate.service.methods import Refused
from mindgate.service.respond.errors import status_of
from mindgate.service.service import Service
from mindgate.v1 import screening_pb2

SERVICE_NAME = screening_pb2.DESCRIPTOR.services_by_name["ScreeningService"].full_name

Context = grpc.aio.ServicerContext[bytes, bytes]
Handler: TypeAlias = "grpc.RpcMethodHandler[Any, Any]"


def add_service(server: grpc.aio.Server, service: Service) -> None:
    """Add it last, since it refuses every method that nothing before it serves."""
    # Each takes a stream of bytes, which looks the same on the wire as one message. So a request
    # that is too large, or does not parse, reaches the service and is audited.
    handlers: dict[str, Handler] = {
        name: grpc.stream_unary_rpc_method_handler(partial(_answer, service, name))
        for name in (*service.methods, UNKNOWN_METHOD)
    }
    server.add_generic_rpc_handlers([_Router(handlers)])
    # gRPC hands over new calls in order, from a line for each registered method and one for the
    # rest. Batches must not hold up single calls there, but each line makes every call dearer.
    batches = {name: handlers[name] for name in service.methods if name.startswith("Batch")}
    server.add_registered_method_handlers(SERVICE_NAME, batches)


class _Router(grpc.GenericRpcHandler):
    def __init__(self, handlers: dict[str, Handler]) -> None:
        self._by_path = {f"/{SERVICE_NAME}/{name}": each for name, each in handlers.items()}
        self._unknown = handlers[UNKNOWN_METHOD]

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> Handler:
        return self._by_path.get(handler_call_details.method, self._unknown)


async def _answer(
    service: Service, method: str, _: AsyncIterator[bytes], context: Context
) -> bytes:
    headers: dict[str, object] = dict(context.invocation_metadata() or ())
    names = _certified_names(context) if service.identities else ()
    call = Call(method, context.peer(), headers, context.time_remaining(), names, "grpc")
    reply: Proto | Refused
    if method == UNKNOWN_METHOD:
        reply = service.refuse(call, Fault(Message("refusal.method"), code="UNIMPLEMENTED"))
    else:
        reply = await service.handle(call, partial(_read, context))
    trailers = ((REQUEST_ID_HEADER, call.request_id),)
    if not isinstance(reply, Refused):
        context.set_trailing_metadata(trailers)
        return reply.SerializeToString()
    status = rpc_status.to_status(status_of(reply.fault, call.language, reply.findings))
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


def _certified_names(context: Context) -> list[str]:
    """The alternative names and the common name in the caller's verified certificate."""
    auth, fields = context.auth_context(), ("x509_subject_alternative_name", "x509_common_name")
    return [name.decode(errors="replace") for field in fields for name in auth.get(field, ())]
