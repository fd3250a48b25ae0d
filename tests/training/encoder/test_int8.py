import io
import os
import subprocess
import sys

import pytest
import torch

from mindgate.training.encoder.int8 import Int8Linear, LevelsLinear, levels_of_gelu, rounded


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def test_int8_is_close_despite_an_outlying_channel_and_ignores_batch_mates():
    linear, x = torch.nn.Linear(64, 32), torch.randn(50, 64)
    x[:, 3] += 200
    quantized = Int8Linear(linear, x)
    step = x.abs().amax(1, keepdim=True) / 127
    plain_error = (linear((x / step).round() * step) - linear(x)).abs().mean()
    assert (quantized(x) - linear(x)).abs().mean() < plain_error / 4
    assert torch.allclose(quantized(torch.cat([x, 1000 * x]))[:50], quantized(x), atol=1e-5)


def feed_forward():
    """In floats, in levels, and some inputs whose channels differ in mean and spread."""
    up, down = torch.nn.Linear(64, 128), torch.nn.Linear(128, 32)
    x = torch.randn(400, 64) * torch.rand(64) * 3 + torch.randn(64)
    wide = torch.nn.functional.gelu(up(x))
    levels = levels_of_gelu(wide)
    fast = rounded(up, x, levels), LevelsLinear(down, wide, levels, torch.float32)
    return torch.nn.Sequential(up, torch.nn.GELU(), down), torch.nn.Sequential(*fast), x


def test_fixed_ranges_are_close_and_survive_being_saved():
    exact, fast, x = feed_forward()
    assert (fast(x) - exact(x)).std() < 0.03 * exact(x).std()
    assert (fast(x) - exact(x)).mean().abs() < 0.002
    file = io.BytesIO()
    torch.jit.save(torch.jit.script(fast), file)
    file.seek(0)
    assert torch.equal(torch.jit.load(file)(torch.cat([x, 1000 * x]))[:400], fast(x))


def test_a_value_past_its_range_stops_at_the_edge():
    (levels, _), x = rounded(torch.nn.Linear(2, 2), torch.randn(99, 2), torch.float32), 1e9
    assert levels(torch.tensor([[x, -x]])).tolist() == [[255, 0]]


def test_a_cpu_without_vnni_gets_the_same_products(tmp_path):
    linear, sample = torch.nn.Linear(64, 32), torch.randn(99, 64)
    linear.weight.abs_()  # With every level at 255, these sums are the largest.
    fast = rounded(linear, sample, torch.float32)
    torch.jit.script(fast).save(tmp_path / "linear.pt")
    script = "import torch; y = torch.jit.load('linear.pt')(torch.full((32, 64), 99.0))"
    subprocess.run(
        [sys.executable, "-c", f"{script}; torch.save(y, 'y.pt')"],
        env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"},
        cwd=tmp_path,
        check=True,
    )
    torch.testing.assert_close(torch.load(tmp_path / "y.pt"), fast(torch.full((32, 64), 99.0)))
