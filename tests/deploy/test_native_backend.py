"""NVIDIA's own PyTorch backend, which serves text in production, in place of our Python one."""

import os
import shutil
import subprocess
import sys

import pytest

from mindgate.triton.repository import ModelFolder
from mindgate.v1 import screening_pb2 as pb
from tests.deploy.files import ROOT
from tests.end_to_end.test_text import CONTENT, TROUBLED
from tests.faults.load import statuses, under_load
from tests.faults.test_versions import await_version
from tests.faults.tritons import external_triton, free_port
from tests.support import INTERVIEW, exported_repository, mindgate, running_server

SOURCES = os.environ.get("MINDGATE_TEST_BACKEND_SOURCES")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not SOURCES,
        reason="No package holds NVIDIA's PyTorch backend. Name its sources in "
        "MINDGATE_TEST_BACKEND_SOURCES, as docs/deployment.md says.",
    ),
]
# In points. The exporter allows the same between a served model and the trained one.
TOLERANCES = {"fp16": 0.1, "bf16": 0.5, "int8": 0.5}
PEOPLE = [
    *(CONTENT, TROUBLED, INTERVIEW, CONTENT + TROUBLED, ["".join(INTERVIEW + TROUBLED)]),
    *([*CONTENT[:count], *TROUBLED[count:]] for count in range(1, 6)),
    [*INTERVIEW, "药已经攒够了，遗书也写好了。"],
]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return shutil.copytree(exported_repository(), tmp_path_factory.mktemp("native") / "models")


@pytest.fixture(scope="module")
def triton(repository):
    backend, port = repository.with_name("pytorch"), free_port()
    script = ROOT / "scripts/build_pytorch_backend.py"
    subprocess.run([sys.executable, script, SOURCES, backend], check=True)
    with external_triton(repository, "127.0.0.1", port, pytorch_backend=backend) as process:
        assert any("libtriton_pytorch.so" in mapped.path for mapped in process.memory_maps())
        yield f"127.0.0.1:{port}"


def test_the_gateways_text_and_screen_tests_pass_on_it(triton):
    files = [
        f"tests/end_to_end/test_{name}.py" for name in ("text", "crisis", "other_text", "screen")
    ]
    variables = {
        "MINDGATE_TEST_TRITON": triton,
        "MINDGATE_TEST_REPOSITORY": str(exported_repository()),
        "PYTEST_ADDOPTS": "",
    }
    command = [sys.executable, "-m", "pytest", "--quiet", *files]
    assert subprocess.run(command, cwd=ROOT, env=os.environ | variables).returncode == 0


def assess(server):
    """Every estimate, and everyone's flags."""
    batch = pb.BatchAssessTextRequest(requests=[{"answers": answers} for answers in PEOPLE])
    people = [row.response for row in server.stub().BatchAssessText(batch).results]
    scores = [scale.estimated_score for each in people for scale in (each.phq9, each.gad7)]
    return scores, [[(flag.kind, flag.answer_index) for flag in each.risk_flags] for each in people]


def test_it_swaps_versions_under_load_and_agrees_with_ours_on_each(triton, repository):
    text = ModelFolder(repository / "text_bert")
    first, where = text.versions()[0], f"--repository={repository}"
    with (
        running_server(f"--triton={triton}", f"--triton-repository={repository}") as native,
        running_server(where) as embedded,
    ):
        for precision, tolerance in TOLERANCES.items():
            done = mindgate("export", where, "--model=text_bert", f"--precision={precision}")
            assert done.returncode == 0, done.stderr
            with under_load(native, ("text_bert",)) as outcomes:
                await_version(native, text.versions()[0])
            await_version(embedded, text.versions()[0])
            (scores, flags), (expected_scores, expected_flags) = assess(native), assess(embedded)
            worst = max(abs(a - b) for a, b in zip(scores, expected_scores, strict=True))
            print(f"In {precision}, {len(scores)} estimates differ by at most {worst:.4f} points.")
            assert all(scores)
            assert worst <= tolerance
            assert flags == expected_flags
            assert any(flags)

            with under_load(native, ("text_bert",)) as rolling_back:
                assert mindgate("rollback", "text_bert", where).returncode == 0
                await_version(native, first)
            assert statuses(outcomes + rolling_back) == {"OK"}
