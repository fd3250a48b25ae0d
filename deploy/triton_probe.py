"""Asks each model for a real inference. Usage: triton_probe.py ready|live REPOSITORY PORT

Triton's own health stays good after a CUDA fault or the death of a backend.
`ready` needs one model to answer, since gateways judge each for themselves.
`live` fails if a loaded model does not. One that did not load would not after a restart either.
"""

import json
import sys
from contextlib import suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

_open = build_opener(ProxyHandler({})).open
_PATIENCE = {"ready": 4, "live": 20}  # seconds for one model


def answers(model: Path, port: str, seconds: float) -> bool | None:
    """None if it is not loaded."""
    url = f"http://127.0.0.1:{port}/v2/models/{model.name}"
    try:
        with _open(url, timeout=seconds) as response:
            inputs = json.load(response)["inputs"]
    except HTTPError:
        return None
    rows = [(model / "warmup" / tensor["name"]).read_bytes() for tensor in inputs]
    for tensor, row in zip(inputs, rows, strict=True):
        tensor.update(shape=[1, *tensor["shape"][1:]], parameters={"binary_data_size": len(row)})
    header = json.dumps({"inputs": inputs}).encode()
    lengths = {"Inference-Header-Content-Length": str(len(header))}
    with suppress(OSError):
        _open(Request(f"{url}/infer", b"".join([header, *rows]), lengths), timeout=seconds).close()
        return True
    return False


if __name__ == "__main__":
    question, repository, port = sys.argv[1:]
    models = [config.parent for config in Path(repository).glob("*/config.pbtxt")]
    states = {model.name: answers(model, port, _PATIENCE[question]) for model in models}
    if not (any(states.values()) if question == "ready" else False not in states.values()):
        sys.exit(f"Not {question}. Which models answer: {states}")
