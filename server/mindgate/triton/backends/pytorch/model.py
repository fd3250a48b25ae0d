"""A Triton backend for TorchScript, for the embedded Triton, which lacks NVIDIA's own."""

import os
from pathlib import Path

import torch

from mindgate.triton.backends.base import Backend, Named

_MAX_LANES = 8  # threads that each run the whole model: more would get too few tokens each


class TritonPythonModel(Backend):
    def load(self, folder: Path, gpu: int | None) -> bool:
        # Text fills every core, and a form should not wait. PyTorch's threads inherit this.
        os.nice(5)
        # An H100 would prefer cuDNN's attention, which builds a plan for each new batch shape.
        torch.backends.cuda.enable_cudnn_sdp(False)
        on_gpu = gpu is not None and torch.cuda.is_available()
        self.device = f"cuda:{gpu}" if on_gpu else "cpu"
        self.model = torch.jit.load(folder / "model.pt", self.device)
        if not on_gpu and hasattr(self.model, "lanes"):
            # Threads that each take whole windows lose less time than threads that share each step.
            threads = torch.get_num_threads()
            self.model.lanes = min(threads, _MAX_LANES)
            torch.set_num_interop_threads(self.model.lanes)
            torch.set_num_threads(threads // self.model.lanes)
        return on_gpu

    def run(self, inputs: Named, wanted: set[str]) -> Named:
        tensors = {name: torch.from_numpy(array).to(self.device) for name, array in inputs.items()}
        with torch.inference_mode(), torch.jit.optimized_execution(False):
            outputs = self.model(**tensors)
        return {name: outputs[int(name.rpartition("__")[2])].cpu().numpy() for name in wanted}
