"""Mindgate's two halves of an interview, each alone: preparing it, and the exported model."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.timing import THREADS, seconds_a_pass
from mindgate.loadtest import samples
from mindgate.models import text
from mindgate.models.spec import Arrays
from mindgate.text.answer import read_answer
from mindgate.text.crisis import Phrases, load_phrases

People = Sequence[Sequence[str]]  # each one's answers
_WARM_UP = [person.answers for person in samples.interviews(100)]


def cpu_seconds_to_prepare(people: People, somatic: bool, at_least: float) -> float:
    """Cleaning, crisis phrases, abstention and token windows, for all of them."""
    phrases = load_phrases()

    def prepare(some: People = people) -> None:
        for answers in some:
            _prepare(answers, phrases, somatic)

    prepare(_WARM_UP)
    return seconds_a_pass(prepare, at_least, time.process_time)


def seconds_to_infer(people: People, torchscript: Path, at_least: float) -> float:
    """With every head, on the threads that the backend takes and in the gateway's batches."""
    import torch

    model = torch.jit.load(torchscript)
    model.lanes = THREADS
    torch.set_num_interop_threads(THREADS)
    torch.set_num_threads(1)
    warm_up, batches = (
        [[*map(torch.from_numpy, batch)] for batch in _batches(each)] for each in (_WARM_UP, people)
    )

    def infer(some: Sequence[list[torch.Tensor]] = batches) -> None:
        for batch in some:
            model(*batch)

    with torch.inference_mode(), torch.jit.optimized_execution(False):
        infer(warm_up)
        return seconds_a_pass(infer, at_least)


def _prepare(answers: Sequence[str], phrases: Phrases, somatic: bool) -> text.PreparedText:
    return text.prepare([*map(read_answer, answers)], phrases, somatic=somatic)


def _batches(people: People) -> Iterator[Arrays]:
    phrases, budget = load_phrases(), text.TEXT.batching.budget["cpu"]
    batch: list[text.PreparedText] = []
    for reading in (_prepare(answers, phrases, True) for answers in people):
        if batch and sum(text.work(each.answers) for each in (*batch, reading)) > budget:
            yield text.join_people([each.features for each in batch])
            batch = []
        batch.append(reading)
    yield text.join_people([each.features for each in batch])
