"""Whatever a staged version does, callers are answered by the live one."""

import re
import shutil
import time

import pytest

from mindgate.loadtest import samples
from mindgate.models.dass21 import CNN
from mindgate.training.export.config import write_staged_config
from mindgate.triton.repository import ModelFolder
from mindgate.v1 import screening_pb2 as pb
from tests import changed_weights
from tests.faults import versions
from tests.faults.load import ask, statuses, under_load
from tests.faults.test_versions import await_version
from tests.faults.tritons import external_triton, free_port
from tests.support import PERSON, exported_repository, mindgate, running_server, wait_until

pytestmark = pytest.mark.slow
LONG = pb.AssessTextRequest(answers=[*PERSON.answers] * 3)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    repository = shutil.copytree(exported_repository(), tmp_path_factory.mktemp("s") / "models")
    with running_server(f"--repository={repository}", "--workers=1") as server:
        yield server, ModelFolder(repository / "text_bert")
        assert server.metric("mindgate_triton_restarts_total") == 0
        assert server.metric("mindgate_model_restarts_total") == 0


def stage(folder, change=lambda version: None):
    with folder.new_version(stage=True) as draft:
        shutil.copytree(folder.find(folder.versions()[-1]), draft, dirs_exist_ok=True)
        change(draft)
        write_staged_config(folder)
    return folder.staged.versions()[0]


def await_staged(server, count):
    wait_until(lambda: server.metric("mindgate_model_version", role="staged") == count, 180)


def run(command, folder):
    done = mindgate(command, folder.path.name, "--repository", folder.path.parent)
    assert done.returncode == 0, done.stderr


def shadow_until(server, metric, method="BatchAssessText", request=None):
    """Gives the replies."""
    stub, replies = server.stub(), []
    request = request or pb.BatchAssessTextRequest(requests=[LONG] * 20)
    before = server.metric(metric)

    def has_risen():
        replies.extend(each.response for each in getattr(stub, method)(request).results)
        return any(server.metric(metric) > before or time.sleep(0.1) for _ in range(10))

    wait_until(has_risen, 180)
    return replies


def test_promotion_under_load_fails_no_call_and_nobody_meets_the_version_before(site):
    server, text = site
    live, listed = text.versions()[0], server.stub().ListModels(pb.ListModelsRequest())
    with under_load(server) as outcomes:
        staged = stage(text)
        await_staged(server, 1)
        assert server.stub().ListModels(pb.ListModelsRequest()) == listed
        assert {each.version for each in outcomes if each.model == "text_bert"} == {live}
        run("promote", text)
        await_version(server, staged)
        await_staged(server, 0)
        wait_until(lambda: len(server.processes("backend_stub")) == 2)
    assert statuses(outcomes) == {"OK"}


@pytest.mark.parametrize("fault", ["crashes", "hangs", "does not load"])
def test_a_faulty_staged_version_fails_no_call_and_is_refused(site, fault):
    server, text = site
    live, changes = text.versions()[0], {"hangs": versions.slow_down(3600, spared_rows=20)}
    changes["does not load"] = versions.not_a_model
    with under_load(server, ("dass21_cnn",)) as outcomes:
        staged = stage(text, changes.get(fault, lambda version: None))
        if fault != "does not load":
            await_staged(server, 1)
        if fault == "hangs":
            replies = shadow_until(server, "mindgate_shadow_failures_total")
            assert {reply.model_version.partition("-")[0] for reply in replies} == {str(live)}
        with under_load(server, ("text_bert",)) as read:
            if fault == "crashes":
                server.processes("text_bert_staged/")[0].kill()
            wait_until(lambda: server.has_logged(f"_staged version {staged} is refused"), 180)
            wait_until(lambda: server.metric("mindgate_refused_versions") == 1)
            wait_until(lambda: not server.processes("text_bert_staged/"))
            assert server.get("/readyz")[0] == 200
            run("rollback", text)
            wait_until(lambda: server.metric("mindgate_refused_versions") == 0)
            await_staged(server, 0)
    assert statuses(outcomes) == {"OK"}
    assert {(each.status, each.version) for each in read} == {("OK", live)}


def test_a_staged_cnn_shows_the_bands_that_it_would_lower(site, tmp_path):
    server, text = site
    cnn = ModelFolder(text.path.with_name(CNN.name))
    mild = changed_weights.mild(tmp_path)
    done = mindgate("export", "--stage", "--dass21-weights", mild, "--repository", cnn.path.parent)
    assert done.returncode == 0, done.stderr
    assert re.search(r"Priority: follow up +\d+ +\d+ +[1-9]\d* +0 ", done.stdout)  # lost, gained
    await_staged(server, 1)
    forms = pb.BatchScoreDass21Request(requests=samples.forms(500))
    replies = shadow_until(server, "mindgate_shadow_people_total", "BatchScoreDass21", forms)
    assert {int(reply.model_version.partition("-")[0]) for reply in replies} == {cnn.versions()[0]}

    def bands(band, change):
        return server.metric("mindgate_shadow_bands_total", band=f"anxiety_{band}", change=change)

    assert bands("extremely_severe", "gained") == bands("normal", "lost") == 0
    assert server.metric("mindgate_shadow_bands_total", change="lost") > 0
    run("rollback", cnn)
    await_staged(server, 0)


def test_on_an_external_triton_a_gateway_needs_no_files_to_tell_what_is_staged(repository):
    port, text = free_port(), ModelFolder(repository / "text_bert")
    live = text.versions()[0]
    stage(text, versions.not_a_model)  # Beside a live version, this would fail the whole model.
    with (
        external_triton(repository, "127.0.0.1", port, "--exit-on-error=false"),
        running_server(f"--triton=127.0.0.1:{port}", "--workers=1") as server,
    ):
        wait_until(lambda: server.metric("mindgate_refused_versions") == 1)
        run("rollback", text)
        wait_until(lambda: server.metric("mindgate_refused_versions") == 0)

        stage(text, versions.slow_down(3600, spared_rows=20))
        await_staged(server, 1)
        shadow_until(server, "mindgate_shadow_failures_total")
        assert ask(server.stub(), "text_bert").version == live
        wait_until(lambda: server.metric("mindgate_refused_versions"))
        staged = stage(text)
        wait_until(lambda: server.has_logged(f"shadowing with version {staged}-"), 180)
        shadow_until(server, "mindgate_shadow_people_total")
        assert server.metric("mindgate_shadow_priorities_total", change="kept") >= 20

        with under_load(server) as outcomes:
            assert ask(server.stub(), "text_bert").version == live
            run("promote", text)
            await_version(server, staged)
            await_staged(server, 0)
        assert statuses(outcomes) == {"OK"}


def test_a_staged_version_that_hangs_at_once_stops_neither_a_start_nor_a_rollback(repository):
    port, text = free_port(), ModelFolder(repository / "text_bert")
    first, second = text.versions()[0], versions.add_copy(text)
    stage(text, versions.slow_down(3600))
    with (
        external_triton(repository, "127.0.0.1", port, "--exit-on-error=false"),
        running_server(f"--triton=127.0.0.1:{port}", "--workers=1") as server,
    ):
        assert ask(server.stub(), "text_bert").version == second
        run("rollback", text)
        run("rollback", text)
        await_version(server, first)
