"""8-bit products for a reader that was trained to keep its layers' inputs within a fixed range.

Nothing need be measured for each token, so oneDNN does a product and what follows in one step.
Shape suffixes: T tokens, I channels in, O channels out.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mindgate.training.encoder.network import Encoder, layout_of

_STEP = 1 / 32  # between two of the 256 levels
_MIDDLE, _GELU_ZERO = 128, 6  # the levels that stand for zero. GELU gives hardly anything below it.
_TRAINED_SHARE = 7 / 8  # of the range. The rest is for text unlike any in training.
_WATCHED = 8  # one token in so many, since all would slow training by a fifth


@contextmanager
def watching_overflow(encoder: Encoder) -> Iterator[list[Tensor]]:
    """Gives, for each product, a loss for the inputs that reach past their range."""
    found: list[Tensor] = []

    def note(name: str, x_TI: Tensor) -> None:
        zero = _GELU_ZERO if name.endswith("down") else _MIDDLE
        excess_TI = F.softshrink(x_TI[::_WATCHED], _TRAINED_SHARE * (255 - zero) * _STEP)
        found.append(excess_TI.square().sum(1).float().mean())

    with _watching(encoder, note):
        yield found


@torch.no_grad()
def shrink_channels(encoder: Encoder, samples: Iterable[Tensor]) -> None:
    """Brings into range each channel that these token ids drive past it, and changes no state.

    What a channel loses, the weights that read it gain. That cannot be done across GELU.
    """
    excess: dict[str, Tensor] = {}

    def note(name: str, x_TI: Tensor) -> None:
        excess_I = x_TI.abs().amax(0) / (_MIDDLE * _STEP)
        excess[name] = excess_I.clamp(min=excess.get(name, torch.ones_like(excess_I)))

    with _watching(encoder, note):
        for token_ids_WL in samples:
            encoder(token_ids_WL, layout_of(token_ids_WL))
    layer: Any
    for index, layer in enumerate(encoder.layers):
        # The values that attention mixes are the last of `qkv`'s outputs.
        sources = {"qkv": layer.attention_norm, "mix": layer.qkv, "up": layer.output_norm}
        for name, source in sources.items():
            excess_I = excess[f"{index}.{name}"]
            getattr(layer, name).weight.mul_(excess_I)
            for parameter in (source.weight, source.bias):
                parameter[-len(excess_I) :].movedim(0, -1).div_(excess_I)


@torch.no_grad()
def round_weights(encoder: Encoder) -> None:
    """Moves the layers' weights to values that int8 holds, so that all precisions share them."""
    for part in encoder.layers.modules():
        if isinstance(part, nn.Linear):
            whole_OI, unit_O = _in_units(part.weight)
            part.weight.copy_(whole_OI * unit_O[:, None])


@torch.no_grad()
def use_levels(encoder: Encoder, attention: torch.dtype) -> None:
    """Changes an fp32 encoder in place."""
    layer: Any
    for layer in encoder.layers:
        layer.qkv = nn.Sequential(_Levels(), _Product(layer.qkv, _MIDDLE, attention))
        layer.mix = nn.Sequential(_Levels(), _Product(layer.mix, _MIDDLE, torch.float32))
        layer.up = nn.Sequential(_Levels(), _Product(layer.up, _MIDDLE, torch.uint8))
        layer.gelu = nn.Identity()
        layer.down = _Product(layer.down, _GELU_ZERO, torch.float32)


@contextmanager
def _watching(encoder: Encoder, note: Callable[[str, Tensor], None]) -> Iterator[None]:
    """Meanwhile `note` gets the name and the input of each of the layers' products."""

    def hook(name: str, _: nn.Module, inputs: tuple[Tensor]) -> None:
        note(name, inputs[0])

    with ExitStack() as hooks:
        for name, part in encoder.layers.named_modules():
            if isinstance(part, nn.Linear):
                hooks.enter_context(part.register_forward_pre_hook(partial(hook, name)))
        yield


def _in_units(weight_OI: Tensor) -> tuple[Tensor, Tensor]:
    # A CPU without VNNI adds each pair of products in 16 bits, which must not overflow.
    unit_O = weight_OI.abs().unflatten(1, (-1, 2)).sum(2).amax(1).clamp(min=1e-12) / 127
    return (weight_OI / unit_O[:, None]).round(), unit_O


class _Levels(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gain, self.offset = 1 / _STEP, torch.tensor(_MIDDLE + 0.5)

    def forward(self, x_TI: Tensor) -> Tensor:
        level_TI = torch.add(self.offset, x_TI.float(), alpha=self.gain).clamp_(0, 255)
        return level_TI.to(torch.int16).to(torch.uint8)  # Straight to bytes takes thrice as long.


class _Product(nn.Module):
    """A linear layer that is given levels. It gives floats, or else the levels of their GELU."""

    def __init__(self, linear: nn.Linear, zero: int, gives: torch.dtype) -> None:
        super().__init__()
        whole_OI, unit_O = _in_units(linear.weight)
        self.weight = _Packed(whole_OI.to(torch.int8))
        self.scale_O, self.zero_O = unit_O * _STEP, torch.zeros_like(unit_O, dtype=torch.long)
        self.bias_O = linear.bias - zero * self.scale_O * whole_OI.sum(1)
        self.gives = gives
        self.after = ("gelu", _STEP, _GELU_ZERO) if gives is torch.uint8 else ("none", 1.0, 0)

    def forward(self, level_TI: Tensor) -> Tensor:
        function, step, zero = self.after
        y_TO: Tensor = torch.ops.onednn.qlinear_pointwise(
            level_TI, 1.0, 0, self.weight.packed, self.scale_O, self.zero_O, self.bias_O,
            step, zero, self.gives, function, [], "none",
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
