"""Replaces a file of forms with each version's probabilities. Arguments: FILE VERSION..."""

import sys
from pathlib import Path

import numpy as np

from mindgate.models.dass21 import CNN
from mindgate.training.preflight import configure_tensorflow

if __name__ == "__main__":
    configure_tensorflow()
    import tensorflow as tf

    rows, *versions = map(Path, sys.argv[1:])
    models = [tf.saved_model.load(str(version / "model.savedmodel")) for version in versions]
    outputs = [model.signatures["serving_default"](tf.constant(np.load(rows))) for model in models]
    np.save(rows, [each[CNN.outputs[0].name].numpy() for each in outputs])
