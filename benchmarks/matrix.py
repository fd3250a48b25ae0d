"""The limit for text: how fast this machine could do the encoder's matrix products alone."""

from timeit import repeat

import torch

from benchmarks.timing import THREADS
from mindgate.training.export.sources import TextSource
from mindgate.training.reader.storage import shape_of

_TOKENS = 1024
_TYPES = {"fp32": torch.float32, "fp16": torch.half, "bf16": torch.bfloat16, "int8": torch.int8}


def tokens_a_second(precision: str) -> float:
    """As if every core did as well as one does at its best, and every product had that type."""
    torch.set_num_threads(1)
    shape = shape_of(TextSource().parts.reader)
    wide, hidden = shape.intermediate, shape.hidden
    shapes = [(3 * hidden, hidden), (hidden, hidden), (wide, hidden), (hidden, wide)] * shape.layers
    pairs = [
        [(20 * torch.randn(size, columns)).to(_TYPES[precision]) for size in (_TOKENS, rows)]
        for rows, columns in shapes
    ]
    multiply = torch._int_mm if precision == "int8" else torch.mm
    times = repeat(lambda: [multiply(x, weight.T) for x, weight in pairs], number=1, repeat=30)
    return THREADS * _TOKENS / min(times)
