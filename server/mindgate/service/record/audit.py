"""One JSON line for each call: who asked for what, and never what was said or scored."""

import json
import os
import select
import sys
from contextlib import suppress
from pathlib import Path

from mindgate.core.errors import UserError
from mindgate.service.call import Call
from mindgate.service.record.logs import timestamp
from mindgate.service.record.writer import LineWriter


def prepare_file(path: Path) -> None:
    """Refuses a path that cannot be opened, and ends any line that a crash left unfinished."""
    try:
        with open(_open(path), "ab") as file, suppress(OSError), path.open("rb") as stored:
            stored.seek(-1, os.SEEK_END)
            if stored.read(1) not in b"\n\0":
                os.write(file.fileno(), b"\n")
    except OSError as error:
        raise UserError(f"Cannot write to --audit-log: {error}") from None


class AuditLog:
    def __init__(self, path: Path | None, shared: bool) -> None:
        self._path = path
        self._shared = shared
        self._writer = LineWriter(_open(path) if path else sys.stdout.fileno(), shared)
        self._opened = os.fstat(self._writer.descriptor)
        self._unrecorded: int | None = None  # the calls refused since it failed, if it has

    def write(self, call: Call) -> None:
        """Raises OSError unless the whole record is written."""
        try:
            self._follow_rotation()
            if self._unrecorded is not None:
                self.check()
            self._writer.write(_record(call))
        except OSError:
            self._unrecorded = (self._unrecorded or 0) + 1
            raise

    def check(self) -> None:
        """Raises OSError while records cannot be written, whether or not any call comes."""
        try:
            self._follow_rotation()
            self._writer.check()
            if self._unrecorded is not None:
                gap = Call("AuditResumed", "mindgate", {})
                gap.status, gap.rows = "UNAVAILABLE", self._unrecorded
                # Padded, so that writing it shows room for longer records than itself.
                self._writer.write(_record(gap)[:-1].ljust(select.PIPE_BUF - 1) + b"\n")
                self._unrecorded = None
        except OSError:
            self._unrecorded = self._unrecorded or 0
            raise

    def _follow_rotation(self) -> None:
        """A file that was renamed or removed gets no more records."""
        if self._path is None:
            return
        with suppress(FileNotFoundError):
            if os.path.samestat(self._path.stat(), self._opened):
                return
        old, self._writer = self._writer, LineWriter(_open(self._path), self._shared)
        self._opened = os.fstat(self._writer.descriptor)
        os.close(old.descriptor)


def _open(path: Path) -> int:
    return os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o640)


def _record(call: Call) -> bytes:
    # By hand, at a third of the cost of a dict. Only the caller's name could need escaping.
    return (
        f'{{"time": "{timestamp()}", "logger": "audit", "caller": {json.dumps(call.caller)}, '
        f'"request_id": "{call.request_id}", "method": "{call.method}", "rows": {call.rows}, '
        f'"failed_rows": {call.failed_rows}, "status": "{call.status}", '
        f'"model_version": "{",".join(sorted(call.versions))}"}}\n'
    ).encode()
