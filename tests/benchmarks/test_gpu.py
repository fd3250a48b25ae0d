import subprocess
import sys
from pathlib import Path

import torch

from benchmarks.gpu import shipped
from benchmarks.gpu.__main__ import check, run
from mindgate.training.export.assembly import assemble
from mindgate.training.export.sources import TextSource

# As on a machine that has only PyTorch.
BARE = """
import runpy, sys
sys.path = [p for p in sys.path if "site-packages" in p or not p.startswith(sys.argv[1] + "/")]
sys.modules |= dict.fromkeys(
    "filelock google grpc huggingface_hub jieba keras numpy opencc pydantic regex rich safetensors "
    "tensorflow tokenizers transformers tritonclient typer".split()
)
sys.argv[1:] = "--device cpu --windows 16 --seconds 0.01".split()
runpy.run_module("benchmarks.gpu", run_name="__main__")
"""


def test_it_runs_on_a_cpu_with_pytorch_alone():
    root = Path(__file__).parents[2]
    command = [sys.executable, "-c", BARE, str(root)]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (done.stdout.count(": met"), done.stdout.count("interviews a second")) == (4, 5)
    assert "Operators a batch" in done.stdout and "To the padded BERT" in done.stdout


@torch.no_grad()
def test_its_model_is_the_one_that_is_exported_and_a_wrong_one_is_caught():
    def runner(model):
        return lambda batch: run(model, "cpu", batch)

    ours, real = shipped.trained(), assemble(TextSource().parts, None)
    batch = shipped.Interviews().batch(24)
    torch.testing.assert_close(runner(ours)(batch), runner(real)(batch), rtol=0, atol=0)
    ours.head.score_mean += 0.5
    assert not check(runner(ours), runner(real), batch)
