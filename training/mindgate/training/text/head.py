"""From the encoder's token states to a person's two scores and two sets of level logits.

Shape suffixes are the reader's, with F for a window's features, A for answers and P for people.
"""

from typing import TYPE_CHECKING, Final, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mindgate.models.findings import SYMPTOMS
from mindgate.text.rows import SOMATIC_FEATURES, STARTS_ANSWER, STARTS_PERSON
from mindgate.training.encoder.network import Encoder, Layout, attend, peaks, sums, window_means

if TYPE_CHECKING:  # The network runs where only PyTorch is installed.
    from mindgate.training.text.recipes import Architecture

_MLP = (512, 256)


class Groups(NamedTuple):
    """Whose each window is, counted from 0. The last answers and people may have none."""

    answer_W: Tensor
    person_W: Tensor
    answers: int
    people: int


def groups_of(
    starts_W1: Tensor, starts_answer: int = STARTS_ANSWER, starts_person: int = STARTS_PERSON
) -> Groups:
    """The first row starts a person, marked or not. TorchScript reads no global but a default."""
    answer_W = (starts_W1[:, 0] >= starts_answer).cumsum(0)
    person_W = (starts_W1[:, 0] >= starts_person).cumsum(0)
    answer_W, person_W = answer_W - answer_W[0], person_W - person_W[0]
    # The true counts would have to be fetched from a GPU. Neither is above that of the windows.
    return Groups(answer_W, person_W, len(answer_W), len(person_W))


class Estimates(NamedTuple):
    scores_P2: Tensor
    logits_P23: Tensor
    without_A2: Tensor  # the scores of each answer's person, without that answer


