"""Finds the subcommand and imports only that, so that help is quick and extras stay optional."""

import json
import sys
from importlib import import_module, metadata
from typing import Annotated, NamedTuple

import typer

from mindgate.core.errors import UserError


class Command(NamedTuple):
    target: str  # module:function, under `mindgate`
    extra: str | None  # the extra that installs what it imports
    summary: str


COMMANDS = {
    "serve": Command("process.command:serve", "serve", "Start the server."),
    "score": Command("scoring.command:score", None, "Score a table of forms or interviews."),
    "loadtest": Command("loadtest.command:loadtest", "plot", "Measure a running server."),
    "export": Command("training.export.command:export", "export", "Export models for Triton."),
    "compare": Command("training.compare.command:compare", "train", "Compare two model versions."),
    "promote": Command("triton.command:promote", "gateway", "Make a model's staged version live."),
    "rollback": Command("triton.command:rollback", "gateway", "Withdraw a model's newest version."),
    "certs": Command("process.devcerts:certs", "gateway", "Make certificates for development."),
    "train dass21": Command("training.dass21.command:train", "train", "Train the DASS-21 CNN."),
    "train encoder": Command("training.encoder.command:train", "train", "Distil a compact BERT."),
    "train teacher": Command("training.teacher.command:train", "train", "Tune BERT to judge risk."),
    "train reader": Command(
        "training.reader.command:train", "train", "Teach it risk and symptoms."
    ),
    "train text": Command("training.text.command:train", "train", "Train the text model."),
    "train crisis": Command(
        "training.crisis.command:train", "train", "Train your own crisis head."
    ),
    "evaluate dass21": Command("training.dass21.command:evaluate", "train", "Test the CNN."),
    "evaluate text": Command("training.text.command:evaluate", "train", "Test the text model."),
    "evaluate reader": Command("training.reader.command:evaluate", "train", "Test on other text."),
    "evaluate crisis": Command("training.crisis.command:evaluate", "train", "Test crisis flags."),
    "evaluate vae": Command("training.papers.vae.command:evaluate", "train", "Test the VAE."),
}
GROUPS = {"train": "Train a model on your data.", "evaluate": "Measure a model on labelled data."}


def main() -> None:
    words = sys.argv[1:]
    chosen = next((name for name in COMMANDS if name.split() == words[: len(name.split())]), None)
    try:
        _application(chosen)(prog_name="mindgate")
    except UserError as error:
        sys.exit(f"mindgate: {error}")
    except ModuleNotFoundError as error:
        if chosen is None or (extra := COMMANDS[chosen].extra) is None:
            raise
        sys.exit(f"mindgate: {chosen} needs {error.name}. Install it with:\n  {_install(extra)}")


def _application(chosen: str | None) -> typer.Typer:
    # Typer's own tracebacks can print local variables, which may hold a person's answers.
    root = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    root.callback()(_root)
    groups = {name: typer.Typer(help=text, no_args_is_help=True) for name, text in GROUPS.items()}
    for name, command in COMMANDS.items():
        group, _, word = name.rpartition(" ")
        module, function = f"mindgate.{command.target}".split(":")
        run = getattr(import_module(module), function) if name == chosen else lambda: None
        groups.get(group, root).command(word, short_help=command.summary)(run)
    for name, application in groups.items():
        root.add_typer(application, name=name)
    return root


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"mindgate {metadata.version('mindgate')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Mental-health screening support: DASS-21 forms, and PHQ-9 and GAD-7 from Chinese text."""


def _install(extra: str) -> str:
    """The pip command for an extra, from where this copy came: the name alone is not on PyPI."""
    origin = json.loads(metadata.distribution("mindgate").read_text("direct_url.json") or "{}")
    url = origin.get("url")
    if vcs := origin.get("vcs_info"):
        # Before pip 24, a version-control URL that follows a name must have a host.
        url = f"{vcs['vcs']}+{url.replace('file:///', 'file://localhost/')}@{vcs['commit_id']}"
    return f"{sys.executable} -m pip install 'mindgate[{extra}]{f' @ {url}' if url else ''}'"
