"""Each version against people's true scores, with a paired interval for the difference."""

from collections.abc import Sequence

from mindgate.training.compare.differences import Comparison
from mindgate.training.results import Table, number
from mindgate.training.text.calibrating import results_of
from mindgate.training.text.data import NAMES, Person, scales_in, scores_of
from mindgate.training.text.measures import differences, measure

_MEASURES = ("r", "MAE", "AUC", "Sensitivity", "Specificity", "Coverage")


def against_truth(comparison: Comparison, people: Sequence[Person]) -> Table:
    """On those whom both versions estimate, so that neither gains by abstaining."""
    pairs = zip(comparison.old, comparison.new, strict=True)
    both = [row for row, (old, new) in enumerate(pairs) if old.estimates and new.estimates]
    rows = []
    if both:
        truth = scores_of(people)[both]
        old, new = (
            results_of(truth, [(each[row].estimates[0], each[row].estimates[1]) for row in both])
            for each in (comparison.old, comparison.new)
        )
        for scale, before, after in ((NAMES[i], old[i], new[i]) for i in scales_in(truth)):
            figures, change = (measure(before), measure(after)), differences(after, before)
            rows += [
                [f"{scale} {name}", *(number(f[name]) for f in figures), f"{change[name]:+z.3f}"]
                for name in _MEASURES
            ]
    header = [f"{len(both):,} with both", "Old", "New", "Difference (95% interval)"]
    return Table("Against the true scores", header, rows)
