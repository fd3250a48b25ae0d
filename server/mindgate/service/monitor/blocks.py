"""Holds results back from the metrics until there are enough of them to hide each one.

The audit log says when each person was screened, so a counter that moved for one would give away
their result. Two rules keep blocks from doing the same:

- A person is in one block, which moves all of their counters. Blocks that overlapped could be
  subtracted from each other.
- Nothing that was found decides which block that is, since the last person's call publishes it.
"""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

T = TypeVar("T")
BLOCK = 20  # people


class Block(Generic[T]):
    def __init__(self, publish: Callable[[list[T]], None]) -> None:
        self._publish = publish
        self.people: list[T] = []

    def add(self, person: T) -> None:
        self.extend((person,))

    def extend(self, people: Iterable[T]) -> None:
        """These are published together, and never split over two blocks."""
        self.people += people
        if len(self.people) >= BLOCK:
            full, self.people = self.people, []
            self._publish(full)
