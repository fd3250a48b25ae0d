"""The whole server's readiness, and the metrics of it, from what its workers report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from mindgate.models.served import SPECS
from mindgate.process.drift import DriftMonitor
from mindgate.process.health import HealthFault, HealthReport
from mindgate.process.worker_process import WorkerProcess
from mindgate.triton.embedded import EmbeddedTriton

_NO_WORKER = "no_worker"


class ServerStatus(Collector):
    def __init__(
        self, workers: Sequence[WorkerProcess], triton: EmbeddedTriton | None, drift: DriftMonitor
    ) -> None:
        self.drift = drift
        self._workers = workers
        self._triton = triton
        self.has_started = False  # whether every worker has had every model up

    def faults(self) -> list[str]:
        """Those of any worker count for all, since any may get a caller's connection."""
        if not (reports := self._reports()) or any(each.is_silent for each in self._workers):
            return [_NO_WORKER]
        return sorted({fault for report in reports for fault in report.faults})

    def models_down(self) -> list[str]:
        """Those that the workers have tried, and that none gets an answer from."""
        reports = self._reports()
        return [name for name in SPECS if reports and not any(r.up[name] for r in reports)]

    def why_not_ready(self, needs_models: bool) -> list[str]:
        # In an update, a gateway that never reached its models must not replace one that has.
        needs_models = needs_models or not self.has_started
        return self.faults() + (self.models_down() if needs_models else [])

    def collect(self) -> Iterator[Metric]:
        reports, faults, triton = self._reports(), self.faults(), self._triton
        yield CounterMetricFamily(
            "mindgate_triton_restarts",
            "Restarts of the embedded Triton.",
            triton.restarts if triton else 0,
        )
        replaced = sum(worker.restarts for worker in self._workers)
        yield CounterMetricFamily("mindgate_worker_restarts", "Workers replaced.", replaced)
        cpu = CounterMetricFamily("mindgate_worker_cpu_seconds", "CPU used.", labels=["worker"])
        for number, worker in enumerate(self._workers):
            cpu.add_metric([str(number)], worker.cpu_seconds)
        yield cpu
        restarts = CounterMetricFamily(
            "mindgate_model_restarts", "Restarts of one model in that Triton.", labels=["model"]
        )
        for name in SPECS:
            restarts.add_metric([name], triton.model_restarts[name] if triton else 0)
        yield restarts
        causes = {cause: cause in faults for cause in (*get_args(HealthFault), _NO_WORKER)}
        yield _gauge("faults", "1 for what keeps the gateway from answering.", "cause", causes)
        # Where workers hold different certificates under one name, the earliest expiry wins.
        ends = dict(sorted((item for r in reports for item in r.expiries.items()), reverse=True))
        yield _gauge("certificate_expiry_timestamp_seconds", "When each expires.", "file", ends)
        names = [*SPECS, *(spec.staged.name for spec in SPECS.values())]
        refused = {name: max((r.refused[name] for r in reports), default=0) for name in names}
        if triton:
            refused |= {name: len(each.refused) for name, each in triton.rollouts.items()}
        yield _gauge("refused_versions", "Newer versions that are not served.", "model", refused)
        in_use = {version: 1 for report in reports for version in report.versions}
        yield _gauge("model_version", "1 for each in use.", "model version role", in_use)
        meaning = "From 0 to 1: how far the latest people are from those expected."
        yield _gauge("drift", meaning, "version signal against", self.drift.distances())

    def _reports(self) -> list[HealthReport]:
        return [report for worker in self._workers if (report := worker.report)]


def _gauge(name: str, meaning: str, labels: str, values: Mapping[Any, float]) -> Metric:
    """Each key is one label's value, or a tuple for several."""
    family = GaugeMetricFamily(f"mindgate_{name}", meaning, labels=labels.split())
    for key, value in values.items():
        family.add_metric([key] if isinstance(key, str) else key, value)
    return family
