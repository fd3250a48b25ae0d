"""What runs in the `tensorflow_process` fixture."""

import sys

from mindgate.models.dass21 import CNN
from mindgate.training import weights


def shipped_predictions(forms):
    from mindgate.training.dass21 import network

    return network.predict(network.load_network(weights.load(weights.shipped(CNN), CNN)), forms)


def has_loaded_pytorch():
    return "torch" in sys.modules
