"""Exports the text model as TorchScript."""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from mindgate.core.errors import UserError
from mindgate.models.manifest import Manifest, Precision
from mindgate.models.spec import Arrays
from mindgate.models.text import TEXT
from mindgate.training.encoder.precision import precisions_here
from mindgate.training.export import invented
from mindgate.training.export.assembly import assemble
from mindgate.training.export.formats.stored import MODEL_FILE
from mindgate.training.export.served_text import ServedText, converted
from mindgate.training.export.sources import TextSource

# How far any output may be from the trained model's: points for scores, and logits.
_TOLERANCES = {Precision.FP32: 1e-3, Precision.FP16: 0.1, Precision.BF16: 0.5, Precision.INT8: 0.5}
_MEAN_TOLERANCE = 0.1
_PROBE_TOLERANCE = 0.5


def export_torchscript(
    source: TextSource, folder: Path, bert: Path | None, wanted: Precision | None
) -> Manifest:
    trained = assemble(source.parts, bert)
    precision = wanted or source.fixed_precision or fastest_precision(trained)
    served = in_precision(trained, precision)
    manifest = source.manifest(precision, run(served, TEXT.probe), _PROBE_TOLERANCE)
    served.manifest = torch.tensor([*manifest.model_dump_json().encode()], dtype=torch.uint8)
    torch.jit.script(served).save(str(folder / MODEL_FILE))
    if gap := _gap(torch.jit.load(folder / MODEL_FILE), trained, precision):
        raise UserError(
            f"In {precision} the TorchScript is {gap} from the trained model, so it was not kept."
            + ("" if precision is Precision.FP32 else " Export with --precision fp32.")
        )
    return manifest


def fastest_precision(trained: ServedText) -> Precision:
    """Of those here that match the trained model."""
    faster = (Precision(name) for name in precisions_here() if name != Precision.FP32)
    matching = (each for each in faster if not _gap(in_precision(trained, each), trained, each))
    return next(matching, Precision.FP32)


def in_precision(trained: ServedText, precision: Precision) -> ServedText:
    return converted(trained, precision, torch.from_numpy(invented.calibration_batch()[0]))


def run(module: nn.Module, inputs: Arrays, device: str = "cpu") -> Arrays:
    with torch.no_grad(), torch.jit.optimized_execution(False):
        outputs = module(*(torch.from_numpy(array).to(device) for array in inputs))
    return tuple(output.cpu().numpy() for output in outputs[: len(TEXT.outputs)])


def _gap(served: nn.Module, trained: ServedText, precision: Precision) -> str | None:
    """How far apart they are, if that is too far."""
    pairs = [(run(served, inputs), run(trained, inputs)) for inputs in invented.check_batches()]
    worst = np.max([np.abs(TEXT.steady(got) - TEXT.steady(want)).max() for got, want in pairs])
    usual = np.abs(np.concatenate([got[0] - want[0] for got, want in pairs])).mean()
    if worst <= _TOLERANCES[precision] and usual <= _MEAN_TOLERANCE:
        return None
    return f"{usual:.2g} on average and {worst:.2g} at worst"
