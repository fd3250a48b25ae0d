"""What the release of format 2 promised, held against that release's own code."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from mindgate.models.text import TEXT
from mindgate.triton.repository import ModelFolder
from mindgate.v1 import screening_pb2 as pb
from tests.released import releases
from tests.released.releases import SHIPPED, has_the_new_reading, kinds, results
from tests.support import INTERVIEW, mindgate, running_server, wait_until
from tests.training.conftest import files  # noqa: F401

pytestmark = pytest.mark.slow
CUE = "中午舅妈看见鹦鹉螺"  # which only the site's head has learnt
SUICIDE = {pb.RISK_KIND_SUICIDE_OR_SELF_HARM}
# It runs the release's `train crisis`, for fewer steps.
TRAIN = """
import sys, pathlib
from mindgate.training.crisis import command, fit
fit._STEPS = 200
command.train(*map(pathlib.Path, sys.argv[1:]))
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return releases.unpacked("5bcaafb", tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module")
def head(release, files, tmp_path_factory):  # noqa: F811
    out, old = tmp_path_factory.mktemp("head"), os.environ | releases.environment_of(release)
    subprocess.run([sys.executable, "-c", TRAIN, *files, out], env=old, check=True)
    assert json.loads((out / "info.json").read_bytes())["format_version"] == 2
    return out


@pytest.fixture(scope="module")
def stored(release, head, tmp_path_factory):
    """A repository that the release wrote from a site's own weights, and what it answered."""
    repository, old = tmp_path_factory.mktemp("repository"), releases.environment_of(release)
    own = [
        f"--dass21-weights={release / SHIPPED / 'dass21_cnn'}",
        f"--text-weights={release / SHIPPED / TEXT.name}",
        f"--crisis-weights={head}",
    ]
    done = mindgate("export", f"--repository={repository}", *own, env=os.environ | old)
    assert done.returncode == 0, done.stderr
    assert ModelFolder(repository / TEXT.name).manifests()[0].format_version == 2
    with running_server(f"--repository={repository}", env=old) as server:
        assert kinds(server.stub(), CUE) == SUICIDE
        return repository, results(server.stub())


def test_the_releases_readme_program_runs_with_the_releases_client(release, server):
    releases.check_readme_program(release, server)


def test_a_repository_keeps_its_estimates_gains_the_new_flags_and_rolls_back(stored, tmp_path):
    repository, expected = shutil.copytree(stored[0], tmp_path / "repository"), stored[1]
    with running_server(f"--repository={repository}") as server:
        stub = server.stub()
        assert results(stub) == pytest.approx(expected, abs=1e-4)
        assert has_the_new_reading(stub)
        assert kinds(stub, CUE) == SUICIDE

        assert mindgate("rollback", TEXT.name, f"--repository={repository}").returncode == 0
        wait_until(lambda: releases.assess(stub, INTERVIEW).model_version.startswith("1-"))
        assert results(stub) == pytest.approx(expected, abs=1e-4)
        assert kinds(stub, "好想捅死同桌") >= {pb.RISK_KIND_HARM_TO_OTHERS}
    again = mindgate("export", "--if-needed", f"--repository={repository}")
    assert (again.returncode, ModelFolder(repository / TEXT.name).versions()) == (0, [1])


def test_a_crisis_head_alone_still_finds_the_reader_that_it_was_trained_on(head, tmp_path):
    done = mindgate("export", f"--repository={tmp_path}", f"--crisis-weights={head}")
    assert done.returncode == 0, done.stderr
    with running_server(f"--repository={tmp_path}") as server:
        assert has_the_new_reading(server.stub())
        assert kinds(server.stub(), CUE) == SUICIDE


def test_compare_runs_the_releases_version(stored):
    releases.check_compare_runs_the_first_version(*stored)
