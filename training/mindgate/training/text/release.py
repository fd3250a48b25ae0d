"""Trains the weights that are served, with their calibration, their scope and their card."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from mindgate.core.errors import UserError
from mindgate.models.calibration import SCALES
from mindgate.models.card import Card, Metric
from mindgate.models.text import TEXT
from mindgate.text.cleaning import clean
from mindgate.training import weights
from mindgate.training.encoder.network import fingerprint
from mindgate.training.text.calibrating import calibrate, cross_calibrated, shortfalls
from mindgate.training.text.data import NAMES, Integers, Person
from mindgate.training.text.distribution import fitted_distribution
from mindgate.training.text.measures import Results, measure, with_intervals
from mindgate.training.text.recipes import SERVED, Recipe
from mindgate.training.text.scope import fit_scope
from mindgate.training.text.splits import FOLDS, folds_of
from mindgate.training.text.study import Study

_LEAST_R = 0.15  # at the low end of its 95% interval
_HEADLINES = ("r", "MAE", "AUC", "Sensitivity", "Specificity", "Coverage")
_METHOD = (
    f"{FOLDS}-fold cross-validation by person, each fold calibrated on the others. AUC, "
    "sensitivity and specificity are for a score of 10 or more; coverage is of the 90% interval."
)
_LIMITS = [
    "This is screening support, not a diagnosis. An estimate is not a completed PHQ-9 or GAD-7, "
    "and a low one rules nothing out.",
    "Transfer to other questions, ages or settings is unproven. Test it on your own labelled "
    "people with `mindgate evaluate text` before you rely on it.",
    "Estimates shrink toward the average, and the interval misses high scores more often than "
    "one time in ten. Screen with screen_positive.",
    "If an interview asks follow-up questions of those who seem distressed, the answers to them "
    "raise the estimate, so an interview that asks them of everybody may read differently.",
]


def train_weights(study: Study, recipe: Recipe, about: str, folder: Path) -> list[Results]:
    """Cross-validates for the calibration, then trains on everybody. Gives the former's results."""
    folds = folds_of(study.truth, FOLDS, study.seed)
    outputs = study.cross_validate(recipe, folds, "Cross-validation")
    results = cross_calibrated(outputs, study.truth, folds)
    _check_signal(results)
    network, _ = study.fit(recipe, np.arange(len(study.people)), "Final network")
    distance, scope = fit_scope(study.passages(SERVED).of(study.people), folds)

    parts, reader = recipe.architecture, study.bases.reader
    # Fine-tuning moves a weight by about what half precision would round away.
    dtype = torch.float32 if parts.fine_tuned else torch.float16
    tensors = {name: tensor.to("cpu", dtype) for name, tensor in network.state_dict().items()}
    tensors |= distance.state_dict(prefix="distance.")
    calibration = calibrate(outputs, study.truth)
    fitted_on = fitted_distribution(study, outputs, folds)
    served = {"scope": scope, "somatic": parts.somatic, "fitted_on": fitted_on}
    calibration = calibration.model_copy(update=served)
    weights.copy(reader.folder, folder / weights.READER.name)
    weights.save(
        folder,
        TEXT,
        {name: tensor.numpy() for name, tensor in tensors.items()},
        card=_card(about, study.truth, results),
        architecture={
            "parts": parts.model_dump(),
            "base": fingerprint(study.bases.encoder(parts)),
            "reader": reader.digest,
            "people": " ".join(sorted({*map(_digest, study.people), *study.seen_before})),
        },
        calibration=calibration.model_dump(),
    )
    return results


def seen_by(trained: weights.Weights) -> set[str]:
    """A short digest for each person whose scores these weights learnt from."""
    return set(trained.info.architecture.get("people", "").split())


def count_seen(trained: weights.Weights, people: Sequence[Person]) -> int:
    seen = seen_by(trained)
    return sum(_digest(person) in seen for person in people)


def _digest(person: Person) -> str:
    return hashlib.sha256("".join(map(clean, person.answers)).encode()).hexdigest()[:10]


def _check_signal(results: Sequence[Results]) -> None:
    for name, each in zip(NAMES, results, strict=True):
        if not (r := with_intervals(each)["r"]).low >= _LEAST_R:
            raise UserError(
                f"Cross-validation shows no useful signal for {name}, so no weights were written: "
                f"r is {r:.2f}, and its interval must lie above {_LEAST_R}. Check that each score "
                "is the right person's, and that the interview asks how people have been."
            )


def _card(about: str, truth: Integers, results: Sequence[Results]) -> Card:
    metrics = [
        Metric(name=f"{scale}_{name.lower()}", value=round(figures[name], 4), method=_METHOD)
        for scale, figures in zip(SCALES, map(measure, results), strict=True)
        for name in _HEADLINES
        if np.isfinite(figures[name])
    ]
    (phq9_low, gad7_low), (phq9_high, gad7_high) = truth.min(0), truth.max(0)
    seen = (
        f"It has seen only PHQ-9 scores of {phq9_low}-{phq9_high} "
        f"and GAD-7 scores of {gad7_low}-{gad7_high} in real people."
    )
    limits = [*_LIMITS, seen, *shortfalls(truth)]
    return Card(training_data=f"{len(truth):,} people. {about}", metrics=metrics, limits=limits)
