"""The served text model: one module whose `forward` takes and gives the tensors of TEXT."""

import copy
from typing import Final

import torch
from torch import Tensor, nn

from mindgate.training.crisis.head import CrisisHead
from mindgate.training.encoder.network import Encoder, layout_of, window_means
from mindgate.training.encoder.precision import convert
from mindgate.training.reader.network import Reader
from mindgate.training.text.distance import Distance
from mindgate.training.text.head import Estimates, Groups, PersonHead, WindowHead, groups_of

Outputs = tuple[Tensor, Tensor, Tensor, Tensor, Tensor]


class ServedText(nn.Module):
    """The reader's one pass feeds every head. A site's weights for the full BERT add another."""

    manifest: Tensor
    piece_tokens: Final[int] = 1024

    def __init__(
        self,
        reader: Reader,
        distance: Distance | None = None,
        head: WindowHead | None = None,  # without it, `full` estimates
        crisis: CrisisHead | None = None,  # a site's own
        full: nn.Module | None = None,  # a FullBert, or a whole model from format 1
        full_flags: bool = False,  # whether its crisis logit is from a site's own head
    ) -> None:
        super().__init__()
        self.reader, self.head, self.crisis = reader, head, crisis
        self.distance = distance or Distance(reader.encoder.hidden)
        self.full, self.full_flags = full, full_flags
        self.lanes = 1  # the backend raises it on a CPU
        self.register_buffer("manifest", torch.zeros(1, dtype=torch.uint8))

    def forward(self, token_ids: Tensor, starts: Tensor, somatic: Tensor) -> Outputs:
        runs = runs_of(token_ids, self.lanes, self.piece_tokens)
        if self.lanes == 1 or len(runs) == 1:
            pieces = [self._read(token_ids[rows], somatic[rows]) for rows in runs]
        else:
            running = [torch.jit.fork(self._read, token_ids[rows], somatic[rows]) for rows in runs]
            pieces = [torch.jit.wait(lane) for lane in running]
        found_W8, tag_WL, mean_WH, shares_WF = joined(pieces, runs)

        groups = groups_of(starts)
        scores, logits, without = found_W8, found_W8, found_W8  # TorchScript needs a first value
        if self.full is not None:
            self.full.lanes = self.lanes  # type: ignore[assignment]
            scores, logits, without, crisis_W1, _ = self.full(token_ids, starts, somatic)
            if self.full_flags:
                found_W8[:, :1] = torch.maximum(found_W8[:, :1], crisis_W1)
        if self.head is not None:
            scores, logits, without = by_window(self.head(shares_WF, groups), groups)
        distance_W = self.distance(mean_WH, (token_ids != 0).sum(1), groups)[groups.person_W]
        findings = torch.cat([found_W8, distance_W[:, None], tag_WL], 1)
        return scores, logits, without, findings, self.manifest.expand(token_ids.shape[0], -1)

    def _read(self, token_ids_WL: Tensor, somatic_W8: Tensor) -> list[Tensor]:
        """What depends on each window alone."""
        token_ids_WL, somatic_W8 = with_filler(token_ids_WL, somatic_W8)
        layout = layout_of(token_ids_WL)
        state_TH, found_W8, tag_WL, shares_WF = self.reader(token_ids_WL, layout)
        if self.crisis is not None:
            found_W8[:, :1] = torch.maximum(found_W8[:, :1], self.crisis(state_TH, layout))
        if self.head is not None:
            shares_WF = self.head.shares(state_TH, layout, somatic_W8, shares_WF)
        return [rows[:-1] for rows in [found_W8, tag_WL, window_means(state_TH, layout), shares_WF]]


