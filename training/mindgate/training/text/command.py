"""`mindgate train text` and `mindgate evaluate text`."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from mindgate.client import Client
from mindgate.client.options import Ca, Cert, Key, Plaintext
from mindgate.core.errors import UserError
from mindgate.models.text import TEXT
from mindgate.tables.options import Panel, with_table_options
from mindgate.training import weights as stored
from mindgate.training.export.sources import TextSource
from mindgate.training.options import Bert, KeepWork, Out, Page, Seed, Work
from mindgate.training.preflight import check_writable
from mindgate.training.reader.storage import state_of
from mindgate.training.results import Table, show, write_blocks
from mindgate.training.text import assessing, evaluation, tables
from mindgate.training.text.calibrating import shortfalls
from mindgate.training.text.data import (
    NO_OPTIONS,
    LabelledOptions,
    Person,
    read_people,
    scales_in,
    scores_of,
)
from mindgate.training.text.passages import Bases
from mindgate.training.text.recipes import PRESETS, Preset, Recipe, changed
from mindgate.training.text.release import count_seen, kept_scales, seen_by, train_weights
from mindgate.training.text.splits import check_enough
from mindgate.training.text.study import Study
from mindgate.training.weights import READER
from mindgate.training.workspace import resumable, say

Data = Annotated[
    Path, typer.Option(help="MMPsy's JSON, or a table of person, text and PHQ-9 or GAD-7.")
]
ChosenPreset = Annotated[
    Preset, typer.Option(help="`full` reads with the full BERT. `paper` tunes it too: use a GPU.")
]
Epochs = Annotated[int | None, typer.Option(min=1, help="The most epochs, if not the preset's.")]
OwnReader = Annotated[
    Path | None, typer.Option(help="A folder from `train reader`.", show_default="shipped")
]


class Part(StrEnum):
    CV = "cv"
    SPLIT = "split"
    ABLATIONS = "ablations"
    TEACHER = "teacher"


_PARTS = {
    Part.CV: evaluation.cross_validation,
    Part.SPLIT: evaluation.paper_split,
    Part.ABLATIONS: evaluation.ablation,
    Part.TEACHER: evaluation.against_teacher,
}


@with_table_options(Panel.FORMS, Panel.TEXT)
def train(
    data: Data,
    out: Out = Path("weights", TEXT.name),
    about: Annotated[
        str, typer.Option(help="Who the people are, for ListModels to tell callers.")
    ] = "A site's own data.",
    preset: ChosenPreset = Preset.SERVED,
    epochs: Epochs = None,
    seed: Seed = 0,
    work: Work = Path(),
    keep_work: KeepWork = False,
    reader: OwnReader = None,
    bert: Bert = None,
    table: LabelledOptions = NO_OPTIONS,
) -> None:
    """Adapt the text model to your people: cross-validate, calibrate, then train on everybody.

    After an interruption, the same command resumes.
    """
    people, recipe = read_people(data, table, say, needs_both=False), _recipe(preset, epochs)
    if not scales_in(scores_of(people))[1:] and (reader or not recipe.architecture.compact):
        raise UserError(
            "With one scale the other stays the shipped network's, so --reader and other presets "
            "need both. If the table has both, name their columns with --phq9 and --gad7."
        )
    if bert and recipe.architecture.compact:
        say("--bert is not used: this adapts the compact model. For BERT, add --preset full.")
    with _study(people, reader, bert, seed, work, keep_work) as study:
        check_writable(out)
        for note in kept_scales(study):
            say(note)
        results = train_weights(study, recipe, about, out)
    show({"quality": tables.quality("Cross-validated", results)})
    say(f"Saved. To serve them: mindgate export --text-weights {out}")


@with_table_options(Panel.FORMS, Panel.TEXT)
def evaluate(
    data: Data,
    target: Annotated[
        str | None, typer.Option(help="Test this running server.", metavar="HOST:PORT")
    ] = None,
    weights: Annotated[Path | None, typer.Option(help="Test these trained weights.")] = None,
    shipped: Annotated[bool, typer.Option("--shipped", help="Test the shipped weights.")] = False,
    only: Annotated[
        Part | None, typer.Option(help="Do just this. The last two run only when named.")
    ] = None,
    card: Page = None,
    preset: ChosenPreset = Preset.SERVED,
    epochs: Epochs = None,
    seed: Seed = 0,
    work: Work = Path(),
    keep_work: KeepWork = False,
    reader: OwnReader = None,
    bert: Bert = None,
    table: LabelledOptions = NO_OPTIONS,
    ca: Ca = None,
    cert: Cert = None,
    key: Key = None,
    plaintext: Plaintext = False,
) -> None:
    """Test the method on your data, by cross-validation and the paper's 8:1:1 split.

    With --target, --weights or --shipped, test a finished model on people whom it has not seen.
    """
    if sum(map(bool, (target, weights, shipped, only or epochs or preset != Preset.SERVED))) > 1:
        raise UserError(
            "--target, --weights and --shipped each test one finished model, so they go neither "
            "with each other nor with --only, --preset or --epochs."
        )
    people = read_people(data, table, say)
    if card:
        check_writable(card.parent / "figures")
    if target:
        with Client(target, ca=ca, cert=cert, key=key, plaintext=plaintext) as client:
            _show(evaluation.finished_model(people, assessing.ask_server(client, people)), card)
    elif weights or shipped:
        source = TextSource.of(weights)
        estimates = assessing.run_weights(source, bert, people)
        _show(evaluation.finished_model(people, estimates), card)
    else:
        say("This trains new networks. To test a finished model, add --target or --shipped.")
        with _study(people, reader, bert, seed, work, keep_work) as study:
            for part in _parts(only, study):
                _show(_PARTS[part](study, _recipe(preset, epochs)), card)


def _recipe(preset: Preset, epochs: int | None) -> Recipe:
    return changed(PRESETS[preset], epochs=epochs or PRESETS[preset].epochs)


def _parts(only: Part | None, study: Study) -> list[Part]:
    if only not in (None, Part.SPLIT) or evaluation.has_a_split(study.truth, study.seed):
        return [only] if only else [Part.CV, Part.SPLIT]
    too_few = "There are too few people for the 8:1:1 split: a tenth of them lacks a level."
    if only:
        raise UserError(too_few)
    say(f"{too_few} Only cross-validation runs.")
    return [Part.CV]


@contextmanager
def _study(
    people: list[Person],
    reader: Path | None,
    bert: Path | None,
    seed: int,
    work: Path,
    keep_work: bool,
) -> Iterator[Study]:
    check_enough(truth := scores_of(people))
    for shortfall in shortfalls(truth):
        say(shortfall)
    bases = Bases(stored.load(reader or stored.shipped(TEXT) / READER.name, READER), bert)
    start = None if reader else stored.load(stored.shipped(TEXT), TEXT)
    if start and scales_in(truth)[1:] and (seen := count_seen(start, people)):
        say(f"The shipped network learnt from {seen:,} of these people, so this one starts afresh.")
        start = None
    context = (people, bases.reader.digest, start and start.digest, bert, TEXT.preprocessing)
    with resumable(work, context, keep_work) as workspace:
        state = {f"head.{k}": v for k, v in state_of(start, "head.").items()} if start else None
        yield Study(people, bases, seed, workspace, state, seen_by(start) if start else ())


def _show(findings: evaluation.Findings, card: Path | None) -> None:
    for name, finding in findings:
        if isinstance(finding, Table):
            show({name: finding}, card)
        elif card:
            finding.savefig(card.parent / (path := f"figures/text-{name}.png"), dpi=80)
            write_blocks(card, {name: f"![{name}]({path})"})
