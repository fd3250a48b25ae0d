"""The served text model: one module whose `forward` takes and gives the tensors of TEXT.

A CPU reads a batch in pieces, without padding. A GPU reads it whole and padded, which is more
arithmetic but never makes the host wait for a value. The layout is all that differs.
"""

import copy
from typing import Final

import torch
from torch import Tensor, nn

from mindgate.models.findings import OWN_TOKENS
from mindgate.text.risk import RiskKind
from mindgate.training.encoder.fixed_range import use_levels
from mindgate.training.encoder.network import (
    Encoder,
    Layout,
    layout_of,
    padded_layout_of,
    window_means,
)
from mindgate.training.encoder.precision import convert, precisions_here
from mindgate.training.reader.network import Reader
from mindgate.training.text.distance import Distance
from mindgate.training.text.head import Estimates, Groups, PersonHead, WindowHead, groups_of

Outputs = tuple[Tensor, Tensor, Tensor, Tensor, Tensor]


class ServedText(nn.Module):
    """The reader's one pass feeds every head. A site's weights for another encoder run inside."""

    manifest: Tensor
    pads: Final[bool]  # on a CPU too
    piece_tokens: Final[int] = 1536
    kinds: Final[int] = len(RiskKind)
    scope_column: Final[int] = OWN_TOKENS  # the scope reads the findings from here on

    def __init__(
        self,
        reader: Reader,
        distance: Distance | None = None,
        head: WindowHead | None = None,  # without it, `inner` estimates
        inner: nn.Module | None = None,  # a model with these same inputs and outputs
        inner_flags: bool = False,  # whether its flags add to the reader's
        inner_scope: bool = False,  # whether its scope and symptoms replace the reader's
        crisis: nn.Module | None = None,  # gives each window a further logit of suicide
        pads: bool = False,
    ) -> None:
        super().__init__()
        self.reader, self.head, self.crisis = reader, head, crisis
        self.distance = distance or Distance(reader.encoder.hidden)
        self.inner, self.inner_flags, self.inner_scope = inner, inner_flags, inner_scope
        self.pads = pads
        self.lanes = 1  # the backend raises it on a CPU
        self.register_buffer("manifest", torch.zeros(1, dtype=torch.uint8))

    def forward(self, token_ids: Tensor, starts: Tensor, somatic: Tensor) -> Outputs:
        if self.pads or not token_ids.is_cpu:
            by_row = self._read(token_ids, somatic, padded_layout_of(token_ids))
        else:
            by_row = self._read_in_runs(token_ids, somatic)
        found_WC, tag_WL, mean_WH, length_W, shares_WF = by_row

        groups = groups_of(starts)
        distance_W = self.distance(mean_WH, length_W, groups)[groups.person_W]
        findings = torch.cat([found_WC, distance_W[:, None], tag_WL], 1)
        scores, logits, without = found_WC, found_WC, found_WC  # TorchScript needs a first value
        if self.inner is not None:
            self.inner.lanes = self.lanes  # type: ignore[assignment]
            scores, logits, without, theirs, _ = self.inner(token_ids, starts, somatic)
            if self.inner_flags:
                self._add_flags(findings, theirs[:, : self.kinds])
            if self.inner_scope:
                findings[:, self.scope_column :] = theirs[:, self.scope_column :]
        if self.head is not None:
            scores, logits, without = by_window(self.head(shares_WF, groups), groups)
        return scores, logits, without, findings, self.manifest.expand(token_ids.shape[0], -1)

    def _add_flags(self, findings: Tensor, risk_WK: Tensor) -> None:
        """For the first kinds of risk. A flag that the reader lacks counts as a wish."""
        count = risk_WK.shape[1]
        is_new_WK = (risk_WK > 0) & (findings[:, :count] <= 0)
        findings[:, self.kinds : self.kinds + count].masked_fill_(is_new_WK, 2)
        findings[:, :count] = torch.maximum(findings[:, :count], risk_WK)

    def _read_in_runs(self, token_ids_WL: Tensor, somatic_W8: Tensor) -> list[Tensor]:
        runs = runs_of(token_ids_WL, self.lanes, self.piece_tokens)
        if self.lanes == 1 or len(runs) == 1:
            return joined([self._read_run(token_ids_WL, somatic_W8, rows) for rows in runs], runs)
        running = [torch.jit.fork(self._read_run, token_ids_WL, somatic_W8, rows) for rows in runs]
        return joined([torch.jit.wait(lane) for lane in running], runs)

    def _read_run(self, token_ids_WL: Tensor, somatic_W8: Tensor, rows: Tensor) -> list[Tensor]:
        token_ids_WL, somatic_W8 = with_filler(token_ids_WL[rows], somatic_W8[rows])
        return self._read(token_ids_WL, somatic_W8, layout_of(token_ids_WL))

    def _read(self, token_ids_WL: Tensor, somatic_W8: Tensor, layout: Layout) -> list[Tensor]:
        """What depends on each window alone."""
        state_TH, found_WC, tag_WL, shares_WF = self.reader(token_ids_WL, layout)
        if self.crisis is not None:
            found_WC[:, :1] = torch.maximum(found_WC[:, :1], self.crisis(state_TH, layout))
        if self.head is not None:
            shares_WF = self.head.shares(state_TH, layout, somatic_W8, shares_WF)
        return [found_WC, tag_WL, window_means(state_TH, layout), layout.length_W, shares_WF]


