import json
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from mindgate.core.errors import UserError
from mindgate.loadtest.command import loadtest

application = typer.Typer()
application.command()(loadtest)


@pytest.fixture
def invoke(scripted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(words):
        words = f"--target {scripted.target} --warmup 0 {words}"
        return CliRunner().invoke(application, words, catch_exceptions=False)

    return invoke


def test_a_mix_is_reported_by_kind_on_the_screen_and_as_json(invoke, tmp_path):
    outcome = invoke("--input mix --text-share 0.25 --calls 20 --json out.json")
    record = json.loads((tmp_path / "out.json").read_text())
    assert outcome.exit_code == 0
    assert (record["forms"]["calls"], record["text"]["calls"], record["callers"]) == (15, 5, 8)
    assert f"{record['text']['latency_ms']['p99']:.1f}" in outcome.stdout
    assert "text: 5 of 5 rows were abstained on" in outcome.stdout


def test_a_screening_that_went_without_its_model_counts_as_failed(invoke, scripted):
    outcome = invoke("--input screen --text-share 0.25 --calls 20 --callers 1")
    assert sum(bool(request.interview) for request in scripted.requests) == 5
    assert "screen: 5 rows" in outcome.stdout
    assert "failed with MODEL_UNAVAILABLE" in outcome.stdout
    assert outcome.exit_code == 1


def test_a_missed_target_is_named_and_exits_with_1(invoke, scripted):
    scripted.seconds = 0.02
    outcome = invoke("--calls 3 --max-p99 10")
    assert outcome.exit_code == 1
    assert "Missed: forms: p99" in outcome.stdout


def test_failed_rows_miss_the_default_target(invoke):
    outcome = invoke("--calls 2 --batch 10")
    assert outcome.exit_code == 1
    assert "2 rows of answered calls failed with INVALID_ARGUMENT" in outcome.stdout


def test_a_sweep_brackets_the_capacity_and_draws_its_curve(invoke, scripted, tmp_path):
    scripted.seconds = 0.05
    outcome = invoke("--sweep --max-p99 250 --rate 30 --duration 0.3 --json s.json --plot s.png")
    record = json.loads((tmp_path / "s.json").read_text())
    # In 0.3 s, a rate of 34 builds a backlog of 250 ms.
    assert outcome.exit_code == 0
    assert 10 <= record["highest_rate"] <= 37
    assert any(step["misses"] for step in record["steps"])
    assert (tmp_path / "s.png").read_bytes().startswith(b"\x89PNG")


def test_a_users_files_are_what_is_sent(invoke, scripted, tmp_path):
    lines = [[f"Q{item}" for item in range(1, 22)], ["0", "3"] + ["1"] * 19, ["9"] * 21]
    (tmp_path / "forms.csv").write_text("\n".join(map(";".join, lines)))
    (tmp_path / "text.csv").write_text("id,answer\n1,周末去爬了山\n1,腿有点酸\n", "gb18030")
    outcome = invoke(
        "--forms forms.csv --interviews text.csv --answers answer --person id --callers 1 --calls 2"
    )
    interview, form = scripted.requests
    assert list(interview.answers) == ["周末去爬了山", "腿有点酸"]
    assert form.answers == {1: 0, 2: 3} | dict.fromkeys(range(3, 22), 1)
    assert "Sending 1 of the file's 2 forms" in outcome.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--callers 2 --rate 5", "closed loop"),
        ("--sweep", "--max-p99"),
        ("--size-for 5 --max-p99 5", "--admin"),
        ("--plot a.png", "--sweep"),
        ("--sweep --max-p99 5 --plot a.txt", ".png"),
        ("--input text --batch 65", "limit of 64"),
        ("--input text --forms a.csv", "unused"),
    ],
)
def test_options_that_conflict_are_refused_before_any_call(invoke, scripted, words, cause):
    with pytest.raises(UserError, match=cause):
        invoke(words)
    assert not scripted.requests


@pytest.mark.parametrize("words", ["--rate 0", "--duration nan", "--rate inf", "--json no/a.json"])
def test_impossible_values_are_usage_errors(invoke, words):
    assert invoke(words).exit_code == 2


def test_it_needs_no_extra_until_a_plot_is_asked_for(scripted, tmp_path):
    bare = (
        "import sys; sys.modules.update(numpy=None, matplotlib=None, jieba=None)\n"
        "from mindgate.cli.main import main; main()"
    )
    command = [sys.executable, "-c", bare, "loadtest", "--target", scripted.target, "--warmup=0"]
    plot = ["--sweep", "--max-p99=5", f"--plot={tmp_path}/a.png"]
    assert "mindgate[plot]" in subprocess.run(command + plot, capture_output=True, text=True).stderr
    assert not scripted.requests
    subprocess.run([*command, "--input=mix", "--calls=4"], check=True)
    assert len(scripted.requests) == 4
