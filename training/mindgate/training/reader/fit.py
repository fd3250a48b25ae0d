"""Tunes the compact encoder and its reading heads together. No questionnaire score is used."""

import copy
import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from mindgate.models.findings import Status
from mindgate.text.risk import MAX_GRAVITY
from mindgate.training.device import DEVICE, FAST_FLOAT, mixed_precision
from mindgate.training.encoder.fixed_range import round_weights, shrink_channels, watching_overflow
from mindgate.training.encoder.network import layout_of
from mindgate.training.optimizers import optimize
from mindgate.training.reader.examples import Batch, Run, as_batch, epoch_of, garbled
from mindgate.training.reader.labels import UNKNOWN
from mindgate.training.reader.material import WRITTEN_RISKS, Passage
from mindgate.training.reader.network import Cues, Reader
from mindgate.training.reader.thresholds import is_unseen, set_thresholds
from mindgate.training.workspace import Workspace

_ANCHOR_WEIGHT = 0.8  # holds the states near the first ones, which the estimate needs whole
_OVERFLOW_WEIGHT = 0.04  # holds the layers' inputs within the range of int8
_SAMPLE_BATCHES = 60  # on which those inputs are then measured
# How often an epoch takes each passage of these groups, which are small or matter most.
_REPEATS = {
    "risky messages": 4,
    **dict.fromkeys((*WRITTEN_RISKS, "doubted", "messages", "interviews", "interviewer"), 2),
}


def fit(
    reader: Reader,
    passages: Sequence[Passage],
    epochs: int,
    rate: float,
    seed: int,
    workspace: Workspace,
    blend: float = 0,
) -> Reader:
    """`blend` is the share of the first weights in the last, which holds on to what they knew."""
    first = copy.deepcopy(reader.to(DEVICE))
    at_start = copy.deepcopy(first.encoder).to(FAST_FLOAT)
    training = [passage for passage in passages if not is_unseen(passage)]
    repeated = [passage for passage in training for _ in range(_REPEATS.get(passage.group, 1))]
    rng = random.Random(seed)
    batches = [batch for _ in range(epochs) for batch in epoch_of(repeated, rng)]

    def loss_at(step: int) -> Tensor:
        batch = Batch(*(tensor.to(DEVICE) for tensor in as_batch(batches[step])))
        layout = layout_of(batch.token_ids_WL)
        with torch.no_grad():
            before_TH = at_start(batch.token_ids_WL, layout)[-1].float()
        with mixed_precision(), watching_overflow(reader.encoder) as overflows:
            state_TH = reader.encoder(batch.token_ids_WL, layout)[-1]
            cues = reader.cues(state_TH)
        drift = F.mse_loss(state_TH.float(), before_TH) / before_TH.var()
        loss: Tensor = _symptom_loss(cues, batch) + _part_loss(cues, batch) + _ANCHOR_WEIGHT * drift
        return loss + _OVERFLOW_WEIGHT * torch.stack(overflows).sum()

    optimize(reader, loss_at, len(batches), rate, workspace, ("reader", passages, epochs, seed))
    for now, before in zip(reader.parameters(), first.parameters(), strict=True):
        now.detach().lerp_(before.detach(), blend)
    prepare_for_int8(reader.cpu(), batches[:_SAMPLE_BATCHES])
    set_thresholds(reader, [*filter(is_unseen, passages)])
    return reader


def prepare_for_int8(reader: Reader, batches: Sequence[list[Run]]) -> None:
    plain = [as_batch(runs).token_ids_WL for runs in batches]
    odd = [garbled(ids_WL, len(reader.encoder.words.weight)) for ids_WL in plain]
    shrink_channels(reader.encoder, plain + odd)
    round_weights(reader.encoder)


def _symptom_loss(cues: Cues, batch: Batch) -> Tensor:
    tag_T = batch.tag_T
    symptom_T = torch.where(tag_T > 0, (tag_T - 1) // len(Status) + 1, tag_T)
    status_T = torch.where(tag_T > 0, (tag_T - 1) % len(Status), UNKNOWN)

    def mean(logits: Tensor, truth_T: Tensor) -> Tensor:
        total = F.cross_entropy(logits, truth_T, ignore_index=UNKNOWN, reduction="sum")
        return total / (truth_T != UNKNOWN).sum().clamp(min=1)

    return 2 * mean(cues.symptom_TY, symptom_T) + 1.5 * mean(cues.status_T4, status_T)


def _part_loss(cues: Cues, batch: Batch) -> Tensor:
    """Of what is labelled for a whole part. Its risk may lie in any one token."""

    def of_parts(x_TC: Tensor, how: str) -> Tensor:
        out = x_TC.new_zeros(len(batch.own_S) + 1, x_TC.shape[1])
        index_TC = batch.part_T[:, None].expand_as(x_TC)
        return out.scatter_reduce(0, index_TC, x_TC, how, include_self=False)[:-1]

    gravity_TK = F.pad(batch.gravity_SK, (0, 0, 0, 1))[batch.part_T]
    misgraded_SK = of_parts((cues.gravity_TK - gravity_TK) ** 2, "mean")
    speech_S2 = torch.stack([batch.own_S, batch.interviewer_S], 1)
    speech_T2 = F.pad(speech_S2, (0, 0, 0, 1))[batch.part_T].clamp(min=0)
    speech = of_parts(
        F.binary_cross_entropy_with_logits(cues.speech_T2, speech_T2, reduction="none"), "mean"
    )
    risk = risk_loss(of_parts(cues.risk_TK, "amax"), misgraded_SK, batch)
    return risk + (speech * (speech_S2 != UNKNOWN)).sum() / len(speech)


def risk_loss(risk_SK: Tensor, misgraded_SK: Tensor, batch: Batch) -> Tensor:
    """From each part's logits, and the squared errors of its gravities."""
    chance_SK = batch.chance_SK.clamp(min=0)
    wrong_SK = F.binary_cross_entropy_with_logits(risk_SK, chance_SK, reduction="none")
    graded_SK = chance_SK * (batch.gravity_SK <= MAX_GRAVITY)
    total = 3 * (wrong_SK * (batch.chance_SK != UNKNOWN)).sum() + (misgraded_SK * graded_SK).sum()
    return total / len(risk_SK)
