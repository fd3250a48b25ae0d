"""The options of `mindgate loadtest`."""

from enum import StrEnum
from math import isfinite
from pathlib import Path
from typing import Annotated, Any

import typer


class Input(StrEnum):
    FORMS = "forms"
    TEXT = "text"
    MIX = "mix"
    SCREEN = "screen"


def _finite(value: float | None) -> float | None:
    if value is not None and not isfinite(value):
        raise typer.BadParameter("must be a number")
    return value


def _option(panel: str, name: str, text: str, **settings: Any) -> Any:
    return typer.Option(name, help=text, rich_help_panel=panel, **settings)


def _number(panel: str, name: str, text: str, low: float, high: float | None = None) -> Any:
    return _option(panel, name, text, min=low, max=high, callback=_finite)


def _writable(path: Path | None) -> Path | None:
    """Checked first, so that no run is lost for want of a folder."""
    if path is not None and not path.parent.is_dir():
        raise typer.BadParameter(f"there is no folder {path.parent}")
    return path


def _output(name: str, text: str) -> Any:
    return _option("Results", name, text, dir_okay=False, writable=True, callback=_writable)


_IN, _LOAD, _OUT = "Input", "Load", "Results"

Send = Annotated[
    Input | None, _option(_IN, "--input", "What to send: forms, unless a file says otherwise.")
]
TextShare = Annotated[
    float, _number(_IN, "--text-share", "Text's share of a mix, or of people to screen.", 0, 1)
]
Batch = Annotated[int | None, _number(_IN, "--batch", "Rows a call, by the batch RPCs.", 1)]
FormsFile = Annotated[Path | None, _option(_IN, "--forms", "Your own table of forms.")]
Instruments = Annotated[
    list[str] | None, _option(_IN, "--instrument", "Screen invented forms of this id. Repeatable.")
]
TextFile = Annotated[Path | None, _option(_IN, "--interviews", "Your own table of interviews.")]

CallerCount = Annotated[
    int | None, _number(_LOAD, "--callers", "A closed loop of this many callers; 8 by default.", 1)
]
PerSecond = Annotated[float | None, _number(_LOAD, "--rate", "An open loop: calls a second.", 0.01)]
Duration = Annotated[float, _number(_LOAD, "--duration", "Seconds to measure.", 0.1)]
Warmup = Annotated[float, _number(_LOAD, "--warmup", "Seconds of unmeasured load first.", 0)]
MaxCalls = Annotated[int | None, _number(_LOAD, "--calls", "End sooner, after this many calls.", 1)]
Timeout = Annotated[float, _number(_LOAD, "--timeout", "Each call's deadline, in seconds.", 0.001)]
Connections = Annotated[int, _number(_LOAD, "--connections", "Connections of each process.", 1)]
Http = Annotated[bool, _option(_LOAD, "--http", "Send JSON: --target is the server's HTTP port.")]
Processes = Annotated[int, _number(_LOAD, "--processes", "Processes that share the load.", 1)]

MaxP99 = Annotated[float | None, _number(_OUT, "--max-p99", "Target: p99, in milliseconds.", 0.001)]
MaxErrors = Annotated[
    float, _number(_OUT, "--max-errors", "Target: percent of rows failed.", 0, 100)
]
MinThroughput = Annotated[
    float | None, _number(_OUT, "--min-throughput", "Target: rows served a second.", 0)
]
Sweep = Annotated[
    bool, _option(_OUT, "--sweep", "Find the highest rate within --max-p99, starting at --rate.")
]
SizeFor = Annotated[
    float | None, _number(_OUT, "--size-for", "Sweep, and size for these calls a second.", 0.01)
]
Admin = Annotated[
    str | None, _option(_OUT, "--admin", "A gateway's metrics, for sizing.", metavar="HOST:PORT")
]
JsonFile = Annotated[Path | None, _output("--json", "Write the results here as JSON.")]
PlotFile = Annotated[
    Path | None, _output("--plot", "Draw the sweep's curve here: .png, .svg, .pdf.")
]
