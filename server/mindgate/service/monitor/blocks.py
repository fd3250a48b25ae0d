"""Holds results back from the metrics until there are enough of them to hide each one.

The audit log says when each person was screened, so a counter that moved for one would give away
their result.
"""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")
BLOCK = 20  # people


class Block(Generic[T]):
    """Everybody in it must be able to have the result that is counted.

    One interview among 19 questionnaires would not be hidden.
    """

    def __init__(self, publish: Callable[[list[T]], None]) -> None:
        self._publish = publish
        self._people: list[T] = []

    def add(self, person: T) -> None:
        self._people.append(person)
        if len(self._people) == BLOCK:
            people, self._people = self._people, []
            self._publish(people)
