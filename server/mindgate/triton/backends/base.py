"""What the backends share. Any Mindgate file imported here must be copied into Triton's image."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
import triton_python_backend_utils as triton
from numpy.typing import NDArray

from mindgate.triton.digests import find_damage

Named = dict[str, NDArray[Any]]


class Backend(ABC):
    @abstractmethod
    def load(self, folder: Path, gpu: int | None) -> bool:
        """Puts the model on that GPU if the framework can use it, and tells whether it did."""

    @abstractmethod
    def run(self, inputs: Named, wanted: set[str]) -> Named:
        """At least the wanted outputs, for one batch."""

    def initialize(self, args: dict[str, str]) -> None:
        folder = Path(triton.get_model_dir())
        if damage := find_damage(folder):
            raise triton.TritonModelException(damage)
        self._inputs = [tensor["name"] for tensor in json.loads(args["model_config"])["input"]]
        offered = args["model_instance_kind"] == "GPU"
        on_gpu = self.load(folder, int(args["model_instance_device_id"]) if offered else None)
        if offered and not on_gpu:
            triton.Logger.log_warn(f"{folder} runs on the CPU: its framework cannot use the GPU.")
        self._device = b"gpu" if on_gpu else b"cpu"

    def execute(self, requests: list[Any]) -> list[Any]:
        try:
            return self._answer(requests)
        except Exception as error:
            # A framework's message can quote tensor values, and Triton would log it.
            failure = triton.TritonError(f"inference failed: {type(error).__name__}")
            return [triton.InferenceResponse(error=failure) for _ in requests]

    def _answer(self, requests: list[Any]) -> list[Any]:
        parts = {
            name: [triton.get_input_tensor_by_name(one, name).as_numpy() for one in requests]
            for name in self._inputs
        }
        wanted = {name for request in requests for name in request.requested_output_names()}
        outputs = self.run({name: np.concatenate(part) for name, part in parts.items()}, wanted)
        responses, end = [], 0
        for request, rows in zip(requests, parts[self._inputs[0]], strict=True):
            start, end = end, end + len(rows)
            names = request.requested_output_names()
            tensors = [self._tensor(name, outputs[name][start:end]) for name in names]
            responses.append(triton.InferenceResponse(tensors))
        return responses

    def _tensor(self, name: str, rows: NDArray[Any]) -> Any:
        if name.startswith("manifest"):
            # Triton knows only where it asked for the model to be, so add where it really is.
            described = b'{"device":"%b",%b' % (self._device, rows[0, 1:].tobytes())
            rows = np.tile(np.frombuffer(described, np.uint8), (len(rows), 1))
        return triton.Tensor(name, np.ascontiguousarray(rows))
