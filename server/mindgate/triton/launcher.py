"""Starts Triton so that other users cannot read its shared memory. It runs as a bare script.

Triton passes people's answers to its backends in /dev/shm. It creates each file there and then
sets its mode to 644, whatever the umask, and a reader who opened it once could read for good. So
the kernel is told to skip that call: the files keep the mode that the umask gave them at first.
"""

import ctypes
import os
import platform
import signal
import struct
import sys

_SYSCALLS = {"x86_64": (91, 317), "aarch64": (52, 277)}  # fchmod and seccomp
_PR_SET_NO_NEW_PRIVS = 38
_SET_FILTER = 1
_NO_SPECULATION_BARRIER = 4  # Kernels before 5.16 would add one, which slows inference.
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_SKIP, _ALLOW = 0x0005_0000, 0x7FFF_0000  # A call that "fails with errno 0" is skipped.


def keep_new_files_private() -> None:
    os.umask(0o077)
    fchmod, seccomp = _SYSCALLS[platform.machine()]
    steps = [
        (_LOAD, 0, 0, 0),  # the call's number
        (_JUMP_IF_EQUAL, 0, 1, fchmod),
        (_RETURN, 0, 0, _SKIP),
        (_RETURN, 0, 0, _ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    libc = ctypes.CDLL(None, use_errno=True)
    libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    if libc.syscall(seccomp, _SET_FILTER, _NO_SPECULATION_BARRIER, program):
        cause = os.strerror(ctypes.get_errno())
        sys.exit(f"Its shared memory cannot be kept from other users without seccomp: {cause}.")


if __name__ == "__main__":
    keep_new_files_private()
    # systemd signals every process of a service at once, and Triton must outlast draining calls.
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGINT})
    os.execv(sys.argv[1], sys.argv[1:])
