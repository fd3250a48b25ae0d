"""`mindgate train crisis` and `mindgate evaluate crisis`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from mindgate.core.errors import UserError
from mindgate.models.card import Card
from mindgate.models.manifest import Precision
from mindgate.tables.options import Panel, with_table_options
from mindgate.text.crisis import load_phrases
from mindgate.text.risk import RiskKind
from mindgate.training import weights as stored
from mindgate.training.corpora import is_held_out, read_messages, read_sources
from mindgate.training.crisis import evaluation
from mindgate.training.crisis.fit import fit
from mindgate.training.crisis.verdicts import Verdict, read_verdicts
from mindgate.training.export.served_text import ServedText
from mindgate.training.export.sources import TextSource
from mindgate.training.local_model import LocalModel, LocalServer
from mindgate.training.options import Bert, LabelledPeople, Messages, Out, Page, Seed
from mindgate.training.preflight import check_writable
from mindgate.training.reader import material
from mindgate.training.reader.labels import UNGRADED, UNKNOWN, Labelled
from mindgate.training.reader.material import Passage
from mindgate.training.reader.network import Correction
from mindgate.training.reader.storage import load_reader
from mindgate.training.results import show
from mindgate.training.text.data import NO_OPTIONS, LabelledOptions, read_people
from mindgate.training.weights import CRISIS, READER
from mindgate.training.workspace import say

TextWeights = Annotated[
    Path | None, typer.Option(help="Those that it is served with.", show_default="shipped")
]
_LEAST_VERDICTS = 10


@with_table_options(Panel.TEXT)
def train(
    texts: Annotated[
        Path, typer.Option("--data", help="A table of `text` and `verdict`, or PsySUICIDE's JSON.")
    ],
    people: Annotated[
        Path | None, typer.Option(help="Labelled people, whose answers it learns to leave alone.")
    ] = None,
    out: Out = Path("weights", CRISIS.name),
    text_weights: TextWeights = None,
    bert: Bert = None,
    seed: Seed = 0,
    table: LabelledOptions = NO_OPTIONS,
) -> None:
    """Correct the model's flags with a counsellor's verdicts: quiet false ones, and add true ones.

    It tests the method on 40% of the verdicts, and then learns from all of them.
    """
    if bert:
        say("--bert is not used: the head reads the compact encoder.")
    verdicts = _teachable(read_verdicts(texts, table))
    students = evaluation.well(read_people(people, table, say)) if people else []
    others = [
        *material.written_passages(),
        *(Passage((Labelled(answer),), "students") for one in students for answer in one.answers),
    ]
    check_writable(out)
    weights = TextSource.of(text_weights).parts.reader

    def learnt_from(some: Sequence[Verdict]) -> Correction:
        return fit(load_reader(weights), [*map(_passage, some)], others, seed)

    def model_with(correction: Correction | None) -> LocalModel:
        reader = load_reader(weights)
        reader.correction = correction
        return LocalModel(ServedText(reader))

    before, metrics = model_with(None), []
    tested = [one for one in verdicts if is_held_out((one.text,))]
    if tested and (rest := [one for one in verdicts if not is_held_out((one.text,))]):
        trial = model_with(learnt_from(rest))
        show({"trial": evaluation.compare("Verdicts that it had not seen", before, trial, tested)})
        metrics = evaluation.verdict_metrics(trial, tested)
    after = model_with(correction := learnt_from(verdicts))
    show({"final": evaluation.compare("All verdicts, once learnt", before, after, verdicts)})
    if lost := evaluation.lost_disclosures(before, after):
        raise UserError(
            f"No weights were written: they would lose held-out disclosures of {', '.join(lost)}. "
            "Check the verdicts of `none` on texts of those kinds."
        )

    risky = sum(bool(one.kinds) for one in verdicts)
    about = f"A site's crisis head: {risky:,} risky and {len(verdicts) - risky:,} harmless texts."
    stored.copy(weights.folder, out / READER.name)  # so that a later release can still run it
    stored.save(
        out,
        CRISIS,
        {name: tensor.numpy() for name, tensor in correction.state_dict().items()},
        card=Card(training_data=about, metrics=metrics, limits=[]),
        architecture={"reader": weights.digest},
        calibration={},
    )
    also = f" --text-weights {text_weights}" if text_weights else ""
    say(f"Saved. To serve it: mindgate export --crisis-weights {out}{also}")


@with_table_options(Panel.TEXT)
def evaluate(
    texts: Messages,
    people: LabelledPeople,
    harmless: Annotated[
        list[Path] | None, typer.Option(help="Harmless text, to count by source. Repeatable.")
    ] = None,
    weights: Annotated[Path | None, typer.Option(help="A folder from `train crisis`.")] = None,
    crisis_phrases: Annotated[
        Path | None, typer.Option(help="Your own phrases, to add to the shipped ones.")
    ] = None,
    precision: Annotated[
        Precision | None, typer.Option(help="The arithmetic.", show_default="the fastest here")
    ] = None,
    text_weights: TextWeights = None,
    unseen: Annotated[
        bool, typer.Option("--unseen", help="Count every case: no model was trained on any.")
    ] = False,
    card: Page = None,
    bert: Bert = None,
    seed: Seed = 0,
    table: LabelledOptions = NO_OPTIONS,
) -> None:
    """Count what is flagged in your real cases, and in model-written ones."""
    messages, everybody = read_messages(texts), read_people(people, table, say)
    if unseen:
        tested = [*messages.test, *(one for one in messages.training if one.real)]
    else:
        say("Only the 40% that training holds out counts. If none was trained on, add --unseen.")
        tested, everybody = messages.test, [one for one in everybody if is_held_out(one.answers)]
    if weights:
        say("Any text that the head was fitted to flatters it.")
    source = TextSource.of(text_weights, weights)
    model = LocalServer(source, bert, precision, load_phrases(crisis_phrases))
    rates = evaluation.measure(model, tested, everybody, seed, read_sources(harmless or ()))
    show({"flags": evaluation.tabulate(rates), "rank": evaluation.ranking(model, tested)}, card)


def _teachable(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """A listed phrase flags a text whatever the model says, and may be a disclosure after all."""
    phrased = {one for one in verdicts if not one.kinds and material.has_phrase(one.text)}
    if phrased:
        places = ", ".join([one.place for one in verdicts if one in phrased and one.place][:20])
        say(
            f"Left out: {len(phrased):,} harmless texts that hold a listed phrase"
            f"{f' ({places})' if places else ''}. To quiet those, add a `!` line to your phrases."
        )
    kept = [one for one in verdicts if one not in phrased]
    if len(kept) < _LEAST_VERDICTS:
        raise UserError(f"Training needs {_LEAST_VERDICTS} verdicts, and has {len(kept)}.")
    return kept


def _passage(verdict: Verdict) -> Passage:
    gravities = tuple(
        UNGRADED * (kind in verdict.kinds) if kind in verdict.judged else UNKNOWN
        for kind in RiskKind
    )
    return Passage((Labelled(verdict.text, gravities=gravities),), "verdicts")