class FullBert(nn.Module):
    """The heads that read the full BERT. It answers as a model in format 1 does."""

    piece_tokens: Final[int] = 640

    def __init__(self, encoder: Encoder, head: PersonHead | None, crisis: CrisisHead | None):
        super().__init__()
        self.encoder, self.head, self.crisis = encoder, head, crisis
        self.lanes = 1

    def forward(self, token_ids: Tensor, starts: Tensor, somatic: Tensor) -> Outputs:
        runs = runs_of(token_ids, self.lanes, self.piece_tokens)
        running = [torch.jit.fork(self._read, token_ids[rows], somatic[rows]) for rows in runs]
        shares_WF, crisis_W1 = joined([torch.jit.wait(lane) for lane in running], runs)
        scores, logits, without = crisis_W1, crisis_W1, crisis_W1
        if self.head is not None:
            groups = groups_of(starts)
            scores, logits, without = by_window(self.head(shares_WF, groups), groups)
        return scores, logits, without, crisis_W1, crisis_W1

    def _read(self, token_ids_WL: Tensor, somatic_W8: Tensor) -> list[Tensor]:
        token_ids_WL, somatic_W8 = with_filler(token_ids_WL, somatic_W8)
        layout = layout_of(token_ids_WL)
        states = self.encoder(token_ids_WL, layout)
        shares_WF, crisis_W1 = somatic_W8, somatic_W8[:, :1]  # unread, where a head is missing
        if self.head is not None:
            shares_WF = self.head.shares(states[-1].float(), layout, somatic_W8)
        if self.crisis is not None:
            crisis_W1 = self.crisis(states[self.crisis.layer], layout)
        return [shares_WF[:-1], crisis_W1[:-1]]


def converted(trained: ServedText, precision: str, sample_WL: Tensor) -> ServedText:
    """A copy whose work on each token is in that precision. What follows stays in fp32."""
    head, full = copy.deepcopy(trained.head), trained.full
    if isinstance(full, FullBert):
        full = FullBert(convert(full.encoder, precision, sample_WL), full.head, full.crisis)
    # Beside the full BERT the reader's share is small, so it need not pay for int8's rounding.
    own = precision if head or precision != "int8" else "fp32"
    reader = convert(trained.reader, own, sample_WL)
    reader.encoder.words.half()  # as it is stored, so this loses nothing and halves the file
    if head and head.tokens:
        head.tokens.detect.to(reader.encoder.positions.weight.dtype)
    return ServedText(
        reader, trained.distance, head, trained.crisis, full, trained.full_flags
    ).eval()


def runs_of(token_ids_WL: Tensor, lanes: int, piece_tokens: int) -> list[Tensor]:
    """The rows for a thread to take at a time: equal work, small enough for a CPU's cache, and of
    like length, so that attention has few groups."""
    tokens_W, rows_W = (token_ids_WL != 0).sum(1).sort(descending=True)
    if token_ids_WL.is_cuda:
        return [rows_W]
    middles_W = tokens_W.cumsum(0) - tokens_W // 2
    total = int(tokens_W.sum())
    pieces = lanes * (1 + total // (lanes * piece_tokens))
    counts = (middles_W * pieces // (total + 1)).bincount()
    sizes: list[int] = counts[counts > 0].tolist()
    return list(rows_W.split(sizes))


def with_filler(token_ids_WL: Tensor, somatic_W8: Tensor) -> tuple[Tensor, Tensor]:
    """Adds a window that rounds the tokens up, since a CPU compiles kernels for each new count."""
    missing = 32 - token_ids_WL.count_nonzero() % 32
    filler_L = torch.arange(token_ids_WL.shape[1], device=token_ids_WL.device) < missing
    return torch.cat([token_ids_WL, filler_L[None].int()]), torch.cat([somatic_W8, somatic_W8[:1]])


def joined(pieces: list[list[Tensor]], runs: list[Tensor]) -> list[Tensor]:
    """Each output, with its rows back in the order of the input."""
    place_W = torch.cat(runs).argsort()
    return [torch.cat([piece[i] for piece in pieces])[place_W] for i in range(len(pieces[0]))]


def by_window(estimates: Estimates, groups: Groups) -> tuple[Tensor, Tensor, Tensor]:
    """Triton needs a row out for each row in."""
    scores_P2, logits_P23, without_A2 = estimates
    return scores_P2[groups.person_W], logits_P23[groups.person_W], without_A2[groups.answer_W]
