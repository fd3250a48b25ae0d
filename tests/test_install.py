"""Installs into clean environments outside the checkout, and runs the main job from there."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests import support

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]


def run(*command, **options):
    return subprocess.run([*map(str, command)], capture_output=True, text=True, **options)


def readme_block(language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]


@pytest.fixture(params=["wheel", "git"])
def origin(request, tmp_path):
    if request.param == "git":
        return f"git+{ROOT.as_uri()}"
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, ROOT, check=True)
    return next(tmp_path.glob("*.whl")).as_uri()


def test_the_bare_client_and_then_the_server_that_its_advice_installs(
    origin, server, tmp_path, monkeypatch
):
    run(sys.executable, "-m", "venv", tmp_path / "env", check=True)
    command, sample = tmp_path / "env/bin/mindgate", ROOT / "clients/samples/dass21.csv"
    run(tmp_path / "env/bin/pip", "install", origin, check=True)
    monkeypatch.chdir(tmp_path)
    assert run(tmp_path / "env/bin/python", "-c", "import numpy").returncode
    expected = run(command, "score", sample, "--target", server.target, check=True).stdout
    assert "depression_severity" in expected

    refused = run(command, "serve")
    advice = refused.stderr.splitlines()[-1]
    assert refused.returncode == 1
    assert "pip install 'mindgate[serve] @ " in advice
    run(advice, shell=True, check=True)
    # PyPI's PyTorch brings this, and it crashes if imported after TensorFlow. A CPU build does not.
    run(tmp_path / "env/bin/pip", "install", "-c", ROOT / "constraints.txt", "triton", check=True)

    monkeypatch.setattr(support, "MINDGATE", str(command))
    with support.running_server("--repository=model_repository") as installed:
        program, printed = readme_block("python"), readme_block("text")
        program = program.replace("127.0.0.1:50051", installed.target)
        assert run(tmp_path / "env/bin/python", "-c", program).stdout == printed
        assert run(command, "score", sample, "--target", installed.target).stdout == expected
        interviews = sample.with_name("interviews.csv")
        run(
            command,
            "score",
            interviews,
            "--target",
            installed.target,
            "--report=r.html",
            check=True,
        )
    assert "PHQ-9" in Path("r.html").read_text()
