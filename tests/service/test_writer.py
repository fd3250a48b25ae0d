import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from unittest.mock import patch

import pytest

from mindgate.service.record.writer import LineWriter

LONG = b"x" * 200_000 + b"\n"  # more than a pipe holds


def test_a_long_line_reaches_a_reader_whole_and_does_not_wait_for_one_who_has_stopped():
    reading, writing = os.pipe()
    sink = LineWriter(writing)
    with ThreadPoolExecutor(1) as thread, os.fdopen(reading, "rb") as pipe:
        written = thread.submit(sink.write, LONG)
        assert pipe.readline() == LONG
        written.result()
        with pytest.raises(OSError, match="nothing is reading it"):
            thread.submit(sink.write, LONG).result(timeout=5)
        pipe.read1(len(LONG))
        sink.write(b"next\n")
        os.close(writing)
        assert pipe.read().splitlines()[-1] == b"next"


def test_a_slow_reader_gets_lines_refused_instead_of_holding_up_the_writer():
    reading, writing = os.pipe()
    sink, refused, done = LineWriter(writing), 0, Event()

    def dawdle():
        while not done.wait(0.3):
            os.read(reading, 4096)

    with ThreadPoolExecutor(1) as thread:
        thread.submit(dawdle)
        for _ in range(30):
            try:
                sink.write(LONG[-4096:])
            except OSError:
                refused += 1
        done.set()
    assert 0 < refused < 30 - 16  # The pipe holds 16.


def test_no_other_process_writes_behind_a_fragment_that_cannot_be_taken_back(tmp_path):
    path = tmp_path / "audit"
    sink = LineWriter(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT))
    other = (
        "from mindgate.service.record.writer import LineWriter; LineWriter(1).write(b'other\\n')"
    )

    def other_writes():
        with path.open("ab") as file:
            return subprocess.run([sys.executable, "-c", other], stdout=file).returncode == 0

    write = os.write  # As on a full disk, in a file that may only grow.
    with (
        patch("os.write", lambda to, line: write(to, line[:3])),
        patch("os.ftruncate", side_effect=PermissionError),
        pytest.raises(OSError, match="No space"),
    ):
        sink.write(b"fragment\n")
    assert not other_writes()
    sink.check()
    assert other_writes()
    assert path.read_bytes() == b"fra\nother\n"
