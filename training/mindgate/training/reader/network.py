"""The reader: the compact encoder, and small heads that judge every token.

Shape suffixes are the encoder's, with Y for the symptoms and K for the kinds of risk, and C for
the columns of the findings.
"""

from typing import Final, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mindgate.models.findings import SYMPTOMS, Status
from mindgate.text.risk import MAX_GRAVITY, RiskKind
from mindgate.training.encoder.network import Encoder, Layout, window_peaks, window_sums


class Cues(NamedTuple):
    """Logits, for each token."""

    symptom_TY: Tensor  # the first column is for none
    status_T4: Tensor
    risk_TK: Tensor
    gravity_TK: Tensor  # not a logit: from 1 to MAX_GRAVITY
    speech_T2: Tensor  # whether it tells how the speaker has been, and whether it is a question


class ReaderOutput(NamedTuple):
    state_TH: Tensor
    found_WC: Tensor  # the findings before DISTANCE
    tag_WL: Tensor
    # How likely each symptom is to be present, and then a share that is 1 if a token is tagged so.
    present_WY: Tensor


class Correction(nn.Sequential):
    """A site's own head: [T, 2K] to add to each token's risks and gravities. It starts at zero."""

    def __init__(self, hidden: int, channels: int = 256) -> None:
        out = nn.Linear(channels, 2 * len(RiskKind), bias=False)
        nn.init.zeros_(out.weight)
        super().__init__(nn.Linear(hidden, channels), nn.GELU(), out)


class Reader(nn.Module):
    statuses: Final[int] = len(Status)
    gravest: Final[int] = MAX_GRAVITY

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.widths = [1 + len(SYMPTOMS), len(Status), len(RiskKind), len(RiskKind), 2]
        self.hidden = nn.Linear(encoder.hidden, encoder.hidden)
        self.out = nn.Linear(encoder.hidden, sum(self.widths))
        self.correction: Correction | None = None

    def cues(self, state_TH: Tensor) -> Cues:
        hidden_TH = F.gelu(self.hidden(state_TH.to(self.hidden.weight.dtype)))
        out = self.out(hidden_TH).float().split(self.widths, 1)
        risk_TK, gravity_TK = out[2], 2 + out[3]
        if self.correction is not None:
            added = self.correction(state_TH.float()).chunk(2, 1)
            risk_TK, gravity_TK = risk_TK + added[0], gravity_TK + added[1]
        return Cues(out[0], out[1], risk_TK, gravity_TK, out[4])

    def forward(self, token_ids_WL: Tensor, layout: Layout) -> ReaderOutput:
        state_TH = self.encoder(token_ids_WL, layout)[-1]
        cues = self.cues(state_TH)
        window_T, inner_T1 = layout.window_T, layout.inner_T1

        # A window's risk is its strongest token's. A mean would dilute a few words in many.
        risk_TK = torch.where(inner_T1, cues.risk_TK, -1e4)
        risk_WK = window_peaks(risk_TK, layout)
        at_peak_TK = risk_TK == risk_WK.index_select(0, window_T)
        gravity_WK = window_peaks(cues.gravity_TK.clamp(1, self.gravest) * at_peak_TK, layout)
        speech_W2 = window_sums(cues.speech_T2.gt(0) & inner_T1, layout)

        # Transposed, since a softmax over a few adjacent columns is several times slower.
        chance_YT, status_4T = cues.symptom_TY.T.softmax(0), cues.status_T4.T.softmax(0)
        none_T, inner_T = chance_YT[0], inner_T1[:, 0]
        tag_T = cues.symptom_TY[:, 1:].argmax(1) * self.statuses + cues.status_T4.argmax(1) + 1
        tag_WL = torch.zeros_like(token_ids_WL, dtype=torch.float32)
        tag_WL[window_T, layout.position_T] = (tag_T * ((none_T < 0.5) & inner_T)).float()
        # It fades out below the fence, or rounding a token across that would make a score jump.
        lead_T = cues.status_T4[:, 0] - cues.status_T4[:, 1:].amax(1)
        reports_T = (3 - 4 * none_T).clamp(0, 1) * (1 + lead_T / 2).clamp(0, 1)
        present_YT = torch.cat([chance_YT[1:] * status_4T[0], reports_T[None]]) * inner_T
        found_WC = torch.cat([risk_WK, gravity_WK, speech_W2], 1)
        return ReaderOutput(state_TH, found_WC, tag_WL, window_peaks(present_YT.T, layout))
