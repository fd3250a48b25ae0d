"""Fits the scope to the training interviews: how far from them, and how little on oneself."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from sklearn.covariance import ledoit_wolf
from torch import Tensor

from mindgate.models.findings import INTERVIEWER_TOKENS, Findings
from mindgate.models.scope import INTERVIEWER_SHARE, Familiarity, Scope, judge, strangeness
from mindgate.training.encoder.network import layout_of, window_means
from mindgate.training.reader.network import ReaderOutput
from mindgate.training.text.data import Integers, Person
from mindgate.training.text.distance import Distance
from mindgate.training.text.head import Groups
from mindgate.training.text.network import groups_in
from mindgate.training.text.passages import Interview
from mindgate.training.text.splits import others

# The shares of the training people who may fall outside.
_PAST_A_DISTANCE = 0.015  # for each. Many of them are then read as an own account
_TOO_STRANGE = 0.015
_TOO_MUCH_ASKING = 0.002


class _Windows(NamedTuple):
    mean_WH: Tensor
    length_W: Tensor
    groups: Groups


def fit_scope(interviews: Sequence[Interview], folds: Sequence[Integers]) -> tuple[Distance, Scope]:
    """The limits are set on people whom the distance was not fitted to."""

    def of(rows: Integers) -> _Windows:
        return _windows([interviews[row] for row in rows])

    unseen_P2 = torch.empty(len(interviews), 2)
    for fold in folds:
        unseen_P2[fold] = _fit(of(others(len(interviews), fold))).excess(*of(fold))
    distance = _fit(_windows(interviews))
    distance.limit_2.copy_(unseen_P2.quantile(1 - _PAST_A_DISTANCE, 0))

    people = [*map(_findings, interviews, (unseen_P2 - distance.limit_2).amax(1).tolist())]
    strange = [strangeness(*person) for person in people]
    asked = [found[:, INTERVIEWER_TOKENS].sum() / tokens for found, tokens in people]
    return distance, Scope(
        most_strangeness=float(np.quantile(strange, 1 - _TOO_STRANGE)),
        most_interviewer_share=max(
            INTERVIEWER_SHARE, float(np.quantile(asked, 1 - _TOO_MUCH_ASKING))
        ),
    )


def cross_validated_verdicts(
    people: Sequence[Person], interviews: Sequence[Interview], folds: Sequence[Integers]
) -> list[Familiarity]:
    """Each person's, by a scope that was fitted to the other folds."""
    verdicts = {}
    for fold in folds:
        rest = [interviews[row] for row in others(len(people), fold)]
        distance, scope = fit_scope(rest, np.array_split(np.arange(len(rest)), len(folds)))
        tested = [interviews[row] for row in fold]
        for row, person, far in zip(fold, tested, distance(*_windows(tested)), strict=True):
            found, tokens = _findings(person, float(far))
            verdicts[row] = judge(found, "".join(people[row].answers), tokens, scope)
    return [verdicts[row] for row in range(len(people))]


def _findings(interview: Interview, distance: float) -> tuple[Findings, int]:
    """A person's rows as the served model gives them, and their tokens."""
    readings = [cast(ReaderOutput, passage.reading) for passage in interview]
    found_WC, tag_WL = (torch.cat([one[i] for one in readings]) for i in (1, 2))
    rows = torch.cat([found_WC, torch.full((len(tag_WL), 1), distance), tag_WL], 1)
    return rows.numpy(), sum(passage.tokens for passage in interview)


def _windows(interviews: Sequence[Interview]) -> _Windows:
    passages = [passage for interview in interviews for passage in interview]
    layout = layout_of(torch.cat([passage.token_ids_WL for passage in passages]))
    mean_WH = window_means(torch.cat([cast(Tensor, one.states_TH) for one in passages]), layout)
    answer_W, person_W, *counts = groups_in(interviews)
    return _Windows(mean_WH, layout.length_W, Groups(answer_W.cpu(), person_W.cpu(), *counts))


def _fit(windows: _Windows) -> Distance:
    distance = Distance(windows.mean_WH.shape[1])
    values, axes = np.linalg.eigh(ledoit_wolf(windows.mean_WH.double().numpy())[0])
    distance.centre_H.copy_(windows.mean_WH.mean(0))
    distance.whiten_HH.copy_(torch.from_numpy(axes / np.sqrt(values)))
    for trend_3, measured in zip(distance.trend_23, distance.measure(*windows), strict=True):
        rows = measured.double().numpy()
        trend_3.copy_(torch.from_numpy(np.linalg.lstsq(rows[:, 1:], rows[:, 0], rcond=None)[0]))
    return distance
