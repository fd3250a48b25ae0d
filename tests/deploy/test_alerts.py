import re
import subprocess
from pathlib import Path

import grpc
import pytest
import yaml

from tests.deploy.files import CHART, ROOT
from tests.support import FORM, PERSON

CASES = Path(__file__).with_name("alert_cases.yml")
GROUPS = yaml.safe_load((CHART / "alerts.yml").read_text())["groups"]
RULES = [rule for group in GROUPS for rule in group["rules"]]
ALERTS = {rule["alert"] for rule in RULES if "alert" in rule}
# These need more people, or a staged version, as test_monitoring.py has.
LATER = ("mindgate_drift", "mindgate_shadow_flags_total", "mindgate_shadow_failures_total")


def test_the_rules_name_metrics_and_labels_that_the_server_has(server, stub, tls_server):
    stub.ScoreDass21(FORM)
    stub.AssessText(PERSON)
    exposed = server.get("/metrics")[1] + tls_server.get("/metrics")[1]
    expressions = " ".join(rule["expr"] for rule in RULES)
    for name, label, values in re.findall(r'(mindgate_\w+)(?:\{(\w+)=~?"(.*?)")?', expressions):
        if name in LATER:
            continue
        assert re.search(rf"^{name}\b", exposed, re.MULTILINE)
        if label == "status":
            assert re.search(rf'{name}\{{.*status="OK"', exposed)
            assert set(values.split("|")) <= grpc.StatusCode.__members__.keys()
        elif label == "method":
            for value in values.split("|"):
                assert re.search(rf'{name}\{{.*method="{value}"', exposed)


def test_the_runbook_says_what_to_do_about_each():
    runbook = (ROOT / "docs/runbook.md").read_text()
    assert [name for name in ALERTS if f"`{name.removeprefix('Mindgate')}`" not in runbook] == []


@pytest.mark.slow
def test_every_rule_fires_when_it_should_and_not_otherwise():
    checks = [c for t in yaml.safe_load(CASES.read_text())["tests"] for c in t["alert_rule_test"]]
    for fires in (True, False):
        covered = {check["alertname"] for check in checks if ("exp_alerts" in check) == fires}
        assert covered == ALERTS
    subprocess.run(["promtool", "check", "rules", CHART / "alerts.yml"], check=True)
    subprocess.run(["promtool", "test", "rules", CASES], check=True)
