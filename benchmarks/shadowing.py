"""A saturated server's goodput with both models staged, against the same server with neither."""

import shutil
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import Annotated

import typer

from benchmarks import servers
from benchmarks.loads import Loads
from benchmarks.scenarios import BATCH, BATCH_CALLERS, FORM_CALLERS, TEXT_CALLERS
from mindgate.loadtest import Callers, form_calls, samples, text_calls
from mindgate.models.served import SPECS
from mindgate.training.export.config import write_staged_config
from mindgate.triton.repository import ModelFolder

_MOST_COST = 0.05
_LOAD_TIMEOUT = 120


def _set_staged(server: servers.Server, repository: Path, is_staged: bool) -> None:
    """Stages a copy of each live version, or drops it, and waits for the gateway to follow."""
    for folder in (ModelFolder(repository / name) for name in SPECS):
        if is_staged:
            with folder.new_version(stage=True) as draft:
                shutil.copytree(folder.find(folder.versions()[0]), draft, dirs_exist_ok=True)
                write_staged_config(folder)
        else:
            folder.unstage()
    for _ in range(_LOAD_TIMEOUT):
        time.sleep(1)
        if server.get("/metrics").count(b'role="staged"') == len(SPECS) * is_staged:
            return
    raise TimeoutError("The gateway did not follow the staged versions.")


def main(
    repository: servers.Repository = None,
    seconds: Annotated[float, typer.Option(help="Of each load.")] = 2.5,
    rounds: Annotated[int, typer.Option(min=1, help="Each is staged, and then not.")] = 4,
) -> None:
    """Exits with 1 if shadowing costs 5% of any load's goodput, or a call fails."""
    loads, rates = Loads(), defaultdict[str, list[float]](list)
    offered = {
        "AssessText": Callers(text_calls(samples.interviews()), TEXT_CALLERS),
        "ScoreDass21": Callers(form_calls(samples.forms()), FORM_CALLERS),
        "BatchScoreDass21": Callers(form_calls(samples.forms(), BATCH), BATCH_CALLERS),
    }
    with servers.exported(repository) as given, tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(given, Path(scratch, "models")))
        with servers.mindgate(copy) as server:
            loads.for_a_time(server.grpc, [offered["AssessText"]], seconds)  # to compile kernels
            for turn in range(2 * rounds + 1):
                if turn:
                    _set_staged(server, copy, is_staged=turn % 2 == 1)
                for name, load in offered.items():
                    result = loads.for_a_time(server.grpc, [load], seconds)
                    rates[name].append(result.throughput(load.calls[0].kind))
    print("| Load | People a second | With shadowing | Cost | In each round |")
    print("|---|--:|--:|--:|---|")
    costs = []
    for name, found in rates.items():
        # Each staged turn is set against the turns on either side, since a machine's speed drifts.
        plain, staged = found[::2], found[1::2]
        each = [1 - 2 * s / (a + b) for s, a, b in zip(staged, plain, plain[1:], strict=False)]
        costs.append(median(each))
        print(
            f"| {name} | {median(plain):,.0f} | {median(staged):,.0f} | {costs[-1]:z.1%} "
            f"| {', '.join(f'{cost:z.1%}' for cost in each)} |"
        )
    print(*loads.failures, sep="\n")
    raise typer.Exit(max(costs) >= _MOST_COST or bool(loads.failures))


if __name__ == "__main__":
    typer.run(main)
