"""`mindgate train teacher`."""

from pathlib import Path
from typing import Annotated

import torch
import typer

from mindgate.models.card import Card
from mindgate.models.text import TEXT
from mindgate.tables.options import Panel, with_table_options
from mindgate.training import weights as stored
from mindgate.training.corpora import digest_of, read_messages, read_sources
from mindgate.training.encoder.network import fingerprint
from mindgate.training.encoder.pretrained import find_bert, load_bert, load_encoder
from mindgate.training.options import (
    Bert,
    KeepWork,
    LabelledPeople,
    Messages,
    Out,
    Seed,
    Sentences,
    Work,
)
from mindgate.training.preflight import check_writable
from mindgate.training.reader.material import all_passages
from mindgate.training.reader.storage import save, shape_of
from mindgate.training.teacher.fit import fit
from mindgate.training.teacher.network import Teacher, load_teacher
from mindgate.training.text.data import NO_OPTIONS, LabelledOptions, read_people
from mindgate.training.weights import TEACHER
from mindgate.training.workspace import resumable, say


@with_table_options(Panel.TEXT)
def train(
    sentences: Sentences,
    texts: Messages,
    people: LabelledPeople,
    start: Annotated[
        Path | None, typer.Option(help="An earlier teacher to go on from.", show_default="BERT")
    ] = None,
    out: Out = Path("weights", TEACHER.name),
    epochs: Annotated[int, typer.Option(min=1)] = 1,
    seed: Seed = 0,
    work: Work = Path(),
    keep_work: KeepWork = False,
    bert: Bert = None,
    table: LabelledOptions = NO_OPTIONS,
) -> None:
    """Tune the full BERT to judge risk, so that it can label text for `train reader`.

    After an interruption, the same command resumes.
    """
    students = [person.answers for person in read_people(people, table, say)]
    passages = all_passages(read_sources(sentences), read_messages(texts).training, students)
    check_writable(out)
    torch.manual_seed(seed)
    if start:
        earlier = stored.load(start, TEACHER)
        teacher, shape = load_teacher(earlier), shape_of(earlier)
    else:
        folder = find_bert(bert)
        teacher, shape = Teacher(load_encoder(folder)), load_bert(folder)[1]
    context = (fingerprint(teacher.encoder), passages, TEXT.preprocessing)
    with resumable(work, context, keep_work) as workspace:
        teacher = fit(teacher, passages, epochs, seed, workspace)
        card = Card(training_data="Teacher: BERT, tuned on labelled risk.", metrics=[], limits=[])
        save(out, TEACHER, teacher, shape, card, [*map(digest_of, (*sentences, texts, people))])
    say(f"Saved. To teach a reader with it: mindgate train reader --teacher {out}")
