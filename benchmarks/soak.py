"""Mixed gRPC and HTTP load for many minutes, while a backend is killed and a version swapped."""

import json
import shutil
import socket
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import linear_regression
from typing import Annotated

import typer

from benchmarks import inputs, servers
from benchmarks.servers import MEMORY_LIMIT_GB, Memory
from mindgate import loadtest
from mindgate.client import Client, Connection
from mindgate.loadtest import Load, Plan, Rate, Result
from mindgate.models.dass21 import CNN
from mindgate.models.text import TEXT
from mindgate.triton.repository import ModelFolder
from mindgate.v1 import screening_pb2 as pb

_WEIGHINGS = 60
_KILL_AT, _SWAP_AT = 0.1, 0.2  # shares of the run, which leave two thirds of it for memory
_LONGEST_OUTAGE = 30.0  # seconds for which forms may go without the killed CNN
_MOST_REFUSED = 0.01  # of the calls: with more, the rate is too high for this machine
_LEVEL = 0.01  # by which memory may grow over those two thirds


@dataclass
class _Outage:
    """When forms went without the CNN, to the half second."""

    moments: list[float] = field(default_factory=list)
    _forms: int = 0

    def note(self, result: Result) -> None:
        if (forms := result.tallies["forms"].failed_rows) > self._forms:
            self._forms = forms
            self.moments.append(result.seconds)


def main(
    forms: inputs.FormsFile,
    interviews: inputs.InterviewsFile,
    minutes: Annotated[float, typer.Option(min=1)] = 30,
    rate: Annotated[
        float, typer.Option(min=1, help="Interviews a second, with 30 times as many forms.")
    ] = 20,
    repository: servers.Repository = None,
) -> None:
    """Exits with 1 if an accepted call to a healthy model fails, or memory is too high or grows."""
    loads = _loads(inputs.read_forms(forms), inputs.read_interviews(interviews), rate / 2)
    plan = Plan(duration=60 * minutes, warmup=0, connections=2)
    with servers.exported(repository) as exported, tempfile.TemporaryDirectory() as folder:
        models, audit = shutil.copytree(exported, Path(folder, "models")), Path(folder, "audit")
        with socket.create_server(("127.0.0.1", 0)) as spare:
            http_port = spare.getsockname()[1]
        settings = {"MINDGATE_HTTP_PORT": str(http_port), "MINDGATE_AUDIT_LOG": str(audit)}
        with servers.mindgate(models, settings) as server:
            http = Connection(f"127.0.0.1:{http_port}")
            results, checks = _soak(server, http, ModelFolder(models / TEXT.name), loads, plan)
        calls = sum(tally.calls for result in results for tally in result.tallies.values())
        with audit.open() as lines:
            records = sum("status" in json.loads(line) for line in lines)
    checks[f"{records:,} whole audit records for {calls:,} calls"] = records >= calls
    for finding, is_good in checks.items():
        print("ok  " if is_good else "FAIL", finding)
    raise typer.Exit(0 if all(checks.values()) else 1)


def _loads(
    forms: list[pb.ScoreDass21Request], people: list[pb.AssessTextRequest], rate: float
) -> list[Load]:
    """What each transport carries. Screen's forms are complete, so it needs only the text model."""
    return [
        Rate(loadtest.text_calls(people), rate / 2),
        Rate(loadtest.text_calls(people[::-1], batch=8), rate / 4 / 8),
        Rate(loadtest.screen_calls(loadtest.sittings(forms[:2000], people, 1)), rate / 4),
        Rate(loadtest.form_calls(forms[:5000]), 5 * rate),
        Rate(loadtest.form_calls(forms, batch=500), 25 * rate / 500),
    ]


def _soak(
    server: servers.Server, http: Connection, text: ModelFolder, loads: list[Load], plan: Plan
) -> tuple[list[Result], dict[str, bool]]:
    weighings: list[Memory] = []
    outages = {"gRPC": _Outage(), "HTTP": _Outage()}
    events: dict[float, Callable[[], None]] = {
        _KILL_AT: lambda: _kill_backend(server, CNN.name),
        _SWAP_AT: lambda: _add_copy(text),
    }

    def look_on(result: Result) -> None:
        outages["gRPC"].note(result)
        share = result.seconds / plan.duration
        for at in [at for at in events if at <= share]:
            events.pop(at)()
        if len(weighings) / _WEIGHINGS < share < 1:
            weighings.append(memory := server.memory())
            sizes = f"PSS {memory.pss:.3f} GB, anonymous {memory.anonymous:.3f} GB"
            print(f"{result.seconds:4.0f} s: {sizes}", flush=True)

    with ThreadPoolExecutor(1) as beside:
        over_http = replace(plan, http=True), outages["HTTP"].note
        other = beside.submit(loadtest.run, http, loads, *over_http)
        results = [loadtest.run(server.connection, loads, plan, look_on), other.result()]
    checks: dict[str, bool] = {}
    for (transport, outage), result in zip(outages.items(), results, strict=True):
        outage.note(result)
        checks |= _check_calls(transport, result, outage, _KILL_AT * plan.duration)
    with Client(server.connection.target) as client:
        (served,) = (model.version for model in client.list_models() if model.name == TEXT.name)
    checks[f"{TEXT.name} ends on version {served}"] = served.startswith(f"{text.versions()[0]}-")
    return results, checks | _check_memory(weighings)


def _kill_backend(server: servers.Server, model: str) -> None:
    (backend,) = (
        process
        for process in server.process.children(recursive=True)
        if f"/{model}/" in " ".join(process.cmdline())
    )
    backend.kill()


def _add_copy(folder: ModelFolder) -> None:
    with folder.new_version() as staging:
        shutil.copytree(folder.path / str(folder.versions()[0]), staging, dirs_exist_ok=True)


def _check_calls(transport: str, result: Result, outage: _Outage, killed: float) -> dict[str, bool]:
    checks = {}
    for kind, tally in result.tallies.items():
        failures = tally.errors + tally.row_errors
        refused = failures.pop("RESOURCE_EXHAUSTED", 0)  # and so never accepted
        if kind == "forms":
            del failures["MODEL_UNAVAILABLE"]  # They still got their scores.
        finding = f"{transport} {kind}: {tally.rows:,} rows in {tally.calls:,} calls"
        is_good = not failures and refused <= _MOST_REFUSED * tally.calls
        checks[f"{finding}; refused: {refused}; failed: {dict(failures) or 'none'}"] = is_good
    after = [moment - killed for moment in outage.moments] or [0]
    unaided = result.tallies["forms"].row_errors["MODEL_UNAVAILABLE"]
    finding = f"{transport}: {unaided:,} forms went without the CNN, until {after[-1]:.0f} s after"
    checks[f"{finding} its kill"] = after[0] >= -1 and after[-1] <= _LONGEST_OUTAGE
    return checks


def _check_memory(weighings: list[Memory]) -> dict[str, bool]:
    sizes = [memory.anonymous for memory in weighings[len(weighings) // 3 :]]
    slope, start = linear_regression(range(len(sizes)), sizes)
    growth, peak = slope * len(sizes) / start, max(weighings)
    return {
        f"Anonymous memory over the last two thirds, fitted: {growth:+.1%}": growth <= _LEVEL,
        f"Peak: PSS {peak.pss:.2f} GB, RSS {peak.rss:.2f} GB": peak.pss <= MEMORY_LIMIT_GB,
    }


if __name__ == "__main__":
    typer.run(main)
