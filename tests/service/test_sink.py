import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from mindgate.service.sink import Sink

LONG = b"x" * 200_000 + b"\n"  # more than a pipe holds


def test_a_long_line_reaches_a_reader_whole_and_does_not_wait_for_one_who_has_stopped():
    reading, writing = os.pipe()
    sink = Sink(writing)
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
