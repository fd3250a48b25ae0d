"""The name of each figure, as the table prints it and in its order."""

from enum import StrEnum
from typing import NamedTuple

Figures = dict[str, float]


class Contender(StrEnum):
    """Each is a method of `Turns`."""

    STOCK = "stock"
    PEER = "peer"
    MINDGATE = "mindgate"
    LIMIT = "limit"


Round = dict[Contender, Figures]

IN_ORDER = (
    TEXT := "Interviews a second",
    MODEL := "The same, compact model alone",
    IDLE := "One interview when idle, ms",
    IDLE_LONG := "One ten times as long, ms",
    PREPARE := "Preparing an interview, ms of CPU",
    WORKER := "One worker, instant model: interviews a second",
    WORKER_CPU := "The same, a second of its own CPU",
    WORKER_BATCHED := "The same, in batches of 32",
    SINGLE := "Single forms a second",
    SCREEN := "The same, through Screen",
    SCREEN_HTTP := "The same, through Screen over HTTP",
    BATCHED := "Batched forms a second",
    BUSY_FORM := "Saturated by text: a form's p99, ms",
    BUSY_TEXT := "Saturated by text: an interview's median, ms",
    RSS := "Memory of all processes (RSS), GB",
    PSS := "Memory of all processes (PSS), GB",
    READY := "Time to ready once exported, s",
    FIRST_READY := "Time to ready, export included, s",
    LARGE_CSV := "A large survey in CSV, s",
    LARGE_XLSX := "A large survey in xlsx, s",
)


class Timing(NamedTuple):
    """One interface on one kind of input."""

    interface: str
    given: str
    callers: int
    people: int  # in a call
    per_second: float  # people

    @property
    def seconds(self) -> float:
        """For a call, on average."""
        return self.callers * self.people / self.per_second if self.per_second else float("nan")
