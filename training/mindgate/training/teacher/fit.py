"""Tunes the upper layers of BERT on every labelled risk, and on a sample of harmless text."""

import random
from collections.abc import Iterator, Sequence

from torch import Tensor
from torch.nn import functional as F

from mindgate.training.device import DEVICE, mixed_precision
from mindgate.training.encoder.network import layout_of, peaks
from mindgate.training.optimizers import optimize
from mindgate.training.reader.examples import Batch, as_batch, as_one_part, epoch_of
from mindgate.training.reader.fit import risk_loss
from mindgate.training.reader.labels import RISK_UNKNOWN
from mindgate.training.reader.material import WRITTEN_RISKS, Passage
from mindgate.training.reader.thresholds import is_unseen
from mindgate.training.teacher.network import Teacher
from mindgate.training.workspace import Workspace

_LEARNING_RATE = 6e-5
_FROZEN = 1 / 3  # the share of the layers, from the bottom
_BATCH_TOKENS = 900
_ALONE = 0.7  # the share of passages that have a window to themselves
# How often an epoch takes a harmless passage, by its group. Those of the other groups are plain
# enough for a sample to do. A risky one is taken at least once.
_TAKEN = {"risky messages": 2, "messages": 1, "doubted": 1, **dict.fromkeys(WRITTEN_RISKS, 1)}
_SAMPLED = 0.07


def fit(
    teacher: Teacher, passages: Sequence[Passage], epochs: int, seed: int, workspace: Workspace
) -> Teacher:
    encoder, rng = teacher.encoder, random.Random(seed)
    frozen = encoder.layers[: int(_FROZEN * len(encoder.layers))]
    for part in (encoder.words, encoder.positions, encoder.norm, *frozen):
        part.requires_grad_(False)
    training = [passage for passage in passages if not is_unseen(passage)]
    batches = [
        runs
        for _ in range(epochs)
        for runs in epoch_of([*_sample(training, rng)], rng, _ALONE, _BATCH_TOKENS)
    ]

    def loss_at(step: int) -> Tensor:
        runs = map(as_one_part, batches[step])
        batch = Batch(*(tensor.to(DEVICE) for tensor in as_batch(runs, hidden=0)))
        layout = layout_of(batch.token_ids_WL)
        with mixed_precision():
            judged_W2K = teacher(batch.token_ids_WL, layout)
        part_W = batch.part_T[layout.position_T == 1]
        risk_SK, gravity_SK = peaks(judged_W2K, part_W, len(batch.chance_SK)).chunk(2, 1)
        return risk_loss(risk_SK, F.mse_loss(gravity_SK, batch.gravity_SK, reduction="none"), batch)

    key = ("teacher", epochs, seed)
    optimize(teacher.to(DEVICE), loss_at, len(batches), _LEARNING_RATE, workspace, key)
    return teacher.cpu()


def _sample(passages: Sequence[Passage], rng: random.Random) -> Iterator[Passage]:
    for passage in passages:
        if any(part.gravities != RISK_UNKNOWN for part in passage.parts):
            times = _TAKEN.get(passage.group, any(part.risky for part in passage.parts))
            yield from [passage] * (times or rng.random() < _SAMPLED)
