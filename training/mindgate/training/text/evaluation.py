"""The ways to test the text model. Each gives tables and figures, under the names that docs use."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.figure import Figure

from mindgate.core.errors import UserError
from mindgate.models.calibration import CUT_OFFS, SCALES, Estimate
from mindgate.models.scope import Familiarity
from mindgate.text.abstention import abstain
from mindgate.text.answer import read_answer
from mindgate.training.results import Table, proportion
from mindgate.training.text import figures, tables
from mindgate.training.text.baselines import baselines
from mindgate.training.text.calibrating import calibrate, cross_calibrated, results_of
from mindgate.training.text.data import Integers, Person, classes_of, scores_of
from mindgate.training.text.measures import LEVELS
from mindgate.training.text.recipes import FULL, SERVED, Recipe, ablations
from mindgate.training.text.scope import cross_validated_verdicts
from mindgate.training.text.splits import FOLDS, folds_of, others
from mindgate.training.text.stability import movements
from mindgate.training.text.study import EXCERPTS, Study

Findings = Iterator[tuple[str, Table | Figure]]


def cross_validation(study: Study, recipe: Recipe) -> Findings:
    folds = folds_of(study.truth, FOLDS, study.seed)
    outputs = study.cross_validate(recipe, folds, "Cross-validation")
    whole = cross_calibrated(outputs, study.truth, folds)
    models = {"Network": whole} | baselines(study.people, folds)
    for scale, name in enumerate(SCALES):
        yield name, tables.beside_baselines(scale, models)
    yield "counts", tables.by_answer_count(whole, _answer_counts(study.people))
    amounts = {
        str(size): cross_calibrated(outputs, study.truth, folds, size)
        for size in EXCERPTS
        if size in outputs.excerpt
    }
    names = ("r", "AUC", "Sensitivity", "Coverage", "Interval width")
    title = "With only some of a person's answers"
    yield "excerpts", tables.groups_table(title, "Answers read", amounts | {"All": whole}, names)
    yield "scope", _scope(study, folds)
    yield "scatter", figures.scatter(whole)
    yield "confusion", figures.confusions(whole)
    yield "radar", figures.radar({name: models[name] for name in models if name != "Mean"})


def _scope(study: Study, folds: Sequence[Integers]) -> Table:
    verdicts = cross_validated_verdicts(
        study.people, study.passages(SERVED).of(study.people), folds
    )
    ruled = [bool(abstain([*map(read_answer, person.answers)])) for person in study.people]
    lost = (
        np.array([v in (Familiarity.OFF_TOPIC, Familiarity.INTERVIEWER) for v in verdicts]) | ruled
    )
    noticed = np.array([verdict is Familiarity.OWN_ACCOUNT for verdict in verdicts]) & ~lost
    cases = study.truth.max(1) >= CUT_OFFS[-1]
    groups = {"Everybody": cases | ~cases, "Under 10": ~cases, "10 or more on either": cases}
    rows = [
        [
            name,
            f"{who.sum():,}",
            *(f"{proportion(x[who].sum(), who.sum()):.1%}" for x in (lost, noticed)),
        ]
        for name, who in groups.items()
    ]
    return Table("Scope", ["Who", "People", "No estimate", "Given the notice"], rows)


def has_a_split(truth: Integers, seed: int) -> bool:
    """Whether the tenth that calibrates in `paper_split` has somebody at every level."""
    validation = folds_of(truth, 10, seed)[1]
    return all(len(set(classes)) == len(LEVELS) for classes in classes_of(truth[validation]).T)


def paper_split(study: Study, recipe: Recipe) -> Findings:
    """Eight tenths train, one validates and calibrates, and one is the test."""
    test, validation, *_ = folds_of(study.truth, 10, study.seed)
    training = others(len(study.people), test, validation)
    network, history = study.fit(recipe, training, "8:1:1 split", validation)
    calibration = calibrate(study.outputs(recipe, network, validation), study.truth)
    estimates = study.outputs(recipe, network, test).reading(0).interpreted(calibration)
    results = results_of(study.truth[test], estimates)
    yield "split", tables.quality("The 8:1:1 split's test", dict(enumerate(results)))
    yield "curves", figures.curves(history)
    unseen = np.concatenate([test, validation])
    yield "stability", tables.stability(movements(study, recipe, network, unseen))


def ablation(study: Study, recipe: Recipe) -> Findings:
    study.start = None  # most rows have other tensors than the shipped network's
    return _differences(study, "ablation", {"Unchanged": recipe} | ablations(recipe))


def against_teacher(study: Study, recipe: Recipe) -> Findings:
    return _differences(study, "teacher", {"Full BERT": FULL, "This network": recipe})


def _differences(study: Study, key: str, recipes: dict[str, Recipe]) -> Findings:
    """Of each recipe from the first, on the same folds."""
    folds = folds_of(study.truth, FOLDS, study.seed)
    variants = {
        name: cross_calibrated(study.cross_validate(variant, folds, name), study.truth, folds)
        for name, variant in recipes.items()
    }
    base = variants.pop(first := next(iter(recipes)))
    for scale, name in enumerate(SCALES):
        yield f"{key}-{name}", tables.ablation(scale, variants, base, first)


def finished_model(
    people: Sequence[Person], estimates: Sequence[tuple[Estimate, Estimate] | None]
) -> Findings:
    """Of a model that is already trained and calibrated. None is an abstention."""
    given = [both for both in estimates if both]
    if not given:
        raise UserError("The model abstained for everybody, so there is nothing to measure.")
    assessed = [person for person, both in zip(people, estimates, strict=True) if both]
    results = results_of(scores_of(assessed), given)
    row = [f"{len(people):,}", f"{len(people) - len(given):,}"]
    yield "site-abstentions", Table("Abstentions", ["People", "Given no estimate"], [row])
    yield "site", tables.quality("Those given an estimate", dict(enumerate(results)))
    yield "site-counts", tables.by_answer_count(results, _answer_counts(assessed))
    yield "site-scatter", figures.scatter(results)
    yield "site-confusion", figures.confusions(results)


def _answer_counts(people: Sequence[Person]) -> Integers:
    return np.array([len(person.answers) for person in people])
