"""Moves a trained reader's thresholds to where it errs as seldom as is allowed on unseen text."""

from collections.abc import Sequence

import torch
from torch import Tensor

from mindgate.models.findings import Status
from mindgate.text.risk import RiskKind
from mindgate.training.corpora import is_held_out
from mindgate.training.encoder.network import layout_of, peaks
from mindgate.training.reader.examples import Run, as_batch, tokens_of
from mindgate.training.reader.material import Passage
from mindgate.training.reader.network import Reader

_UNSEEN_SHARE = 0.08
# For each kind of risk, the most that it may flag of each group's harmless parts.
_FALSE_FLAGS = {
    "risks": (0.05, 0.03, 0.01, 0.007),  # written to look like a risk
    "doubted": (0.05, 0.022, 0.006, 0.018),  # real, and once mistaken for one
    "labelled": (0.01, 0.007, 0.0035, 0.002),
}
_CALLED_PRESENT = 0.07  # of the tokens of denied, past and borrowed symptoms in real sentences
_MOST_MOVE = 2.5  # logits: few passages set these, and so must not move them far
_PARTS_A_PASS = 64


def is_unseen(passage: Passage) -> bool:
    """Whether it is kept from training for this. Real disclosures are too few to spare."""
    texts = (passage.group, *(part.text for part in passage.parts))
    return passage.group not in ("risky messages", "taught") and is_held_out(texts, _UNSEEN_SHARE)


@torch.no_grad()
def set_thresholds(reader: Reader, unseen: Sequence[Passage]) -> None:
    _, status_4, risk_K, *_ = reader.out.bias.split(reader.widths)
    limits_K = torch.full_like(risk_K, -_MOST_MOVE)
    for group, shares in _FALSE_FLAGS.items():
        harmless_SK, lead_T = _measure(reader, [one for one in unseen if one.group == group])
        if len(harmless_SK):
            found_K = harmless_SK.quantile(1 - torch.tensor(shares), 0).diagonal()
            limits_K = torch.maximum(limits_K, found_K)
        if len(lead_T):
            status_4[Status.PRESENT - 1] -= lead_T.quantile(1 - _CALLED_PRESENT).clamp(
                0, _MOST_MOVE
            )
    risk_K -= limits_K.clamp(max=_MOST_MOVE)


def _measure(reader: Reader, passages: Sequence[Passage]) -> tuple[Tensor, Tensor]:
    """Harmless parts' risk logits, and how far "present" leads on the tokens where it is wrong."""
    runs: list[Run] = [
        [(part, tokens_of(part))] for one in passages for part in one.parts if tokens_of(part)
    ]
    harmless, leads = [torch.empty(0, len(RiskKind))], [torch.empty(0)]
    for start in range(0, len(runs), _PARTS_A_PASS):
        batch = as_batch(runs[start : start + _PARTS_A_PASS], hidden=0)
        cues = reader.cues(reader.encoder(batch.token_ids_WL, layout_of(batch.token_ids_WL))[-1])
        risk_SK = peaks(cues.risk_TK, batch.part_T, len(batch.own_S) + 1)[:-1]
        harmless.append(risk_SK[(batch.chance_SK == 0).all(1)])
        absent_T = (batch.tag_T > 0) & (batch.tag_T % len(Status) != Status.PRESENT)
        leads.append((cues.status_T4[:, 0] - cues.status_T4[:, 1:].amax(1))[absent_T])
    return torch.cat(harmless), torch.cat(leads)
