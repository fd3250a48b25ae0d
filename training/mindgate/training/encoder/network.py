"""A scriptable BERT encoder that does no matrix work on padding. It imports only PyTorch.

Shape suffixes: W windows, L positions in a window, T real tokens of all windows, H hidden size.
"""

import hashlib
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F


@dataclass(frozen=True)
class EncoderShape:
    vocabulary: int
    positions: int
    hidden: int
    heads: int
    intermediate: int
    layers: int
    compact: bool = False  # a norm before each block instead of after, and `Neighbours`


class Layout(NamedTuple):
    """Where the real tokens stand. They are kept flat, window after window."""

    window_T: Tensor
    position_T: Tensor
    length_W: Tensor
    inner_T1: Tensor  # false for [CLS] and [SEP]
    # Attention alone pads, in groups of windows of like length.
    slots: list[Tensor]  # for each group, the token that stands in each of its [W, L] slots
    masks: list[Tensor]  # and which slots are real, as [W, 1, 1, L]
    slot_T: Tensor  # each token's slot, counted through all groups


def layout_of(token_ids_WL: Tensor) -> Layout:
    real_WL = token_ids_WL != 0
    window_T, position_T = real_WL.nonzero().unbind(1)
    length_W = real_WL.sum(1)
    first_W = length_W.cumsum(0) - length_W
    inner_T = (position_T > 0) & (position_T < length_W[window_T] - 1)
    # A window's own length decides its group, so its batch mates cannot change its result.
    # On a GPU, launching kernels costs more than padding, so there is one group.
    step = token_ids_WL.shape[1] if token_ids_WL.is_cuda else 16
    padded_W = (length_W + step - 1) // step * step
    lengths: list[int] = torch.unique(padded_W).tolist()
    slots, masks, taken = [], [], 0
    first_slot_W = torch.empty_like(first_W)
    for length in lengths:
        members = (padded_W == length).nonzero()[:, 0]
        position_L = torch.arange(length, device=members.device)
        real_ML = position_L < length_W[members][:, None]
        slots.append(first_W[members][:, None] + position_L * real_ML)
        masks.append(real_ML[:, None, None, :])
        first_slot_W[members] = taken + length * torch.arange(len(members), device=members.device)
        taken += real_ML.numel()
    slot_T = first_slot_W[window_T] + position_T
    return Layout(window_T, position_T, length_W, inner_T[:, None], slots, masks, slot_T)


def attend(qkv_T3H: Tensor, layout: Layout, heads: int) -> Tensor:
    """Self-attention within each window."""
    mixed = []
    for slots_WL, mask in zip(layout.slots, layout.masks):  # noqa: B905 (TorchScript has no strict)
        windows, length = slots_WL.shape
        padded = qkv_T3H.index_select(0, slots_WL.flatten()).view(windows, length, 3, heads, -1)
        if padded.is_cuda:
            q, k, v = padded.permute(2, 0, 3, 1, 4).unbind(0)
            out = F.scaled_dot_product_attention(q, k, v, mask)
        else:  # On windows this short, a CPU's fused kernel is slower, and its gradient 3 times so.
            q, k, v = padded.permute(2, 0, 3, 1, 4).flatten(1, 2).contiguous().unbind(0)
            hidden = (~mask).expand(-1, heads, -1, -1).flatten(0, 1).to(q.dtype) * -1e4
            scores = torch.baddbmm(hidden, q, k.transpose(1, 2), alpha=q.shape[2] ** -0.5)
            # In bf16 a row that is no multiple of 32 takes twice as long.
            shares = scores.softmax(2, dtype=torch.float32).to(v.dtype)
            out = torch.bmm(shares, v).unflatten(0, (windows, heads))
        mixed.append(out.transpose(1, 2).reshape(windows * length, -1))
    return torch.cat(mixed).index_select(0, layout.slot_T)


