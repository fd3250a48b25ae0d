"""No metric of people's results moves for fewer than 20 of them."""

from functools import partial

import pytest
from hypothesis import given as for_any
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families

from mindgate.models.drift import Distribution, Fit, Observation
from mindgate.process.drift import DriftMonitor
from mindgate.service.monitor.blocks import Block
from mindgate.service.monitor.results import Interviews
from mindgate.v1 import screening_pb2 as pb
from tests.changed_weights import LISTED_RISK, UNLISTED_RISK
from tests.support import INTERVIEW, SITTING, mindgate, running_server, wait_until

# Those that say what work was done, and nothing of what it found. Any other must keep to blocks.
OF_WORK = (
    "request",
    "worker_cpu",
    "stage_seconds",
    "batch_rows",
    "queue",
    "replicas_up",
    "model_version",
)


@pytest.fixture
def gateway(server):
    with running_server(f"--triton={server.triton}", "--workers=1") as started:
        yield started


def results(gateway):
    return {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(gateway.get("/metrics")[1])
        for sample in family.samples
        if sample.value and not sample.name.removeprefix("mindgate_").startswith(OF_WORK)
    }


def test_results_are_published_20_at_a_time_and_each_among_its_own_kind(gateway):
    stub = gateway.stub()

    def screen(answers):
        return stub.Screen(pb.ScreenRequest(interview=answers)).interview

    kinds = [INTERVIEW, [*INTERVIEW, LISTED_RISK], [UNLISTED_RISK] * 2, ["好"]]
    given = [screen(kinds[n % 4]) for n in range(19)]
    # None of these is of their kind, so none fills their block, or is ever counted in it.
    stub.Screen(SITTING)
    stub.Screen(pb.ScreenRequest(comments=[LISTED_RISK]))
    stub.AssessText(pb.AssessTextRequest(answers=[LISTED_RISK]))
    assert results(gateway) == {}

    given.append(screen(INTERVIEW))
    version = {"version": given[0].model_version}
    assert gateway.metric("mindgate_screenings_total") == 20
    assert gateway.metric("mindgate_screenings_total", priority="urgent") == 10
    assert gateway.metric("mindgate_people_read_total", **version) == 20
    assert gateway.metric("mindgate_people_flagged_total", source="phrase") == 5
    assert gateway.metric("mindgate_people_flagged_total", source="model") == 5
    suicide = {"kind": "suicide_or_self_harm", "source": "model"}
    assert gateway.metric("mindgate_risk_flags_total", **suicide) == 10
    assert gateway.metric("mindgate_assessments_total", **version) == 20
    abstained = sum(each.HasField("abstention") for each in given)
    assert gateway.metric("mindgate_abstentions_total", **version) == abstained > 0
    # The block had fewer than 20 estimates.
    assert not {"estimated", "positive"} & {name.split("_")[1] for name, *_ in results(gateway)}

    given += [screen(INTERVIEW) for _ in range(20)]
    estimates = [each.phq9 for each in given if each.HasField("phq9")]
    total = gateway.metric("mindgate_estimated_score_sum", scale="phq9")
    assert total == pytest.approx(sum(each.estimated_score for each in estimates))
    positive = gateway.metric("mindgate_positive_screens_total", scale="phq9")
    assert positive == sum(each.screen_positive for each in estimates)
    unfamiliar = sum(n.code == pb.NOTICE_CODE_UNFAMILIAR_TEXT for g in given for n in g.notices)
    assert gateway.metric("mindgate_unfamiliar_total") == unfamiliar
    assert gateway.get("/baseline")[0] == 503


def test_the_shipped_weights_have_a_drift_with_no_baseline(gateway):
    people = [pb.AssessTextRequest(answers=["好"])] * 50
    for _ in range(2):
        gateway.stub().BatchAssessText(pb.BatchAssessTextRequest(requests=people))
    drift = partial(gateway.metric, "mindgate_drift", signal="scope", against="fitted")
    assert wait_until(drift) > 0.9


@for_any(st.lists(st.integers(0, 45)))
def test_no_block_has_under_20_people_or_splits_those_who_came_together(sizes):
    published = []
    block = Block(published.append)
    for group, size in enumerate(sizes):
        block.extend([group] * size)
    assert all(len(people) >= 20 for people in published) and len(block.people) < 20
    parts = [*published, block.people]
    assert sum(map(len, parts)) == sum(sizes)
    assert sum(len({*people}) for people in parts) == sum(map(bool, sizes))


def scoring(score, people=20):
    return Distribution.of([Observation(Fit.FAMILIAR, (score, score))] * people)


def blocks(count, score, version="1", fitted_on=None):
    return [Interviews(version=version, distribution=scoring(score), fitted_on=fitted_on)] * count


def test_drift_is_of_the_latest_200_people_of_the_latest_version():
    monitor, usual = DriftMonitor(None), scoring(3, 900)
    monitor.add(blocks(30, 3, "1", usual) + blocks(4, 15, "1", usual), {"1"})
    assert monitor.distances()["1", "phq9", "fitted"] == pytest.approx(0.4)
    assert monitor.new_baseline().people == 680
    monitor.add(blocks(4, 15, "2", usual), {"2"})
    assert (monitor.distances(), monitor.new_baseline()) == ({}, None)
    monitor.add(blocks(1, 15, "2", usual), {"2"})
    assert monitor.distances()["2", "gad7", "fitted"] == 1
    monitor.add([], set())  # The model is down.
    assert monitor.distances()
    monitor.add([], {"1"})  # It is rolled back.
    assert monitor.distances() == {}


def test_a_version_without_a_distribution_has_a_drift_only_from_a_baseline():
    bare, based = DriftMonitor(None), DriftMonitor(scoring(3, 200))
    for monitor in (bare, based):
        monitor.add(blocks(10, 3), {"1"})
    assert bare.distances() == {}
    assert based.distances()["1", "phq9", "baseline"] == 0


@pytest.mark.parametrize("given", ["baseline.json", "{}", scoring(3).model_dump_json()])
def test_what_is_no_baseline_stops_the_start(given):
    done = mindgate("serve", "--port=0", "--baseline", given)
    assert done.returncode == 1
    assert "/baseline gave" in done.stderr
