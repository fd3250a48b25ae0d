"""The teacher. Shape suffixes are the reader's."""

import torch
from torch import Tensor, nn

from mindgate.text.risk import RiskKind
from mindgate.training.encoder.network import Encoder, Layout, window_means
from mindgate.training.reader.storage import shape_of, state_of
from mindgate.training.weights import Weights


class Teacher(nn.Module):
    """It judges a window as a whole, which BERT learns from fewer examples than each token."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.out = nn.Linear(2 * encoder.hidden, 2 * len(RiskKind))
        nn.init.normal_(self.out.weight, std=0.005)

    def forward(self, token_ids_WL: Tensor, layout: Layout) -> Tensor:
        """[W, 2K]: each kind's logit, and then its gravity."""
        state_TH = self.encoder(token_ids_WL, layout)[-1]
        first_WH, mean_WH = state_TH[layout.position_T == 0], window_means(state_TH, layout)
        out_W2K = self.out(torch.cat([first_WH, mean_WH.to(first_WH.dtype)], 1)).float()
        risk_WK, gravity_WK = out_W2K.chunk(2, 1)
        # It starts from what is usual: most text is harmless, and most risk is a wish.
        return torch.cat([risk_WK - 2.5, gravity_WK + 2], 1)


def load_teacher(weights: Weights) -> Teacher:
    with torch.device("meta"):
        teacher = Teacher(Encoder(shape_of(weights)))
    teacher.load_state_dict(state_of(weights), assign=True)
    return teacher.eval()