class Neighbours(nn.Module):
    """Adds to each channel a learnt share of the two tokens on either side.

    A Chinese word is a few adjacent tokens, which a shallow network is slow to find by attention.
    """

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.shares = nn.Parameter(torch.zeros(4, hidden))

    def forward(self, x_TH: Tensor, layout: Layout) -> Tensor:
        # [SEP] and [CLS] neither give nor take, so nothing reaches across two windows.
        inner_T1, shares = layout.inner_T1.to(x_TH.dtype), self.shares.to(x_TH.dtype)
        around, tokens = F.pad(x_TH * inner_T1, (0, 0, 2, 2)), x_TH.shape[0]
        added_TH = around[:tokens] * shares[0]
        for index, offset in enumerate([1, 3, 4]):
            added_TH.addcmul_(around[offset : offset + tokens], shares[index + 1])
        return torch.addcmul(x_TH, added_TH, inner_T1)


class Layer(nn.Module):
    def __init__(self, shape: EncoderShape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.neighbours = Neighbours(shape.hidden) if shape.compact else None
        self.qkv = nn.Linear(shape.hidden, 3 * shape.hidden)
        self.mix = nn.Linear(shape.hidden, shape.hidden)
        self.attention_norm = nn.LayerNorm(shape.hidden, eps=1e-12)
        self.up = nn.Linear(shape.hidden, shape.intermediate)
        self.down = nn.Linear(shape.intermediate, shape.hidden)
        self.output_norm = nn.LayerNorm(shape.hidden, eps=1e-12)

    def forward(self, x_TH: Tensor, layout: Layout) -> Tensor:
        if self.neighbours is not None:
            x_TH = x_TH + self._attend(self.neighbours(self.attention_norm(x_TH), layout), layout)
            x_TH = x_TH + self._feed(self.output_norm(x_TH))
        else:
            x_TH = self.attention_norm(x_TH + self._attend(x_TH, layout))
            x_TH = self.output_norm(x_TH + self._feed(x_TH))
        return x_TH

    def _attend(self, x_TH: Tensor, layout: Layout) -> Tensor:
        out_TH: Tensor = self.mix(attend(self.qkv(x_TH), layout, self.heads))
        return out_TH

    def _feed(self, x_TH: Tensor) -> Tensor:
        out_TH: Tensor = self.down(F.gelu(self.up(x_TH)))
        return out_TH


class Encoder(nn.Module):
    def __init__(self, shape: EncoderShape) -> None:
        super().__init__()
        self.hidden, self.heads, self.compact = shape.hidden, shape.heads, shape.compact
        self.words = nn.Embedding(shape.vocabulary, shape.hidden)
        self.positions = nn.Embedding(shape.positions, shape.hidden)
        self.norm = nn.LayerNorm(shape.hidden, eps=1e-12)  # first in BERT, and last if compact
        self.layers = nn.ModuleList(Layer(shape) for _ in range(shape.layers))

    def forward(self, token_ids_WL: Tensor, layout: Layout) -> list[Tensor]:
        """The [T, H] states after the embeddings and after each layer."""
        places_TH = self.positions(layout.position_T)
        words_TH = self.words(token_ids_WL[layout.window_T, layout.position_T])
        x_TH = places_TH + words_TH.to(places_TH.dtype)
        states = [x_TH if self.compact else self.norm(x_TH)]
        for layer in self.layers:
            states.append(layer(states[-1], layout))
        if self.compact:
            states[-1] = self.norm(states[-1])
        return states


def fingerprint(encoder: Encoder, layers: int | None = None) -> str:
    """A digest of all that the states after that many layers depend on."""
    digest = hashlib.sha256()
    for module in (encoder.words, encoder.positions, encoder.norm, *encoder.layers[:layers]):
        for parameter in module.parameters():
            digest.update(parameter.detach().cpu().float().contiguous().numpy().data)
    return digest.hexdigest()[:12]


def sums(rows: Tensor, group: Tensor, groups: int) -> Tensor:
    """A row for each group."""
    return rows.new_zeros(groups, rows.shape[1]).index_add_(0, group, rows)


def window_means(x_TH: Tensor, layout: Layout) -> Tensor:
    return sums(x_TH.float(), layout.window_T, len(layout.length_W)) / layout.length_W[:, None]


def peaks(rows: Tensor, group: Tensor, groups: int) -> Tensor:
    """A row for each group, with each column's highest value."""
    index = group[:, None].expand_as(rows)
    empty = rows.new_zeros(groups, rows.shape[1])
    return empty.scatter_reduce(0, index, rows, "amax", include_self=False)
