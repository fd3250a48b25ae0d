"""The text network as training runs it: on passages, with only its trainable parts."""

from collections.abc import Sequence
from functools import partial
from typing import cast

import torch
from torch import Tensor, nn

from mindgate.training.device import DEVICE, FAST_FLOAT, mixed_precision
from mindgate.training.encoder.network import Layout, layout_of
from mindgate.training.encoder.pretrained import load_bert
from mindgate.training.reader.network import ReaderOutput
from mindgate.training.text.data import Floats, Integers
from mindgate.training.text.head import Groups, PersonHead, WindowHead
from mindgate.training.text.passages import Interview, Passage, Passages, window_count
from mindgate.training.text.recipes import Recipe

_PEOPLE_A_PASS = 16
_PEOPLE_TO_STANDARDIZE = 96


class Network(nn.Module):
    def __init__(self, recipe: Recipe, passages: Passages) -> None:
        super().__init__()
        parts = recipe.architecture
        self.encoder = passages.bases.encoder(parts) if parts.fine_tuned else None
        self.head = (WindowHead if parts.compact else PersonHead)(
            parts, self.encoder or passages.encoder, recipe.input_dropout, recipe.dropout
        )
        if self.encoder is not None:
            for depth, layer in enumerate(self.encoder.layers, 1):
                rate = recipe.stochastic_depth * depth / len(self.encoder.layers)
                layer.register_forward_hook(partial(_skip_sometimes, rate))
        if self.head.pooler is not None:
            bert, _ = load_bert(passages.bases.bert)
            self.head.pooler.load_state_dict(
                {kind: bert[f"pooler.dense.{kind}"] for kind in ("weight", "bias")}
            )
        self.to(DEVICE)

    def forward(self, interviews: Sequence[Interview]) -> tuple[Tensor, Tensor]:
        """[people, 2] scores and [people, 2, 3] logits."""
        passages = [passage for interview in interviews for passage in interview]
        inputs = [torch.cat([passage.somatic_W8 for passage in passages]).to(DEVICE)]
        if isinstance(self.head, WindowHead):
            present = [cast(ReaderOutput, passage.reading).present_WY for passage in passages]
            inputs.append(torch.cat(present).to(DEVICE))
        with mixed_precision():
            shares_WF = self.head.shares(*self._states(passages), *inputs)
        scores_P2, logits_P23, _ = self.head(shares_WF, groups_in(interviews))
        return scores_P2, logits_P23

    @torch.no_grad()
    def predict(self, interviews: Sequence[Interview]) -> tuple[Floats, Floats]:
        self.eval()
        starts = range(0, len(interviews), _PEOPLE_A_PASS)
        outputs = [self(interviews[start : start + _PEOPLE_A_PASS]) for start in starts]
        scores, logits = (
            torch.cat(each).double().cpu().numpy() for each in zip(*outputs, strict=True)
        )
        return scores, logits

    @torch.no_grad()
    def standardize(self, interviews: Sequence[Interview], truth: Integers) -> None:
        """Sets the head's means and spreads, before training."""
        self.eval()
        sample = interviews[:: max(len(interviews) // _PEOPLE_TO_STANDARDIZE, 1)]
        with mixed_precision():
            fused_W2H = torch.cat([self.head.fuse(*self._states(each)) for each in sample])
        spread_2H = fused_W2H.std(0)
        self.head.centre_2H.copy_(fused_W2H.mean(0))
        # A channel that hardly varies would otherwise magnify the rounding of int8 serving.
        self.head.spread_2H.copy_(spread_2H.clamp(min=spread_2H.median() / 2))
        self.head.score_mean.copy_(torch.from_numpy(truth.mean(0)))
        self.head.score_spread.copy_(torch.from_numpy(truth.std(0)))

    def _states(self, passages: Sequence[Passage]) -> tuple[Tensor, Layout]:
        token_ids_WL = torch.cat([passage.token_ids_WL for passage in passages]).to(DEVICE)
        layout = layout_of(token_ids_WL)
        if self.encoder is not None:
            return self.encoder(token_ids_WL, layout)[-1], layout
        x_TH = torch.cat([cast(Tensor, passage.states_TH) for passage in passages])
        return x_TH.to(DEVICE, FAST_FLOAT), layout


def groups_in(interviews: Sequence[Interview]) -> Groups:
    by_answer = [len(passage.token_ids_WL) for interview in interviews for passage in interview]
    answer_W, person_W = (
        torch.repeat_interleave(torch.tensor(windows, device=DEVICE))
        for windows in (by_answer, [*map(window_count, interviews)])
    )
    return Groups(answer_W, person_W, len(by_answer), len(interviews))


def _skip_sometimes(
    rate: float, layer: nn.Module, inputs: tuple[Tensor, Layout], out_TH: Tensor
) -> Tensor:
    """Stochastic depth: in training, a window may pass a layer by."""
    if not layer.training:
        return out_TH
    x_TH, layout = inputs
    skipped_W1 = torch.rand(len(layout.length_W), 1, device=x_TH.device) < rate
    return torch.where(skipped_W1[layout.window_T], x_TH, out_TH)
