"""The main process: it starts Triton and the workers, and stops them in the right order."""

import asyncio
import logging
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from prometheus_client import CollectorRegistry
from prometheus_client.multiprocess import MultiProcessCollector

from mindgate.core.errors import UserError
from mindgate.process.admin import serving_admin
from mindgate.process.drift import DriftMonitor
from mindgate.process.settings import Settings
from mindgate.process.status import ServerStatus
from mindgate.process.worker_process import WorkerProcess
from mindgate.triton.discovery import join_address
from mindgate.triton.embedded import EmbeddedTriton

log = logging.getLogger(__name__)


@contextmanager
def reserve_port(host: str, port: int, option: str) -> Iterator[int]:
    """Workers share their port by SO_REUSEPORT, so a second server could otherwise join them."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.socket(family) as holder:
        try:
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind((host, port))
        except OSError as error:
            where = join_address(host, port)
            raise UserError(
                f"Cannot listen on {where}: {error}. See --host and {option}."
            ) from None
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 0)
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        yield holder.getsockname()[1]


class Supervisor:
    def __init__(self, settings: Settings, folder: Path) -> None:
        self._triton = None
        if not settings.tritons:
            repository = settings.repository.resolve()
            self._triton = EmbeddedTriton(repository, folder / "triton", settings.threads)
            settings = settings.model_copy(update={"triton": self._triton.address})
        self._settings = settings
        drift = DriftMonitor(settings.site_baseline)
        self._workers = [WorkerProcess(settings, folder, drift) for _ in range(settings.workers)]
        self._status = ServerStatus(self._workers, self._triton, drift)
        self._registry = CollectorRegistry()
        self._registry.register(self._status)
        MultiProcessCollector(self._registry, str(folder))

    async def run(self) -> None:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        host, port = self._settings.admin_host, self._settings.admin_port
        with serving_admin(host, port, self._registry, self._status) as port:
            # In the order of stopping: Triton must outlast the calls that are draining.
            parts = [asyncio.create_task(self._run_workers(join_address(host, port)))]
            if self._triton:
                log.info("Starting Triton on %s.", self._settings.repository)
                parts.append(asyncio.create_task(self._triton.run(self._status.models_down)))
            stopped = asyncio.create_task(stop.wait())
            ended, _ = await asyncio.wait([stopped, *parts], return_when=asyncio.FIRST_COMPLETED)
            if stop.is_set():
                log.info("Finishing the calls in progress, then stopping.")
            for part in parts:
                part.cancel()
                await asyncio.wait([part])
            for task in ended:
                task.result()

    async def _run_workers(self, admin: str) -> None:
        if self._triton:
            await self._triton.loaded.wait()
        try:
            async with asyncio.TaskGroup() as group:
                for worker in self._workers:
                    group.create_task(worker.run())
                while not all(map(_has_every_model, self._workers)):  # noqa: ASYNC110
                    await asyncio.sleep(0.05)
                self._status.has_started = True
                address = join_address(self._settings.host, self._settings.port)
                fields = {"address": address, "admin": admin}
                if (http_port := self._settings.http_port) is not None:
                    fields["http"] = join_address(self._settings.host, http_port)
                    address += f", and for HTTP on {fields['http']}"
                state = "is not ready, but listens" if self._status.faults() else "is ready"
                log.info("Mindgate %s on %s.", state, address, extra={"fields": fields})
        except* UserError as errors:
            raise errors.exceptions[0] from None


def _has_every_model(worker: WorkerProcess) -> bool:
    return bool(worker.report and all(worker.report.up.values()))
