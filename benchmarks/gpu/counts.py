"""What a batch asks of a device, apart from arithmetic: operators to launch, and waits."""

import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

_WAIT = "called a synchronizing CUDA operation"


class _Counting(TorchDispatchMode):
    def __init__(self, counts: Counter[str]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.counts = counts

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        given, made = _storages((args, kwargs)), _storages(result)
        if func._schema.is_mutable or not made or not made <= given:
            self.counts[func.overloadpacket.__name__] += 1
        return result


def operators(work: Callable[[], object]) -> Counter[str]:
    """By name. Views are left out, since they launch nothing."""
    counts = Counter[str]()
    with torch.inference_mode(), _Counting(counts):
        work()
    return counts


def waits(work: Callable[[], object]) -> int:
    """How often the host waits for a GPU, by PyTorch's own detection."""
    torch.cuda.set_sync_debug_mode("warn")
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            work()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    return sum(_WAIT in str(each.message) for each in caught)


def _storages(values: object) -> set[int]:
    return {
        each.untyped_storage()._cdata for each in tree_leaves(values) if isinstance(each, Tensor)
    }
