"""Collects garbage by the bytes that came in, since Python goes only by the number of objects.

An error that is kept for later forms a cycle with its frames, and they hold the whole request.
Hundreds of those fit between two of Python's own collections.
"""

import gc

_EVERY = 32 << 20  # bytes


class Collector:
    def __init__(self) -> None:
        self._received = 0

    def count(self, request: bytes) -> None:
        self._received += len(request)
        if self._received > _EVERY:
            self._received = 0
            gc.collect()
