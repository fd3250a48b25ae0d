"""Turns the text model's raw outputs into an estimate with honest uncertainty."""

from bisect import bisect_right
from dataclasses import dataclass
from enum import IntEnum
from math import ceil, exp, floor
from typing import Any

from numpy.typing import NDArray
from pydantic import BaseModel

from mindgate.core.instruments import GAD7, PHQ9
from mindgate.models.drift import Distribution
from mindgate.models.scope import Scope

INSTRUMENTS = (PHQ9, GAD7)
SCALES = tuple(instrument.id for instrument in INSTRUMENTS)
MAX_SCORES = tuple(int(instrument.scales[0].max_score) for instrument in INSTRUMENTS)
# Where MILD and MODERATE_OR_WORSE start. The two instruments must agree on it.
(CUT_OFFS,) = {(each.scales[0].cutoffs[0], each.scales[0].follow_up_from) for each in INSTRUMENTS}

Terms = tuple[float, ...]


class Level(IntEnum):
    MINIMAL = 1
    MILD = 2
    MODERATE_OR_WORSE = 3


@dataclass(frozen=True)
class Estimate:
    score: float
    low: float
    high: float
    level: Level
    probabilities: tuple[float, ...]  # one for each level
    screen_positive: bool


class ScaleCalibration(BaseModel, frozen=True):
    spread: Terms  # the usual error: a weight for each of `spread_terms`
    below: float  # the interval's reach, in spreads
    above: float
    lowest_seen: int  # the lowest score in training. An interval that reaches it extends to 0
    level_weights: tuple[Terms, ...]  # for each level, over `level_terms`
    level_biases: Terms
    threshold: float  # the probability of MODERATE_OR_WORSE at which a screen is positive


class Calibration(BaseModel, frozen=True):
    phq9: ScaleCalibration
    gad7: ScaleCalibration
    scope: Scope | None = None  # without one, any Chinese text of some length gets an estimate
    somatic: bool = True  # whether the network reads the input of bodily complaints
    fitted_on: Distribution | None = None  # without it, only a site's baseline gives a drift


def interpret(
    calibration: Calibration,
    scores: NDArray[Any],
    logits: NDArray[Any],
    windows: int,
    widening: float = 1,
) -> tuple[Estimate, Estimate]:
    """PHQ-9 and GAD-7, from one person's [2] scores, [2, 3] logits and number of windows."""
    scales = (calibration.phq9, calibration.gad7)
    rows = zip(scales, MAX_SCORES, scores.tolist(), logits.tolist(), strict=True)
    phq9, gad7 = (estimate(*row, windows, widening) for row in rows)
    return phq9, gad7


def estimate(
    scale: ScaleCalibration,
    top: int,
    raw_score: float,
    logits: list[float],
    windows: int,
    widening: float = 1,
) -> Estimate:
    score = min(max(raw_score, 0.0), top)
    spread = widening * _dot(scale.spread, spread_terms(score, windows))
    low, high = score - scale.below * spread, min(score + scale.above * spread, top)
    if low <= scale.lowest_seen:
        low = 0.0
    terms = level_terms(score, logits, windows)
    evidence = [
        _dot(weights, terms) + bias
        for weights, bias in zip(scale.level_weights, scale.level_biases, strict=True)
    ]
    odds = [exp(value - max(evidence)) for value in evidence]
    probabilities = tuple(value / sum(odds) for value in odds)
    # Scores are whole numbers, so an interval from 4.5 does not reach 0-4.
    first, last = sorted((level_of(ceil(low)), level_of(floor(high))))
    reached = [level for level in Level if first <= level <= last]
    level = max(reached, key=lambda level: probabilities[level - 1])
    positive = probabilities[-1] >= scale.threshold
    # The level must not read as milder than the score or a positive screen beside it.
    level = max(level, level_of(score), Level.MILD if positive else level)
    return Estimate(score, low, high, level, probabilities, positive)


def level_of(score: float) -> Level:
    return Level(bisect_right(CUT_OFFS, score) + 1)


def spread_terms(score: float, windows: int) -> Terms:
    """Errors grow with the score, and as windows get few. How long they are matters far less."""
    return 1.0, score, 1 / windows


def level_terms(score: float, logits: list[float], windows: int) -> Terms:
    """What a calibration may weigh. `train text` gives weight to the score alone."""
    return score, logits[1] - logits[0], logits[2] - logits[0], 1 / windows, score / windows


def _dot(weights: Terms, terms: Terms) -> float:
    return sum(weight * term for weight, term in zip(weights, terms, strict=True))
