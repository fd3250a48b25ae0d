"""`mindgate train dass21` and `mindgate evaluate dass21`.

Each imports TensorFlow only once its file has been read, so that help and refusals are quick.
"""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from mindgate.models.dass21 import CNN
from mindgate.tables.options import DEFAULTS, Panel, TableOptions, with_table_options
from mindgate.training import weights as stored
from mindgate.training.dass21.data import Data, read_data
from mindgate.training.dass21.split import held_out, record, split
from mindgate.training.preflight import check_writable, configure_tensorflow
from mindgate.training.results import show

DataFile = Annotated[
    Path,
    typer.Option(help="Open Psychometrics' DASS-42 file, or a table of your own DASS-21 forms."),
]

_DEFAULT_OUT = Path("weights", CNN.name)
_messages = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


class Part(StrEnum):
    SERVED = "served"
    PAPER = "paper"


@with_table_options(Panel.FORMS)
def train(
    data: DataFile,
    out: Annotated[Path, typer.Option(help="The folder for the weights.")] = _DEFAULT_OUT,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Seeds the training.")] = 0,
    rounds: Annotated[int, typer.Option(min=1, help="Each is 32,768 forms with gaps.")] = 60,
    table: TableOptions = DEFAULTS,
) -> None:
    """Train the DASS-21 CNN on 70% of the forms, calibrate it on 15% and test it on the rest."""
    source = _read(data, table)
    check_writable(out)
    parts = split(source.forms)

    configure_tensorflow()
    from mindgate.training.dass21 import card, evaluation, fitting, network

    with Progress(console=_messages, transient=True) as progress:
        task = progress.add_task("Training", total=rounds)

        def finished(done: int, loss: float) -> None:
            progress.advance(task)
            if done % 10 == 0 or done in (1, rounds):
                _messages.print(f"Round {done} of {rounds}: loss {loss:.4f}")

        tensors, architecture = fitting.fit(parts, rounds, seed, finished)
    architecture["data"] = record(source.forms, parts)
    predict = partial(network.predict, network.restore(tensors, architecture))
    test = evaluation.Evaluation(predict, parts.test, parts.training)
    findings = test.findings()
    described = card.make_card(source, findings)
    stored.save(out, CNN, tensors, card=described, architecture=architecture, calibration={})
    show({name: finding.table() for name, finding in findings.items()})
    lead, margin = test.pooled.lead(test.even)
    if lead < margin:
        _messages.print("This test does not show that these weights beat prorating.")
    _messages.print(f"Saved. To serve them: mindgate export --dass21-weights {out}")


@with_table_options(Panel.FORMS)
def evaluate(
    data: DataFile,
    weights: Annotated[
        Path | None, typer.Option(help="Weights from `mindgate train`, if not the shipped ones.")
    ] = None,
    only: Annotated[
        Part | None, typer.Option(help="Test just the served CNN, or just redo the paper's table.")
    ] = None,
    unseen: Annotated[
        bool, typer.Option("--unseen", help="The weights never saw this file: test on all of it.")
    ] = False,
    epochs: Annotated[
        int, typer.Option(min=1, help="The most for the paper's CNN and LSTM. It allows 100.")
    ] = 20,
    card: Annotated[
        Path | None, typer.Option(help="A Markdown file to write the tables into, with figures/.")
    ] = None,
    table: TableOptions = DEFAULTS,
) -> None:
    """Test the served CNN, then redo the paper's comparison of five models (about 15 minutes)."""
    source = _read(data, table)
    if card:
        check_writable(card.parent)
    if only is not Part.PAPER:
        _test_weights(stored.load(weights or stored.shipped(CNN), CNN), source, unseen, card)
    if only is not Part.SERVED:
        _redo_table_two(source, epochs, card)


def _test_weights(trained: stored.Weights, source: Data, unseen: bool, card: Path | None) -> None:
    parts = held_out(trained.info, source.forms, unseen=unseen)
    if "data" not in trained.info.architecture:
        _messages.print(
            "These weights record only how many forms they had, so the test is fair only if the "
            + ("people are others." if unseen else "file is theirs, in the same order.")
        )
    configure_tensorflow()
    from mindgate.training.dass21 import evaluation, figures, network

    predict = partial(network.predict, network.load_network(trained))
    test = evaluation.Evaluation(predict, parts.test, parts.training)
    show({name: finding.table() for name, finding in test.findings().items()}, card)
    if card:
        figures.draw(test, card.parent / "figures")


def _redo_table_two(source: Data, epochs: int, card: Path | None) -> None:
    configure_tensorflow()
    from mindgate.training.papers.table_two import SVM_ROWS, table_two

    _messages.print(
        f"The paper's networks get at most {epochs} epochs, and its SVM at most {SVM_ROWS:,} of "
        "the rows that SMOTE makes."
    )
    for name, finding in table_two(source.forms, epochs, partial(_messages.print, "Fitting")):
        show({name: finding.table()}, card)


def _read(path: Path, table: TableOptions) -> Data:
    source = read_data(path, table)
    _messages.print(*source.notices, sep="\n")
    return source
