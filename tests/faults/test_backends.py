"""The backends, told by a stand-in for Triton's module to use a GPU that the machine lacks."""

import json
import subprocess
import sys

import pytest

from mindgate.models.served import SPECS
from mindgate.triton.repository import ModelFolder
from tests.support import exported_repository, wait_until

pytestmark = pytest.mark.slow
DRIVER = """
import importlib, json, os, sys
from unittest.mock import Mock
from mindgate.models.served import SPECS

spec, triton = SPECS[sys.argv[1]], Mock()
sys.modules["triton_python_backend_utils"] = triton
probe = {tensor.name: array for tensor, array in zip(spec.inputs, spec.probe)}
triton.get_model_dir = lambda: sys.argv[2]
triton.get_input_tensor_by_name = lambda _, name: Mock(as_numpy=lambda: probe[name])
backend = importlib.import_module(f"mindgate.triton.backends.{spec.backend}.model")
model = backend.TritonPythonModel()
config = json.dumps({"input": [{"name": name} for name in probe]})
model.initialize(dict(model_config=config, model_instance_kind="GPU", model_instance_device_id="0"))
model.execute([Mock(requested_output_names=lambda: [spec.manifest.name])])
torch = sys.modules.get("torch")
print(json.dumps({
    "device": json.loads(triton.Tensor.call_args.args[1][-1].tobytes())["device"],
    "warning": triton.Logger.log_warn.call_args.args[0],
    "cudnn_attention": bool(torch and torch.backends.cuda.cudnn_sdp_enabled()),
}), flush=True)
os._exit(0)  # PyTorch aborts if one of its threads still holds a tensor when Python shuts down.
"""


@pytest.mark.parametrize("name", SPECS)
def test_a_backend_that_falls_back_to_the_cpu_says_so(name, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    folder = ModelFolder(exported_repository() / name)
    command = [sys.executable, "-c", DRIVER, name, folder.path / str(folder.versions()[0])]
    said = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert (said["device"], said["cudnn_attention"]) == ("cpu", False)
    assert "runs on the CPU" in said["warning"]


def test_the_log_says_where_each_model_runs(server):
    wait_until(lambda: server.has_logged("dass21_cnn", "serving version", "in fp32 on the CPU"))
