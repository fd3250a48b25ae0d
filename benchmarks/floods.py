"""Floods a server at five times its capacity, while plain forms come by the other transport."""

import re
import time
import urllib.error
import urllib.request
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from typing import Annotated, NamedTuple

import typer

from benchmarks import servers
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
_PEAK = Plan(duration=1.5, warmup=0.3)


class Wave(NamedTuple):
    offered: float  # as a multiple of capacity: the generator may not reach what it was asked for
    goodput: float  # as a share of capacity
    prompt: float  # the share of the bystanders that were answered within a second
    errors: Counter[str]
    was_ready: bool

    @property
    def has_held(self) -> bool:
        return self.goodput >= _LEAST_GOODPUT and self.prompt >= _LEAST_PROMPT and self.was_ready


def _floods() -> dict[str, list[Call]]:
    forms = samples.forms()
    return {
        "AssessText": text_calls(samples.interviews()),
        "Screen": screen_calls(sittings(forms)),
        **{f"BatchScreen/{n}": screen_calls(sittings(forms), n) for n in (10, 100, 250, 1000)},
        **{f"BatchScoreDass21/{n}": form_calls(forms, n) for n in (100, 1000)},
    }


def _offer(port: Port, load: Load, plan: Plan) -> Result:
    return run(port.connection, [load], replace(plan, http=port.http))


class _Flooder:
    def __init__(self, server: servers.Server, processes: ProcessPoolExecutor, plan: Plan) -> None:
        assert server.http
        self._server, self._processes, self._plan = server, processes, plan
        self.ports = {"gRPC": [server.grpc], "HTTP": [server.http]}
        self.ports["both"] = [server.grpc, server.http]

    def wave(self, calls: Sequence[Call], way: str) -> Wave:
        kind, flooded, submit = calls[0].kind, self.ports[way], self._processes.submit
        # The peak is taken on both sides of the wave, since a machine's speed drifts.
        before = self._peak(calls, flooded)
        rate = _TIMES_CAPACITY * before / calls[0].rows / len(flooded)
        floods = [submit(_offer, port, Rate(calls, rate), self._plan) for port in flooded]
        other = self.ports["HTTP" if way == "gRPC" else "gRPC"][0]
        plain = Rate(screen_calls(sittings(samples.forms(100))), _BYSTANDERS)
        in_a_second = Plan(self._plan.duration, self._plan.warmup, timeout=1)
        bystanders, was_ready = submit(_offer, other, plain, in_a_second), True
        while not all(each.done() for each in floods):
            was_ready &= _is_ready(self._server)
            time.sleep(0.5)
        results, theirs = [each.result() for each in floods], bystanders.result().tallies["screen"]
        capacity = (before + self._peak(calls, flooded)) / 2
        return Wave(
            sum(each.tallies[kind].rows / each.seconds for each in results) / capacity,
            sum(each.throughput(kind) for each in results) / capacity,
            1 - theirs.errors.total() / theirs.calls,
            sum((each.tallies[kind].errors for each in results), Counter()),
            was_ready,
        )

    def _peak(self, calls: Sequence[Call], ports: Sequence[Port]) -> float:
        load = Callers(calls, 16 // len(ports))
        runs = [self._processes.submit(_offer, port, load, _PEAK) for port in ports]
        return sum(each.result().throughput(calls[0].kind) for each in runs)


def _is_ready(server: servers.Server) -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"http://{server.admin}/readyz", timeout=5):
            return True
    except (urllib.error.URLError, TimeoutError):
        return False


def main(
    repository: servers.Repository = None,
    seconds: Annotated[float, typer.Option(help="Of each wave.")] = 4,
    deadline: Annotated[float, typer.Option(help="Of each call in a flood.")] = 5,
    only: Annotated[str, typer.Option(help="A pattern for the rows to run.")] = "",
) -> None:
    """Exits with 1 if goodput is under 80%, 1% of the forms are late, or readiness fails."""
    waves = []
    with (
        servers.exported(repository) as path,
        servers.mindgate(path) as server,
        ProcessPoolExecutor(3, get_context("spawn")) as processes,
    ):
        list(processes.map(time.sleep, [1] * 3))  # so that all have started
        flooder = _Flooder(server, processes, Plan(seconds, warmup=1.5, timeout=deadline))
        print("| Flood | By | Offered | Goodput | Forms within 1 s | Ready | Turned away as |")
        print("|---|---|--:|--:|--:|---|---|")
        for name, calls in _floods().items():
            for way in flooder.ports:
                if re.search(only, f"{name} {way}"):
                    waves.append(wave := flooder.wave(calls, way))
                    errors = ", ".join(f"{code} {n:,}" for code, n in wave.errors.most_common())
                    print(
                        f"| {name} | {way} | {wave.offered:.1f} | {wave.goodput:.0%} "
                        f"| {wave.prompt:.1%} | {'yes' if wave.was_ready else 'NO'} | {errors} |",
                        flush=True,
                    )
    raise typer.Exit(not all(wave.has_held for wave in waves))


if __name__ == "__main__":
    typer.run(main)
