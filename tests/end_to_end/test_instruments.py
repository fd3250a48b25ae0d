"""The instruments that have no model, and a site's own, through a real gateway."""

import json
import random
import re
import shutil
import subprocess
import sys
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

import pytest

from mindgate.client import Client, InvalidArgument, Sitting
from mindgate.v1 import screening_pb2 as pb
from tests.support import mindgate, running_server
from tests.transport import responses as r
from tests.transport.calls import send
from tests.transport.test_fhir import code, filed

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/add-a-questionnaire.md").read_text("utf-8")

# Written out again, so that a slip in a data file cannot hide itself. A form has its number of
# items, its lowest and highest answer, and its reversed items.
FORMS = {
    "phq2": (2, 0, 3, ()),
    "gad2": (2, 0, 3, ()),
    "phq4": (4, 0, 3, ()),
    "phq8": (8, 0, 3, ()),
    "phqa": (9, 0, 3, ()),
    "phq15": (15, 0, 2, ()),
    "cesd": (20, 0, 3, (4, 8, 12, 16)),
    "gds15": (15, 0, 1, (1, 5, 7, 11, 13)),
    "sds": (20, 1, 4, (2, 5, 6, 11, 12, 14, 16, 17, 18, 20)),
    "sas": (20, 1, 4, (5, 9, 13, 17, 19)),
    "epds": (10, 0, 3, ()),
}
SCREEN = {"negative": 2, "positive": 6}
PHQ = {"minimal": 4, "mild": 9, "moderate": 14, "moderately_severe": 19}
# A scale has its items (or all), each band's top score, the first score to follow up, and its gaps.
SCALES = {
    ("phq2", "total"): (None, SCREEN, 3, 0),
    ("gad2", "total"): (None, SCREEN, 3, 0),
    ("phq4", "total"): (None, {"normal": 2, "mild": 5, "moderate": 8, "severe": 12}, 6, 0),
    ("phq4", "anxiety"): ((1, 2), SCREEN, 3, 0),
    ("phq4", "depression"): ((3, 4), SCREEN, 3, 0),
    ("phq8", "total"): (None, PHQ | {"severe": 24}, 10, 1),
    ("phqa", "total"): (None, PHQ | {"severe": 27}, 10, 2),
    ("phq15", "total"): (None, {"minimal": 4, "mild": 9, "moderate": 14, "severe": 30}, 10, 2),
    ("cesd", "total"): (None, {"negative": 15, "positive": 60}, 16, 2),
    ("gds15", "total"): (None, {"normal": 4, "mild": 8, "moderate": 11, "severe": 15}, 5, 2),
    ("sds", "total"): (None, {"normal": 52, "mild": 62, "moderate": 72, "severe": 100}, 53, 2),
    ("sas", "total"): (None, {"normal": 49, "mild": 59, "moderate": 69, "severe": 100}, 50, 2),
    ("epds", "total"): (None, {"unlikely": 9, "possible": 12, "probable": 30}, 10, 0),
}


def marked(form, items, total=0):
    """Answers whose points, after reversal, are `total` above the least."""
    _, low, high, turned = form
    slots = random.Random(total).sample([*items] * (high - low), total)
    return {n: high - slots.count(n) if n in turned else low + slots.count(n) for n in items}


def well(id, changes=None):
    return marked(FORMS[id], range(1, FORMS[id][0] + 1)) | (changes or {})


@pytest.fixture(scope="module")
def client(server):
    with Client(server.target) as connected:
        yield connected


def codes(result):
    return [reason.code for reason in result.reasons]


@pytest.mark.parametrize(("id", "name"), SCALES)
def test_every_total_and_so_every_bands_edge(client, id, name):
    (count, low, high, _), (items, tops, follow_up, gaps) = FORMS[id], SCALES[id, name]
    items = items or range(1, count + 1)
    cases = [
        (out, n) for out in range(gaps + 1) for n in range((high - low) * len(items[out:]) + 1)
    ]
    people = [Sitting({id: marked(FORMS[id], items[out:], n)}) for out, n in cases]
    for (out, above), result in zip(cases, client.screen_many(people), strict=True):
        whole = Decimal((above + low * len(items[out:])) * len(items)) / len(items[out:])
        expected = int(whole * 5 / 4 if id in ("sds", "sas") else whole + Decimal("0.5"))
        scale = result.scale(id, name)
        assert (scale.score, scale.basis) == (expected, "prorated" if out else "scored")
        assert scale.band == next(band for band, top in tops.items() if expected <= top)
        graver = [each.scale for each in result.reasons if each.code == "moderate_or_worse"]
        assert (name in graver) == (expected >= follow_up)
    too_few = client.screen({id: marked(FORMS[id], items[gaps + 1 :])})
    assert too_few.scale(id, name).score is None and "not_scored" in codes(too_few)


