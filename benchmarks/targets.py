"""What Mindgate is held to. A ratio is taken within a turn, and judged by its median."""

from collections.abc import Sequence
from math import inf, nan
from statistics import median
from typing import NamedTuple

from benchmarks import figures as f
from benchmarks.figures import Contender, Round

STOCK, PEER, MINDGATE, LIMIT = Contender


class Target(NamedTuple):
    label: str
    figure: str  # Mindgate's
    over: tuple[Contender, str] | None = None
    at_least: float = -inf
    at_most: float = inf
    aim: float | None = None  # which it is no failure to miss

    def values(self, rounds: Sequence[Round]) -> list[float]:
        """One for each round that measured it."""
        values = []
        for each in rounds:
            ours = each.get(MINDGATE, {}).get(self.figure)
            theirs = each.get(self.over[0], {}).get(self.over[1]) if self.over else 1
            if ours is not None and theirs is not None:
                values.append(ours / (theirs or nan))
        return values

    @property
    def bound(self) -> str:
        if self.at_most < inf:
            return f"≤ {self.at_most:g}"
        aim = f", aim {self.aim:g}" if self.aim else ""
        return f"≥ {self.at_least:g}{aim}" if self.at_least > -inf else ""

    def is_missed(self, rounds: Sequence[Round]) -> bool:
        values = self.values(rounds)
        return bool(values and self.bound) and not self.at_least <= median(values) <= self.at_most


TARGETS = (
    Target("Interviews a second, to stock", f.TEXT, (STOCK, f.TEXT), at_least=250, aim=400),
    Target("Interviews a second, to the ten-layer peer", f.TEXT, (PEER, f.TEXT), at_least=6),
    Target("The model alone, to the peer on its encoder", f.MODEL, (PEER, f.MODEL), 0.8, aim=1),
    Target("The model alone, to its matrix products", f.MODEL, (LIMIT, f.MODEL)),
    Target("One interview's time when idle, to stock", f.IDLE, (STOCK, f.IDLE), at_most=1 / 50),
    Target("Time for ten times the text", f.IDLE_LONG, (MINDGATE, f.IDLE), at_most=11),
    Target(f.PREPARE, f.PREPARE, at_most=0.4),
    Target("One worker: interviews a second of its own CPU", f.WORKER_CPU, at_least=2500),
    Target("Single forms, to stock", f.SINGLE, (STOCK, f.SINGLE), at_least=2),
    Target("Single forms, to the echo", f.SINGLE, (LIMIT, f.SINGLE), at_least=0.54),
    Target("Screen, to the echo", f.SCREEN, (LIMIT, f.SINGLE), at_least=0.7, aim=0.9),
    Target("Screen over HTTP, to gRPC", f.SCREEN_HTTP, (MINDGATE, f.SCREEN), at_least=0.7),
    Target("Batched forms, to stock's own batches", f.BATCHED, (STOCK, f.BATCHED), at_least=2),
    Target("Saturated: a form's p99, to an interview's", f.BUSY_FORM, (MINDGATE, f.BUSY_TEXT)),
    Target("A survey's time in xlsx, to CSV", f.LARGE_XLSX, (MINDGATE, f.LARGE_CSV), at_most=2),
    Target(f.RSS, f.RSS, at_most=1.73),
    Target(f.READY, f.READY, at_most=30),
    Target(f.FIRST_READY, f.FIRST_READY, at_most=30),
)
