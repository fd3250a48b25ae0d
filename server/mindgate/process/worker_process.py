"""The supervisor's side of one worker: its start, its reports, and its end."""

import asyncio
import logging
import os
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from prometheus_client import multiprocess

from mindgate.core.children import describe_exit
from mindgate.core.errors import UserError
from mindgate.process.drift import DriftMonitor
from mindgate.process.health import HealthReport
from mindgate.process.settings import Settings
from mindgate.triton.patience import patience

log = logging.getLogger(__name__)
_UNREADY_AFTER, _HUNG_AFTER = 5.0, 15.0  # seconds without a report
_START_TIMEOUT = 30.0
_LONGEST_REPORT = 1 << 24  # bytes: it grows with the people who were served since the last


class WorkerProcess:
    def __init__(self, settings: Settings, metrics_folder: Path, drift: DriftMonitor) -> None:
        self._drift = drift
        self._settings = settings
        self._metrics_folder = metrics_folder
        self._report: HealthReport | None = None
        self._reported_at = 0.0
        self._pid: int | None = None
        self.restarts = 0

    @property
    def cpu_seconds(self) -> float:
        """Of its present process."""
        with suppress(psutil.Error):
            return sum(psutil.Process(self._pid).cpu_times()[:2]) if self._pid else 0
        return 0

    @property
    def report(self) -> HealthReport | None:
        """None while it is not running, or has fallen silent."""
        return self._report if time.monotonic() - self._reported_at < _UNREADY_AFTER else None

    @property
    def is_silent(self) -> bool:
        """Whether it has stopped reporting. Its port stays open, so its callers get no answer."""
        return self._report is not None and self.report is None

    async def run(self) -> None:
        """Runs until cancelled, and then waits for the process to drain."""
        while True:
            ending = await self._run_process()
            if not self._reported_at:
                raise UserError(f"A gateway worker could not start: it {ending}")
            log.error("Replacing a gateway worker, which %s", ending)
            self.restarts += 1
            await asyncio.sleep(0.5)

    async def _run_process(self) -> str:
        """Gives how the process ended, for the log."""
        hung, timeout = False, _START_TIMEOUT
        ours, theirs = socket.socketpair()
        with theirs:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "mindgate.process.worker"),
                stdin=theirs.fileno(),
                env={
                    "GRPC_VERBOSITY": "NONE",  # its own lines are not JSON
                    "GRPC_ENABLE_FORK_SUPPORT": "0",
                    "OPENBLAS_NUM_THREADS": "1",
                    **os.environ,
                    "PROMETHEUS_MULTIPROC_DIR": str(self._metrics_folder),
                },
                start_new_session=True,  # Ctrl-C must reach only the supervisor
            )
        self._pid = process.pid
        reader, writer = await asyncio.open_connection(sock=ours, limit=_LONGEST_REPORT)
        try:
            writer.write(self._settings.model_dump_json().encode() + b"\n")
            while line := await _next_line(reader, timeout):
                self._report = HealthReport.model_validate_json(line)
                self._drift.add(self._report.interviews, self._report.text_versions)
                self._reported_at, timeout = time.monotonic(), _HUNG_AFTER
        except TimeoutError:
            hung = True
            process.kill()
        except ConnectionError:
            pass
        finally:
            self._report = None
            writer.close()
            try:
                async with asyncio.timeout(self._settings.drain_seconds + 3):
                    await process.wait()
            except TimeoutError:
                with suppress(ProcessLookupError):
                    process.kill()
            multiprocess.mark_process_dead(process.pid, str(self._metrics_folder))
        if hung:
            return f"was silent for {timeout:.0f} s."
        return describe_exit(await process.wait())


async def _next_line(reader: asyncio.StreamReader, seconds: float) -> bytes:
    async with patience(seconds):
        return await reader.readline()
