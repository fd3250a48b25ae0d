"""The padded form that a GPU runs. The meta device has shapes and no values, so a model that runs
there never makes the host wait for one."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.gpu.counts import operators
from mindgate.models.manifest import Precision
from mindgate.models.text import TEXT
from mindgate.text.rows import CLS, SEP, SOMATIC_FEATURES, STARTS_PERSON, WINDOW
from mindgate.training.encoder.network import Encoder, EncoderShape
from mindgate.training.export import invented
from mindgate.training.export.assembly import assemble
from mindgate.training.export.formats.networks import CrisisHead
from mindgate.training.export.formats.stored import MODEL_FILE
from mindgate.training.export.served_text import FullBert, ServedText, converted
from mindgate.training.export.sources import TextSource
from mindgate.training.export.torchscript import export_torchscript, run
from mindgate.training.text.head import PersonHead
from mindgate.training.text.recipes import PAPER

BATCHES = invented.check_batches()
ROW = st.tuples(st.sampled_from([1, 2, 14, 15, 40, WINDOW - 2]), st.integers(0, STARTS_PERSON))


@pytest.fixture(scope="module")
def fp16(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fp16")
    export_torchscript(TextSource(), folder, None, Precision.FP16)
    return folder / MODEL_FILE


@pytest.fixture(scope="module")
def shipped():
    return assemble(TextSource().parts, None)


@pytest.fixture(scope="module")
def sites(shipped):
    """With a site's own heads on a BERT, from both older formats."""
    torch.manual_seed(0)
    bert = Encoder(EncoderShape(21128, WINDOW, hidden=16, heads=2, intermediate=16, layers=2))
    inner = FullBert(bert, PersonHead(PAPER.architecture, bert), CrisisHead(16, 1, 4, True))
    crisis = CrisisHead(shipped.reader.encoder.hidden, 1, 4, False)
    for head in (inner.crisis, crisis):
        head.length_penalty += 0.5
    return ServedText(shipped.reader, shipped.distance, None, inner, True, crisis=crisis).eval()


def on_meta(model, inputs):
    with torch.inference_mode(), torch.jit.optimized_execution(False):
        return model(*(torch.from_numpy(array).to("meta") for array in inputs))


def test_the_fp16_export_runs_without_values(fp16, shipped):
    model = torch.jit.load(fp16, "meta")
    for inputs in BATCHES:
        shapes = [each.shape for each in on_meta(model, inputs)[:-1]]
        assert shapes == [each.shape for each in run(shipped, inputs)]
    assert operators(lambda: on_meta(model, BATCHES[1])).total() <= 250


def test_so_do_other_precisions_and_a_sites_weights(shipped, sites):
    for model in (converted(shipped, "bf16", None), converted(sites, "fp16", None)):
        scores, *_ = on_meta(torch.jit.script(model).to("meta"), BATCHES[1])
        assert scores.shape == (len(BATCHES[1][0]), 2)


def test_the_fp16_export_gives_the_cpus_results(fp16, shipped):
    model = torch.jit.load(fp16)
    assert "nonzero" not in str(model.inlined_graph)  # so this is the form that a GPU runs
    for inputs in BATCHES:
        expected = TEXT.steady(run(shipped, inputs))
        assert TEXT.steady(run(model, inputs)) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("weights", ["shipped", "sites"])
def test_padding_changes_no_output(request, weights):
    packed = request.getfixturevalue(weights)
    padded = converted(packed, "fp32", None)
    for part in filter(None, (padded, padded.inner)):
        part.pads = True
    words = torch.from_numpy(BATCHES[1][0])
    words = words[words > SEP]

    @settings(max_examples=15)
    @given(st.lists(ROW, min_size=1, max_size=8))
    def check(rows):
        ids = torch.zeros(len(rows), WINDOW, dtype=torch.int32)
        for row, (length, _) in enumerate(rows):
            said = words[17 * row :][:length].tolist()
            ids[row, : length + 2] = torch.tensor([CLS, *said, SEP])
        starts = torch.tensor([[start] for _, start in rows], dtype=torch.int32)
        inputs = [each.numpy() for each in (ids, starts, torch.ones(len(rows), SOMATIC_FEATURES))]
        torch.testing.assert_close(run(padded, inputs), run(packed, inputs), atol=1e-3, rtol=0)

    check()
