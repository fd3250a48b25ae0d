"""The server's folder for metrics and Triton's socket, which is removed however it ends."""

import fcntl
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mindgate.triton.tritonserver import remove_shared_memory

_PREFIX = "mindgate-"
_LOCK = "in-use"
# Its input closes when this process ends, even by SIGKILL. The pause lets Triton die first.
_CLEANUP_SCRIPT = 'trap "" INT TERM HUP; read _; [ -e "$1" ] && sleep 0.2 && rm -rf "$1"'


@contextmanager
def private_folder() -> Iterator[Path]:
    _remove_abandoned()
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
    command = ["/bin/sh", "-c", _CLEANUP_SCRIPT, "cleanup", str(folder)]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True),
        (folder / "new").open("w") as lock,
    ):
        fcntl.flock(lock, fcntl.LOCK_EX)
        (folder / "new").rename(folder / _LOCK)  # so that no other server ever finds it unlocked
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned() -> None:
    """Clears up after servers whose every process was killed at once, as a container's are."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if folder.lstat().st_uid == os.geteuid():
                with (folder / _LOCK).open("r+") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    remove_shared_memory(folder)
                    shutil.rmtree(folder)
