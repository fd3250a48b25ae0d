"""How unlike the training interviews a person's text is. Shape suffixes are the head's.

A classifier against other text learns only the sources that it was shown, whereas a distance needs
no example of what it turns away.
"""

import torch
from torch import Tensor, nn

from mindgate.training.encoder.network import sums
from mindgate.training.text.head import Groups


class Distance(nn.Module):
    """Log Mahalanobis distances of mean states: a person's windows on average, and all of them.

    The first shows an odd manner of speech, and the second a steady drift of topic.
    """

    centre_H: Tensor
    whiten_HH: Tensor
    trend_23: Tensor  # how each falls with the log of its length, since means settle
    limit_2: Tensor

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.register_buffer("centre_H", torch.zeros(hidden))
        self.register_buffer("whiten_HH", torch.eye(hidden))
        self.register_buffer("trend_23", torch.zeros(2, 3))
        self.register_buffer("limit_2", torch.zeros(2))

    def forward(self, mean_WH: Tensor, length_W: Tensor, groups: Groups) -> Tensor:
        """[P]: above zero for a person who is past either limit."""
        return (self.excess(mean_WH, length_W, groups) - self.limit_2).amax(1)

    def excess(self, mean_WH: Tensor, length_W: Tensor, groups: Groups) -> Tensor:
        """[P, 2]: both distances, less what is usual for that much text."""
        by_window_W4, by_person_P4 = self.measure(mean_WH, length_W, groups)
        window_W = by_window_W4[:, 0] - by_window_W4[:, 1:] @ self.trend_23[0]
        person_P = by_person_P4[:, 0] - by_person_P4[:, 1:] @ self.trend_23[1]
        totals_P2 = sums(
            torch.stack([window_W, by_window_W4[:, 1]], 1), groups.person_W, groups.people
        )
        return torch.stack([totals_P2[:, 0] / totals_P2[:, 1], person_P], 1)

    def measure(self, mean_WH: Tensor, length_W: Tensor, groups: Groups) -> tuple[Tensor, Tensor]:
        """For windows and for people: the distance, and then the terms of its trend."""
        white_WH, tokens_W1 = (mean_WH - self.centre_H) @ self.whiten_HH, length_W.float()[:, None]
        tokens_P1 = sums(tokens_W1, groups.person_W, groups.people)
        white_PH = sums(white_WH * tokens_W1, groups.person_W, groups.people) / tokens_P1
        both_N4 = _with_terms(torch.cat([white_WH, white_PH]), torch.cat([tokens_W1, tokens_P1]))
        return both_N4[: len(white_WH)], both_N4[len(white_WH) :]


def _with_terms(white_NH: Tensor, tokens_N1: Tensor) -> Tensor:
    # Past a thousand tokens few people were seen, and a quadratic would soon turn round.
    log_N1 = tokens_N1.clamp(max=1000).log()
    distance_N1 = white_NH.square().sum(1, keepdim=True).log()
    return torch.cat([distance_N1, torch.ones_like(log_N1), log_N1, log_N1.square()], 1)
