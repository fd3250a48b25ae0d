"""`mindgate serve`, with one option for each field of Settings."""

import asyncio
import ctypes
import inspect
import logging
import resource
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from functools import partial
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from mindgate.core.errors import UserError
from mindgate.core.variables import check_variables, variable
from mindgate.process.settings import Settings
from mindgate.process.supervisor import reserve_port, supervise
from mindgate.process.tls import Tls
from mindgate.service import audit, logs
from mindgate.text.crisis import load_phrases
from mindgate.triton.tritonserver import find_triton

log = logging.getLogger(__name__)
_PR_SET_PDEATHSIG = 1


def serve(context: typer.Context, **options: Any) -> None:
    """Serve screening over gRPC. Without --triton, export the models if needed and run Triton.

    Each option is also a variable: --tls-cert is MINDGATE_TLS_CERT.
    """
    logs.configure()
    for doubt in check_variables(Settings.model_fields):
        log.warning("%s", doubt)
    given = {
        name: value
        for name, value in options.items()
        if (source := context.get_parameter_source(name)) and source.name == "COMMANDLINE"
    }
    try:
        settings = Settings(**given)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        where = _option(name) if name in given else variable(name)
        raise UserError(f"{where}: {first['msg']}.") from None
    # Whatever can be wrong is found before the slow steps.
    Tls(settings)
    load_phrases(settings.crisis_phrases)
    if settings.audit_log:
        audit.prepare_file(settings.audit_log)
    _set_limits()
    with ExitStack() as held:
        ports = {
            name: held.enter_context(reserve_port(settings.host, port, _option(name)))
            for name in ("port", "http_port")
            if (port := getattr(settings, name)) is not None
        }
        if not settings.tritons:
            find_triton()
            _export_if_needed(settings)
        asyncio.run(supervise(settings.model_copy(update=ports)))


def _set_limits() -> None:
    """For every process of the server."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would store people's answers
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS refuses "unlimited"
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))  # a connection takes one


def _export_if_needed(settings: Settings) -> None:
    # In a process of its own, so that the frameworks never enter this one.
    command = [sys.executable, "-P", "-m", "mindgate.cli", "export", "--if-needed"]
    for name in ("repository", "precision", "bert"):
        if value := getattr(settings, name):
            command.append(f"{_option(name)}={value}")
    die_with_us = partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, signal.SIGKILL)
    if status := subprocess.run(command, preexec_fn=die_with_us).returncode:
        raise typer.Exit(status)


def _option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


serve.__annotations__ = {"context": typer.Context} | {
    name: Annotated[field.annotation, typer.Option(_option(name), help=field.description)]
    for name, field in Settings.model_fields.items()
}
serve.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
    [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=getattr(Settings.model_fields.get(name), "default", None),
            annotation=annotation,
        )
        for name, annotation in serve.__annotations__.items()
    ]
)
