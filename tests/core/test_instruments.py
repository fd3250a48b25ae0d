from fractions import Fraction
from math import floor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindgate.core.errors import UserError
from mindgate.core.instruments import (
    DASS21,
    INSTRUMENTS,
    PHQ9,
    Basis,
    Verdict,
    change,
    read,
    score,
    tally,
)

INVENTED = Path(__file__).with_name("invented.toml")
SCALES = [scale for instrument in INSTRUMENTS.values() for scale in instrument.scales]


@st.composite
def partly_answered(draw):
    scale = draw(st.sampled_from(SCALES))
    count = draw(st.integers(0, len(scale.items)))
    return scale, draw(st.lists(st.integers(0, 3), min_size=count, max_size=count))


@pytest.mark.parametrize("instrument", INSTRUMENTS.values(), ids=INSTRUMENTS)
def test_each_item_is_in_one_scale_besides_a_total(instrument):
    parts = [scale for scale in instrument.scales if scale.name != "total"] or instrument.scales
    assert sorted(item for scale in parts for item in scale.items) == list(instrument.items)
    assert {"scoring", "missing", "ages", "change"} <= instrument.sources.keys()


@given(partly_answered())
def test_a_score_is_the_sum_prorated_half_up_within_the_possible_totals(case):
    scale, answers = case
    result = tally(scale, len(answers), sum(answers))
    missing = len(scale.items) - len(answers)
    if missing > scale.max_prorated:
        assert result.score is None
        return
    exact = Fraction(scale.multiplier * len(scale.items) * sum(answers), len(answers))
    assert result.score == floor(exact + Fraction(1, 2))
    assert result.basis is (Basis.PRORATED if missing else Basis.SCORED)
    assert result.min_score <= result.score <= result.max_score
    assert result.band == scale.bands[sum(result.score >= cut for cut in scale.cutoffs)]


@given(partly_answered(), st.lists(st.floats(0, 1), min_size=5, max_size=5))
def test_without_a_score_only_bands_that_some_completion_reaches_remain(case, model):
    scale, answers = case
    result = tally(scale, len(answers), sum(answers))
    if result.score is not None:
        return
    rest = range(3 * (len(scale.items) - len(answers)) + 1)
    reachable = {scale.rank(scale.multiplier * (sum(answers) + more)) for more in rest}
    assert set(result.candidates) == reachable
    assert model[result.likeliest(model)] == max(model[rank] for rank in reachable)
    assert (result.band is not None) == (len(reachable) == 1)
    assert result.needs_follow_up == (min(reachable) >= scale.bands.index("moderate"))


def test_only_dass21_is_estimated_and_only_from_three_answers():
    estimated = {
        (scale, answered)
        for scale in SCALES
        for answered in range(len(scale.items))
        if tally(scale, answered, 0).basis is Basis.MODEL_ESTIMATE
    }
    assert estimated == {(scale, answered) for scale in DASS21.scales for answered in (3, 4, 5)}


def test_an_alert_item_needs_no_total():
    assert score(PHQ9, {9: 1})[0].score is None
    assert PHQ9.alerts({9: 1}) == [9]
    assert PHQ9.alerts(dict.fromkeys(range(1, 9), 3) | {9: 0}) == []


def test_a_change_is_reliable_from_the_threshold_on():
    verdicts = [change(PHQ9.scales[0], 10, now) for now in (4, 5, 15, 16)]
    assert verdicts == [Verdict.IMPROVED, *[Verdict.NO_RELIABLE_CHANGE] * 2, Verdict.WORSENED]


def test_a_data_file_alone_makes_an_instrument():
    invented = read(INVENTED)
    (whole,), (prorated,) = score(invented, {1: 2, 2: 1, 3: 0}), score(invented, {1: 2, 3: 1})
    assert (whole.score, whole.band, whole.needs_follow_up) == (15, "sound", False)
    assert (prorated.score, prorated.band, prorated.needs_follow_up) == (23, "poor", True)
    assert (invented.alerts({3: 1}), invented.alerts({3: 2})) == ([], [3])


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("[1, 2, 3]", "[1, 2, 4]"), ("[1, 2, 3]", "[1, 2, 2]"), ("[20]", "[10, 20]"), ("[20]", "[]")],
)
def test_a_slip_in_a_data_file_is_refused(tmp_path, right, wrong):
    path = tmp_path / "slip.toml"
    path.write_text(INVENTED.read_text("utf-8").replace(right, wrong), "utf-8")
    with pytest.raises(UserError, match=r"slip\.toml: scales\.sleep"):
        read(path)
