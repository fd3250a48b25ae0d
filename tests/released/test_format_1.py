"""What the first release promised, held against that release's own code."""

import os
import shutil

import pytest

from mindgate.models.text import TEXT
from mindgate.triton.repository import ModelFolder
from mindgate.v1 import screening_pb2 as pb
from tests.released import releases
from tests.released.releases import SHIPPED, assess, has_the_new_reading, results
from tests.support import INTERVIEW, mindgate, running_server, wait_until

pytestmark = pytest.mark.slow
OWN = {"dass21": "dass21_cnn", "text": "text_bert"}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return releases.unpacked("9fb2a3a", tmp_path_factory.mktemp("release"))


@pytest.fixture(scope="module")
def stored(release, tmp_path_factory):
    """A repository that the release wrote from a site's own weights, and what it answered."""
    repository, old = tmp_path_factory.mktemp("repository"), releases.environment_of(release)
    own = [f"--{part}-weights={release / SHIPPED / name}" for part, name in OWN.items()]
    done = mindgate("export", f"--repository={repository}", *own, env=os.environ | old)
    assert done.returncode == 0, done.stderr
    assert ModelFolder(repository / TEXT.name).manifests()[0].format_version == 1
    with running_server(f"--repository={repository}", env=old) as server:
        return repository, results(server.stub())


def test_the_releases_readme_program_runs_with_the_releases_client(release, server):
    releases.check_readme_program(release, server)


def test_a_repository_in_format_1_is_upgraded_and_can_be_rolled_back_to(stored, tmp_path):
    repository, expected = shutil.copytree(stored[0], tmp_path / "repository"), stored[1]
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    with running_server(f"--repository={repository}", env=offline) as server:
        stub = server.stub()
        assert results(stub) == pytest.approx(expected, abs=1e-4)
        assert has_the_new_reading(stub)

        assert mindgate("rollback", TEXT.name, f"--repository={repository}").returncode == 0
        wait_until(lambda: assess(stub, INTERVIEW).model_version.startswith("1-"))
        assert results(stub) == pytest.approx(expected, abs=1e-4)
        assert assess(stub, INTERVIEW).notices[0].code == pb.NOTICE_CODE_SCOPE_UNCHECKED
    again = mindgate("export", "--if-needed", f"--repository={repository}")
    assert (again.returncode, ModelFolder(repository / TEXT.name).versions()) == (0, [1])


def test_another_precision_for_a_version_in_format_1_is_refused_and_not_ignored(stored):
    done = mindgate("export", "--if-needed", "--precision=fp16", f"--repository={stored[0]}")
    assert done.returncode == 1
    assert "Export them again with --precision fp16" in done.stderr


def test_a_damaged_version_in_format_1_is_not_made_to_look_sound(stored, tmp_path):
    folder = ModelFolder(shutil.copytree(stored[0] / TEXT.name, tmp_path / TEXT.name))
    with (folder.path / "1/model.pt").open("r+b") as file:
        file.seek(1 << 24)
        file.write(bytes(1 << 16))
    done = mindgate("export", "--if-needed", f"--model={TEXT.name}", f"--repository={tmp_path}")
    assert (done.returncode, folder.versions()) == (0, [1])


def test_weights_in_format_1_give_the_same_estimates(release, stored, tmp_path):
    named = OWN | {"crisis": "crisis_head"}
    own = [f"--{part}-weights={release / SHIPPED / name}" for part, name in named.items()]
    done = mindgate("export", f"--repository={tmp_path}", *own)
    assert done.returncode == 0, done.stderr
    with running_server(f"--repository={tmp_path}") as server:
        # int8 rounds another way when attention sums in another order.
        assert results(server.stub()) == pytest.approx(stored[1], abs=0.2)
        assert has_the_new_reading(server.stub())


def test_compare_runs_the_releases_version(stored):
    releases.check_compare_runs_the_first_version(*stored)
