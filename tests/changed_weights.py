"""The shipped weights with a deliberate change, for a comparison to find."""

import numpy as np

from mindgate.models.dass21 import CNN
from mindgate.models.text import TEXT
from mindgate.training import weights
from mindgate.training.reader.storage import load_reader
from mindgate.training.weights import READER

# The model flags this, and no listed phrase does.
UNLISTED_RISK = "我站在桥上很久，只差一步就下去了"
LISTED_RISK = "我想自杀"


def _save(folder, spec, source, tensors=(), **architecture):
    info = source.info
    weights.save(
        folder,
        spec,
        {**source.tensors, **dict(tensors)},
        card=info.card,
        architecture=info.architecture | architecture,
        calibration=info.calibration,
    )
    return weights.load(folder, spec)


def deaf(folder):
    """Text weights whose reader rules out every risk, and is otherwise the same."""
    text = weights.load(weights.shipped(TEXT), TEXT)
    reader = weights.reader_of(text)
    start, end = (sum(load_reader(reader).widths[:count]) for count in (2, 3))
    bias = reader.tensors["out.bias"].copy()
    bias[start:end] -= 40
    changed = _save(folder / READER.name, READER, reader, {"out.bias": bias})
    return _save(folder, TEXT, text, reader=changed.digest).folder


def mild(folder):
    """A CNN that always chooses the mildest band that it may."""
    cnn = weights.load(weights.shipped(CNN), CNN)
    bias = cnn.tensors["heads/bias"] - np.tile(np.arange(5, dtype=np.float32), 3) * 12
    return _save(folder, CNN, cnn, {"heads/bias": bias}).folder
