"""How a group of people's interviews are distributed, and how far one group is from another."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt

# With fewer people than this on either side, chance alone could give a distance that is alerted on.
FEWEST_PEOPLE = 100
_POINTS = 28  # from 0 to PHQ-9's highest score

_ByPoint = Annotated[list[NonNegativeInt], Field(min_length=_POINTS, max_length=_POINTS)]


class Fit(IntEnum):
    """How well an interview suits the model, from the best."""

    FAMILIAR = 0
    UNFAMILIAR = 1
    NO_ESTIMATE = 2


class Observation(NamedTuple):
    fit: Fit
    scores: Sequence[float] = ()  # PHQ-9 and GAD-7, if they were estimated


class Distribution(BaseModel, frozen=True):
    """Counts of people: for each `Fit`, and for each whole point of each estimate."""

    scope: Annotated[list[NonNegativeInt], Field(min_length=len(Fit), max_length=len(Fit))]
    phq9: _ByPoint
    gad7: _ByPoint

    @classmethod
    def of(cls, people: Iterable[Observation]) -> Self:
        everybody = [*people]
        return cls.counting((each.fit for each in everybody), (each.scores for each in everybody))

    @classmethod
    def counting(cls, fits: Iterable[Fit], estimates: Iterable[Sequence[float]]) -> Self:
        scope, phq9, gad7 = [0] * len(Fit), [0] * _POINTS, [0] * _POINTS
        for fit in fits:
            scope[fit] += 1
        for scores in estimates:
            for counts, score in zip((phq9, gad7), scores, strict=False):
                counts[int(score)] += 1
        return cls(scope=scope, phq9=phq9, gad7=gad7)

    @classmethod
    def total(cls, groups: Sequence[Self]) -> Self:
        by_signal = {name: [getattr(each, name) for each in groups] for name in cls.model_fields}
        return cls(**{name: np.sum(rows, 0).tolist() for name, rows in by_signal.items()})

    @property
    def people(self) -> int:
        return sum(self.scope)


def drift(recent: Distribution, reference: Distribution) -> dict[str, float]:
    """Kolmogorov's distance, for each signal that has enough people.

    It is the largest gap between the two groups' shares at or below any one value, from 0 to 1.
    """
    distances = {}
    for signal, counts in recent:
        ours, theirs = np.cumsum(counts), np.cumsum(getattr(reference, signal))
        if min(ours[-1], theirs[-1]) >= FEWEST_PEOPLE:
            distances[signal] = float(np.abs(ours / ours[-1] - theirs / theirs[-1]).max())
    return distances
