"""Makes the encoder's arithmetic cheaper for the device that will run it."""

import copy
from typing import TypeVar

import torch
from torch import Tensor, nn

from mindgate.training.encoder.int8 import Int8Linear, LevelsLinear, levels_of_gelu, rounded
from mindgate.training.encoder.network import Layer, layout_of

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


@torch.no_grad()
def convert(network: Network, precision: str, sample_ids_WL: Tensor) -> Network:
    """A copy in that precision. The sample shows int8 how activations spread."""
    if precision in _FLOATS:
        return copy.deepcopy(network).to(_FLOATS[precision])
    exact = copy.deepcopy(network)
    samples = _inputs_of_linears(exact, sample_ids_WL)
    layers = {name: part for name, part in network.named_modules() if isinstance(part, Layer)}
    if not any(layer.neighbours for layer in layers.values()):
        for name, (linear, sample_TI) in samples.items():
            exact.set_submodule(name, Int8Linear(linear, sample_TI))
        return exact
    # The compact encoder's other products are too small to gain from int8.
    dtype = torch.bfloat16 if "bf16" in precisions_here() else torch.float32
    fast = copy.deepcopy(network).to(dtype)
    for name in layers:
        qkv, up, down = (samples[f"{name}.{part}"] for part in ("qkv", "up", "down"))
        fast.set_submodule(f"{name}.qkv", rounded(*qkv, dtype))
        wide = levels_of_gelu(down[1])
        fast.set_submodule(f"{name}.up", rounded(*up, wide))
        fast.set_submodule(f"{name}.gelu", nn.Identity())
        fast.set_submodule(f"{name}.down", LevelsLinear(*down, wide, dtype))
    return fast


def _inputs_of_linears(
    network: nn.Module, sample_ids_WL: Tensor
) -> dict[str, tuple[nn.Linear, Tensor]]:
    """Each linear layer by name, with what the sample gives it."""
    linears = {name: part for name, part in network.named_modules() if isinstance(part, nn.Linear)}
    given: dict[nn.Module, Tensor] = {}
    for linear in linears.values():
        linear.register_forward_pre_hook(lambda part, inputs: given.update({part: inputs[0]}))
    network(sample_ids_WL, layout_of(sample_ids_WL))
    return {name: (linear, given[linear]) for name, linear in linears.items()}
