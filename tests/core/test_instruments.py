import re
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
    defined,
    files,
    is_held,
    load,
    read,
    score,
    tally,
)

INVENTED = Path(__file__).with_name("invented.toml")
SITE = Path(__file__).with_name("site")
SCALES = [s for id in ("dass21", "dass42", "dassy", "gad7", "phq9") for s in INSTRUMENTS[id].scales]


@st.composite
def partly_answered(draw):
    scale = draw(st.sampled_from(SCALES))
    count = draw(st.integers(0, len(scale.items)))
    return scale, draw(st.lists(st.integers(0, 3), min_size=count, max_size=count))


@pytest.mark.parametrize("instrument", INSTRUMENTS.values(), ids=INSTRUMENTS)
def test_no_item_is_in_two_scales_besides_a_total_and_each_rule_has_a_source(instrument):
    parts = [scale for scale in instrument.scales if scale.name != "total"] or instrument.scales
    assert sorted(item for scale in parts for item in scale.items) == [
        number for number in instrument.items if any(number in s.items for s in instrument.scales)
    ]
    needed = {"scoring", "wording", "missing"} | ({"alert"} if instrument.alert_items else set())
    needed |= {"ages"} if instrument.min_age else set()
    needed |= {"change" for scale in instrument.scales if scale.reliable_change}
    assert needed <= instrument.sources.keys()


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


@pytest.mark.parametrize("id", ["sds", "sas", "epds"])
def test_no_wording_is_shipped_without_a_right_to_it(id):
    for item in INSTRUMENTS[id].items.values():
        assert not any(
            each.text[key] for each in (item, *item.options.values()) for key in item.text
        )


@pytest.mark.parametrize(
    ("short", "others", "held"),
    [
        ("phq2", "phq9", True),
        ("phq2", "phq4", True),
        ("phq8", "phqa", True),
        ("phq4", "phq9 gad7", True),
        ("phq4", "phq9", False),
        ("gad2", "phq9 gad2", False),
        ("phq9", "phq8 phq15", False),
    ],
)
def test_which_forms_hold_which(short, others, held):
    assert is_held(INSTRUMENTS[short], map(INSTRUMENTS.get, others.split())) is held


def written(folder, id, text):
    (path := folder / f"{id}.toml").write_text(text, "utf-8")
    return path


WSI = (SITE / "wsi.toml").read_text("utf-8")


@pytest.mark.parametrize(
    ("right", "wrong", "key"),
    [
        (
            "reversed = true }",
            "reverse = true }",
            "items[2].reverse: is no key here. Did you mean reversed",
        ),
        ("reversed = true }", 'reversed = "true" }', "items[2].reversed: must be true or false"),
        ("first_answer = 1", "first_answer = true", "first_answer: must be a whole number"),
        ("first_answer = 1", "first_answer = 1000", "items[7].alert_from: must be one of"),
        ("first_answer = 1", "first_answer = 1\nreversed = [2]", "reversed: is no key here"),
        (
            "first_answer = 1",
            "first_answer = 1\nmultiplier = 2",
            "multiplier: must be above 0, or 1",
        ),
        ('name = "WSI-8"', "", "name: is missing"),
        ('"raised"', '"low"', "follow_up: must be one of raised, high"),
        ('"yes_no"', '"yesno"', 'items[8].labels: must be a list or "yes_no"'),
        ('"yes_no"', '"yes_no", first_answer = 1', "items[8].first_answer: must be 0"),
        ('"yes_no"', "[{}]", "items[8].labels: needs 2 or more"),
        ('"yes_no"', "[{ points = 1 }, {}]", "items[8].labels: must all have points, or none"),
        ('"yes_no"', "[{ points = 1 }, { points = 0 }], reversed = true", "items[8].reversed"),
        ('"yes_no"', '"yes_no", same_as = "phq9.10"', "items[8].same_as"),
        ("alert_from = 2", "alert_from = 5", "items[7].alert_from: must be one of [4, 3, 2, 1]"),
        ("alert_from = 2, ", "", "items[7].grave_from: needs alert_from"),
        ("grave_from = 1", "grave_from = 3", "items[7].grave_from: must be one of [2, 1]"),
        ("[1, 2, 3]", "[1, 2, 9]", "scales.strain.items"),
        ("[1, 2, 3]", "[1, 2, 2]", "scales.strain.items"),
        ("[1, 2, 3]", "[1, 2, 8]", "scales.strain.max_prorated: needs items with the same points"),
        ("4, 5, 6, 7]", "4, 5, 7]", "items[6]: is in no scale"),
        ("[2.5, 4]", "[4, 2.5]", "scales.strain.cutoffs"),
        ("[2.5, 4]", "[2.5]", "scales.strain.cutoffs: needs 2"),
        ("[2.5, 4]", "[8, 12]", "scales.strain.cutoffs: needs 2, rising from above 1.0 to 5.0"),
        ("[2.5, 4]", "[2.5, nan]", "scales.strain.cutoffs[2]: must be a number"),
        ("mean = true", "multiplier = 1.25", "scales.strain.rounding"),
        ("mean = true", 'bands = ["low", "lofty"]', "scales.strain.bands"),
        ("max_prorated = 1", "max_prorated = 3", "scales.strain.max_prorated"),
        ("max_prorated = 1", "estimated_from = 1", "scales.strain.estimated_from"),
        ("0.67", "0", "scales.strain.reliable_change"),
        ("[scales.strain]", '[scales."a b"]', "scales.a b: a name takes"),
        ("[bands]", "[bands", "Expected ']'"),
    ],
)
def test_a_slip_is_refused_by_its_file_and_key(tmp_path, right, wrong, key):
    written(tmp_path, "slip", WSI.replace(right, wrong, 1))
    with pytest.raises(UserError, match=re.escape(f"slip.toml: {key}")):
        load(tmp_path)


