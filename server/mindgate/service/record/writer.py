"""Writes whole lines to a file, pipe or terminal that may fill up, and never waits long for it."""

import errno
import fcntl
import os
import select
import stat
import time
from contextlib import suppress

_PATIENCE = 1.0  # the longest wait in seconds, for a reader that is only slow


class LineWriter:
    def __init__(self, descriptor: int, shared: bool = True) -> None:
        """`shared` says that other processes write there as often as this one."""
        self.descriptor = descriptor
        self._shared = shared
        self._is_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
        # O_NONBLOCK would reach every program that shares the pipe or terminal.
        self._poll = select.poll()
        self._poll.register(descriptor, select.POLLOUT)
        self._patience, self._written_at = _PATIENCE, 0.0
        self._mid_line = False

    def write(self, line: bytes) -> None:
        """Raises OSError unless all of it was written. It is unbuffered, so a crash loses none."""
        self._await_turn()
        try:
            if self._mid_line:
                line = b"\n" + line
            # A pipe that polls as writable has room for this much, and would block on more.
            while len(line) > select.PIPE_BUF and not self._is_file:
                line = line[os.write(self.descriptor, line[: select.PIPE_BUF]) :]
                self._mid_line = True
                self._await_turn()
            written = os.write(self.descriptor, line)
            self._mid_line = False
            if written < len(line):
                self._take_back(written)
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        finally:
            # A file that ends in a fragment stays locked until this process has ended that line.
            if self._shared and not (self._mid_line and self._is_file):
                with suppress(OSError):
                    fcntl.lockf(self.descriptor, fcntl.LOCK_UN)

    def check(self) -> None:
        """Raises OSError if it is plain that a line could not be written now."""
        if self._is_file:
            disk = os.fstatvfs(self.descriptor)
            if disk.f_blocks and not (disk.f_bavail if os.geteuid() else disk.f_bfree):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        elif any(events & (select.POLLERR | select.POLLHUP) for _, events in self._poll.poll(0)):
            raise OSError(errno.EPIPE, "its reader has gone")
        self.write(b"")

    def _await_turn(self) -> None:
        since = time.monotonic()
        while not ((self._is_file or self._poll.poll(0)) and self._lock()):
            if time.monotonic() - since >= self._patience:
                self._patience = 0  # until it drains, or every line would wait as long
                raise OSError(errno.EAGAIN, "it is locked, or nothing is reading it in time")
            time.sleep(0.0001)
        # Time spent not waiting adds to the next wait's limit, and waiting takes from it. So a slow
        # reader of the pipe costs at most half of the worker's time.
        earned, self._written_at = since - self._written_at, time.monotonic()
        self._patience = min(self._patience + earned - (self._written_at - since), _PATIENCE)

    def _lock(self) -> bool:
        """Keeps another's line from landing behind a fragment that is about to be taken back."""
        if self._shared:
            try:
                fcntl.lockf(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError as error:
                return error.errno not in (errno.EAGAIN, errno.EACCES)  # or it has no locks
        return True

    def _take_back(self, count: int) -> None:
        try:
            os.ftruncate(self.descriptor, os.lseek(self.descriptor, -count, os.SEEK_CUR))
        except OSError:  # such as a file that may only grow
            self._mid_line = True
