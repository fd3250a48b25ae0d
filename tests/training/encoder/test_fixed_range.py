import copy
import io
import os
import re
import subprocess
import sys

import pytest
import torch

from mindgate.training.encoder.fixed_range import (
    round_weights,
    shrink_channels,
    use_levels,
    watching_overflow,
)
from mindgate.training.encoder.network import Encoder, EncoderShape, layout_of

SHAPE = EncoderShape(200, 96, hidden=64, heads=2, intermediate=128, layers=2, compact=True)


@pytest.fixture
def encoder():
    torch.manual_seed(0)
    return Encoder(SHAPE).eval()


def in_levels(encoder):
    fast = copy.deepcopy(encoder)
    use_levels(fast, torch.float32)
    return fast


def states(encoder, ids):
    return encoder(ids, layout_of(ids))[-1]


@torch.no_grad()
def test_levels_are_close_survive_being_saved_and_ignore_batch_mates(encoder):
    ids, fast, file = torch.randint(1, 200, (8, 40)), in_levels(encoder), io.BytesIO()
    error = states(fast, ids) - states(encoder, ids)
    assert 0 < error.std() < 0.01
    torch.jit.save(torch.jit.script(fast), file)
    file.seek(0)
    torch.testing.assert_close(states(torch.jit.load(file), ids[:1]), states(fast, ids)[:40])


@torch.no_grad()
def test_a_value_past_the_range_stops_at_its_edge(encoder):
    product, signs = in_levels(encoder).layers[0].qkv, torch.randn(5, 64).sign()
    assert torch.equal(product(1e9 * signs), product(4 * signs))


@torch.no_grad()
def test_rounded_weights_lose_nothing_in_int8_even_after_being_stored_in_fp16(encoder):
    on_levels = torch.randint(-128, 128, (5, 64)) / 32

    def error():
        fast = in_levels(copy.deepcopy(encoder).half().float())
        return (fast.layers[0].qkv(on_levels) - encoder.layers[0].qkv(on_levels)).std()

    before = error()
    round_weights(encoder)
    assert error() < before / 10


@torch.no_grad()
def test_shrinking_channels_changes_no_state_and_brings_levels_close(encoder):
    for layer in encoder.layers:
        layer.attention_norm.weight[:4] = layer.output_norm.bias[4:8] = layer.qkv.bias[-4:] = 6
    ids = torch.randint(1, 200, (16, 40))
    exact = states(encoder, ids)
    before = (states(in_levels(encoder), ids) - exact).std()
    shrink_channels(encoder, ids.split(8))
    torch.testing.assert_close(states(encoder, ids), exact, atol=1e-4, rtol=0)
    assert (states(in_levels(encoder), ids) - exact).std() < before / 10


def test_training_the_overflow_down_brings_levels_close(encoder):
    for layer in encoder.layers:
        layer.attention_norm.weight.data[:4] = 6
        layer.up.bias.data[:4] = 12
    ids = torch.randint(1, 200, (16, 40))

    @torch.no_grad()
    def error():
        return (states(in_levels(encoder), ids) - states(encoder, ids)).std()

    spoilt = [each for name, each in encoder.named_parameters() if re.search("norm|up.bias", name)]
    before, optimizer = error(), torch.optim.Adam(spoilt, 0.2)
    for _ in range(50):
        with watching_overflow(encoder) as overflows:
            states(encoder, torch.randint(1, 200, (16, 41)))
        optimizer.zero_grad()
        sum(overflows).backward()
        optimizer.step()
    assert len(overflows) == 4 * SHAPE.layers
    assert error() < before / 10


@torch.no_grad()
def test_a_cpu_without_vnni_gets_the_same_products(encoder, tmp_path):
    encoder.layers[0].qkv.weight.abs_()  # With every level at 255, these sums are the largest.
    product = in_levels(encoder).layers[0].qkv
    torch.jit.script(product).save(tmp_path / "product.pt")
    script = "import torch; y = torch.jit.load('product.pt')(torch.full((32, 64), 99.0))"
    subprocess.run(
        [sys.executable, "-c", f"{script}; torch.save(y, 'y.pt')"],
        env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"},
        cwd=tmp_path,
        check=True,
    )
    torch.testing.assert_close(torch.load(tmp_path / "y.pt"), product(torch.full((32, 64), 99.0)))
