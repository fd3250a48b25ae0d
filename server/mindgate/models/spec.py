"""All that the gateway and the exporter know about a model."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from mindgate.models.formats import FORMER_DIGESTS

Arrays = tuple[NDArray[Any], ...]  # in a spec's order, each with one row for each input row
# Ends the name under which Triton loads a model's staged version. As a model apart, that version
# can answer nobody, and its failure to load cannot take the live one with it.
STAGED = "_staged"


@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: str
    shape: tuple[int, ...]  # of one row


@dataclass(frozen=True)
class Batching:
    """Work is in the model's own unit, which admission counts in too. The keys are devices."""

    budget: Mapping[str, int]  # the work in one batch
    depth: Mapping[str, int]  # the batches in flight to one Triton
    seconds: float  # a first guess at the time that a unit of work takes
    spare: int = 0  # further batches in flight to one Triton, while a full one is waiting


@dataclass(frozen=True, eq=False)
class Spec:
    name: str
    backend: Literal["tensorflow", "pytorch"]
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    # JSON that describes the version. As an output, it reaches a gateway that cannot see the
    # repository, and it cannot belong to any other version than the one that answered.
    manifest: Tensor
    max_rows: int
    batching: Batching
    join: Callable[[list[Any]], Arrays]  # several requests' prepared inputs, as one batch
    make_probe: Callable[[], Arrays]
    # What else preprocessing depends on, besides what shows in the probe.
    rules: Callable[[], bytes] = bytes
    # A manifest's calibration, as interpretation takes it. Raises ValueError if it is damaged.
    read_calibration: Callable[[dict[str, Any]], Any] = dict
    has_precisions: bool = False  # whether --precision applies to it
    # Picks and flattens the outputs that must come out nearly the same on other hardware.
    steady: Callable[[Arrays], NDArray[Any]] = lambda outputs: np.concatenate(outputs, axis=None)

    @cached_property
    def staged(self) -> "Spec":
        return replace(self, name=self.name + STAGED)

    @property
    def is_staged(self) -> bool:
        return self.name.endswith(STAGED)

    @cached_property
    def probe(self) -> Arrays:
        """Fixed, invented input that goes through each step of preprocessing."""
        return self.make_probe()

    @cached_property
    def preprocessing(self) -> str:
        """A digest that shows any drift in preprocessing."""
        arrays = b"".join(array.tobytes() for array in self.probe)
        return hashlib.sha256(self.rules() + arrays).hexdigest()[:12]

    def reads_as_today(self, digest: str) -> bool:
        """Whether what was stored with this digest was made for today's preprocessing."""
        return FORMER_DIGESTS.get(digest, digest) == self.preprocessing
