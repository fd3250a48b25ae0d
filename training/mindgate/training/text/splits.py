"""Divides people, never answers, keeping each pair of levels in proportion."""

import numpy as np

from mindgate.core.errors import UserError
from mindgate.training.text.data import NAMES, Integers, classes_of, scales_in
from mindgate.training.text.measures import LEVELS

FOLDS = 5
FEWEST_AT_A_LEVEL = FOLDS + 1  # so that every fold is calibrated on some of each level


def folds_of(truth: Integers, count: int, seed: int) -> list[Integers]:
    """Dealt in turn, so that unlike scikit-learn's it takes a pair that only one person has."""
    classes = classes_of(truth)
    shuffled = np.random.default_rng(seed).permutation(len(truth))
    order = shuffled[np.lexsort(classes[shuffled].T)]
    return [np.sort(order[fold::count]) for fold in range(count)]


def others(people: int, *left_out: Integers) -> Integers:
    return np.setdiff1d(np.arange(people), np.concatenate(left_out))


def check_enough(truth: Integers) -> None:
    for scale in scales_in(truth):
        name, classes = NAMES[scale], classes_of(truth[:, scale])
        for level, count in zip(LEVELS, np.bincount(classes, minlength=len(LEVELS)), strict=True):
            if count < FEWEST_AT_A_LEVEL:
                raise UserError(
                    f"Training needs at least {FEWEST_AT_A_LEVEL} people at each level of each "
                    f"scale, and 100 in all to be of use. {name} {level} has {count}."
                )
