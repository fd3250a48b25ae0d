import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mindgate.core.errors import UserError
from mindgate.models.dass21 import CNN
from mindgate.training.export.command import export
from mindgate.training.export.config import config_text, write_config, write_staged_config
from mindgate.training.export.sources import Source
from mindgate.triton.command import promote, rollback
from mindgate.triton.repository import CONFIG, MANIFEST, ModelFolder
from tests.support import exported_repository


def add(folder, stage, manifest="{}"):
    with folder.new_version(stage) as draft:
        (draft / MANIFEST).write_text(manifest)
        (draft / "model").write_text("weights")
        write_config(folder.path, CNN)
        if stage:
            write_staged_config(folder)


@settings(max_examples=30)
@given(st.lists(st.sampled_from(["export", "stage", "promote", "rollback"]), max_size=8))
def test_only_promotion_makes_a_staged_version_live_and_nothing_is_lost(tmp_path_factory, steps):
    repository = tmp_path_factory.mktemp("models")
    folder, live, staged, made = ModelFolder(repository / CNN.name), [], None, 0

    def content(path):
        return int((path / MANIFEST).read_text().split('"')[1])

    for step in ["export", *steps]:
        if step in ("export", "stage"):
            add(folder, step == "stage", f'{{"{(made := made + 1)}": 0}}')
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


def test_a_staged_version_has_the_sites_tuned_configuration(tmp_path):
    add(folder := ModelFolder(tmp_path / CNN.name), stage=False)
    (folder.path / CONFIG).write_text(config_text(CNN).replace("count: 1", "count: 3"))
    add(folder, stage=True)
    expected = config_text(CNN.staged).replace("count: 1", "count: 3")
    assert (folder.staged.path / CONFIG).read_text() == expected


def test_a_damaged_version_is_not_promoted(tmp_path):
    for stage in (False, True):
        add(folder := ModelFolder(tmp_path / CNN.name), stage)
    (folder.find(2) / "model").write_text("")
    with pytest.raises(UserError, match="not promoted, since its model is damaged"):
        promote(CNN.name, tmp_path)


def test_a_restart_does_not_make_staged_shipped_weights_live(tmp_path):
    folder = ModelFolder(shutil.copytree(exported_repository() / CNN.name, tmp_path / CNN.name))
    shipped = folder.manifests()[0]
    add(folder, False, shipped.model_copy(update={"weights": "older"}).model_dump_json())
    assert Source(CNN).is_needed(folder, None)
    add(folder, True, shipped.model_dump_json())
    assert not Source(CNN).is_needed(folder, None)


def test_there_must_be_a_live_version_to_stage_beside(tmp_path):
    with pytest.raises(UserError, match="no live version"):
        export(tmp_path, stage=True)
