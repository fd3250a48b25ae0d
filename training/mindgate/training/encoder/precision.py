"""Makes the encoder's arithmetic cheaper for the device that will run it."""

import copy
from typing import TypeVar

import torch
from torch import Tensor, nn

from mindgate.training.encoder.network import layout_of

Network = TypeVar("Network", bound=nn.Module)  # one that takes token ids and their layout
_FLOATS = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}


def precisions_here() -> list[str]:
    """What this machine runs fast, fastest first."""
    if torch.cuda.is_available():
        return ["fp16", "fp32"]
    cpu = torch.cpu.get_capabilities()
    # Without these instructions PyTorch emulates the type, far slower than fp32.
    fast = {"int8": cpu.get("avx512_vnni"), "bf16": cpu.get("avx512_bf16") or cpu.get("bf16")}
    return [*filter(fast.get, fast), "fp32"]


def convert(encoder: Network, precision: str, sample_ids_WL: Tensor) -> Network:
    """A copy of the encoder in that precision. The sample shows int8 how activations spread."""
    encoder = copy.deepcopy(encoder)
    if precision in _FLOATS:
        return encoder.to(_FLOATS[precision])
    linears = {name: part for name, part in encoder.named_modules() if isinstance(part, nn.Linear)}
    quantized = {}

    def observe(linear: nn.Linear, inputs: tuple[Tensor]) -> None:
        quantized[linear] = Int8Linear(linear, inputs[0])

    for linear in linears.values():
        linear.register_forward_pre_hook(observe)
    with torch.no_grad():
        encoder(sample_ids_WL, layout_of(sample_ids_WL))
    for name, linear in linears.items():
        encoder.set_submodule(name, quantized[linear])
    return encoder


class Int8Linear(nn.Module):
    """A linear layer with a range of its own for each token, so that batch mates cannot affect it.

    A few of BERT's channels are far larger than the rest and would use up the 8 bits, so part of
    each channel's range is moved into the weights (SmoothQuant, Xiao et al.). Zero stays exact:
    most of GELU's outputs are near it, and rounding them all one way shifts every estimate.
    """

    gain_I: Tensor
    weight_IO: Tensor
    weight_sum_O: Tensor
    scale_O: Tensor
    bias_O: Tensor

    def __init__(self, linear: nn.Linear, sample_TI: Tensor) -> None:
        super().__init__()
        reach_I = sample_TI.abs().amax(0)
        reach_I = reach_I.clamp(min=float(reach_I.median()) / 2)
        gain_I = (linear.weight.abs().amax(0).clamp(min=1e-6) / reach_I).sqrt()
        scale_O = (linear.weight / gain_I).abs().amax(1).clamp(min=1e-12) / 127
        whole_OI = (linear.weight / gain_I / scale_O[:, None]).round()
        lost_OI = linear.weight - whole_OI * scale_O[:, None] * gain_I
        self.register_buffer("gain_I", gain_I)
        self.register_buffer("weight_IO", whole_OI.to(torch.int8).t().contiguous())
        self.register_buffer("weight_sum_O", whole_OI.sum(1))
        self.register_buffer("scale_O", scale_O)
        # What rounding the weights loses on average goes into the bias.
        self.register_buffer("bias_O", linear.bias + lost_OI @ sample_TI.mean(0))

    def forward(self, x_TI: Tensor) -> Tensor:
        x_TI = x_TI * self.gain_I
        low_T1, high_T1 = x_TI.amin(1, True).clamp_(max=0), x_TI.amax(1, True).clamp_(min=1e-12)
        step_T1 = (high_T1 - low_T1) / 253  # leaves a step at each end for rounding
        middle_T1 = ((high_T1 + low_T1) / (2 * step_T1)).round_()
        whole_TI = x_TI.mul_(step_T1.reciprocal()).sub_(middle_T1).round_().to(torch.int8)
        y_TO = torch._int_mm(whole_TI, self.weight_IO).float()
        y_TO.addcmul_(middle_T1, self.weight_sum_O).mul_(step_T1)
        return torch.addcmul(self.bias_O, y_TO, self.scale_O, out=y_TO)
