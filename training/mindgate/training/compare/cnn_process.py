"""Replaces a file of forms with a version's probabilities. Arguments: VERSION_FOLDER FILE."""

import sys
from pathlib import Path

import numpy as np

from mindgate.models.dass21 import CNN
from mindgate.training.preflight import configure_tensorflow

if __name__ == "__main__":
    configure_tensorflow()
    import tensorflow as tf

    version, rows = map(Path, sys.argv[1:])
    model = tf.saved_model.load(str(version / "model.savedmodel"))
    outputs = model.signatures["serving_default"](tf.constant(np.load(rows)))
    np.save(rows, outputs[CNN.outputs[0].name].numpy())
