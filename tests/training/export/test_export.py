import copy
import os
import shutil
from pathlib import Path

import pytest
import torch

from mindgate.core.errors import UserError
from mindgate.models.dass21 import CNN
from mindgate.models.manifest import Precision
from mindgate.models.served import SPECS
from mindgate.models.text import TEXT
from mindgate.training import weights
from mindgate.training.encoder.precision import Int8Linear
from mindgate.training.export import invented, served_text, sources
from mindgate.training.export.command import export
from mindgate.training.export.config import config_text
from mindgate.training.export.sources import Source
from mindgate.triton.repository import ModelFolder
from tests.support import exported_repository, mindgate

SHIPPED = Source(CNN)


@pytest.fixture
def cnn(tmp_path):
    return ModelFolder(shutil.copytree(exported_repository() / CNN.name, tmp_path / CNN.name))


@pytest.mark.parametrize("spec", SPECS.values(), ids=SPECS)
def test_the_committed_config_is_what_export_writes(spec):
    committed = Path("model_repository", spec.name, "config.pbtxt")
    assert committed.read_text() == config_text(spec)


def test_the_torchscript_names_no_device_and_gives_the_same_in_any_lanes():
    folder = ModelFolder(exported_repository() / TEXT.name)
    model = torch.jit.load(folder.path / str(folder.versions()[0]) / "model.pt")
    assert "Device = prim::Constant" not in str(model.inlined_graph)
    inputs = [torch.from_numpy(array) for array in invented.check_batches()[1]]
    with torch.no_grad():
        alone = model(*inputs)[0]
        model.lanes = 3
        assert torch.allclose(model(*inputs)[0], alone, atol=0.05)


def test_an_export_that_does_not_match_the_trained_model_leaves_nothing(tmp_path, monkeypatch):
    def spoil(reader, *_):
        spoiled = copy.deepcopy(reader)
        spoiled.encoder.norm.reset_parameters()
        return spoiled

    monkeypatch.setattr(served_text, "convert", spoil)
    with pytest.raises(UserError, match="from the trained model, so it was not kept"):
        export(tmp_path, model=TEXT.name, precision=Precision.FP32)
    assert [path.name for path in tmp_path.rglob("*") if path.name != ".lock"] in ([], [TEXT.name])


def test_a_sites_weights_become_a_new_version_that_shipped_ones_never_displace(cnn, tmp_path):
    before = cnn.versions()
    (cnn.path / "config.pbtxt").write_text("# tuned by the site")
    export(tmp_path, dass21_weights=weights.shipped(CNN))
    assert cnn.versions() == [before[0] + 1, *before]
    assert not (tmp_path / TEXT.name).exists()
    assert (cnn.path / "config.pbtxt").read_text() == "# tuned by the site"
    export(tmp_path, model=CNN.name, if_needed=True)
    assert cnn.versions() == [before[0] + 1, *before]
    with pytest.raises(UserError, match=r"your own weights for dass21_cnn.*--use-shipped"):
        export(tmp_path)


def test_a_version_whose_manifest_is_lost_is_not_exported_over(cnn, tmp_path):
    before = cnn.versions()
    (cnn.path / str(before[0]) / "manifest.json").write_text("{")
    export(tmp_path, model=CNN.name, if_needed=True)
    assert cnn.versions() == before


def test_newer_shipped_weights_are_needed_unless_they_were_rolled_back(cnn):
    assert not SHIPPED.is_needed(cnn, None)
    current = cnn.versions()[0]
    with cnn.new_version() as folder:
        older = cnn.manifests()[0].model_copy(update={"weights": "older"})
        (folder / "manifest.json").write_text(older.model_dump_json())
    assert SHIPPED.is_needed(cnn, None)
    cnn.withdraw(current)
    assert not SHIPPED.is_needed(cnn, None)


def test_a_sites_weights_follow_the_precision_and_a_change_of_the_exporter(tmp_path, monkeypatch):
    own = shutil.copytree(weights.shipped(TEXT), tmp_path / "own")
    folder = ModelFolder(tmp_path / TEXT.name)

    def bring_up_to_date(**options):
        export(tmp_path, model=TEXT.name, if_needed=True, **options)
        newest = folder.manifests()[0]
        assert newest.own_parts == [TEXT.name]
        return len(folder.versions()), newest.precision

    export(tmp_path, text_weights=own, precision=Precision.FP16)
    shutil.rmtree(own)
    assert bring_up_to_date() == (1, "fp16")
    assert bring_up_to_date(precision=Precision.FP32) == (2, "fp32")
    monkeypatch.setattr(sources, "exporter_of", lambda _: "changed")
    assert bring_up_to_date() == bring_up_to_date() == (3, "fp32")
    assert (folder.path / "3/model.pt").stat().st_size < 25e6


def test_only_a_change_to_the_exporters_code_asks_for_a_new_export():
    code = 'def scale(x):\n    """Doubles."""\n    return 2 * x  # twice\n'
    reworded = '"""About."""\n\n# Note\ndef scale(x):\n    return (\n        2 * x\n    )\n'
    assert sources.bare_code(code) == sources.bare_code(reworded)
    assert sources.bare_code(code) != sources.bare_code(code.replace("2 *", "3 *"))


def test_only_the_full_bert_needs_the_hub_and_its_absence_gets_one_message(tmp_path, files):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    done = mindgate("export", "--model=text_bert", "--repository", tmp_path, env=offline)
    assert done.returncode == 0, done.stderr
    done = mindgate("train", "encoder", "--data", *files, env=offline, cwd=tmp_path)
    assert done.returncode == 1
    assert "could not be downloaded" in done.stderr
    assert "MINDGATE_BERT" in done.stderr
    assert "Traceback" not in done.stderr


@torch.no_grad()
def test_int8_is_close_despite_an_outlying_channel_and_ignores_batch_mates():
    torch.manual_seed(0)
    linear, x = torch.nn.Linear(64, 32), torch.randn(50, 64)
    x[:, 3] += 200
    quantized = Int8Linear(linear, x)
    step = x.abs().amax(1, keepdim=True) / 127
    plain_error = (linear((x / step).round() * step) - linear(x)).abs().mean()
    assert (quantized(x) - linear(x)).abs().mean() < plain_error / 4
    assert torch.allclose(quantized(torch.cat([x, 1000 * x]))[:50], quantized(x), atol=1e-5)