def test_list_instruments_gives_the_same_rules(client):
    listed = {each.id: each for each in client.list_instruments()}
    assert listed.keys() == {*FORMS, "asq", "dass21", "dass42", "dassy", "gad7", "phq9"}
    assert {(id, scale.name) for id in FORMS for scale in listed[id].scales} == SCALES.keys()
    for (id, name), (_, tops, follow_up, _) in SCALES.items():
        (scale,) = (each for each in listed[id].scales if each.name == name)
        assert {band.name: band.max_score for band in scale.bands} == tops
        assert min(band.min_score for band in scale.bands if band.follow_up) == follow_up
    for id, (count, low, high, turned) in FORMS.items():
        for item in listed[id].items[:count]:
            answers = [*range(low, high + 1)]
            assert [option.answer for option in item.options] == answers
            assert [o.points for o in item.options] == answers[
                :: -1 if item.number in turned else 1
            ]
    (index,) = listed["sds"].scales
    assert (index.multiplier, index.bands[0].min_score) == (1.25, 25)


NO = dict.fromkeys(range(1, 5), 0)


@pytest.mark.parametrize(
    ("id", "answers", "priority"),
    [
        *((id, well(id), "routine") for id in FORMS),
        ("sds", well("sds", {19: 2}), "urgent"),
        ("sds", well("sds", {19: None}), "incomplete"),
        ("sas", well("sas", {19: 1}), "routine"),
        ("epds", well("epds", {10: 1}), "urgent"),
        ("phqa", well("phqa", {9: 1}), "urgent"),
        ("phqa", well("phqa", {10: 1, 11: 3, 12: 0, 13: 0}), "routine"),
        ("phqa", well("phqa", {12: 1}), "urgent"),
        ("phqa", well("phqa", {13: 1}), "urgent"),
        ("asq", [0] * 4, "routine"),
        ("asq", NO | {2: None}, "incomplete"),
        *(("asq", NO | {item: 1}, "urgent") for item in range(1, 6)),
    ],
)
def test_alert_items(client, id, answers, priority):
    assert client.screen({id: answers}).priority == priority


def test_an_attempt_or_an_acute_thought_ranks_with_a_plan(client):
    def urgency(id, answers):
        return client.screen({id: answers}).urgency

    plan = urgency("phq9", [0] * 8 + [2])
    thoughts = [urgency("asq", NO | {1: 1, 2: 1, 3: 1}), urgency("sds", well("sds", {19: 2}))]
    acts = [urgency("asq", NO | {4: 1}), urgency("asq", NO | {5: 1}), urgency("phqa", {13: 1})]
    assert max(thoughts) < min(acts) and acts == pytest.approx([plan] * 3, abs=0.01)


def test_an_item_for_women_is_no_gap(client):
    total = client.screen({"phq15": dict.fromkeys(range(1, 16), 2) | {4: None}}).scale("phq15")
    assert (total.score, total.basis, total.answered) == (28, "scored", 14)


@pytest.mark.parametrize(
    ("id", "answers", "words"),
    [
        ("sds", {1: 0, 19: 3}, "coded 1-4, not 0"),
        ("sds", {1: 256, 19: 5}, "coded 1-4, not 256"),
        ("asq", {1: 2, 2: 1}, r"coded 0-1, not 2\. Leave"),
        ("phqa", {10: 2, 13: 1}, "coded 0-1, not 2"),
    ],
)
def test_an_answer_that_its_item_does_not_offer_is_refused_with_the_alert(
    client, id, answers, words
):
    with pytest.raises(InvalidArgument, match=words) as refused:
        client.screen({id: answers})
    assert refused.value.is_urgent


