"""Floods a server past its capacity, while plain forms come by the other transport."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from typing import Annotated, NamedTuple

import typer

from benchmarks import inputs, servers
from benchmarks.loads import Port
from mindgate.loadtest import (
    Call,
    Callers,
    Load,
    Plan,
    Rate,
    Result,
    form_calls,
    run,
    samples,
    screen_calls,
    sittings,
    text_calls,
)

_TIMES_CAPACITY = 5
_BYSTANDERS = 50  # a second
_LEAST_GOODPUT, _LEAST_PROMPT = 0.8, 0.99
_PEAK, _PEAK_CALLERS = Plan(duration=2, warmup=0.3), 16


class Flood(NamedTuple):
    name: str
    calls: Sequence[Call]
    ports: Sequence[Port]
    callers: int = 0  # who call again at once, in place of a fixed rate

    def __str__(self) -> str:
        return f"{self.name} by {' and '.join(_way(port) for port in self.ports)}"


class Wave(NamedTuple):
    offered: float  # as a multiple of capacity: the generator may not reach what it was asked for
    goodput: float  # as a share of capacity
    prompt: float  # the share of the bystanders that were answered within a second
    was_ready: bool
    errors: Counter[str]

    @property
    def has_held(self) -> bool:
        return self.goodput >= _LEAST_GOODPUT and self.prompt >= _LEAST_PROMPT and self.was_ready

    def __str__(self) -> str:
        errors = ", ".join(f"{code} {count:,}" for code, count in self.errors.most_common())
        ready = "yes" if self.was_ready else "NO"
        return f"{self.offered:.1f} | {self.goodput:.0%} | {self.prompt:.1%} | {ready} | {errors}"


def _floods(grpc: Port, http: Port) -> Iterator[Flood]:
    forms, people = samples.forms(), samples.interviews()
    by_name = {
        "AssessText": text_calls(people),
        "Screen": screen_calls(sittings(forms)),
        **{f"BatchScreen/{n}": screen_calls(sittings(forms), n) for n in (10, 100, 250, 1000)},
        "BatchScoreDass21/1000": form_calls(forms, 1000),
    }
    for name, calls in by_name.items():
        yield from (Flood(name, calls, ports) for ports in ([grpc], [http], [grpc, http]))
    long_ones = text_calls(inputs.in_tens(people))
    yield from (Flood(f"{n} callers with long text", long_ones, [http], n) for n in (160, 1000))


def _way(port: Port) -> str:
    return "HTTP" if port.http else "gRPC"


def _offer(port: Port, load: Load, plan: Plan) -> Result:
    return run(port.connection, [load], replace(plan, http=port.http))


def _peak(flood: Flood, processes: ProcessPoolExecutor) -> float:
    load = Callers(flood.calls, _PEAK_CALLERS // len(flood.ports))
    runs = [processes.submit(_offer, port, load, _PEAK) for port in flood.ports]
    return sum(each.result().throughput(flood.calls[0].kind) for each in runs)


def _wave(server: servers.Server, flood: Flood, plan: Plan, processes: ProcessPoolExecutor) -> Wave:
    assert server.http
    kind, before = flood.calls[0].kind, _peak(flood, processes)
    rate = _TIMES_CAPACITY * before / flood.calls[0].rows / len(flood.ports)
    load = Callers(flood.calls, flood.callers) if flood.callers else Rate(flood.calls, rate)
    running = [processes.submit(_offer, port, load, plan) for port in flood.ports]
    other = server.grpc if flood.ports[-1].http else server.http
    plain = Rate(screen_calls(sittings(samples.forms(100))), _BYSTANDERS)
    bystanders = processes.submit(_offer, other, plain, replace(plan, timeout=1))
    was_ready = True
    while not all(each.done() for each in running):
        was_ready &= _is_ready(server)
        time.sleep(0.5)
    results, theirs = [each.result() for each in running], bystanders.result().tallies["screen"]
    capacity = (before + _peak(flood, processes)) / 2  # since a machine's speed drifts
    return Wave(
        sum(each.tallies[kind].rows / each.seconds for each in results) / capacity,
        sum(each.throughput(kind) for each in results) / capacity,
        1 - theirs.errors.total() / theirs.calls,
        was_ready,
        sum((each.tallies[kind].errors for each in results), Counter()),
    )


def _is_ready(server: servers.Server) -> bool:
    try:
        server.get("/readyz")
    except OSError:
        return False
    return True


def main(
    repository: servers.Repository = None,
    seconds: Annotated[float, typer.Option(help="Of each wave.")] = 4,
    deadline: Annotated[float, typer.Option(help="Of each call in a flood.")] = 30,
    only: Annotated[str, typer.Option(help="A pattern for the rows to run.")] = "",
) -> None:
    """Exits with 1 if goodput is under 80%, 1% of the forms are late, or readiness fails."""
    plan, waves = Plan(seconds, warmup=1.5, timeout=deadline), []
    with (
        servers.exported(repository) as path,
        servers.mindgate(path) as server,
        ProcessPoolExecutor(3, get_context("spawn")) as processes,
    ):
        assert server.http
        list(processes.map(time.sleep, [1] * 3))  # so that all have started
        print("| Flood | Offered | Goodput | Forms within 1 s | Ready | Turned away as |")
        print("|---|--:|--:|--:|---|---|")
        for flood in _floods(server.grpc, server.http):
            if re.search(only, str(flood)):
                waves.append(_wave(server, flood, plan, processes))
                print(f"| {flood} | {waves[-1]} |", flush=True)
    raise typer.Exit(not all(wave.has_held for wave in waves))


if __name__ == "__main__":
    typer.run(main)