class AddedAttention(nn.Module):
    """One more self-attention layer. It starts as the identity, so that it can only add."""

    def __init__(self, hidden: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(hidden, 3 * hidden)
        self.mix = nn.Linear(hidden, hidden, bias=False)
        nn.init.zeros_(self.mix.weight)

    def forward(self, x_TH: Tensor, layout: Layout) -> Tensor:
        out_TH: Tensor = x_TH + self.mix(attend(self.qkv(x_TH), layout, self.heads))
        return out_TH


class TokenFeatures(nn.Module):
    """Detectors that see one token at a time, before a mean can wash a telling word out."""

    def __init__(self, hidden: int, count: int) -> None:
        super().__init__()
        self.detect = nn.Linear(hidden, count)
        self.project = nn.Linear(count, _MLP[0], bias=False)
        # Each starts by firing seldom, and counts for more when it does.
        self.detect.bias.data -= 1
        self.project.weight.data *= 3


class Head(nn.Module):
    """The paper's network: [CLS] and the tokens' mean, a shared MLP, and four heads."""

    # The training people's means and spreads: of a window's [CLS] and mean, and of the scores.
    centre_2H: Tensor
    spread_2H: Tensor
    score_mean: Tensor
    score_spread: Tensor

    def __init__(
        self,
        parts: "Architecture",
        encoder: Encoder,
        input_dropout: float = 0.0,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        first, second = _MLP
        self.hidden = hidden = encoder.hidden
        self.attention = AddedAttention(hidden, encoder.heads) if parts.attention else None
        self.pooler = nn.Linear(hidden, hidden) if parts.pooler else None
        self.tokens = TokenFeatures(hidden, parts.token_features) if parts.token_features else None
        self.input_dropout = nn.Dropout(input_dropout)
        self.from_states = nn.Linear(2 * hidden, first)
        self.from_states.weight.data *= 0.3  # few people cannot train a random start away
        self.from_somatic = nn.Linear(SOMATIC_FEATURES, first, False) if parts.somatic else None
        self.mlp = nn.Sequential(
            *(nn.GELU(), nn.Dropout(dropout), nn.Linear(first, second)),
            *(nn.GELU(), nn.Dropout(dropout)),
        )
        self.scores = nn.Linear(second, 2)  # two of the four heads
        self.levels = nn.Linear(second, 2 * 3)  # and the other two
        self.register_buffer("centre_2H", torch.zeros(2 * hidden))
        self.register_buffer("spread_2H", torch.ones(2 * hidden))
        self.register_buffer("score_mean", torch.zeros(2))
        self.register_buffer("score_spread", torch.ones(2))

    def fuse(self, x_TH: Tensor, layout: Layout) -> Tensor:
        """[W, 2H]: each window's [CLS] state, and the mean of its tokens."""
        cls_WH = x_TH.index_select(0, layout.first_W).float()
        if self.pooler is not None:
            cls_WH = self.pooler(cls_WH).tanh()
        return torch.cat([cls_WH.float(), window_means(x_TH, layout)], 1)

    def features(self, x_TH: Tensor, layout: Layout) -> Tensor:
        if self.attention is not None:
            x_TH = self.attention(x_TH.float(), layout)
        features = [(self.fuse(x_TH, layout) - self.centre_2H) / self.spread_2H]
        if self.tokens is not None:
            centred_TH = x_TH - self.centre_2H[self.hidden :].to(x_TH.dtype)
            found_TC = self.tokens.detect(centred_TH.to(self.tokens.detect.weight.dtype))
            features.append(window_means(found_TC.relu(), layout))
        return torch.cat(features, 1)

    def decide(self, features_NF: Tensor, somatic_N8: Tensor) -> tuple[Tensor, Tensor]:
        """[N, 2] scores and [N, 2, 3] logits."""
        x = self.from_states(self.input_dropout(features_NF[:, : 2 * self.hidden]))
        if self.tokens is not None:
            x = x + self.tokens.project(features_NF[:, 2 * self.hidden :])
        if self.from_somatic is not None:
            x = x + self.from_somatic(somatic_N8.clamp(max=1))
        x = self.mlp(x)
        scores_N2 = self.score_mean + self.score_spread * self.scores(x).float()
        return scores_N2, self.levels(x).float().view(-1, 2, 3)


def weights_of(layout: Layout) -> Tensor:
    """[W, 1]. Equal ones predict best, and ones by length best ignore where an answer is split."""
    return layout.length_W.float().sqrt()[:, None]


class PersonHead(Head):
    """On the full BERT. It decides once, on the weighted mean of a person's windows."""

    somatic_features: Final[int] = SOMATIC_FEATURES

    def shares(self, x_TH: Tensor, layout: Layout, somatic_W8: Tensor) -> Tensor:
        """What each window adds to its person: weighted features, complaints, and the weight."""
        weight_W1 = weights_of(layout)
        return torch.cat([self.features(x_TH, layout) * weight_W1, somatic_W8, weight_W1], 1)

    def forward(self, shares_WF: Tensor, groups: Groups) -> Estimates:
        totals_PF = sums(shares_WF, groups.person_W, groups.people)
        rest_AF = totals_PF[_owners(groups)] - sums(shares_WF, groups.answer_W, groups.answers)
        both, at = torch.cat([totals_PF, rest_AF]), -1 - self.somatic_features
        scores, logits = self.decide(both[:, :at] / both[:, -1:].clamp(min=1), both[:, at:-1])
        without_A2 = torch.where(rest_AF[:, -1:] < 1, self.score_mean, scores[groups.people :])
        return Estimates(scores[: groups.people], logits[: groups.people], without_A2)


class WindowHead(Head):
    """On the reader. It decides on each window, and each symptom that is present adds points.

    An answer that reports a symptom cannot lower a score. It only adds to the points, and it is
    left out of the mean where it would dilute worse answers.
    """

    def __init__(self, parts: "Architecture", encoder: Encoder, *dropouts: float) -> None:
        super().__init__(parts, encoder, *dropouts)
        self.symptom_points = nn.Parameter(torch.full((len(SYMPTOMS), 2), -2.0))  # before softplus
        self.symptom_levels = nn.Linear(len(SYMPTOMS), 2 * 3)
        # What is assumed before anything is said, and its weight: that of a few words.
        self.prior = nn.Parameter(torch.full((2,), -0.5))
        self.prior_weight = 3.0

    def shares(
        self, x_TH: Tensor, layout: Layout, somatic_W8: Tensor, present_WY: Tensor
    ) -> Tensor:
        """What each window adds to its person: weighted verdicts, the weight, and symptoms."""
        scores_W2, logits_W23 = self.decide(self.features(x_TH, layout), somatic_W8)
        weight_W1 = weights_of(layout)
        verdicts_W8 = torch.cat([scores_W2, logits_W23.flatten(1)], 1)
        return torch.cat([verdicts_W8 * weight_W1, weight_W1, present_WY], 1)

    def forward(self, shares_WF: Tensor, groups: Groups) -> Estimates:
        person_A, people = _owners(groups), groups.people
        totals_A9 = sums(shares_WF[:, :9], groups.answer_W, groups.answers)
        present_AY = peaks(shares_WF[:, 9:], groups.answer_W, groups.answers)
        present_AY, reports_A = present_AY[:, :-1], present_AY[:, -1]
        present_PY = peaks(present_AY, person_A, people)

        points_Y2 = F.softplus(self.symptom_points)
        mean_P2, mean_A2 = self._undiluted(totals_A9, reports_A, person_A, people)
        scores_P2 = mean_P2.addmm(present_PY, points_Y2)
        without_A2 = mean_A2.addmm(_peaks_without(present_AY, present_PY, person_A), points_Y2)
        totals_P9 = sums(totals_A9, person_A, people)
        logits_P6 = totals_P9[:, 2:8] / totals_P9[:, 8:].clamp(min=1)
        logits_P6 = logits_P6 + self.symptom_levels(present_PY)
        return Estimates(scores_P2, logits_P6.view(-1, 2, 3), without_A2)

    def _undiluted(
        self, totals_A9: Tensor, reports_A: Tensor, person_A: Tensor, people: int
    ) -> tuple[Tensor, Tensor]:
        """The highest mean that leaving out answers can give, each as far as it reports: [P, 2] for
        each person, and [A, 2] for each answer's person without it.

        That is reached by leaving out all below some cut, so each answer is tried as a cut C.
        """
        prior_21 = self.score_mean.addcmul(self.score_spread, self.prior)[:, None]
        total_2A, weight_A = totals_A9[:, :2].T, totals_A9[:, 8]
        alone_2A = total_2A / weight_A.clamp(min=1)
        # Each cut is a hair toward the prior. So the highest answer can be left out where the prior
        # is higher still, and the lowest can be kept where the prior is lower.
        cut_2C = alone_2A.detach().nextafter(prior_21.detach())
        same_CA = person_A == person_A[:, None]
        kept_2CA = same_CA * (1 - reports_A * (alone_2A[:, None] < cut_2C[:, :, None]))
        total_2CA, weight_2CA = kept_2CA * total_2A[:, None], kept_2CA * weight_A
        total_2C1 = (total_2CA.sum(2) + prior_21 * self.prior_weight)[:, :, None]
        weight_2C1 = weight_2CA.sum(2, keepdim=True) + self.prior_weight
        without_2CA = (total_2C1 - total_2CA) / (weight_2C1 - weight_2CA)
        return (
            peaks((total_2C1 / weight_2C1)[:, :, 0].T, person_A, people),
            torch.where(same_CA, without_2CA, -torch.inf).amax(1).T,
        )


def _peaks_without(rows_AY: Tensor, peak_PY: Tensor, person_A: Tensor) -> Tensor:
    """[A, Y]: the highest among the person's other answers. No row is below 0."""
    peak_AY = peak_PY[person_A]
    at_peak_AY = rows_AY == peak_AY
    is_alone_AY = at_peak_AY & (sums(at_peak_AY.float(), person_A, len(peak_PY)) == 1)[person_A]
    second_PY = peaks(rows_AY.masked_fill(at_peak_AY, 0), person_A, len(peak_PY))
    return torch.where(is_alone_AY, second_PY[person_A], peak_AY)


def _owners(groups: Groups) -> Tensor:
    """[A]: each answer's person."""
    return groups.person_W.new_zeros(groups.answers).scatter_(0, groups.answer_W, groups.person_W)