class FullBert(nn.Module):
    """The heads that read the full BERT. Its findings are one column, from its crisis head."""

    pads: Final[bool]
    piece_tokens: Final[int] = 640

    def __init__(
        self,
        encoder: Encoder,
        head: PersonHead | None,
        crisis: nn.Module | None = None,
        pads: bool = False,
    ) -> None:
        super().__init__()
        self.encoder, self.head, self.crisis, self.pads = encoder, head, crisis, pads
        self.lanes = 1

    def forward(self, token_ids: Tensor, starts: Tensor, somatic: Tensor) -> Outputs:
        if self.pads or not token_ids.is_cpu:
            shares_WF, crisis_W1 = self._read(token_ids, somatic, padded_layout_of(token_ids))
        else:
            runs = runs_of(token_ids, self.lanes, self.piece_tokens)
            running = [torch.jit.fork(self._read_run, token_ids, somatic, rows) for rows in runs]
            shares_WF, crisis_W1 = joined([torch.jit.wait(lane) for lane in running], runs)
        scores, logits, without = crisis_W1, crisis_W1, crisis_W1
        if self.head is not None:
            groups = groups_of(starts)
            scores, logits, without = by_window(self.head(shares_WF, groups), groups)
        return scores, logits, without, crisis_W1, crisis_W1

    def _read_run(self, token_ids_WL: Tensor, somatic_W8: Tensor, rows: Tensor) -> list[Tensor]:
        token_ids_WL, somatic_W8 = with_filler(token_ids_WL[rows], somatic_W8[rows])
        return self._read(token_ids_WL, somatic_W8, layout_of(token_ids_WL))

    def _read(self, token_ids_WL: Tensor, somatic_W8: Tensor, layout: Layout) -> list[Tensor]:
        states = self.encoder(token_ids_WL, layout)
        shares_WF, crisis_W1 = somatic_W8, somatic_W8[:, :1]  # unread, where a head is missing
        if self.head is not None:
            shares_WF = self.head.shares(states[-1].float(), layout, somatic_W8)
        if self.crisis is not None:
            crisis_W1 = self.crisis(states[self.crisis.layer], layout)
        return [shares_WF, crisis_W1]


def converted(trained: ServedText, precision: str, sample_WL: Tensor) -> ServedText:
    """A copy whose work on each token is in that precision. What follows stays in fp32.

    int8 is for the layers' products alone: attention and the heads take the fastest float.
    """
    if precision != "int8":
        return _around(convert(trained.reader, precision, sample_WL), trained, precision, sample_WL)
    reader = copy.deepcopy(trained.reader)
    rest = torch.bfloat16 if "bf16" in precisions_here() else torch.float32
    use_levels(reader.encoder, rest)
    for head in (reader.hidden, reader.out):
        head.to(rest)
    return _around(reader, trained, precision, sample_WL)


def _around(reader: Reader, trained: ServedText, precision: str, sample_WL: Tensor) -> ServedText:
    """The other parts of `trained`, converted, around a reader that has been."""
    head, inner = copy.deepcopy(trained.head), trained.inner
    pads = precision == "fp16"  # It is for a GPU, so its checks on a CPU should run what that will.
    if isinstance(inner, FullBert):
        encoder = convert(inner.encoder, precision, sample_WL)
        inner = FullBert(encoder, inner.head, inner.crisis, pads)
    elif isinstance(inner, ServedText):
        # An older reader has no fixed ranges, and measuring them takes longer than bf16.
        own = "bf16" if precision == "int8" and "bf16" in precisions_here() else precision
        inner = _around(convert(inner.reader, own, sample_WL), inner, precision, sample_WL)
    reader.correction = trained.reader.correction
    reader.encoder.words.half()  # as it is stored, so this loses nothing and halves the file
    if head and head.tokens:
        head.tokens.detect.to(reader.hidden.bias.dtype)
    rest = trained.inner_flags, trained.inner_scope, trained.crisis
    return ServedText(reader, trained.distance, head, inner, *rest, pads).eval()


def runs_of(token_ids_WL: Tensor, lanes: int, piece_tokens: int) -> list[Tensor]:
    """The rows for a thread to take at a time: equal work, small enough for a CPU's cache, and of
    like length, so that attention has few groups."""
    tokens_W, rows_W = (token_ids_WL != 0).sum(1).sort(descending=True)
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
    """Each output, without the fillers and with its rows back in the order of the input."""
    place_W = torch.cat(runs).argsort()
    return [
        torch.cat([piece[output][:-1] for piece in pieces]).index_select(0, place_W)
        for output in range(len(pieces[0]))
    ]


def by_window(estimates: Estimates, groups: Groups) -> tuple[Tensor, Tensor, Tensor]:
    """Triton needs a row out for each row in."""
    scores_P2, logits_P23, without_A2 = estimates
    return scores_P2[groups.person_W], logits_P23[groups.person_W], without_A2[groups.answer_W]
