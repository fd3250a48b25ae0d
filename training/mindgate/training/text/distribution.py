"""How the training people would be served, for a gateway to measure drift against."""

from collections.abc import Sequence

from mindgate.models.calibration import MAX_SCORES
from mindgate.models.drift import Distribution, Fit, Observation
from mindgate.models.scope import Familiarity
from mindgate.text.abstention import abstain
from mindgate.text.answer import read_answer
from mindgate.training.text.calibrating import Outputs
from mindgate.training.text.data import Integers
from mindgate.training.text.recipes import SERVED
from mindgate.training.text.scope import cross_validated_verdicts
from mindgate.training.text.study import Study

_ESTIMATED = {Familiarity.FAMILIAR: Fit.FAMILIAR, Familiarity.OWN_ACCOUNT: Fit.UNFAMILIAR}


def fitted_distribution(study: Study, outputs: Outputs, folds: Sequence[Integers]) -> Distribution:
    """By cross-validation, since new people are less familiar than those who were trained on."""
    people = study.people
    verdicts = cross_validated_verdicts(people, study.passages(SERVED).of(people), folds)
    estimates = outputs.reading(0).scores.clip(0, MAX_SCORES).tolist()
    return Distribution.of(
        Observation(_ESTIMATED[verdict], scores)
        if verdict in _ESTIMATED and not abstain([*map(read_answer, person.answers)])
        else Observation(Fit.NO_ESTIMATE)
        for person, verdict, scores in zip(people, verdicts, estimates, strict=True)
    )
