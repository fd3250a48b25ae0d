"""Asks each model for a real inference. Usage: triton_probe.py started|ready|live PORT

Triton's own health stays good after a CUDA fault or the death of a backend. This reads no file, so
that a share that hangs does not fail a Triton that serves.
"""

import json
import math
import sys
from collections.abc import Callable
from contextlib import suppress
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

MODELS = ("dass21_cnn", "text_bert")
# The seconds for one model, and what passes.
QUESTIONS: dict[str, tuple[float, Callable[[list[bool | None]], bool]]] = {
    "started": (4, all),  # so that a rolling update stops at a pod that lacks a model
    "ready": (4, any),  # since gateways judge each model for themselves
    "live": (20, lambda answered: False not in answered),  # no restart would load a missing one
}
_open = build_opener(ProxyHandler({})).open


def answers(url: str, seconds: float) -> bool | None:
    """None if the model is not loaded."""
    with suppress(OSError):
        try:
            with _open(url, timeout=seconds) as response:
                inputs = json.load(response)["inputs"]
        except HTTPError:
            return None
        for tensor in inputs:
            row = tensor["shape"][1:]
            tensor.update(shape=[1, *row], data=[1] * math.prod(row))
        _open(f"{url}/infer", json.dumps({"inputs": inputs}).encode(), seconds).close()
        return True
    return False


if __name__ == "__main__":
    question, port = sys.argv[1:]
    seconds, passes = QUESTIONS[question]
    answered = [answers(f"http://127.0.0.1:{port}/v2/models/{name}", seconds) for name in MODELS]
    if not passes(answered):
        sys.exit(f"Not {question}. Whether {' and '.join(MODELS)} answer: {answered}")
