"""`mindgate serve`, with one option for each field of Settings."""

import asyncio
import inspect
import logging
import resource
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from mindgate.core.children import run_module
from mindgate.core.errors import UserError
from mindgate.core.instruments import load, site_files
from mindgate.core.variables import check_variables, variable
from mindgate.process.private_folder import private_folder
from mindgate.process.settings import Settings
from mindgate.process.supervisor import Supervisor, reserve_port
from mindgate.process.tls import Tls
from mindgate.service.record import audit, logs
from mindgate.text.crisis import load_phrases
from mindgate.triton.tritonserver import find_triton

log = logging.getLogger(__name__)


def serve(context: typer.Context, **options: Any) -> None:
    """Serve screening over gRPC. Without --triton, export the models if needed and run Triton.

    Each option is also a variable: --tls-cert is MINDGATE_TLS_CERT.
    """
    logs.configure()
    for warning in check_variables(Settings.model_fields):
        log.warning("%s", warning)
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
    load(settings.instruments)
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
        folder = held.enter_context(private_folder())
        settings = settings.model_copy(update=ports)
        if settings.instruments:  # A copy, so that a worker which starts later has the same rules.
            (copy := folder / "instruments").mkdir()
            for path in site_files(settings.instruments):
                shutil.copyfile(path, copy / path.name)
            settings = settings.model_copy(update={"instruments": copy})
        asyncio.run(Supervisor(settings, folder).run())


def _set_limits() -> None:
    """Every process of the server inherits these."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would store people's answers
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS refuses "unlimited"
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))  # a connection takes one


def _export_if_needed(settings: Settings) -> None:
    """In a child process, so that the server never holds PyTorch's memory."""
    given = {name: getattr(settings, name) for name in ("repository", "precision", "bert")}
    options = [f"{_option(name)}={value}" for name, value in given.items() if value]
    doing = f"exporting the models to {settings.repository}"
    if status := run_module("mindgate.cli", ["export", "--if-needed", *options], doing):
        raise typer.Exit(status)


def _option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _parameters() -> Iterator[inspect.Parameter]:
    parameter = partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
    yield parameter("context", annotation=typer.Context)
    for name, field in Settings.model_fields.items():
        option = typer.Option(_option(name), help=field.description)
        yield parameter(name, default=field.default, annotation=Annotated[field.annotation, option])


# Typer reads a command's options from its signature.
serve.__signature__ = inspect.Signature([*_parameters()])  # type: ignore[attr-defined]
