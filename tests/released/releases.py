"""Runs a release's own code, straight from its commit."""

import io
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from mindgate.models.text import TEXT
from mindgate.text.crisis import load_phrases
from mindgate.training.compare.people import Writer
from mindgate.training.compare.running import open_version, run_text
from mindgate.v1 import screening_pb2 as pb
from tests.end_to_end.test_text import CONTENT, TROUBLED
from tests.support import INTERVIEW

SHIPPED = "training/mindgate/training/shipped"
INCOMPLETE = pb.ScoreDass21Request(answers={3: 2, 5: 1, 10: 2, 2: 1, 4: 0, 7: 3, 1: 2, 6: 2, 8: 1})
NEWS = [
    "今日沪深两市低开低走，成交量持续萎缩。",
    "分析人士认为，下行压力依然较大。",
    "部分企业陷入困境。",
]
BEATEN = "表哥又把我堵在墙角，扇了好几个耳光"
THREAT = "我想让继母永远闭嘴，用我自己的手"  # which no phrase marks


def unpacked(commit, folder):
    archive = subprocess.check_output(["git", "archive", commit])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    # Releases export both models in one process, which crashes beside the `triton` package.
    (folder / "server/sitecustomize.py").write_text("import sys; sys.modules['triton'] = None")
    return folder


def environment_of(release):
    """That in which `mindgate` is the release's."""
    parts = ("protos", "core", "clients/python", "server", "training")
    return {"PYTHONPATH": os.pathsep.join(str(release / part) for part in parts)}


def assess(stub, answers):
    return stub.AssessText(pb.AssessTextRequest(answers=answers, explain=True))


def kinds(stub, text):
    return {flag.kind for flag in assess(stub, [text]).risk_flags}


def results(stub):
    figures = [*stub.ScoreDass21(INCOMPLETE).depression.model.probabilities]
    for response in (assess(stub, answers) for answers in (INTERVIEW, CONTENT, TROUBLED)):
        for one in (response.phq9, response.gad7):
            figures += [one.estimated_score, one.interval_high, one.screen_positive]
    return figures


def check_compare_runs_the_first_version(repository, served):
    """`served` is what `results` gave for it."""
    version = open_version("1", repository / TEXT.name / "1", TEXT)
    (outcome,) = run_text(version, [Writer("", {"interview": INTERVIEW})], load_phrases())
    assert outcome.estimates[0].score == pytest.approx(served[5], abs=0.05)


def has_the_new_reading(stub):
    return (
        assess(stub, NEWS).abstention.reason == pb.ABSTENTION_REASON_OUT_OF_SCOPE
        and pb.RISK_KIND_HARM_BY_OTHERS in kinds(stub, BEATEN)
        and pb.RISK_KIND_HARM_TO_OTHERS in kinds(stub, THREAT)
        and len(assess(stub, TROUBLED).explanation.symptoms) > 4
    )


def check_readme_program(release, server):
    program, shown = re.search(
        r"```python\n(.*?)```\s+```text\n(.*?)```", (release / "README.md").read_text(), re.DOTALL
    ).groups()
    program = program.replace("127.0.0.1:50051", server.target)
    program += "import mindgate.client; print(mindgate.client.__file__)"
    old = os.environ | environment_of(release)
    ran = subprocess.check_output([sys.executable, "-c", program], env=old, text=True)
    *lines, client = ran.splitlines()
    assert Path(client).is_relative_to(release)
    # The estimate is the model's, and so may move.
    estimate = r"PHQ-9 1\d \(\d+-\d+\)"
    assert [re.sub(estimate, "", line) for line in lines] == re.sub(
        estimate, "", shown
    ).splitlines()
