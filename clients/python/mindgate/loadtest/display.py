"""A load test on the terminal: progress on standard error, results on standard output."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Table

from mindgate.loadtest.plan import Plan
from mindgate.loadtest.record import PERCENTILES, milliseconds
from mindgate.loadtest.results import Result
from mindgate.loadtest.sizing import BUSY, Sizing
from mindgate.loadtest.sweep import Step, best

_LOG_EVERY = 5  # seconds between lines of progress, where there is no terminal


@contextmanager
def progress(plan: Plan) -> Iterator[Callable[[Result], None]]:
    console = Console(stderr=True)
    columns = BarColumn(bar_width=20), TextColumn("{task.description}")
    live = console.is_terminal
    with Progress(
        *columns, console=console, transient=True, auto_refresh=False, disable=not live
    ) as bar:
        task = bar.add_task("connecting", total=plan.duration)
        lines = 0

        def show(result: Result) -> None:
            nonlocal lines
            status = _status(result, plan)
            bar.update(task, completed=max(result.seconds, 0), description=status, refresh=True)
            if not live and result.seconds // _LOG_EVERY > lines:
                lines += 1
                console.print(status, soft_wrap=True)

        yield show


def print_result(result: Result) -> None:
    table = Table("", box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1))
    for heading in ("calls", "rows/s", *(f"{name} ms" for name in PERCENTILES), "failed"):
        table.add_column(heading, justify="right", overflow="fold")
    for kind, tally in result.tallies.items():
        latencies = map(_number, milliseconds(tally.latency).values())
        served = _number(result.throughput(kind))
        table.add_row(kind, f"{tally.calls:,}", served, *latencies, f"{tally.error_share:.2%}")
    Console().print(table)
    for kind, tally in result.tallies.items():
        for status, count in tally.errors.most_common():
            print(f"{kind}: {count:,} calls failed with {status}")
        for status, count in tally.row_errors.most_common():
            print(f"{kind}: {count:,} rows of answered calls failed with {status}")
        if tally.abstentions:
            print(f"{kind}: {tally.abstentions:,} of {tally.rows:,} rows were abstained on")
    _warn_of_bottleneck(result)


def print_step(step: Step) -> None:
    verdict = "; ".join(step.misses) or "met"
    print(f"{_number(step.rate):>8} calls/s: {_kinds(step.result)} - {verdict}", flush=True)


def print_conclusion(steps: list[Step]) -> None:
    if highest := best(steps):
        print(f"The highest rate within the target is {_number(highest.rate)} calls a second.")
        print_result(highest.result)
    missed = [step for step in steps if step.misses]
    if not missed:
        print("No rate missed the target, so the limit is higher: start from a higher --rate.")
    elif not (highest and highest.result.bottleneck):
        _warn_of_bottleneck(min(missed, key=lambda step: step.rate).result)


def print_sizing(sizing: Sizing) -> None:
    within, beyond, rate = sizing.within, sizing.beyond, _number(sizing.measured)
    models = f"{within.tritons} Triton(s)" if within.tritons else "no call to a model"
    print(
        f"\nMeasured: {rate} calls a second, with {within.workers} worker(s) in a gateway and "
        f"{models}. A call takes {within.cpu_a_call * 1000:.2f} ms of a worker's CPU."
    )
    if beyond:
        busy = f"past that rate, the busiest worker used {beyond.busiest:.0%} of a core"
        print(f"The {sizing.binds} binds: {busy}.")
    else:
        print("The server's limit was not reached, so it is not known what binds.")
    print(
        f"Extrapolated, in proportion: twice the deployment serves {_number(2 * sizing.measured)} "
        f"calls a second, and {_number(sizing.wanted)} need {sizing.workers} worker(s) at "
        f"{BUSY:.0%} of a core each and {'' if sizing.binds == 'model' else 'at most '}"
        f"{sizing.tritons} such Triton(s).\n\n# Helm values, with one spare of each kind of pod"
    )
    _print_yaml(sizing.values)


def _print_yaml(values: dict[str, Any], indent: str = "") -> None:
    for key, value in values.items():
        print(f"{indent}{key}:", *([] if isinstance(value, dict) else [value]))
        if isinstance(value, dict):
            _print_yaml(value, f"{indent}  ")


def _warn_of_bottleneck(result: Result) -> None:
    if result.bottleneck:
        print(
            f"The load generator is the bottleneck: {result.bottleneck}. The server may be faster "
            "than this. Add --processes, or run the test from another machine."
        )


def _status(result: Result, plan: Plan) -> str:
    if result.seconds <= 0:
        return "warming up"
    phase = "draining" if result.seconds >= plan.duration else f"{result.seconds:.0f} s"
    failed = sum(tally.failed_rows for tally in result.tallies.values())
    return f"{phase}: {_kinds(result)}; {failed:,} failed"


def _kinds(result: Result) -> str:
    return "; ".join(
        f"{kind} {_number(result.throughput(kind))}/s, "
        f"p99 {_number(milliseconds(tally.latency)['p99'])} ms"
        for kind, tally in result.tallies.items()
    )


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:,.{1 if value < 1000 else 0}f}"
