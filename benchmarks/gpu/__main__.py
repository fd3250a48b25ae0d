"""Checks the shipped text model in fp16 on a GPU against fp32 on the CPU, and times it.

It downloads nothing, and exits with 1 if a check or the target is missed.
"""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median

import torch
from torch import Tensor, nn

from benchmarks.gpu.counts import operators, waits
from benchmarks.gpu.shipped import Batch, Interviews, exported, trained
from mindgate.models.findings import RISKS
from mindgate.training.encoder.network import Encoder, EncoderShape, padded_layout_of, window_means

_TOLERANCE = 0.1  # in points for scores, and for logits
_TARGET = 20  # times the padded BERT's rate, on a GPU
_BERT = EncoderShape(21128, positions=512, hidden=768, heads=12, intermediate=3072, layers=12)
_WARM_UP = 2  # batches

Run = Callable[[Batch], Sequence[Tensor]]


def run(model: nn.Module, device: str, batch: Batch) -> list[Tensor]:
    """As the backend does, with the copies to the device and back, which wait for it."""
    return [output.cpu() for output in model(*(each.to(device) for each in batch))[:4]]


def check(ours: Run, exact: Run, batch: Batch) -> bool:
    got, expected = ours(batch), exact(batch)
    first = Batch(*(each[: _first_person(batch)] for each in batch))
    alone = ours(first)[0]
    gaps = {
        "Scores, from fp32 on the CPU": got[0] - expected[0],
        "Level logits, from fp32 on the CPU": got[1] - expected[1],
        "Risk logits, from fp32 on the CPU": got[3][:, RISKS] - expected[3][:, RISKS],
        "Scores in a batch, from those alone": got[0][: len(alone)] - alone,
    }
    worst = {name: float(gap.abs().max()) for name, gap in gaps.items()}
    for name, gap in worst.items():
        print(f"{name}: {gap:.4f} at worst, at most {_TOLERANCE}: {_verdict(gap <= _TOLERANCE)}")
    return all(gap <= _TOLERANCE for gap in worst.values())


def count(model: nn.Module, device: str, batch: Batch) -> bool:
    inputs = [each.to(device) for each in batch]
    print(f"Operators a batch, less views: {operators(lambda: model(*inputs)).total()}")
    if device == "cpu":
        return True
    inside, in_all = waits(lambda: model(*inputs)), waits(lambda: run(model, device, batch))
    # The copies always wait, so finding none there would mean that the detection has failed.
    met = inside == 0 < in_all
    print(f"Waits a batch: {in_all} with the copies, and {inside} in the model: {_verdict(met)}")
    return met


def speed(name: str, work: Run, windows: int, seconds: float) -> float:
    """No batch is sent twice, so a cost for each new shape shows, most of all in the slowest."""
    interviews, people, times = Interviews(), 0, list[float]()
    for _ in range(_WARM_UP):
        work(interviews.batch(windows))
    while sum(times) < seconds:
        batch = interviews.batch(windows)
        began = time.perf_counter()
        work(batch)
        times.append(time.perf_counter() - began)
        people += batch.people
    print(
        f"{name}, {people / len(times):.1f} people a batch: {people / sum(times):,.1f} interviews "
        f"a second; median {1000 * median(times):,.1f} ms, slowest {1000 * max(times):,.1f} ms"
    )
    return people / sum(times)


def padded_bert(device: str) -> Run:
    """Of bert-base-chinese's size. Its weights are random, since only its time is wanted."""
    bert = Encoder(_BERT).to(device, torch.float if device == "cpu" else torch.half).eval()

    def encode(batch: Batch) -> list[Tensor]:
        layout = padded_layout_of(token_ids := batch.token_ids.to(device))
        return [window_means(bert(token_ids, layout)[-1], layout).cpu()]

    return encode


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--windows", type=int, default=512, help="in the largest batch")
    parser.add_argument("--seconds", type=float, default=3, help="for each size of batch")
    parser.add_argument("--repository", type=Path, help="take this fp16 export's text model")
    options = parser.parse_args()
    device, windows, seconds = options.device, options.windows, options.seconds
    if device != "cpu" and not torch.cuda.is_available():
        sys.exit("PyTorch sees no GPU. To try the script alone: --device cpu --windows 24")
    where = "the CPU" if device == "cpu" else torch.cuda.get_device_name(device)
    print(f"PyTorch {torch.__version__} on {where}")

    if options.repository:
        versions = options.repository.glob("text_bert/[0-9]*/model.pt")
        path = max(versions, key=lambda path: int(path.parent.name))
        model, reference = torch.jit.load(path, device), torch.jit.load(path, "cpu").float()
    else:
        model = exported(reference := trained(), device)
    ours = partial(run, model, device)
    batch = Interviews().batch(windows)
    passed = check(ours, partial(run, reference, "cpu"), batch) & count(model, device, batch)

    sizes = sorted({1, *(max(1, windows // share) for share in (16, 4, 2, 1))})
    rates = [speed("Mindgate", ours, size, seconds) for size in sizes]
    ratio = rates[-1] / speed("Padded BERT", padded_bert(device), windows, seconds)
    print(f"To the padded BERT: {ratio:.1f}")
    if device != "cpu":
        passed &= ratio >= _TARGET
        print(f"At least {_TARGET}: {_verdict(ratio >= _TARGET)}")
    sys.exit(0 if passed else 1)


def _first_person(batch: Batch) -> int:
    """Their windows."""
    starts = (batch.starts[:, 0] == batch.starts[0, 0]).nonzero()
    return int(starts[1]) if len(starts) > 1 else len(batch.starts)


def _verdict(met: bool) -> str:
    return "met" if met else "MISSED"


if __name__ == "__main__":
    # As the backend runs it. cuDNN's attention builds a plan for each new shape of batch.
    torch.backends.cuda.enable_cudnn_sdp(False)
    with torch.inference_mode(), torch.jit.optimized_execution(False):
        main()
