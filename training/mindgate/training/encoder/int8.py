"""Linear layers that multiply in 8 bits, on a CPU. In neither can batch mates affect a token.

Shape suffixes: T tokens, I channels in, O channels out.
"""

import torch
from torch import Tensor, nn

_SPREADS = 5.5  # standard deviations that fit on either side of a channel's mean
_GELU_LOWEST = -0.17


class Int8Linear(nn.Module):
    """For BERT, where each token needs a range of its own.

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


class Levels(nn.Module):
    """Rounds to whole numbers from 0 to 255, in a fixed range for each channel."""

    gain_I: Tensor
    offset_I: Tensor

    def __init__(self, gain_I: Tensor, offset_I: Tensor) -> None:
        super().__init__()
        self.register_buffer("gain_I", gain_I)
        self.register_buffer("offset_I", offset_I)

    def forward(self, x_TI: Tensor) -> Tensor:
        level_TI = torch.addcmul(self.offset_I + 0.5, x_TI.float(), self.gain_I).clamp_(0, 255)
        return level_TI.to(torch.int16).to(torch.uint8)  # Straight to bytes takes thrice as long.


def rounded(linear: nn.Linear, sample_TI: Tensor, gives: torch.dtype | Levels) -> nn.Module:
    """A `LevelsLinear` for floats that have been normalized, and so keep within a known range."""
    spread_I, mean_I = torch.std_mean(sample_TI, 0)
    gain_I = 128 / _SPREADS / spread_I.clamp(min=1e-6)
    levels = Levels(gain_I, 128 - mean_I * gain_I)
    return nn.Sequential(levels, LevelsLinear(linear, sample_TI, levels, gives))


def levels_of_gelu(sample_TI: Tensor) -> Levels:
    """One range for all channels, as oneDNN needs. Zero stays exact."""
    gain = 250 / (sample_TI.max() - _GELU_LOWEST)
    return Levels(gain, (-_GELU_LOWEST * gain).ceil())


class LevelsLinear(nn.Module):
    """For the compact encoder, whose products are too small to repay separate steps around them.

    It is given levels, and oneDNN does the rest in one step. It gives floats of that `dtype`, or
    else the levels of their GELU.
    """

    scale_O: Tensor
    zero_O: Tensor
    bias_O: Tensor

    def __init__(
        self, linear: nn.Linear, sample_TI: Tensor, given: Levels, gives: torch.dtype | Levels
    ) -> None:
        super().__init__()
        weight_OI, mean_I = linear.weight / given.gain_I, sample_TI.mean(0)
        # A CPU without VNNI adds each pair of products in 16 bits, which must not overflow.
        scale_O = weight_OI.abs().unflatten(1, (-1, 2)).sum(2).amax(1).clamp(min=1e-12) / 127
        whole_OI = (weight_OI / scale_O[:, None]).round()
        # The bias makes the sample's mean come out exactly, whatever the weights have lost.
        level_I = mean_I * given.gain_I + given.offset_I
        bias_O = linear.bias + linear.weight @ mean_I - scale_O * (whole_OI @ level_I)
        self.weight = _Packed(whole_OI.to(torch.int8))
        self.register_buffer("scale_O", scale_O)
        self.register_buffer("zero_O", torch.zeros_like(scale_O, dtype=torch.long))
        self.register_buffer("bias_O", bias_O)
        self.dtype, self.after, self.step, self.zero = torch.uint8, "gelu", 1.0, 0
        if isinstance(gives, Levels):
            self.step, self.zero = 1 / float(gives.gain_I), int(gives.offset_I)
        else:
            self.dtype, self.after = gives, "none"

    def forward(self, level_TI: Tensor) -> Tensor:
        y_TO: Tensor = torch.ops.onednn.qlinear_pointwise(
            level_TI, 1.0, 0, self.weight.packed, self.scale_O, self.zero_O, self.bias_O,
            self.step, self.zero, self.dtype, self.after, [], "none",
        )  # fmt: skip
        return y_TO


class _Packed(nn.Module):
    """Weights in the order that this CPU reads fastest. A file holds them in the plain one."""

    def __init__(self, whole_OI: Tensor) -> None:
        super().__init__()
        self.__setstate__((whole_OI, False))

    @torch.jit.export
    def __getstate__(self) -> tuple[Tensor, bool]:
        return self.whole_OI, self.training

    @torch.jit.export
    def __setstate__(self, state: tuple[Tensor, bool]) -> None:
        self.whole_OI, self.training = state
        self.packed = torch.ops.onednn.qlinear_prepack(self.whole_OI, None)