def test_a_short_form_is_not_scored_beside_the_long_one_that_holds_it(client):
    long = {"phq9": [2, 1] + [0] * 7, "gad7": [0] * 7}
    short = {"phq2": [2, 1], "phq4": [0, 0, 2, 1], "phq8": long["phq9"][:8], "gad2": [0, 0]}
    result = client.screen(short | long, previous=short)
    assert [form.instrument for form in result.forms if form.scales] == [*long]
    assert [n.code for form in result.forms for n in form.notices] == ["held_by_longer_form"] * 4
    assert result.priority == "routine"
    assert client.screen(long | {"phq2": [3, 3]}).scale("phq2").score == 6  # asked apart


def test_no_change_is_judged_without_a_threshold(client):
    result = client.screen({"phq2": [1, 1]}, previous={"phq2": [0, 0]})
    assert (result.scale("phq2").change.verdict, result.forms[0].notices) == (None, ())


def test_the_mildest_code_throughout_is_doubted_where_items_are_reversed(client):
    assert [each.code for each in client.screen({"cesd": [0] * 20}).forms[0].notices] == [
        "same_answer"
    ]


WSI = (7, 1, 5, (2, 5, 7))
WORDED_EPDS = f"items = [{'{}, ' * 9}{{ zh = '虚构的第十题' }}]"
UNEVEN = """
name = "Uneven"
follow_up = "high"
first_answer = -1
labels = [{}, {}, {}]
items = [{}, { first_answer = 1, labels = [{ points = 0 }, { points = 0 }, { points = 5 }] }]
bands = { low = {}, high = {} }
scales.total = { items = [1, 2], cutoffs = [4.5] }
"""


@pytest.fixture(scope="module")
def site(server, tmp_path_factory):
    folder = shutil.copytree(ROOT / "tests/core/site", tmp_path_factory.mktemp("site") / "forms")
    files = re.findall(r"`forms/(\S+)`:\n\n```toml\n(.*?)```", PAGE, re.DOTALL)
    for name, text in (*files, ("epds.toml", WORDED_EPDS), ("uneven.toml", UNEVEN)):
        (folder / name).write_text(text, "utf-8")
    options = f"--triton={server.triton}", "--http-port=0", f"--instruments={folder}"
    with running_server(*options) as started, Client(started.target) as started.client:
        yield started


