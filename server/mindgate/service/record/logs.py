"""Logs as JSON lines on stderr. JSON escaping keeps any message on its own line."""

import json
import logging
import sys
import time
import traceback
from contextlib import suppress
from functools import lru_cache

from mindgate.service.record.writer import LineWriter


def configure() -> None:
    handler = _Handler()
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
    logging.captureWarnings(True)


def timestamp() -> str:
    seconds, milliseconds = divmod(time.time_ns() // 1_000_000, 1000)
    return f"{_to_the_second(seconds)}.{milliseconds:03}+00:00"


@lru_cache(maxsize=1)  # formatting a date is a noticeable part of a small call
def _to_the_second(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))


class _Handler(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._writer = LineWriter(sys.stderr.fileno())

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # A log that is full or unread must not stop the server.
            self._writer.write(f"{self.format(record)}\n".encode())


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "time": timestamp(),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # Where it happened, but not its message, which might quote a person's answers.
            frames = traceback.extract_tb(error.__traceback__)
            entry["error"] = type(error).__name__
            entry["stack"] = [f"{frame.filename}:{frame.lineno}" for frame in frames]
        return json.dumps(entry | getattr(record, "fields", {}))
