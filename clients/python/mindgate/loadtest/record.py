"""A load test as JSON."""

import json
from pathlib import Path
from typing import Any

from mindgate.loadtest.results import Histogram, Result
from mindgate.loadtest.sizing import Sizing

PERCENTILES = {"p50": 50, "p95": 95, "p99": 99, "max": 100}


def milliseconds(histogram: Histogram) -> dict[str, float | None]:
    seconds = {name: histogram.percentile(percent) for name, percent in PERCENTILES.items()}
    return {name: value and round(value * 1000, 3) for name, value in seconds.items()}


def describe(result: Result, misses: list[str]) -> dict[str, Any]:
    return {
        "seconds": round(result.seconds, 3),
        **{
            kind: {
                "calls": tally.calls,
                "rows": tally.rows,
                "failed_rows": tally.failed_rows,
                "abstentions": tally.abstentions,
                "rows_per_second": round(result.throughput(kind), 3),
                "latency_ms": milliseconds(tally.latency),
                "errors": tally.errors,
                "row_errors": tally.row_errors,
            }
            for kind, tally in result.tallies.items()
        },
        "generator": {
            "cpu": round(result.cpu, 3),
            "send_lag_ms": milliseconds(result.lag),
            "unsent_calls": result.unsent,
            "bottleneck": result.bottleneck,
        },
        "misses": misses,
    }


def describe_sizing(sizing: Sizing) -> dict[str, Any]:
    measured = {"rate": sizing.measured, "binds": sizing.binds, **sizing.within._asdict()}
    needed = {"rate": sizing.wanted, "workers": sizing.workers, "tritons": sizing.tritons}
    return {"measured": measured, "extrapolated": needed, "helm_values": sizing.values}


def write(path: Path, content: dict[str, Any]) -> None:
    path.write_text(json.dumps({"format_version": 1, **content}, indent=2) + "\n")