@given(st.data())
def test_a_damaged_file_is_refused_or_scores_within_its_bounds(tmp_path_factory, data):
    values = [*re.finditer(r'(?<== )(".*?"|\[[^\n\[]*\]|[\w.]+)', WSI)]
    spot = data.draw(st.sampled_from(values))
    odd = data.draw(st.sampled_from(["0", "-1", "2", "0.5", '""', "[]", "{}", "[{}]", "false"]))
    text = WSI[: spot.start()] + odd + WSI[spot.end() :]
    try:
        form = read(written(tmp_path_factory.getbasetemp(), "damaged", text))
    except UserError:
        return
    choices = {n: st.sampled_from([*item.options]) for n, item in form.items.items()}
    for each in score(form, data.draw(st.fixed_dictionaries({}, optional=choices))):
        assert each.scale.min_score <= each.min_score <= each.max_score <= each.scale.max_score
        assert each.score is None or each.min_score <= each.score <= each.max_score


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("notes.txt", b"", "no folder with an instrument's file"),
        ("My Form.toml", WSI.encode(), "its name: must be an id"),
        ("comments.toml", WSI.encode(), "its name: must be an id"),
        ("wsi.toml", WSI.encode("gbk"), "save it as UTF-8"),
        ("sds.toml", b'items = [{ en = "One" }]', "items: must list all 20"),
        ("gad7.toml", b"scales.total.cutoffs = [8]", "scales.total.cutoffs: needs 3"),
    ],
    ids=range(6),
)
def test_a_folder_that_cannot_be_used_says_why(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=words):
        load(tmp_path)


def test_a_file_as_notepad_saves_it_is_the_same(tmp_path):
    (tmp_path / "wsi.toml").write_bytes(WSI.replace("\n", "\r\n").encode("utf-8-sig"))
    (tmp_path / "._wsi.toml").write_bytes(b"\xff")
    assert load(tmp_path)["wsi"].definition == load(SITE)["wsi"].definition


def test_a_copy_of_ours_may_change_its_rules_but_not_lose_an_alert(tmp_path):
    ours = Path(files.OURS["phq9"]).read_text("utf-8")
    own = read(written(tmp_path, "phq9", ours.replace("[5, 10, 15", "[5, 8, 15")))
    assert (own.site, own.scales[0].follow_up_from) == ("this site", 8)
    with pytest.raises(UserError, match=r"items\[9\].alert_from: must keep"):
        read(written(tmp_path, "phq9", ours.replace(", alert_from = 1, grave_from = 2", "")))


def test_the_model_estimates_no_bands_but_ours(tmp_path):
    own = read(written(tmp_path, "dass21", "scales.stress.cutoffs = [10, 19, 26, 34]"))
    assert {each.basis for each in score(own, dict.fromkeys(range(1, 13), 1))} == {
        Basis.INSUFFICIENT
    }


def test_a_client_makes_the_same_instrument_of_a_definition():
    wsi = load(SITE)["wsi"]
    again = defined("wsi", wsi.definition)
    assert (again.items, again.site) == (wsi.items, wsi.site)
    assert defined("phq9", PHQ9.definition) is defined("phq9", "") is PHQ9
    with pytest.raises(UserError, match="Upgrade this client"):
        defined("wsi", wsi.definition.replace("reversed", "mirrored"))


@pytest.mark.parametrize(
    ("id", "content", "key"),
    [
        ("sds", "first_answer = 0", "labels"),
        ("asq", 'labels = [{ zh = "是" }, { zh = "否" }]', "labels"),
        ("phq9", "items = [{}, {}, {}, {}, {}, {}, {}, {}, { optional = true }]", "optional"),
        ("phq9", "items = [{}, {}, {}, {}, {}, {}, {}, {}, { alert_from = 2 }]", "alert_from"),
    ],
)
def test_an_amendment_changes_no_codes_and_weakens_no_alert(tmp_path, id, content, key):
    (path := tmp_path / f"{id}.toml").write_text(content, "utf-8")
    with pytest.raises(UserError, match=key):
        read(path)
