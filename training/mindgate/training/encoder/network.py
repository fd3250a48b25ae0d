"""A scriptable BERT encoder and the layouts of its tokens. It imports only PyTorch.

Shape suffixes: W windows, L positions in a window, T tokens of all windows, H hidden size.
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
    """Where the tokens stand. They are kept flat, window after window."""

    is_padded: bool  # whether padding counts among them, so that every window has L
    window_T: Tensor
    position_T: Tensor
    length_W: Tensor  # without padding
    first_W: Tensor  # each window's [CLS]
    real_T1: Tensor  # false for padding
    inner_T1: Tensor  # and for [CLS] and [SEP] too
    # Attention always pads, in groups of windows of like length.
    masks: list[Tensor]  # for each group, which of its slots are real, as [W, 1, 1, L]
    slots: list[Tensor]  # and the token that stands in each, unless the layout is padded
    slot_T: Tensor  # each token's slot, counted through all groups


def layout_of(token_ids_WL: Tensor) -> Layout:
    """Without padding, which takes the least arithmetic."""
    real_WL = token_ids_WL != 0
    window_T, position_T = real_WL.nonzero().unbind(1)
    length_W = real_WL.sum(1)
    first_W = length_W.cumsum(0) - length_W
    inner_T1 = ((position_T > 0) & (position_T < length_W[window_T] - 1))[:, None]
    # A window's own length decides its group, so its batch mates cannot change its result.
    # On a GPU, launching kernels costs more than padding, so there is one group.
    step = 16 if token_ids_WL.is_cpu else token_ids_WL.shape[1]
    padded_W = (length_W + (step - 1)) // step * step
    widths: list[int] = torch.unique(padded_W).tolist()
    slots, masks, taken = [], [], 0
    first_slot_W = torch.empty_like(first_W)
    for width in widths:
        members_M1 = (padded_W == width).nonzero()
        position_L = torch.arange(width, device=length_W.device)
        real_ML = position_L < length_W[members_M1]
        slots.append(first_W[members_M1] + position_L * real_ML)
        masks.append(real_ML.view(-1, 1, 1, width))
        end = taken + real_ML.numel()
        first_slot_W[members_M1[:, 0]] = torch.arange(taken, end, width, device=length_W.device)
        taken = end
    slot_T = first_slot_W[window_T] + position_T
    real_T1 = torch.ones_like(inner_T1)
    return Layout(
        False, window_T, position_T, length_W, first_W, real_T1, inner_T1, masks, slots, slot_T
    )


def padded_layout_of(token_ids_WL: Tensor) -> Layout:
    """No shape depends on the text, so the host never has to wait for a GPU to learn one."""
    windows, width = token_ids_WL.shape
    real_WL = token_ids_WL != 0
    slot_T = torch.arange(windows * width, device=real_WL.device)
    position_T = slot_T % width
    inner_WL = F.pad(real_WL[:, 2:], (1, 1))  # It is not the first, and a real token follows it.
    return Layout(
        is_padded=True,
        window_T=slot_T // width,
        position_T=position_T,
        length_W=real_WL.sum(1),
        first_W=slot_T[::width],
        real_T1=real_WL.view(-1, 1),
        inner_T1=inner_WL.view(-1, 1),
        masks=[real_WL.view(windows, 1, 1, width)],
        slots=[],
        slot_T=slot_T,
    )


def attend(qkv_T3H: Tensor, layout: Layout, heads: int) -> Tensor:
    """Self-attention within each window. D is a head's width."""
    width = qkv_T3H.shape[1] // (3 * heads)
    if layout.is_padded:
        by_head = qkv_T3H.view(len(layout.length_W), -1, 3, heads, width).permute(2, 0, 3, 1, 4)
        return _attend_in_group(by_head, layout.masks[0], fused=True)
    # One copy both pads a group and sets each head's rows together.
    rows_ND, mixed = qkv_T3H.view(-1, width), []
    offsets = torch.arange(3 * heads, device=rows_ND.device).view(3, 1, heads, 1)
    for slots_WL, mask in zip(layout.slots, layout.masks):  # noqa: B905 (TorchScript has no strict)
        taken = offsets.add(slots_WL[:, None], alpha=3 * heads)
        by_head = rows_ND.index_select(0, taken.flatten()).unflatten(0, taken.shape)
        # On windows this short, a CPU's fused kernel is slower, and its gradient 3 times so.
        mixed.append(_attend_in_group(by_head, mask, fused=not by_head.is_cpu))
    return torch.cat(mixed).index_select(0, layout.slot_T)


def _attend_in_group(by_head: Tensor, mask: Tensor, fused: bool) -> Tensor:
    """From [3, W, heads, L, D] to a row for each slot."""
    _, windows, heads, length, width = by_head.shape
    if fused:
        q, k, v = by_head.unbind(0)
        out = F.scaled_dot_product_attention(q, k, v, mask)
    else:
        q, k, v = by_head.flatten(1, 2).unbind(0)
        hidden = (~mask).expand(-1, heads, -1, -1).flatten(0, 1).to(q.dtype) * -1e4
        scores = torch.baddbmm(hidden, q, k.transpose(1, 2), alpha=width**-0.5)
        # In bf16 a row that is no multiple of 32 takes twice as long.
        shares = scores.softmax(2, dtype=torch.float32).to(v.dtype)
        out = torch.bmm(shares, v).unflatten(0, (windows, heads))
    return out.transpose(1, 2).reshape(windows * length, -1)


class Neighbours(nn.Module):
    """Adds to each channel a learnt share of the two tokens on either side.

    A Chinese word is a few adjacent tokens, which a shallow network is slow to find by attention.
    """

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.shares = nn.Parameter(torch.zeros(4, hidden))

    def forward(self, x_TH: Tensor, layout: Layout) -> Tensor:
        # [SEP] and [CLS] neither give nor take, so nothing reaches across two windows.
        # A convolution is quicker, but rounds otherwise and so would move stored models' estimates.
        inner_T1, shares = layout.inner_T1.to(x_TH.dtype), self.shares.to(x_TH.dtype).unbind(0)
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
        self.gelu = nn.GELU()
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
        out_TH: Tensor = self.down(self.gelu(self.up(x_TH)))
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


def window_sums(x_TH: Tensor, layout: Layout) -> Tensor:
    """In fp32. Padding counts."""
    windows = len(layout.length_W)
    if layout.is_padded:
        return x_TH.view(windows, -1, x_TH.shape[1]).sum(1, dtype=torch.float32)
    return sums(x_TH.float(), layout.window_T, windows)


def window_means(x_TH: Tensor, layout: Layout) -> Tensor:
    real_TH = x_TH * layout.real_T1 if layout.is_padded else x_TH
    return window_sums(real_TH, layout) / layout.length_W[:, None]


def window_peaks(x_TH: Tensor, layout: Layout) -> Tensor:
    """Padding counts."""
    windows = len(layout.length_W)
    if layout.is_padded:
        return x_TH.view(windows, -1, x_TH.shape[1]).amax(1)
    return peaks(x_TH, layout.window_T, windows)


def peaks(rows: Tensor, group: Tensor, groups: int) -> Tensor:
    """A row for each group, with each column's highest value."""
    index = group[:, None].expand_as(rows)
    empty = rows.new_zeros(groups, rows.shape[1])
    return empty.scatter_reduce(0, index, rows, "amax", include_self=False)
