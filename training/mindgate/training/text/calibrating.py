"""Fits the calibration to outputs for people whom the network did not train on."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, log
from typing import Self

import numpy as np
from scipy.optimize import nnls
from scipy.stats import binom
from sklearn.linear_model import LogisticRegression

from mindgate.core.errors import UserError
from mindgate.models.calibration import (
    CUT_OFFS,
    MAX_SCORES,
    SCALES,
    Calibration,
    Estimate,
    ScaleCalibration,
    estimate,
    interpret,
    level_terms,
    spread_terms,
)
from mindgate.training.text.data import NAMES, Floats, Integers, classes_of, scales_in
from mindgate.training.text.measures import LEVELS, Results

COVERAGE = 0.9
SENSITIVITY = 0.85
CONFIDENCE = 0.9  # that the sensitivity is at least that, since few cases set the threshold
_LEAST_SPREAD = 0.1  # points
_UNREAD = np.zeros((2, len(LEVELS)))  # level logits, which only a calibration in format 1 weighs


@dataclass(frozen=True)
class Outputs:
    """A row for each whole interview that a network read, and for each excerpt of one."""

    person: Integers
    excerpt: Integers  # how many of the answers were read, or 0 for all
    windows: Integers
    scores: Floats  # [rows, 2]

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """In order of person."""
        columns = {name: np.concatenate([vars(p)[name] for p in parts]) for name in vars(parts[0])}
        return cls(**columns)[np.argsort(columns["person"], kind="stable")]

    def __getitem__(self, rows: Integers) -> Self:
        return type(self)(**{name: values[rows] for name, values in vars(self).items()})

    def of(self, people: Integers) -> Self:
        return self[np.flatnonzero(np.isin(self.person, people))]

    def reading(self, excerpt: int) -> Self:
        return self[np.flatnonzero(self.excerpt == excerpt)]

    def interpreted(self, calibration: Calibration) -> list[tuple[Estimate, Estimate]]:
        rows = zip(self.scores, self.windows, strict=True)
        return [interpret(calibration, scores, _UNREAD, windows) for scores, windows in rows]


def calibrate(outputs: Outputs, truth: Integers, kept: Calibration | None = None) -> Calibration:
    """`truth` is [people, 2], and `outputs.person` counts its rows. A scale that it lacks has the
    calibration of `kept`."""
    fitted = {SCALES[s]: _scale(outputs, truth[outputs.person, s], s) for s in scales_in(truth)}
    return kept.model_copy(update=fitted) if kept else Calibration.model_validate(fitted)


def cross_calibrated(
    outputs: Outputs,
    truth: Integers,
    folds: Sequence[Integers],
    excerpt: int = 0,
    kept: Calibration | None = None,
) -> list[Results]:
    """Each scale's results, every fold being interpreted with the other folds' calibration."""
    estimates: dict[int, tuple[Estimate, Estimate]] = {}
    for fold in folds:
        calibration = calibrate(outputs.of(np.setdiff1d(outputs.person, fold)), truth, kept)
        tested = outputs.of(fold).reading(excerpt)
        estimates.update(zip(tested.person, tested.interpreted(calibration), strict=True))
    people = sorted(estimates)
    return results_of(truth[people], [estimates[person] for person in people])


def shortfalls(truth: Integers) -> list[str]:
    """For each scale with too few cases to keep the screen's promise, what it can keep."""
    needed = ceil(log(1 - CONFIDENCE) / log(SENSITIVITY))
    return [
        f"Only {cases} people score {CUT_OFFS[-1]} or more on {name}, so its screen is sure to "
        f"catch only {floor(100 * (1 - CONFIDENCE) ** (1 / cases))}% of such people, with "
        f"{CONFIDENCE:.0%} confidence. {SENSITIVITY:.0%} needs {needed} of them."
        for name, cases in zip(NAMES, (truth >= CUT_OFFS[-1]).sum(0), strict=True)
        if 0 < cases < needed
    ]


def results_of(truth: Integers, estimates: Sequence[tuple[Estimate, Estimate]]) -> list[Results]:
    return [Results.of(truth[:, i], [both[i] for both in estimates]) for i in range(2)]


def _scale(outputs: Outputs, truth: Integers, scale: int) -> ScaleCalibration:
    scores = outputs.scores[:, scale].clip(0, MAX_SCORES[scale])
    windows = outputs.windows
    whole = outputs.excerpt == 0
    if len(set(classes_of(truth[whole]))) < len(LEVELS):
        raise UserError(f"Too few people to calibrate: a level of {NAMES[scale]} has nobody.")

    # Excerpts teach what less text does. Whole interviews alone set the bounds and the threshold.
    terms = np.array([spread_terms(*row) for row in zip(scores, windows, strict=True)])
    spread = nnls(terms, np.abs(truth - scores))[0]
    spread[0] = max(spread[0], _LEAST_SPREAD)
    errors = ((truth - scores) / (terms @ spread))[whole]
    tail = (1 - COVERAGE) / 2

    # From the score alone, so that a higher score never has the milder screen.
    levels = LogisticRegression(max_iter=1000).fit(scores[whole, None], classes_of(truth[whole]))
    unweighted = len(level_terms(0, [*_UNREAD[0]], 1)) - 1
    fitted = ScaleCalibration(
        spread=spread.tolist(),
        below=max(-_conformal_floor(errors, tail), 0),
        above=max(-_conformal_floor(-errors, tail), 0),
        lowest_seen=truth.min(),
        level_weights=np.pad(levels.coef_, ((0, 0), (0, unweighted))).tolist(),
        level_biases=levels.intercept_.tolist(),
        threshold=0,
    )
    cases = [
        estimate(fitted, MAX_SCORES[scale], scores[row], [*_UNREAD[0]], windows[row])
        for row in np.flatnonzero(whole & (truth >= CUT_OFFS[-1]))
    ]
    chances = sorted(case.probabilities[-1] for case in cases)
    rank = max(int(binom.ppf(1 - CONFIDENCE, len(cases), 1 - SENSITIVITY)), 1)
    return fitted.model_copy(update={"threshold": chances[rank - 1]})


def _conformal_floor(values: Floats, share: float) -> float:
    """A bound that at most `share` of new values fall below, or the least of too few values."""
    return float(np.sort(values)[max(floor(share * (len(values) + 1) + 1e-9) - 1, 0)])
