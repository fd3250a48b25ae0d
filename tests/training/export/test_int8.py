"""The shipped reader in int8, on text that drives its layers' inputs furthest."""

import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mindgate.models.manifest import Precision
from mindgate.training.export import torchscript
from mindgate.training.export.assembly import assemble
from mindgate.training.export.sources import TextSource
from mindgate.training.local_model import LocalModel
from tests.end_to_end.test_text import TROUBLED

MARKS = st.text("….。！？~-*、哈啊呜6a😭", min_size=1, max_size=2)
RARE = st.text(st.characters(min_codepoint=0x4E00, max_codepoint=0x9FA5), min_size=1, max_size=4)


@pytest.fixture(scope="module")
def shipped():
    return assemble(TextSource().parts, None)


@pytest.fixture(scope="module")
def models(shipped):
    return [LocalModel(shipped, precision) for precision in (Precision.FP32, Precision.INT8)]


@settings(max_examples=40)
@given(MARKS | RARE, st.integers(1, 20))
def test_runs_and_rare_characters_leave_the_scores_near_those_of_fp32(models, unit, times):
    person = [answer + unit * times for answer in TROUBLED]
    exact, fast = (next(model.outputs([person]))[1][0] for model in models)
    assert np.abs(fast - exact).max() < 0.5


def test_a_reader_that_overflows_gets_the_next_precision(shipped, monkeypatch):
    monkeypatch.setattr(torchscript, "precisions_here", lambda: ["int8", "fp32"])
    assert torchscript.fastest_precision(shipped) is Precision.INT8
    wide = copy.deepcopy(shipped)
    layer = wide.reader.encoder.layers[0]
    for each in layer.attention_norm.parameters():
        each.data *= 8
    layer.qkv.weight.data /= 8
    assert torchscript.fastest_precision(wide) is Precision.FP32
