"""Trains one text network, with the paper's loss and its ways of choosing the final weights."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, nan
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from mindgate.training.text.data import Integers, classes_of
from mindgate.training.text.measures import LEVELS, confusion, f1
from mindgate.training.text.network import Network
from mindgate.training.text.passages import Interview, Passages
from mindgate.training.text.recipes import Recipe, changed
from mindgate.training.workspace import Workspace, progress, say

State = Mapping[str, Tensor]
_CHECKPOINTS = 3  # the best ones, which are averaged
_QUICK = ("head.tokens.",)  # parts that learn at the tokens' rate
_QUICKEST = ("head.symptom_", "head.prior")  # few numbers, which have far to go
_QUICKEST_RATE = 1e-2
_UNSHARED = ("head.scores.", "head.levels.", *_QUICKEST)  # each number serves one scale
_AGREEMENT_WEIGHT = 1.0  # of the squared gap between an interview and its words as one message


class Sample(NamedTuple):
    interviews: Sequence[Interview]
    truth: Integers


class Written(NamedTuple):
    interviews: Sequence[Interview]
    messages: Sequence[Interview]  # the same words, as one answer
    truth: Integers


class Epoch(NamedTuple):
    loss: float
    validation_loss: float = nan
    validation_f1: float = nan
    validation_r: float = nan


@dataclass
class Run:
    recipe: Recipe
    scales: Sequence[int]  # both, unless the network is single-task
    training: Sample
    validation: Sample | None  # without `recipe.patience` it is only watched
    written: Written | None  # model-written interviews, some of which join every step
    start: State | None  # weights to adapt, instead of random ones
    seed: int
    label: str
    keeps_other: bool = False  # whether a scale that is not trained must stay as it starts


def fit(
    run: Run, passages: Passages, workspace: Workspace, key: object
) -> tuple[Network, list[Epoch]]:
    """Goes on from the last epoch that was saved under the key."""
    recipe = run.recipe
    torch.manual_seed(run.seed)
    network = Network(recipe, passages)
    if run.start:
        network.load_state_dict(run.start)
    else:
        network.standardize(*run.training)
    ema = copy.deepcopy(network)
    steps = ceil(len(run.training.truth) / recipe.batch)
    optimizer = _optimizer(network, run)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(
        optimizer, recipe.epochs * steps, recipe.final_learning_rate
    )
    parts: list[Any] = [network, ema, optimizer, schedule]
    history: list[Epoch] = []
    best: list[tuple[float, int, State]] = []  # validation F1, epoch and weights, best first
    if saved := workspace.load(key):
        states, rows, best = saved
        history = [Epoch(*row) for row in rows]
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
        say(f"{run.label}: resuming after epoch {len(history)}")

    for number in range(len(history) + 1, recipe.epochs + 1):
        if best and len(history) - best[0][1] == recipe.patience:
            break
        # Seeded by the epoch, so that a resumed run ends as an unbroken one does.
        random = np.random.default_rng([run.seed, number])
        torch.manual_seed(random.integers(1 << 32))
        label, losses = f"{run.label}, epoch {number}/{recipe.epochs}", []
        network.train()
        batches = np.array_split(random.permutation(len(run.training.truth)), steps)
        for batch in progress(batches, label):
            losses.append(_backward(network, run, batch, random))
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            if recipe.ema:
                # Warmed up: over a few hundred steps, 0.999 would stay near the starting weights.
                decay = min(recipe.ema, (schedule.last_epoch - 1) / (schedule.last_epoch + 3))
                for mean, now in zip(ema.parameters(), network.parameters(), strict=True):
                    mean.data.lerp_(now.data, 1 - decay)

        epoch = Epoch(float(np.mean(losses)), *(_validate(network, run) if run.validation else ()))
        history.append(epoch)
        watched = "; on validation, loss {:.3f}, F1 {:.3f}, r {:.3f}".format(*epoch[1:])
        say(f"{label}: loss {epoch.loss:.3f}{watched if run.validation else ''}")
        if recipe.patience:
            best.append((epoch.validation_f1, number, copy.deepcopy(network.state_dict())))
            best = sorted(best, key=lambda checkpoint: -checkpoint[0])[:_CHECKPOINTS]
        workspace.save(key, ([part.state_dict() for part in parts], [*map(tuple, history)], best))

    workspace.drop(key)
    if recipe.patience:
        _keep_best_on_validation(network, run, [state for _, _, state in best], ema)
    return ema if recipe.ema and not recipe.patience else network, history


def loss_of(run: Run, outputs: Sequence[Tensor], truth: Integers) -> Tensor:
    """Squared error on the scores and cross-entropy on the levels, as a mean over the scales."""
    recipe, (scores_P2, logits_P23), losses = run.recipe, outputs, []
    truth_P2 = torch.from_numpy(truth).to(scores_P2)
    classes_P2 = torch.from_numpy(classes_of(truth)).to(scores_P2.device)
    for scale in run.scales:
        counts = np.bincount(classes_of(run.training.truth[:, scale]), minlength=len(LEVELS))
        weights = torch.tensor(counts.sum() / (len(LEVELS) * np.maximum(counts, 1))).to(logits_P23)
        entropy = F.cross_entropy(
            logits_P23[:, scale],
            classes_P2[:, scale],
            weights if recipe.class_weights else None,
            label_smoothing=recipe.label_smoothing,
        )
        error = F.mse_loss(scores_P2[:, scale], truth_P2[:, scale])
        losses.append(recipe.score_weight * error + recipe.level_weight * entropy)
    return torch.stack(losses).mean()


def _backward(network: Network, run: Run, batch: Integers, random: np.random.Generator) -> float:
    recipe, (interviews, truth) = run.recipe, run.training
    read = [_drop_answers(interviews[i], recipe.answer_dropout, random) for i in batch]
    loss = loss_of(run, network(read), truth[batch])
    total = loss
    if run.written:
        apart, joined, written_truth = run.written
        chosen = random.choice(len(written_truth), recipe.batch)
        both = [*(apart[i] for i in chosen), *(joined[i] for i in chosen)]
        network.eval()  # or the gap would be mostly dropout's
        outputs = network(both)
        network.train()
        written = loss_of(run, outputs, np.tile(written_truth[chosen], (2, 1)))
        gap = F.mse_loss(*(outputs[0][:, run.scales] if run.keeps_other else outputs[0]).chunk(2))
        total = loss + recipe.written_weight * (written + _AGREEMENT_WEIGHT * gap)
    total.backward()
    # The L2 term's gradient and the gradient noise, in place to spare memory.
    for parameter in network.parameters():
        if parameter.grad is not None and recipe.l2:
            parameter.grad.add_(parameter.data, alpha=2 * recipe.l2)
        if parameter.grad is not None and recipe.gradient_noise:
            parameter.grad.add_(torch.randn_like(parameter), alpha=recipe.gradient_noise)
    return loss.item()


def _drop_answers(interview: Interview, rate: float, random: np.random.Generator) -> Interview:
    """Leaves at least one."""
    draws = random.random(len(interview))
    kept = draws >= min(rate, draws.max())
    return [passage for passage, keep in zip(interview, kept, strict=True) if keep]


def _optimizer(network: Network, run: Run) -> torch.optim.AdamW:
    recipe, named = run.recipe, dict(network.named_parameters())
    if run.keeps_other:
        # With no gradient and no decay, the other scale's numbers do not move.
        for name, parameter in named.items():
            parameter.requires_grad_(name.startswith(_UNSHARED))
        recipe = changed(recipe, weight_decay=0, learning_rate=recipe.token_learning_rate)
    groups = [
        {"params": [named.pop(name) for name in list(named) if name.startswith(starts)], "lr": rate}
        for starts, rate in (
            (_QUICK, recipe.token_learning_rate),
            (_QUICKEST, _QUICKEST_RATE),
            (("",), recipe.learning_rate),
        )
    ]
    return torch.optim.AdamW(groups, weight_decay=recipe.weight_decay, fused=True)


def _validate(network: Network, run: Run) -> tuple[float, float, float]:
    """The loss, and the mean over the scales of the levels' F1 and of r."""
    assert run.validation is not None
    interviews, truth = run.validation
    scores, logits = network.predict(interviews)
    loss = loss_of(run, [torch.from_numpy(scores), torch.from_numpy(logits)], truth).item()
    classes, levels = classes_of(truth), logits.argmax(2)
    f1s = [f1(confusion(classes[:, i], levels[:, i], len(LEVELS))) for i in run.scales]
    correlations = [np.corrcoef(scores[:, i], truth[:, i])[0, 1] for i in run.scales]
    return loss, float(np.mean(f1s)), float(np.mean(correlations))


def _keep_best_on_validation(network: Network, run: Run, best: list[State], ema: Network) -> None:
    average = {name: torch.stack([state[name].cpu() for state in best]).mean(0) for name in best[0]}
    candidates = {"the best checkpoint": best[0], "the average of checkpoints": average}
    if run.recipe.ema:
        candidates["the EMA"] = ema.state_dict()

    def validation_f1(name: str) -> float:
        network.load_state_dict(candidates[name])
        return _validate(network, run)[1]

    chosen = max(candidates, key=validation_f1)
    say(f"{run.label}: keeping {chosen}")
    network.load_state_dict(candidates[chosen])