def test_the_pages_example_prints_what_it_says(site):
    (example,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    program = example.replace("127.0.0.1:50051", site.target)
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == example.rpartition("# ")[2]


@pytest.mark.parametrize(
    ("name", "count", "cutoffs"), [("strain", 3, ("2.5", "4")), ("total", 7, ("2.43", "3.5"))]
)
def test_every_mean_of_a_sites_form(site, name, count, cutoffs):
    cases = [(out, n) for out in (0, 1) for n in range(4 * (count - out) + 1)]
    people = [Sitting({"wsi": marked(WSI, range(1 + out, count + 1), n)}) for out, n in cases]
    for (out, above), result in zip(cases, site.client.screen_many(people), strict=True):
        mean = (1 + Decimal(above) / (count - out)).quantize(Decimal("0.01"), ROUND_HALF_UP)
        band = ("low", "raised", "high")[sum(mean >= Decimal(each) for each in cutoffs)]
        scale = result.scale("wsi", name)
        assert (scale.score, scale.band) == (float(mean), band)
        assert result.forms[0].site == "Example Hospital"


def test_a_mean_changes_reliably_and_a_reversed_item_alerts_downward(site):
    def sitting(total, safe=5):
        return {"wsi": marked(WSI, range(1, 8)) | marked(WSI, (1, 2, 3), total) | {7: safe}}

    same, worse = (site.client.screen(sitting(n), previous=sitting(1)) for n in (2, 3))
    assert same.scale("wsi", "strain").change.verdict == "no_reliable_change"
    assert worse.scale("wsi", "strain").change.previous_score == 1.33
    assert "up from 1.33 to 2.0" in worse.reasons[0].message
    results = [site.client.screen(sitting(0, safe)) for safe in (3, 2, 1)]
    assert [each.priority for each in results] == ["routine", "urgent", "urgent"]
    assert results[1].urgency < results[2].urgency


def test_a_client_that_knows_no_means_gets_the_sum(site):
    form = pb.Form(instrument="wsi", answers={1: 3, 2: 3, 3: 2})
    scale = site.stub().Screen(pb.ScreenRequest(forms=[form])).forms[0].scales[0]
    assert (scale.score, scale.mean.score, scale.band) == (8, 2.67, "raised")
    rules = site.stub().ListInstruments(pb.ListInstrumentsRequest()).instruments[-1].scales[0]
    assert [(b.min_score, b.max_score) for b in rules.bands] == [(3, 7), (8, 11), (12, 15)]
    assert [(b.mean.min_score, b.mean.max_score) for b in rules.bands[:2]] == [
        (1, 2.49),
        (2.5, 3.99),
    ]


def test_codes_below_0_and_points_for_each_option(site):
    people = [Sitting({"uneven": answers}) for answers in ([-1, 2], [-1, 3], [0, 3], [1, None])]
    totals = [result.scale("uneven") for result in site.client.screen_many(people)]
    assert [(each.score, each.band) for each in totals[:3]] == [
        (-1, "low"),
        (4, "low"),
        (5, "high"),
    ]
    assert (totals[3].min_score, totals[3].max_score, totals[3].band) == (1, 6, None)


def test_a_result_says_whose_rules_it_used(site, client):
    fifty = {"sds": marked(FORMS["sds"], range(1, 19), 20) | {19: 1, 20: 4}}
    (ours,), (theirs,) = client.screen(fifty).forms, site.client.screen(fifty).forms
    assert (ours.scales[0].score, ours.scales[0].band, ours.site) == (50, "normal", None)
    assert (theirs.scales[0].band, theirs.site) == ("mild", "Example School")
    assert "rules of Example School" in theirs.notices[0].message
    assert "虚构的第十题" in site.client.screen({"epds": {10: 1}}).reasons[0].message
    assert "thoughts of self-harm" in client.screen({"epds": {10: 1}}).reasons[0].message


def test_a_client_learns_a_sites_instruments(site):
    known = site.client.instruments()
    assert known["wsi"].items[2].options[1].points == 5
    assert known["sds"].scales[0].cutoffs == (50, 60, 70)


@pytest.mark.parametrize("way", ["codes", "wording"])
def test_a_sites_form_in_fhir(site, way):
    form = send(site, "GET", "/fhir/Questionnaire/wsi").json
    asked = [each for each in form["item"] if each["type"] == "choice"]
    assert [each["extension"][0]["valueDecimal"] for each in asked[1]["answerOption"]] == [
        5,
        4,
        3,
        2,
        1,
    ]
    items = []
    for question, place in zip(asked, [3, 0, 1, 0, 4, 0, 4, 1], strict=True):
        coding = question["answerOption"][place]["valueCoding"]
        if way == "codes":
            items.append(r.item(question["linkId"], {"valueCoding": coding}))
        else:
            items.insert(0, r.item("x", r.said(coding["display"]), text=question["text"]))
    observations, issues = filed(site, r.response(items, form["url"] if way == "codes" else None))
    strain, total, priority = observations.values()
    assert [each["valueQuantity"]["value"] for each in (strain, total)] == [3.67, 2.14]
    assert (code(strain["interpretation"][0]), issues) == ("raised", [])
    assert "Example Hospital" in strain["note"][0]["text"]
    assert code(priority["valueCodeableConcept"]) == "urgent"


@pytest.mark.parametrize("http", [False, True])
def test_the_load_test_sends_a_sites_form(site, tmp_path, http):
    where = ["--http", f"--target={site.http}"] if http else [f"--target={site.target}"]
    brief = ["--calls=40", "--warmup=0", "--text-share=0", "--max-errors=0", *where]
    urgent = site.metric("mindgate_screenings_total", priority="urgent")
    record = tmp_path / "run.json"
    done = mindgate("loadtest", "--instrument=wsi", "--instrument=sds", f"--json={record}", *brief)
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(record.read_text())["input"] == "screen"
    assert site.metric("mindgate_screenings_total", priority="urgent") > urgent
    assert "wsi" in mindgate("loadtest", "--instrument=none", *brief).stderr


def test_a_slip_stops_the_start(tmp_path):
    (tmp_path / "sds.toml").write_text("scales.total.cutofs = [50, 60, 70]")
    done = mindgate("serve", "--port=0", "--admin-port=0", f"--instruments={tmp_path}")
    assert done.returncode == 1 and "sds.toml: scales.total.cutofs" in done.stdout + done.stderr
