"""Arrays of forms, [forms, 24] as `dass21_features` lays them out: their scores and bands."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mindgate.core.instruments import DASS21
from mindgate.models.dass21_features import ABSENT, AGE, EDUCATIONS, GENDERS

Integers = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]

BANDS = len(DASS21.bands)
TOP_ANSWER = max(DASS21.answers)
SCALE_COLUMNS = np.array([scale.items for scale in DASS21.scales]) - 1  # [scales, 7]
ITEMS_PER_SCALE = SCALE_COLUMNS.shape[1]
MULTIPLIER = int(DASS21.scales[0].multiplier)
TOTALS = ITEMS_PER_SCALE * TOP_ANSWER + 1  # how many sums a scale can have
AGE_GROUP_STARTS = (18, 25, 35, 50)  # of each group after the youngest
DEMOGRAPHIC_SIZES = (len(AGE_GROUP_STARTS) + 1, len(GENDERS), len(EDUCATIONS))


def counts_and_totals(forms: Integers) -> tuple[Integers, Integers]:
    """How many of each scale's items are answered, and their sum, both [forms, scales]."""
    answers = forms[:, SCALE_COLUMNS]
    return (answers != ABSENT).sum(axis=2), answers.clip(min=0).sum(axis=2)


def scores(complete: Integers) -> Integers:
    return MULTIPLIER * counts_and_totals(complete)[1]


def bands(scores: Integers) -> Integers:
    """The band of each of [..., scales] scores, counted from 0 as the network's outputs are."""
    possible = range(MULTIPLIER * TOTALS)
    table = np.array([[scale.rank(score) for score in possible] for scale in DASS21.scales])
    return np.asarray(table[np.arange(len(table)), scores])


def demographic_groups(forms: Integers) -> Integers:
    """[forms, 3]: the age group, gender and education, each counted from 0, or ABSENT."""
    groups = forms[:, AGE:] - 1
    groups[:, 0] = np.digitize(forms[:, AGE], AGE_GROUP_STARTS)
    return np.where(forms[:, AGE:] == ABSENT, ABSENT, groups)
