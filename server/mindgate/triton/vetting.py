"""Decides whether a loaded model version may answer for real people."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import grpc
import numpy as np

from mindgate.core.errors import UnfitVersion
from mindgate.models.manifest import Manifest
from mindgate.models.spec import STAGED, Spec
from mindgate.triton.client import TIMEOUT, TritonClient

_SLOWEST_ROW = 0.25  # seconds: at this, an interview of 20 windows takes 5 s
_SLOWDOWN_BEFORE_HANG = 3  # times what the largest batch should take
# A staged version gets small batches, and to take it for hung by mistake costs no caller anything.
_LONGEST_STAGED_BATCH = 15.0
_FIRST_PROBE_TIMEOUT = 30.0
_TIMINGS = 3


class TooSlow(UnfitVersion):
    """It works, and may serve if no faster version can."""


@dataclass(frozen=True)
class Version:
    number: int
    manifest: Manifest
    calibration: Any  # as its spec reads it
    device: str  # "cpu" or "gpu"
    row_seconds: float  # the least time that it has taken for a row on this Triton

    @cached_property
    def label(self) -> str:
        return f"{self.number}-{self.manifest.weights}"

    def hang_timeout(self, spec: Spec) -> float:
        """The seconds without a finished batch that mean a hang."""
        seconds = max(TIMEOUT, _SLOWDOWN_BEFORE_HANG * self.row_seconds * spec.max_rows)
        return min(seconds, _LONGEST_STAGED_BATCH) if spec.is_staged else seconds

    @property
    def slowness(self) -> str | None:
        """Why it is too slow, if it is. The cause may be only that the machine is busy."""
        if self.row_seconds <= _SLOWEST_ROW:
            return None
        where = f"{self.manifest.precision} on this {self.device.upper()}"
        return f"it is too slow in {where}, at over {_SLOWEST_ROW} s a row"

    def __str__(self) -> str:
        return f"version {self.label}, in {self.manifest.precision} on the {self.device.upper()}"


async def vet(
    client: TritonClient, spec: Spec, number: int, allow_slow: bool, known: Version | None = None
) -> Version:
    """Runs the probe through a version. An AioRpcError means that Triton gave no answer."""
    seconds = known.hang_timeout(spec) if known else _FIRST_PROBE_TIMEOUT
    wanted = (spec.manifest, *spec.outputs)
    began = time.monotonic()
    try:
        described, *outputs = await client.infer(spec, number, spec.probe, wanted, seconds)
        manifest = Manifest.model_validate_json(described[0].tobytes())
        is_this_model = manifest.model == spec.name.removesuffix(STAGED)
        if not (is_this_model and spec.reads_as_today(manifest.preprocessing)):
            raise UnfitVersion("it was exported for other preprocessing than this gateway's")
        calibration = spec.read_calibration(manifest.calibration)
        drift = np.abs(spec.steady(tuple(outputs)) - manifest.probe_output).max()
    except grpc.aio.AioRpcError as error:
        if error.code() is grpc.StatusCode.INVALID_ARGUMENT:
            raise UnfitVersion(f"its tensors are not this gateway's: {error.details()}") from None
        raise
    except ValueError:
        raise UnfitVersion("its outputs are damaged, or from a newer Mindgate") from None
    if not drift <= manifest.probe_tolerance:
        raise UnfitVersion("it does not give the result here that it gave when it was exported")
    # Our backends say where they run. NVIDIA's do not, but they never fall back to the CPU.
    device = json.loads(described[0].tobytes()).get("device") or await client.device(spec)
    if known and (known.manifest, known.device) == (manifest, device):
        row_seconds = (time.monotonic() - began) / len(described)
        return replace(known, row_seconds=row_seconds) if row_seconds < known.row_seconds else known
    version = Version(number, manifest, calibration, device, await _time_row(client, spec, number))
    if version.slowness and not allow_slow:
        raise TooSlow(version.slowness)
    return version


async def _time_row(client: TritonClient, spec: Spec, number: int) -> float:
    """The least of several timings, since a queue inflates ours and one pause inflates Triton's."""
    figures = []
    for _ in range(_TIMINGS):
        began = time.monotonic()
        await client.infer(spec, number, spec.probe, spec.outputs, _FIRST_PROBE_TIMEOUT)
        figures.append((time.monotonic() - began) / len(spec.probe[0]))
    with suppress(grpc.aio.AioRpcError):
        if (totals := await client.totals(spec, number)).rows:
            figures.append(totals.seconds / totals.rows)
    return min(figures)
