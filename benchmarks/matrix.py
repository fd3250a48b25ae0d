"""The limit for text: how fast this machine could do the encoder's matrix products alone."""

from pathlib import Path
from timeit import repeat

import torch

from benchmarks.timing import THREADS

_TOKENS = 1024
_TYPES = {"fp32": torch.float32, "fp16": torch.half, "bf16": torch.bfloat16, "int8": torch.int8}


def tokens_a_second(torchscript: Path, precision: str) -> float:
    """As if every core did as well as one does at its best."""
    torch.set_num_threads(1)
    layers = torch.jit.load(torchscript).reader.encoder.layers.state_dict()
    shapes = [each.shape for name, each in layers.items() if "weight" in name and each.dim() == 2]
    pairs = [
        [(20 * torch.randn(size, columns)).to(_TYPES[precision]) for size in (_TOKENS, rows)]
        for rows, columns in shapes
    ]
    multiply = torch._int_mm if precision == "int8" else torch.mm
    times = repeat(lambda: [multiply(x, weight.T) for x, weight in pairs], number=1, repeat=30)
    return THREADS * _TOKENS / min(times)
