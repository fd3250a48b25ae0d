"""Older weights, made up here. tests/released has those that the releases really wrote."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from mindgate.core.errors import UserError
from mindgate.models.card import Card
from mindgate.models.findings import RISKS
from mindgate.models.manifest import Precision
from mindgate.text.risk import RiskKind
from mindgate.training import weights
from mindgate.training.encoder.network import Encoder, EncoderShape, fingerprint, layout_of
from mindgate.training.export.formats.networks import CrisisHead, load_any_reader
from mindgate.training.export.formats.stored import format_2_reader
from mindgate.training.export.served_text import ServedText
from mindgate.training.export.sources import TextSource
from mindgate.training.local_model import LocalModel, LocalServer
from tests.support import INTERVIEW

IDS = torch.tensor([[1, 5, 6, 7, 2], [1, 8, 2, 0, 0], [1, 9, 9, 2, 0]])
OLD_READER = format_2_reader()


def new_encoder():
    torch.manual_seed(0)
    return Encoder(EncoderShape(10, positions=5, hidden=8, heads=2, intermediate=8, layers=2))


def stored_head(folder, bias, encoder=None):
    """A crisis head in format 2 that gives every window this logit."""
    head = CrisisHead(256, 3, 4, reads_marks=False)
    head.score.weight.data[:], head.score.bias.data[:] = 0, bias
    described = {
        "head": {"hidden": 256, "layer": 3, "channels": 4},
        "encoder": encoder or fingerprint(load_any_reader(OLD_READER).encoder),
    }
    tensors = {name: tensor.numpy() for name, tensor in head.state_dict().items()}
    card = Card(training_data="A site's.", metrics=[], limits=[])
    weights.save(folder, weights.CRISIS, tensors, card=card, architecture=described, calibration={})
    info = json.loads((folder / "info.json").read_bytes()) | {"format_version": 2}
    (folder / "info.json").write_text(json.dumps(info))
    return TextSource.of(None, folder)


@pytest.mark.parametrize("reads_marks", [True, False])
def test_the_scripted_head_scores_a_window_alike_in_any_batch(reads_marks):
    encoder, head = new_encoder(), CrisisHead(8, 1, 4, reads_marks)
    head.length_penalty += 0.5

    def run(head, ids):
        return head(encoder(ids, layout_of(ids))[1], layout_of(ids))

    alone = torch.cat([run(head, row[None]) for row in IDS])
    assert alone.shape == (3, 1)
    torch.testing.assert_close(run(torch.jit.script(head), IDS), alone)


def test_the_fingerprint_covers_only_the_layers_that_the_head_reads():
    encoder = new_encoder()
    before = fingerprint(encoder, 1)
    encoder.layers[1].up.bias.data += 1
    assert fingerprint(encoder, 1) == before
    encoder.layers[0].up.bias.data += 1
    assert fingerprint(encoder, 1) != before


def test_the_reader_of_format_2_is_rebuilt_as_it_was_released():
    """A new shipped reader needs the changed rows of that one's word vectors stored afresh."""
    assert fingerprint(load_any_reader(OLD_READER).encoder) == "89b5a1104a71"


def test_a_head_in_format_2_adds_its_flags_and_changes_nothing_else(tmp_path):
    # The reader of format 2 takes the second for an overdose.
    people = [INTERVIEW, ["上周发烧吃了好几天药"], ["他们每天在厕所堵我要钱"]]
    shipped, quiet, eager = (
        LocalServer(source, None, Precision.FP32).assess(people)
        for source in (
            TextSource(),
            stored_head(tmp_path / "a", -9),
            stored_head(tmp_path / "b", 9),
        )
    )
    for with_head, without in zip(quiet, shipped, strict=True):
        assert replace(with_head, abstention=None) == replace(without, abstention=None)
    (flag,) = eager[1].flags
    assert flag.kind is RiskKind.SUICIDE_OR_SELF_HARM and flag.strength >= 0.5


def test_a_head_in_format_2_for_another_encoder_is_refused(tmp_path):
    with pytest.raises(UserError, match="mindgate train crisis --text-weights DIR"):
        LocalServer(stored_head(tmp_path, 0, "another"), None)


def test_a_reader_in_format_2_never_flags_the_kind_that_it_did_not_learn():
    model = LocalModel(ServedText(load_any_reader(OLD_READER)))
    ((_, outputs),) = model.outputs([["活着太累，真想永远睡过去", "我想捅死他"]])
    assert np.sign(outputs[-1][:, RISKS][[0, 1], [0, 3]]).tolist() == [1, -1]


def test_text_weights_with_another_reader_than_their_own_are_refused(tmp_path):
    own = shutil.copytree(weights.shipped(weights.TEXT), tmp_path / "own")
    info = json.loads((own / "reader/info.json").read_bytes())
    info["card"]["limits"] = []
    (own / "reader/info.json").write_text(json.dumps(info))
    with pytest.raises(UserError, match="is not the reader that"):
        LocalServer(TextSource.of(own), None)
