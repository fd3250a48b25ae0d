"""Runs child processes, and explains the death of one that had no chance to."""

import ctypes
import signal
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from mindgate.core.errors import UserError

_PR_SET_PDEATHSIG = 1
_ADVICE: dict[int, str] = {
    signal.SIGKILL: "The kernel does that when memory runs out: free some, or raise the limit.",
    signal.SIGILL: "This CPU lacks an instruction that a library uses. TensorFlow needs AVX.",
    signal.SIGBUS: "Check that /dev/shm and the disk have room.",
} | dict.fromkeys(
    (signal.SIGSEGV, signal.SIGABRT),
    "A native library crashed. Install Mindgate in a new virtual environment, with "
    "--constraint constraints.txt, and try again.",
)


def describe_exit(status: int) -> str:
    """The end of a sentence about a process, from its return code."""
    if status >= 0:
        return f"ended with status {status}."
    advice = _ADVICE.get(-status, "Find what sent the signal, and try again.")
    return f"died of signal {-status} ({signal.strsignal(-status)}). {advice}"


def run_module(module: str, arguments: Sequence[str | Path], doing: str) -> int:
    """Runs it in a new interpreter and gives its exit status. A signal raises UserError."""
    die_with_parent = None
    if sys.platform == "linux":
        die_with_parent = partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, signal.SIGKILL)
    # -P keeps the working folder's files from being imported.
    command = [sys.executable, "-P", "-X", "faulthandler", "-m", module, *arguments]
    status = subprocess.run(command, preexec_fn=die_with_parent).returncode
    if status < 0:
        raise UserError(f"The process that was {doing} {describe_exit(status)}")
    return status
