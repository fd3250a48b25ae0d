import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from mindgate.models.calibration import MAX_SCORES
from mindgate.models.drift import FEWEST_PEOPLE, Distribution, Fit, Observation, drift


def estimated(scores):
    return Distribution.of(Observation(Fit.FAMILIAR, (score, 0)) for score in scores)


@given(st.integers(0, 1000), st.floats(0.1, 0.9))
def test_drift_is_kolmogorovs_distance(seed, severity):
    random = np.random.default_rng(seed)
    ours, theirs = random.binomial(27, 0.3, 150), random.binomial(27, severity, 400)
    expected = {"scope": 0, "phq9": ks_2samp(ours, theirs, method="asymp").statistic, "gad7": 0}
    assert drift(estimated(ours), estimated(theirs)) == pytest.approx(expected)


def test_a_signal_with_too_few_people_has_no_figure():
    refused = Distribution.of([Observation(Fit.NO_ESTIMATE)] * (FEWEST_PEOPLE - 10))
    usual = estimated([5] * FEWEST_PEOPLE)
    assert drift(refused, usual) == drift(usual, refused) == {}
    mixed = Distribution.total([refused, estimated([20] * 10)])
    assert drift(mixed, usual) == {"scope": pytest.approx(0.9)}


def test_the_highest_scores_are_counted():
    counts = Distribution.of([Observation(Fit.UNFAMILIAR, MAX_SCORES)])
    assert (counts.phq9[MAX_SCORES[0]], counts.gad7[MAX_SCORES[1]], counts.people) == (1, 1, 1)
