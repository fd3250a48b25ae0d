import json
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from filelock import FileLock
from google.protobuf import text_format
from hypothesis import given, settings
from hypothesis import strategies as st
from tritonclient.grpc.model_config_pb2 import ModelConfig

from mindgate.core.errors import UserError
from mindgate.models.dass21 import CNN
from mindgate.training.export import sources
from mindgate.training.export.command import export
from mindgate.training.export.config import config_text, write_config, write_staged_config
from mindgate.training.export.sources import Source
from mindgate.triton.command import promote, rollback
from mindgate.triton.repository import CONFIG, LOCK, MANIFEST, ModelFolder
from tests.support import exported_repository


def add(folder, stage, **changed):
    shipped = ModelFolder(exported_repository() / CNN.name).manifests()[0]
    with folder.new_version(stage) as draft:
        (draft / MANIFEST).write_text(shipped.model_copy(update=changed).model_dump_json())
        (draft / "model").write_text("weights")
        write_config(folder.path, CNN)
        if stage:
            write_staged_config(folder)


@pytest.fixture
def folder(tmp_path):
    add(folder := ModelFolder(tmp_path / CNN.name), stage=False)
    return folder


@settings(max_examples=30)
@given(st.lists(st.sampled_from(["export", "stage", "promote", "rollback"]), max_size=8))
def test_only_promotion_makes_a_staged_version_live_and_nothing_is_lost(tmp_path_factory, steps):
    repository = tmp_path_factory.mktemp("models")
    folder, live, staged, made = ModelFolder(repository / CNN.name), [], None, 0

    def content(path):
        return int(json.loads((path / MANIFEST).read_text())["weights"])

    for step in ["export", *steps]:
        if step in ("export", "stage"):
            add(folder, step == "stage", weights=str(made := made + 1))
            live, staged = (live, made) if step == "stage" else ([made, *live], staged)
        elif staged or (step == "rollback" and live[1:]):
            (promote if step == "promote" else rollback)(CNN.name, repository)
            live = [staged, *live] if step == "promote" else live if staged else live[1:]
            staged = None
        else:
            with pytest.raises(UserError):
                (promote if step == "promote" else rollback)(CNN.name, repository)
        assert [content(folder.find(number)) for number in folder.versions()] == live
        assert [content(folder.find(n)) for n in folder.staged.versions()] == [staged][
            : bool(staged)
        ]
        assert folder.staged.path.exists() == bool(staged)
        assert len([*repository.glob(f"*/*/{MANIFEST}")]) == made


def test_a_staged_version_has_the_sites_tuned_configuration_but_no_warm_up(folder):
    (folder.path / CONFIG).write_text(config_text(CNN).replace("count: 1", "count: 3"))
    add(folder, stage=True)
    config = text_format.Parse((folder.staged.path / CONFIG).read_text(), ModelConfig())
    assert (config.name, config.instance_group[0].count) == ("dass21_cnn_staged", 3)
    assert not config.model_warmup


def test_a_version_that_servers_would_refuse_is_not_promoted(folder, tmp_path):
    add(folder, stage=True, preprocessing="other")
    with pytest.raises(UserError, match="other preprocessing"):
        promote(CNN.name, tmp_path)
    add(folder, stage=True)
    (folder.find(3) / "model").write_text("")
    with pytest.raises(UserError, match="not promoted, since its model is damaged"):
        promote(CNN.name, tmp_path)


def test_promotion_drops_no_weights_that_the_site_exported_after_staging(folder, tmp_path):
    add(folder, stage=True)
    add(folder, stage=False, own_parts=[CNN.name])
    with pytest.raises(UserError, match="lacks your own dass21_cnn"):
        promote(CNN.name, tmp_path)


def test_a_rollback_waits_for_the_export_that_is_staging(folder, tmp_path):
    add(folder, stage=False)
    with ThreadPoolExecutor() as threads, FileLock(tmp_path / LOCK):
        rolling_back = threads.submit(rollback, CNN.name, tmp_path)
        assert not wait([rolling_back], 0.5).done
        add(folder, stage=True)
    assert (folder.versions(), folder.staged.versions()) == ([2, 1], [])


def test_a_restart_does_not_make_staged_shipped_weights_live(folder):
    add(folder, False, weights="older")
    assert Source(CNN).is_needed(folder, None)
    add(folder, True)
    assert not Source(CNN).is_needed(folder, None)


def test_the_live_weights_follow_a_new_exporter_though_a_copy_was_dropped(folder, monkeypatch):
    add(folder, stage=True)
    folder.unstage()
    assert not Source(CNN).is_needed(folder, None)
    monkeypatch.setattr(sources, "exporter_of", lambda _: "changed")
    assert Source(CNN).is_needed(folder, None)
    add(folder, False, exporter="changed")
    folder.withdraw(3)
    assert not Source(CNN).is_needed(folder, None)


def test_there_must_be_a_live_version_to_stage_beside(tmp_path):
    with pytest.raises(UserError, match="no live version"):
        export(tmp_path, stage=True)
