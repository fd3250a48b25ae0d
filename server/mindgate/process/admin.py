"""Plain HTTP for orchestrators and Prometheus. It needs no certificate, and shows no results."""

import errno
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread
from typing import Any

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, generate_latest

from mindgate.core.errors import UserError
from mindgate.process.drift import RECENT_PEOPLE
from mindgate.process.settings import DEFAULT_ADMIN_PORT
from mindgate.process.status import ServerStatus


@contextmanager
def serving_admin(
    host: str, port: int | None, registry: CollectorRegistry, status: ServerStatus
) -> Iterator[int]:
    """Gives the port that it listens on."""

    class AdminHandler(BaseHTTPRequestHandler):
        timeout = 5

        def do_GET(self) -> None:
            code, body = HTTPStatus.OK, b"ok\n"
            match self.path.partition("?")[0]:
                case "/metrics":
                    body = generate_latest(registry)
                case "/readyz" | "/readyz/gateway" as path:
                    if found := status.why_not_ready(needs_models=path == "/readyz"):
                        code = HTTPStatus.SERVICE_UNAVAILABLE
                        body = f"not ready: {', '.join(found)}\n".encode()
                case "/baseline":
                    if baseline := status.drift.new_baseline():
                        body = f"{baseline.model_dump_json()}\n".encode()
                    else:
                        code = HTTPStatus.SERVICE_UNAVAILABLE
                        body = f"this version has not had {RECENT_PEOPLE} interviews yet\n".encode()
                case path if path != "/healthz":
                    code, body = HTTPStatus.NOT_FOUND, b"try /metrics, /healthz or /readyz\n"
            self.send_response(code)
            self.send_header("Content-Type", CONTENT_TYPE_PLAIN_0_0_4)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            """A request line is the caller's text, so it is not logged."""

    class AdminServer(ThreadingTCPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        allow_reuse_address = daemon_threads = True

        def handle_error(self, *_: Any) -> None:
            """The only error here is a client that hangs up, which is not worth logging."""

    try:
        server = AdminServer((host, DEFAULT_ADMIN_PORT if port is None else port), AdminHandler)
    except OSError as error:
        if port is not None or error.errno != errno.EADDRINUSE:
            raise UserError(f"Cannot listen on --admin-host and --admin-port: {error}") from None
        server = AdminServer((host, 0), AdminHandler)  # a second server on this machine
    with server:
        Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
