"""Starts a server on loopback, times its start, weighs it, and stops it."""

import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, NamedTuple, TypeVar

import grpc
import psutil
import typer

from benchmarks.loads import Port
from mindgate.client import Connection
from mindgate.loadtest import form_calls, samples, text_calls
from mindgate.loadtest.calls import inspect

Repository = Annotated[
    Path | None,
    typer.Option(exists=True, help="An exported repository.", show_default="a fresh export"),
]

MEMORY_LIMIT_GB = 2.5
MINDGATE = [sys.executable, "-c", "from mindgate.cli.main import main; main()"]
_START_TIMEOUT = 180
_FIRST_CALLS = form_calls(samples.forms(1)) + text_calls(samples.interviews(1))
_Reading = TypeVar("_Reading")


class Memory(NamedTuple):
    """Of a whole process tree, in GB. RSS counts a shared page once for each process."""

    pss: float
    rss: float
    anonymous: float  # and shared memory, but not files, whose pages a host may take back


@dataclass(frozen=True)
class Server:
    name: str
    connection: Connection
    process: psutil.Popen
    seconds_to_ready: float
    http: Port | None = None
    admin: str = ""

    @property
    def grpc(self) -> Port:
        return Port(self.name, self.connection)

    def get(self, path: str) -> bytes:
        """From its admin port, past any proxy. Raises OSError unless it answers with success."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self.admin}{path}", timeout=5) as response:
            body: bytes = response.read()
        return body

    def memory(self) -> Memory:
        return Memory(*(sum(sizes) / 1e9 for sizes in zip(*self._of_each(_bytes), strict=True)))

    def cpu_seconds(self) -> float:
        return sum(times.user + times.system for times in self._of_each(psutil.Process.cpu_times))

    def _of_each(self, read: Callable[[psutil.Process], _Reading]) -> list[_Reading]:
        readings = []
        for process in (self.process, *self.process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                readings.append(read(process))
        return readings


def _bytes(process: psutil.Process) -> tuple[int, int, int]:
    whole, maps = process.memory_full_info(), process.memory_maps()
    own = sum(each.rss if each.path.startswith("/dev/shm") else each.anonymous for each in maps)
    return whole.pss, whole.rss, own


@contextmanager
def exported(given: Path | None, settings: Mapping[str, str] | None = None) -> Iterator[Path]:
    """The given repository, or else a fresh export, so that no stale model is measured."""
    if given:
        yield given.resolve()
        return
    with tempfile.TemporaryDirectory() as folder:
        command = [*MINDGATE, "export", "--repository", folder]
        subprocess.run(command, env={**os.environ, **(settings or {})}, check=True)
        yield Path(folder)


@contextmanager
def mindgate(repository: Path, settings: Mapping[str, str] | None = None) -> Iterator[Server]:
    """It exports the shipped weights first, if the repository is empty."""
    settings = {"MINDGATE_HTTP_PORT": str(_free_port()), **(settings or {})}
    http = Connection(f"127.0.0.1:{settings['MINDGATE_HTTP_PORT']}")
    admin = _free_port()
    options = [f"--repository={repository}", f"--admin-port={admin}"]
    with _running("mindgate", [*MINDGATE, "serve", *options], settings) as server:
        yield replace(server, http=Port("HTTP", http, http=True), admin=f"127.0.0.1:{admin}")


@contextmanager
def one_worker(repository: Path) -> Iterator[Server]:
    """A gateway in front of models that answer at once. Its processes do not include them."""
    port = _free_port()
    command = [sys.executable, "-m", "benchmarks.instant", str(repository), f"--port={port}"]
    with subprocess.Popen(command) as instant:
        try:
            settings = {"MINDGATE_TRITON": f"127.0.0.1:{port}", "MINDGATE_WORKERS": "1"}
            with mindgate(repository, settings) as server:
                yield replace(server, name="one worker")
        finally:
            instant.terminate()


@contextmanager
def module(name: str, path: str, *arguments: str) -> Iterator[Server]:
    with _running(name, [sys.executable, "-m", path, *arguments], None) as server:
        yield server


@contextmanager
def _running(name: str, command: list[str], settings: Mapping[str, str] | None) -> Iterator[Server]:
    port = _free_port()
    connection = Connection(f"127.0.0.1:{port}")
    # Its output, the audit log included, goes to a file as it would in service.
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        began = time.monotonic()
        process = psutil.Popen(
            [*command, f"--port={port}"],
            env={**os.environ, **(settings or {})},
            stdout=log,
            stderr=log,
        )
        try:
            while refusal := _refusal(connection):
                if process.poll() is not None or time.monotonic() - began > _START_TIMEOUT:
                    log.seek(0)
                    raise RuntimeError(f"{name} is not ready: {refusal}\n{log.read()[-4000:]}")
                time.sleep(0.1)
            yield Server(name, connection, process, time.monotonic() - began)
        finally:
            with suppress(psutil.NoSuchProcess):
                children = process.children(recursive=True)
                process.terminate()
                process.wait()
                psutil.wait_procs(children, timeout=5)


def _refusal(connection: Connection) -> str | None:
    """None once both models answer a real call."""
    try:
        with connection.channel({"grpc.use_local_subchannel_pool": 1}) as channel:
            for call in _FIRST_CALLS:
                send: grpc.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(call.method)
                failures, _ = inspect(call, send(call.payload, timeout=30))
                if failures:
                    return failures[0]
    except grpc.RpcError as error:
        return f"{error.code().name}, {error.details()}"
    return None


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
