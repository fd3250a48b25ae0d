import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from mindgate.loadtest.sizing import BUSY, Sizing, Usage
from tests.support import mindgate

CHART = yaml.safe_load((Path(__file__).parents[2] / "deploy/helm/mindgate/values.yaml").read_text())


def keys(values):
    return {
        (key, *rest)
        for key, value in values.items()
        for rest in (keys(value) if isinstance(value, dict) else [()])
    }


def test_a_worked_example():
    sizing = Sizing(1000, 250, Usage(0.001, 0.13, 2, 1), Usage(0.001, 0.14, 2, 1))
    assert (sizing.binds, sizing.workers, sizing.tritons) == ("model", 2, 4)
    assert [each["minReplicas"] for each in sizing.values.values()] == [2, 5]
    assert keys(sizing.values) <= keys(CHART)
    assert CHART["gateway"]["targetCpuPercent"] == 100 * BUSY


@pytest.mark.parametrize(
    ("beyond", "binds"),
    [(Usage(1, 0.9, 1, 1), "gateway"), (Usage(1, 0.3, 1, 0), "gateway"), (None, None)],
)
def test_the_model_is_blamed_only_beside_an_idle_gateway(beyond, binds):
    assert Sizing(10, 5, Usage(1, 0.5, 1, 1), beyond).binds == binds


@given(st.floats(1, 1e5), st.floats(1, 1e4), st.floats(1e-5, 0.1), *[st.integers(1, 8)] * 2)
def test_the_load_fits_without_the_spares(wanted, measured, cpu, workers, tritons):
    values = Sizing(wanted, measured, Usage(cpu, 0.5, workers, tritons), None).values
    gateways, models = (values[each]["minReplicas"] - 1 for each in ("gateway", "triton"))
    assert (
        (gateways - 1) * workers * BUSY <= wanted * cpu * 1.001 <= gateways * workers * BUSY * 1.002
    )
    assert (models - 1) / tritons <= wanted / measured * 1.001 <= models / tritons * 1.002


def test_a_real_server_is_sized_from_its_metrics(server, tmp_path):
    """Sixty-four interviews a call reach its limit in a few steps."""
    load = "--input=text --batch=64 --rate=1 --duration=1 --warmup=0 --max-p99=60000 --timeout=5"
    to = f"--target={server.target}", f"--admin={server.admin}", f"--json={tmp_path / 's.json'}"
    done = mindgate("loadtest", "--size-for=500", *load.split(), *to)
    sizing = json.loads((tmp_path / "s.json").read_text())["sizing"]
    measured = sizing["measured"]
    assert (measured["workers"], measured["tritons"]) == (1, 1) and measured["cpu_a_call"] > 0
    assert sizing["extrapolated"]["tritons"] >= 500 / measured["rate"]
    assert yaml.safe_load(done.stdout.partition("of pod")[2]) == sizing["helm_values"]
    assert "Measured:" in done.stdout and "Extrapolated" in done.stdout


def test_another_gateways_metrics_are_refused(server, scripted):
    to = f"--target={scripted.target}", f"--admin={server.admin}"
    done = mindgate("loadtest", "--size-for=5", "--max-p99=50", "--duration=0.1", "--warmup=0", *to)
    assert done.returncode == 1 and "got none of the calls" in done.stderr
