"""The tables of an evaluation. A `Sequence[Results]` is PHQ-9's, then GAD-7's."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from mindgate.training.results import Table, number
from mindgate.training.text.data import NAMES, Floats, Integers
from mindgate.training.text.measures import Results, differences, measure, with_intervals

# Liu, Zhang, Du and Qiu (2026), on a test set that is partly synthetic.
_PUBLISHED = ("r", "MAE", "RMSE", "AUC", "Accuracy", "Macro F1")
PAPER = (
    dict(zip(_PUBLISHED, (0.706, 8.92, 10.84, 0.877, 0.773, 0.762), strict=True))
    | {"F1, 0-4": 0.815, "F1, 5-9": 0.698},
    dict(zip(_PUBLISHED, (0.693, 7.34, 9.57, 0.902, 0.838, 0.863), strict=True))
    | {"Sensitivity": 0.845, "Specificity": 0.826},
)
_FEWEST_IN_A_GROUP = 15


def quality(title: str, results: Mapping[int, Results]) -> Table:
    """A column for each scale that is given."""
    columns = [*map(with_intervals, results.values())]
    rows = [[name, *(f"{column[name]}" for column in columns)] for name in columns[0]]
    people = len(next(iter(results.values())).truth)
    return Table(title, [f"{people:,} people", *(NAMES[scale] for scale in results)], rows)


def beside_baselines(scale: int, models: Mapping[str, Sequence[Results]]) -> Table:
    """The first model is the network."""
    network, *others = (both[scale] for both in models.values())
    columns = [*map(measure, others), PAPER[scale]]
    rows = [
        [name, f"{figure}", *(number(column.get(name)) for column in columns)]
        for name, figure in with_intervals(network).items()
    ]
    return Table(f"{NAMES[scale]}, cross-validated", [NAMES[scale], *models, "Paper"], rows)


def by_answer_count(both: Sequence[Results], counts: Integers) -> Table:
    groups = {str(count): np.flatnonzero(counts == count) for count in np.unique(counts)}
    large = {name: rows for name, rows in groups.items() if len(rows) >= _FEWEST_IN_A_GROUP}
    results = {name: [scale[rows] for scale in both] for name, rows in large.items()}
    return groups_table("Within each number of answers", "Answers", results, ("r", "MAE", "AUC"))


def groups_table(
    title: str, heading: str, groups: Mapping[str, Sequence[Results]], names: Sequence[str]
) -> Table:
    rows = [
        [group, f"{len(both[0].truth):,}", *(number(measure(r)[n]) for r in both for n in names)]
        for group, both in groups.items()
    ]
    return Table(title, [heading, "People", *_for_each_scale(names)], rows)


def ablation(
    scale: int, variants: Mapping[str, Sequence[Results]], base: Sequence[Results], name: str
) -> Table:
    names = ("r", "MAE", "AUC")
    whole = measure(base[scale])
    rows = [[name, *(number(whole[each]) for each in names)]]
    for variant, both in variants.items():
        change = differences(both[scale], base[scale])
        rows.append([variant, *(f"{change[each]:+z.3f}" for each in names)])
    return Table(f"{NAMES[scale]}: what each change does", [NAMES[scale], *names], rows)


def stability(movements: Mapping[str, Floats]) -> Table:
    rows = [
        [name, str(len(moved)), *(f"{f(scale):.2f}" for scale in moved.T for f in (np.mean, max))]
        for name, moved in movements.items()
    ]
    header = ["Change", "People", *_for_each_scale(("mean", "worst"))]
    return Table("Points that an estimate moves", header, rows)


def _for_each_scale(names: Iterable[str]) -> list[str]:
    return [f"{scale} {name}" for scale in NAMES for name in names]
