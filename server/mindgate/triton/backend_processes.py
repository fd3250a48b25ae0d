"""The processes in which the embedded Triton runs one model. Triton calls them stubs."""

from contextlib import suppress
from pathlib import Path

import psutil


class BackendProcesses:
    def __init__(self, triton_pid: int, model: Path) -> None:
        self._triton_pid = triton_pid
        self._model = model
        self._watched: list[psutil.Process] = []
        self._zombies: set[psutil.Process] = set()

    def watch(self, version: int) -> None:
        self._watched = self._find(version)

    def has_died(self) -> bool:
        """A zombie at two checks running has died: Triton reaps at once those that it unloads."""
        earlier, self._zombies = self._zombies, set(filter(_is_zombie, self._watched))
        return bool(earlier & self._zombies)

    def kill(self, version: int | None = None) -> None:
        """Those of one version, or all."""
        for stub in self._find(version):
            with suppress(psutil.NoSuchProcess):
                stub.kill()

    def _find(self, version: int | None) -> list[psutil.Process]:
        folder = self._model if version is None else self._model / str(version)
        found = []
        with suppress(psutil.NoSuchProcess):
            for child in psutil.Process(self._triton_pid).children():
                with suppress(psutil.NoSuchProcess):
                    if f"{folder}/" in " ".join(child.cmdline()):
                        found.append(child)
        return found


def _is_zombie(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
