"""One gateway process. Its standard input is a socket to the supervisor.

It reads its settings there, reports its health there, and drains when that socket closes, as it
does when the supervisor stops or is killed.
"""

import asyncio
import gc
import logging
import signal
import socket
import sys
import time

import grpc
import uvloop
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from mindgate.core.errors import UserError
from mindgate.core.instruments import INSTRUMENTS, load
from mindgate.core.limits import MAX_REQUEST_BYTES
from mindgate.core.messages import load_every_section
from mindgate.process.health import REPORT_EVERY, Health
from mindgate.process.models import Models
from mindgate.process.settings import Settings
from mindgate.process.tls import Tls
from mindgate.service.admit.turns import Turns
from mindgate.service.record import logs, metrics, tracing
from mindgate.service.record.audit import AuditLog
from mindgate.service.service import Service
from mindgate.transport.grpc import SERVICE_NAME, add_service
from mindgate.transport.http import Router
from mindgate.transport.listener import Listener
from mindgate.triton.discovery import discover, join_address

_Status = health_pb2.HealthCheckResponse


async def work() -> None:
    reader, writer = await asyncio.open_connection(sock=socket.socket(fileno=sys.stdin.fileno()))
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, reader.feed_eof)
    settings = Settings.model_validate_json(await reader.readline())
    INSTRUMENTS.update(load(settings.instruments))
    if settings.otlp_endpoint:
        tracing.configure(settings.otlp_endpoint)
    models = Models(settings, turns := Turns())
    audit, tls = AuditLog(settings.audit_log, shared=settings.workers > 1), Tls(settings)
    traced = bool(settings.otlp_endpoint)
    service = Service(models.methods, turns, audit, settings.identities, traced)
    checks = health.aio.HealthServicer()
    server = _build_server(settings, service, checks, tls)
    router = Router(service)
    http = Listener(router, router.refuse_unrouted, tls.http_context, settings.max_connection_age)
    for pool in models.pools:
        _ = pool.spec.preprocessing  # loads jieba and the tokenizer
    load_every_section()
    gc.freeze()  # or every full collection walks all that was loaded
    gc.set_threshold(20_000)  # a call's objects die young, without the collector's help
    own = Health(models, audit, tls)

    async def report_health() -> None:
        while True:
            report = own.report()
            for name, count in report.up.items():
                metrics.REPLICAS_UP.labels(name).set(count)
            ready = all(report.up.values())
            for name, up in {"": ready, SERVICE_NAME: ready, **report.up}.items():
                well = up and not report.faults
                await checks.set(name, _Status.SERVING if well else _Status.NOT_SERVING)
            writer.write(report.model_dump_json().encode() + b"\n")
            await asyncio.sleep(REPORT_EVERY)

    async with asyncio.TaskGroup() as group:
        credentials = tls.triton_credentials
        finding = group.create_task(discover(settings.tritons, credentials, models.pools))
        # The first caller should not meet a model that is up and merely not yet probed.
        patience, live = time.monotonic() + 3, models.live.values()
        while not all(pool.up() for pool in live) and time.monotonic() < patience:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        await server.start()
        if settings.http_port is not None:
            http.start(settings.host, settings.http_port)
        reporting = group.create_task(report_health())
        watching = group.create_task(own.tritons.watch())
        shadowing = group.create_task(models.shadow())
        await _until_closed(reader)
        for task in (reporting, watching, shadowing):
            task.cancel()
        await checks.enter_graceful_shutdown()
        seconds = settings.drain_seconds
        await asyncio.gather(_drain(server, service, seconds), http.stop(seconds))
        finding.cancel()


def _build_server(
    settings: Settings, service: Service, checks: health_pb2_grpc.HealthServicer, tls: Tls
) -> grpc.aio.Server:
    server = grpc.aio.server(
        options=[
            ("grpc.so_reuseport", 1),
            ("grpc.enable_channelz", 0),
            ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
            ("grpc.max_connection_age_ms", round(settings.max_connection_age * 1000)),
        ]
    )
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    services = [SERVICE_NAME, health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(services, server)
    add_service(server, service)
    address = join_address(settings.host, settings.port)
    if credentials := tls.server_credentials():
        server.add_secure_port(address, credentials)
    else:
        server.add_insecure_port(address)
    return server


async def _until_closed(reader: asyncio.StreamReader) -> None:
    try:
        await reader.read()
    except ConnectionError:
        return


async def _drain(server: grpc.aio.Server, service: Service, seconds: float) -> None:
    # gRPC cancels a call that crosses its request to reconnect. So callers who wait for each reply
    # are kept waiting until that request has reached them.
    service.flowing.clear()
    await asyncio.sleep(0.3)
    asyncio.get_running_loop().call_later(0.1, service.flowing.set)
    await server.stop(grace=seconds)


if __name__ == "__main__":
    logs.configure()
    try:
        uvloop.run(work())
    except UserError as error:  # such as a file that has changed since the server started
        logging.getLogger(__name__).error("A gateway worker cannot start: %s", error)
        sys.exit(1)
