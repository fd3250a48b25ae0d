"""Fits a site's correction to the reader's risk, on the reader's frozen encoder."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from mindgate.training.device import DEVICE, FAST_FLOAT
from mindgate.training.encoder.network import layout_of, peaks, sums
from mindgate.training.reader.examples import Run, as_batch, epoch_of
from mindgate.training.reader.labels import UNKNOWN
from mindgate.training.reader.material import Passage
from mindgate.training.reader.network import Correction, Reader
from mindgate.training.workspace import progress

_BATCHES, _STEPS, _LEARNING_RATE = 160, 1200, 5e-3
_SITE_SHARE = 0.25  # of the passages in a batch
_MARGIN = 2.5  # how far from a logit of 0 a verdict should end up
_KEEP_WEIGHT = 3  # of a change to what the reader says of other text, against a verdict


class _Read(NamedTuple):
    """A batch as the frozen reader sees it. S counts its parts."""

    state_TH: Tensor
    risk_TK: Tensor
    gravity_TK: Tensor
    part_T: Tensor
    sign_SK: Tensor  # 1 to flag, -1 to leave quiet, and 0 where the site said nothing


def fit(
    reader: Reader, site: Sequence[Passage], others: Sequence[Passage], seed: int
) -> Correction:
    """It learns the site's verdicts, and to leave the reader's opinion of `others` as it is."""
    torch.manual_seed(seed)
    rng, verdicts = random.Random(seed), {part for passage in site for part in passage.parts}
    reader = reader.to(DEVICE, FAST_FLOAT)

    @torch.no_grad()
    def read(runs: list[Run]) -> _Read:
        batch, parts = as_batch(runs, hidden=0.02), [part for run in runs for part, _ in run]
        token_ids_WL = batch.token_ids_WL.to(DEVICE)
        cues = reader.cues(state_TH := reader.encoder(token_ids_WL, layout_of(token_ids_WL))[-1])
        judged_SK = torch.tensor([[p in verdicts] for p in parts]) & (batch.chance_SK != UNKNOWN)
        sign_SK = (2 * batch.chance_SK - 1) * judged_SK
        return _Read(state_TH, *cues[2:4], batch.part_T.to(DEVICE), sign_SK.to(DEVICE))

    def mixed() -> list[Run]:
        count = round(200 * _SITE_SHARE)
        chosen = rng.choices(site, k=count) + rng.choices(others, k=200 - count)
        return next(epoch_of(chosen, rng))

    batches = [read(mixed()) for _ in progress(range(max(_BATCHES, len(site) // 8)), "Reading")]
    correction = Correction(reader.encoder.hidden).to(DEVICE)
    optimizer = torch.optim.AdamW(correction.parameters(), _LEARNING_RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _LEARNING_RATE, _STEPS)
    for step in progress(range(_STEPS), "Fitting"):
        _loss(correction, batches[step % len(batches)]).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    return correction.cpu().eval()


def _loss(correction: Correction, batch: _Read) -> Tensor:
    parts = len(batch.sign_SK) + 1  # the last is for [CLS] and [SEP]
    added_TK, graver_TK = correction(batch.state_TH.float()).chunk(2, 1)
    risk_TK = batch.risk_TK + added_TK
    before_SK, after_SK = (peaks(x, batch.part_T, parts) for x in (batch.risk_TK, risk_TK))
    # A maximum would teach only the token that is highest already, which for a new cue is any.
    share_TK = (risk_TK - after_SK[batch.part_T]).detach().div(3).exp()
    share_TK = share_TK / sums(share_TK, batch.part_T, parts)[batch.part_T]
    spread_SK = sums(share_TK * added_TK, batch.part_T, parts)
    raised_SK = (after_SK.detach() + spread_SK - spread_SK.detach())[:-1]
    before_SK, after_SK, sign_SK = before_SK[:-1], after_SK[:-1], batch.sign_SK

    wrong_SK = torch.where(
        sign_SK > 0, F.softplus(_MARGIN - raised_SK), F.softplus(_MARGIN + after_SK)
    )
    # Elsewhere a flag may grow surer and a harmless text quieter, but neither may drift to 0.
    toward_zero_SK = (before_SK.clamp(-4, 4) - after_SK) * before_SK.sign()
    kept_SK = _KEEP_WEIGHT * toward_zero_SK.relu()
    # A cue that the reader did not know counts as a wish. Any other keeps its gravity.
    is_new_TK = F.pad((sign_SK > 0) & (before_SK <= 0), (0, 0, 0, 1))[batch.part_T]
    misgraded_TK = graver_TK - torch.where(is_new_TK, 2 - batch.gravity_TK, 0)
    misgraded = (misgraded_TK.square() * risk_TK.detach().sigmoid()).sum()
    total = torch.where(sign_SK != 0, wrong_SK, kept_SK).sum() + misgraded
    loss: Tensor = total / parts + 0.01 * added_TK.abs().mean()
    return loss
