"""From one deployment's sweep to the gateways and Tritons that a wanted rate needs."""

import re
import time
import urllib.request
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPException
from math import ceil
from typing import Any, NamedTuple

from mindgate.core.errors import UserError
from mindgate.loadtest.plan import Load, Rate
from mindgate.loadtest.sweep import Step, best

BUSY = 0.6  # of a core: the chart adds gateways above it, and a worker past it makes calls wait
_SAMPLE = re.compile(r"^mindgate_(\w+)(?:\{.*\})? (\S+)$", re.MULTILINE)


class Usage(NamedTuple):
    """What a step cost one gateway."""

    cpu_a_call: float  # seconds
    busiest: float  # the share of a core that its busiest worker used
    workers: int
    tritons: int  # 0 if no call needed a model


@dataclass(frozen=True)
class Sizing:
    """Rates are calls a second."""

    wanted: float
    measured: float  # the highest that met the target
    within: Usage  # at that rate
    beyond: Usage | None  # at the lowest that missed it, unless the generator was to blame

    @property
    def binds(self) -> str | None:
        if not self.beyond:
            return None
        return "model" if self.beyond.tritons and self.beyond.busiest < BUSY else "gateway"

    @property
    def workers(self) -> int:
        return ceil(self.wanted * self.within.cpu_a_call / BUSY) or 1

    @property
    def tritons(self) -> int:
        return ceil(self.wanted / self.measured * self.within.tritons) or 1

    @property
    def values(self) -> dict[str, Any]:
        """For the chart: gateways like the one that was measured, and one spare of each kind."""
        size = self.within.workers
        gateways, tritons = ceil(self.workers / size) + 1, self.tritons + 1
        pod = {"env": {"MINDGATE_WORKERS": size}, "resources": {"requests": {"cpu": size}}}
        return {
            "gateway": {"minReplicas": gateways, "maxReplicas": 2 * gateways, **pod},
            "triton": {"minReplicas": tritons, "maxReplicas": 2 * tritons},
        }


class Meter:
    """Reads a gateway's metrics before and after each step of a sweep."""

    def __init__(self, admin: str) -> None:
        self._admin = admin
        self._usage: dict[float, Usage] = {}  # by rate

    @contextmanager
    def during(self, load: Load) -> Iterator[None]:
        assert isinstance(load, Rate)
        before, start = self._scrape(), time.monotonic()
        yield
        after, seconds = self._scrape(), time.monotonic() - start
        cpu = "worker_cpu_seconds_total"
        used = [now - then for then, now in zip(before[cpu], after[cpu], strict=False)]
        calls, batches = (
            sum(after[name]) - sum(before[name]) for name in ("requests_total", "batch_rows_count")
        )
        if min(used) < 0:
            raise UserError("a gateway worker restarted during the test. Run it again.")
        if calls <= 0:
            raise UserError("the gateway at --admin got none of the calls that went to --target.")
        tritons = int(max([1, *after["replicas_up"]])) if batches else 0
        self._usage[load.per_second] = Usage(
            sum(used) / calls, max(used) / seconds, len(used), tritons
        )

    def size(self, steps: list[Step], wanted: float) -> Sizing | None:
        """None if no rate met the target."""
        if not (highest := best(steps)):
            return None
        missed = min(
            (s for s in steps if s.rate > highest.rate), key=lambda s: s.rate, default=None
        )
        beyond = self._usage[missed.rate] if missed and not missed.result.bottleneck else None
        return Sizing(wanted, highest.rate, self._usage[highest.rate], beyond)

    def _scrape(self) -> dict[str, list[float]]:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"http://{self._admin}/metrics", timeout=10) as response:
                samples = _SAMPLE.findall(response.read().decode())
        except (OSError, ValueError, HTTPException) as error:
            raise UserError(f"cannot read the metrics at --admin {self._admin}: {error}") from None
        values = defaultdict(list)
        for name, value in samples:
            values[name].append(float(value))
        if not values["worker_cpu_seconds_total"]:
            raise UserError(f"--admin {self._admin} is no admin port of a gateway of this release.")
        return values
