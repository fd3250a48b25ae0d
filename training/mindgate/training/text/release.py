"""Trains the weights that are served, with their calibration, their scope and their card."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch

from mindgate.core.errors import UserError
from mindgate.models.calibration import SCALES, Calibration
from mindgate.models.card import Card, Metric
from mindgate.models.text import TEXT
from mindgate.text.cleaning import clean
from mindgate.training import weights
from mindgate.training.encoder.network import fingerprint
from mindgate.training.text.calibrating import calibrate, cross_calibrated, shortfalls
from mindgate.training.text.data import NAMES, Person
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


def train_weights(study: Study, recipe: Recipe, about: str, folder: Path) -> dict[int, Results]:
    """Cross-validates for the calibration, then trains on everybody. Gives the former's results,
    by scale. A scale that the people lack stays as it is in the shipped weights."""
    shipped = None if study.scales[1:] else weights.load(weights.shipped(TEXT), TEXT).info
    kept = Calibration.model_validate(shipped.calibration) if shipped else None
    folds = folds_of(study.truth, FOLDS, study.seed)
    outputs = study.cross_validate(recipe, folds, "Cross-validation")
    both = cross_calibrated(outputs, study.truth, folds, kept=kept)
    results = {scale: both[scale] for scale in study.scales}
    _check_signal(results)
    network, _ = study.fit(recipe, np.arange(len(study.people)), "Final network")
    distance, scope = fit_scope(study.passages(SERVED).of(study.people), folds)

    parts, reader = recipe.architecture, study.bases.reader
    # Fine-tuning moves a weight by about what half precision would round away.
    dtype = torch.float32 if parts.fine_tuned else torch.float16
    tensors = {name: tensor.to("cpu", dtype) for name, tensor in network.state_dict().items()}
    tensors |= distance.state_dict(prefix="distance.")
    calibration = calibrate(outputs, study.truth, kept)
    fitted_on = fitted_distribution(study, outputs, folds)
    served = {"scope": scope, "somatic": parts.somatic, "fitted_on": fitted_on}
    calibration = calibration.model_copy(update=served)
    weights.copy(reader.folder, folder / weights.READER.name)
    weights.save(
        folder,
        TEXT,
        {name: tensor.numpy() for name, tensor in tensors.items()},
        card=_card(about, study, results, shipped.card.metrics if shipped else ()),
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


def _check_signal(results: Mapping[int, Results]) -> None:
    for scale, each in results.items():
        if not (r := with_intervals(each)["r"]).low >= _LEAST_R:
            raise UserError(
                f"Cross-validation shows no useful signal for {NAMES[scale]}, so no weights were "
                f"written: r is {r:.2f}, and its interval must lie above {_LEAST_R}. Check that "
                "each score is the right person's, and that the interview asks how people are."
            )


def kept_scales(study: Study) -> list[str]:
    """What to say of a scale that the people lack."""
    notes = [
        f"These people have no {name} scores, so its estimates and their calibration are the "
        "shipped model's, unchanged and untested on them."
        for scale, name in enumerate(NAMES)
        if scale not in study.scales
    ]
    if notes and (seen := sum(_digest(person) in study.seen_before for person in study.people)):
        notes.append(
            f"The shipped network learnt from {seen:,} of these people, so the cross-validated "
            "figures flatter, and the intervals may be too narrow."
        )
    return notes


def _card(
    about: str, study: Study, results: Mapping[int, Results], shipped: Sequence[Metric]
) -> Card:
    metrics = [
        Metric(name=f"{SCALES[scale]}_{name.lower()}", value=round(value, 4), method=_METHOD)
        for scale, each in results.items()
        for name in _HEADLINES
        if np.isfinite(value := measure(each)[name])
    ]
    kept = tuple(name for scale, name in enumerate(SCALES) if scale not in results)
    metrics += [
        each.model_copy(update={"method": f"On the shipped model's own people. {each.method}"})
        for each in shipped
        if each.name.startswith(kept)
    ]
    truth = study.truth
    ranges = (f"{NAMES[s]} scores of {truth[:, s].min()}-{truth[:, s].max()}" for s in results)
    seen = f"It has seen only {' and '.join(ranges)} in real people."
    limits = [*_LIMITS, seen, *shortfalls(truth), *kept_scales(study)]
    return Card(training_data=f"{len(truth):,} people. {about}", metrics=metrics, limits=limits)
