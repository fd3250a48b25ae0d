"""The alerts and the dashboard, on a real Prometheus that scrapes real servers."""

import json
import math
import shutil
import time
from itertools import cycle, islice
from types import SimpleNamespace

import pytest

from mindgate.loadtest import samples
from mindgate.training.reader.material import held_out_cases
from mindgate.v1 import screening_pb2 as pb
from tests import changed_weights
from tests.changed_weights import LISTED_RISK, UNLISTED_RISK
from tests.deploy.files import CHART
from tests.deploy.prometheus import prometheus
from tests.support import (
    FORM,
    INTERVIEW,
    exported_repository,
    mindgate,
    running_server,
    wait_until,
)

pytestmark = pytest.mark.slow
STEADY = 5000
PEOPLE = samples.interviews(400 + STEADY)
CASES = held_out_cases("scope")
OTHER_TEXT = [pb.AssessTextRequest(answers=each) for each in CASES["news"] + CASES["encyclopedia"]]


def assess(server, people):
    stub, people = server.stub(), [*people]
    for start in range(0, len(people), 50):
        stub.BatchAssessText(pb.BatchAssessTextRequest(requests=people[start : start + 50]))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A server, and a gateway on its Triton that has a baseline of the first 400 people."""
    folder = tmp_path_factory.mktemp("monitoring")
    repository = shutil.copytree(exported_repository(), folder / "models")
    with running_server(f"--repository={repository}", "--workers=1") as first:
        assess(first, PEOPLE[:400])
        wait_until(
            lambda: (
                (got := first.get("/baseline"))[0] == 200
                and sum(json.loads(got[1])["scope"]) == 400
            )
        )
        baseline = {"MINDGATE_BASELINE": first.get("/baseline")[1]}
        with (
            running_server(f"--triton={first.triton}", "--workers=2", env=baseline) as gateway,
            prometheus(folder, {"ward": gateway}) as query,
        ):
            yield SimpleNamespace(folder=folder, gateway=gateway, query=query)


def firing(site, name):
    found = site.query(f'ALERTS{{alertname="Mindgate{name}", alertstate="firing"}}')
    return [each["metric"] for each in found]


def test_a_steady_stream_never_nears_the_drift_alert_and_other_text_fires_it(site):
    for start in range(400, len(PEOPLE), 200):  # each on a new connection, to reach both workers
        assess(site.gateway, PEOPLE[start : start + 200])
    wait_until(lambda: site.query(f"mindgate_assessments_total == {STEADY}"))
    worst = {
        each["metric"]["signal"]: float(each["value"][1])
        for each in site.query("max_over_time(mindgate_drift[1h])")
    }
    print(worst)
    assert worst.keys() == {"scope", "phq9", "gad7"}
    assert not site.query('count_over_time(ALERTS{alertname="MindgateDrift"}[1h])')

    assess(site.gateway, islice(cycle(OTHER_TEXT), 200))
    alerts = wait_until(lambda: firing(site, "Drift"))
    assert ("scope", "baseline") in {(each["signal"], each["against"]) for each in alerts}
    assess(site.gateway, PEOPLE[:200])
    wait_until(lambda: not firing(site, "Drift"))


def test_a_deaf_staged_version_fires_its_alert_changes_no_answer_and_fills_the_dashboard(site):
    stub, repository = site.gateway.stub(), f"--repository={site.folder}/models"
    said = [[*INTERVIEW, UNLISTED_RISK], [*INTERVIEW, LISTED_RISK], ["好"], PEOPLE[0].answers]
    people = [pb.ScreenRequest(interview=answers) for answers in said]
    before = [*map(stub.Screen, people)]
    deaf = changed_weights.deaf(site.folder / "deaf")
    done = mindgate("export", "--stage", "--text-weights", deaf, repository)
    assert done.returncode == 0, done.stderr
    assert "Flag: suicide or self harm" in done.stdout
    (staged,) = wait_until(lambda: site.query('mindgate_model_version{role="staged"}'), 180)

    def has_fired():
        assert [*map(stub.Screen, people * 5)] == before * 5
        stub.ScoreDass21(FORM)
        time.sleep(0.5)  # Shadowing waits for a pause.
        return firing(site, "StagedLosesFlags")

    (alert,) = wait_until(has_fired, 180)
    assert (alert["kind"], alert["version"]) == (
        "suicide_or_self_harm",
        staged["metric"]["version"],
    )
    assert site.gateway.metric("mindgate_shadow_priorities_total", priority="urgent", change="lost")
    assert site.gateway.metric("mindgate_shadow_flags_total", change="gained") == 0
    assert site.gateway.metric("mindgate_shadow_people_total") % 20 == 0

    panels = json.loads((CHART / "dashboard.json").read_text())["panels"]
    variables = {"$namespace": ".*", "$__rate_interval": "10m", "$window": "1h"}
    for panel in panels:
        for expression in (target["expr"] for target in panel.get("targets", ())):
            for name, value in variables.items():
                expression = expression.replace(name, value)
            values = [float(each["value"][1]) for each in site.query(expression)]
            assert values and all(map(math.isfinite, values)), expression

    assert mindgate("rollback", "text_bert", repository).returncode == 0
    wait_until(lambda: not firing(site, "StagedLosesFlags"))
    assert [*map(stub.Screen, people)] == before
