"""`mindgate train reader` and `mindgate evaluate reader`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import torch
import typer

from mindgate.core.errors import UserError
from mindgate.models.card import Card, Metric
from mindgate.models.text import TEXT
from mindgate.tables.options import Panel, with_table_options
from mindgate.training import weights as stored
from mindgate.training.corpora import digest_of, is_held_out, read_messages, read_sources
from mindgate.training.crisis import evaluation as flags
from mindgate.training.export.formats.networks import load_any_reader
from mindgate.training.export.served_text import ServedText
from mindgate.training.export.sources import TextSource
from mindgate.training.local_model import LocalModel, LocalServer
from mindgate.training.options import (
    Bert,
    KeepWork,
    LabelledPeople,
    Messages,
    Out,
    Page,
    Seed,
    Sentences,
    Work,
)
from mindgate.training.preflight import check_writable
from mindgate.training.reader import evaluation, material
from mindgate.training.reader.fit import fit
from mindgate.training.reader.network import Reader
from mindgate.training.reader.pool import mistaken_passages, taught_passages
from mindgate.training.reader.storage import load_compact, save, shape_of
from mindgate.training.reader.thresholds import is_unseen
from mindgate.training.results import show
from mindgate.training.teacher.network import load_teacher
from mindgate.training.text.data import NO_OPTIONS, LabelledOptions, read_people
from mindgate.training.weights import ENCODER, READER, TEACHER
from mindgate.training.workspace import resumable, say

# From an encoder, and from an earlier reader: the learning rate, and the epochs.
_FIRST, _FURTHER = (1.3e-3, 8), (7e-4, 4)
_ABOUT = "Risk, symptoms and scope:"
_LIMITS = [
    "Risk flags miss some disclosures, above all plans and hints with no keyword. "
    "No flag does not mean no risk.",
    "No clinician has reviewed the phrases, the model-written cases or the model-made labels.",
]


@with_table_options(Panel.TEXT)
def train(
    sentences: Sentences,
    texts: Messages,
    people: LabelledPeople,
    encoder: Annotated[Path, typer.Option(help="A folder from `train encoder`.")] = Path(
        "weights", ENCODER.name
    ),
    start: Annotated[
        Path | None, typer.Option(help="An earlier reader to go on from, in place of --encoder.")
    ] = None,
    blend: Annotated[
        float, typer.Option(min=0, max=1, help="The share of --start's weights in the result.")
    ] = 0,
    teacher: Annotated[Path | None, typer.Option(help="A folder from `train teacher`.")] = None,
    pool: Annotated[
        int, typer.Option(min=1000, help="How many characters the teacher labels.")
    ] = 1_200_000,
    out: Out = Path("weights", READER.name),
    epochs: Annotated[int | None, typer.Option(min=1, show_default="8, or 4 with --start")] = None,
    seed: Seed = 0,
    work: Work = Path(),
    keep_work: KeepWork = False,
    table: LabelledOptions = NO_OPTIONS,
) -> None:
    """Tune a compact encoder to read risk, symptoms and whose words a text is, and test it.

    People's scores choose only whom the test counts as well. After an interruption, it resumes.
    """
    if blend and not start:
        raise UserError("--blend needs the reader to blend with: name it with --start.")
    base = stored.load(start, READER) if start else stored.load(encoder, ENCODER)
    taught_by = stored.load(teacher, TEACHER) if teacher else None
    messages, everybody = read_messages(texts), read_people(people, table, say)
    speakers, students = read_sources(sentences), [person.answers for person in everybody]
    passages = material.all_passages(speakers, messages.training, students)
    _, test = material.labelled_sentences(speakers)
    check_writable(out)
    torch.manual_seed(seed)
    reader = load_any_reader(base) if start else Reader(load_compact(base))
    # Rare characters stay near their common synonyms, and format 2's reader shares these vectors.
    reader.encoder.words.requires_grad_(not start)
    context = (base.digest, taught_by and taught_by.digest, TEXT.preprocessing)
    with resumable(work, context, keep_work) as workspace:
        if taught_by:
            sources = material.unlabelled_sentences(speakers, students)
            earlier, seen = reader if start else None, [p for p in passages if not is_unseen(p)]
            network = load_teacher(taught_by)
            passages += taught_passages(network, earlier, sources, seen, pool, seed, workspace)
        if start:
            passages += mistaken_passages(reader, material.harmless_stretches(speakers), workspace)
        rate, usual_epochs = _FURTHER if start else _FIRST
        reader = fit(reader, passages, epochs or usual_epochs, rate, seed, workspace, blend)
        model = LocalModel(ServedText(reader))
        tested = [person for person in everybody if is_held_out(person.answers)]
        rates = flags.measure(model, messages.test, tested, seed)
        symptoms = evaluation.count_symptoms(model, test)
        show({"flags": flags.tabulate(rates), "symptoms": symptoms.table()})

        method = f"For a present symptom, on {len(test):,} held-out model-labelled sentences."
        metric = Metric(name="symptom_f1", value=round(symptoms.f1, 4), method=method)
        counts = Counter(passage.group for passage in passages)
        learnt = {
            "model-labelled sentences": counts["labelled"] + counts["doubted"],
            "model-written cases": len([*material.written_passages()]),
            "texts with PsySUICIDE's labels": len(messages.training),
            "passages of harmless sources": counts["mistaken"],
            "sentences that a tuned BERT judged": counts["taught"],
        }
        about = (
            f"{base.info.card.training_data.partition(_ABOUT)[0].strip()} {_ABOUT} "
            + ("an earlier reader, then " if start else "")
            + ", ".join(f"{count:,} {what}" for what, count in learnt.items() if count)
            + "."
        )
        metrics = [metric, *(row.metric() for row in rates)]
        card = Card(training_data=about, metrics=metrics, limits=_LIMITS)
        save(out, READER, reader, shape_of(base), card, [*map(digest_of, (texts, people))])
    say(f"Saved. To train an estimate on it: mindgate train text --reader {out}")


def evaluate(
    sentences: Sentences,
    weights: Annotated[
        Path | None, typer.Option(help="A folder from `train text`.", show_default="shipped")
    ] = None,
    card: Page = None,
    bert: Bert = None,
) -> None:
    """Test the symptoms, the scope, and the screen on model-written interviews."""
    _, test = material.labelled_sentences(read_sources(sentences))
    model = LocalServer(TextSource.of(weights), bert)
    tables = {
        "other-text": evaluation.other_text(model, read_sources(sentences)),
        "written-interviews": evaluation.written_interviews(model),
    }
    if test:
        tables["symptoms"] = evaluation.count_symptoms(model, test).table()
    show(tables, card)
