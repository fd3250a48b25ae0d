"""Counts the results that people are given, by the version that gave them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product

from pydantic import BaseModel

from mindgate.core.triage import PRIORITIES, Priority
from mindgate.models.calibration import SCALES
from mindgate.models.drift import Distribution, Fit, Observation
from mindgate.models.flags import Flag, FlagSource
from mindgate.models.text import Assessment, Caution
from mindgate.service.infer.evidence import Screened
from mindgate.service.monitor.blocks import Block
from mindgate.service.record import metrics
from mindgate.text.abstention import AbstentionReason
from mindgate.text.risk import RiskKind
from mindgate.triton.pool import Pool

_NO_VERSION = "none"  # The phrases alone read the text.


class Interviews(BaseModel, frozen=True):
    """One block, from which the supervisor works out the drift of all workers together."""

    version: str
    distribution: Distribution
    fitted_on: Distribution | None


class ResultCounter:
    def __init__(self, text: Pool) -> None:
        self._pool = text
        self._of_version = cache(self._new_counter)
        self._finished: list[Interviews] = []

    def count(self, people: Iterable[Screened]) -> None:
        for screened in people:
            if not screened.texts or screened.person.is_probe:
                continue
            parts = screened.texts.values()
            read_by = self._of_version(max(part.version for part in parts) or _NO_VERSION)
            read_by.flags.add([flag for part in parts for flag in part.assessment.flags])
            if (interview := screened.texts.get("interview")) and interview.version:
                self._of_version(interview.version).interviews.add(interview.assessment)

    def take_finished(self) -> list[Interviews]:
        """The blocks that have filled since it was last asked."""
        finished = self._finished.copy()
        self._finished.clear()
        return finished

    def _new_counter(self, label: str) -> "_VersionCounter":
        known = (version for _, version in self._pool.up() if version.label == label)
        fitted_on = next((version.calibration.fitted_on for version in known), None)
        return _VersionCounter(label, fitted_on, self._finished)


class _VersionCounter:
    def __init__(
        self, label: str, fitted_on: Distribution | None, finished: list[Interviews]
    ) -> None:
        self._label, self._fitted_on, self._finished = label, fitted_on, finished
        self.flags = Block(self._publish_flags)
        self.interviews = Block(self._publish_interviews)
        # Every series starts now, at 0, since Prometheus misses the first rise of a new one.
        self._read = metrics.PEOPLE_READ.labels(label)
        self._flagged = {
            source: metrics.PEOPLE_FLAGGED.labels(label, source.name.lower())
            for source in FlagSource
        }
        self._flags = {
            (kind, source): metrics.RISK_FLAGS.labels(label, kind.name.lower(), source.name.lower())
            for kind, source in product(RiskKind, FlagSource)
        }
        self._assessed = metrics.ASSESSMENTS.labels(label)
        self._unfamiliar = metrics.UNFAMILIAR.labels(label)
        self._abstentions = {
            reason: metrics.ABSTENTIONS.labels(label, reason.name.lower())
            for reason in AbstentionReason
        }
        self._scores = [metrics.ESTIMATED_SCORE.labels(label, scale) for scale in SCALES]
        self._positive = [metrics.POSITIVE_SCREENS.labels(label, scale) for scale in SCALES]

    def _publish_flags(self, people: list[list[Flag]]) -> None:
        self._read.inc(len(people))
        for flags in filter(None, people):
            for flag in flags:
                self._flags[flag.kind, flag.source].inc()
            for source in {flag.source for flag in flags}:
                self._flagged[source].inc()

    def _publish_interviews(self, people: list[Assessment]) -> None:
        self._assessed.inc(len(people))
        for person in people:
            if person.abstention:
                self._abstentions[person.abstention.reason].inc()
            for scale, estimate in enumerate(person.estimates or ()):
                self._scores[scale].observe(estimate.score)
                if estimate.screen_positive:
                    self._positive[scale].inc()
        distribution = Distribution.of(map(_observation, people))
        self._unfamiliar.inc(distribution.scope[Fit.UNFAMILIAR])
        self._finished.append(
            Interviews(version=self._label, distribution=distribution, fitted_on=self._fitted_on)
        )


def _observation(person: Assessment) -> Observation:
    if not person.estimates:
        return Observation(Fit.NO_ESTIMATE)
    fit = Fit.UNFAMILIAR if Caution.UNFAMILIAR_TEXT in person.cautions else Fit.FAMILIAR
    return Observation(fit, [estimate.score for estimate in person.estimates])


def _publish_priorities(people: Sequence[Priority]) -> None:
    for priority, count in Counter(people).items():
        _SCREENINGS[priority].inc(count)


_SCREENINGS = {priority: metrics.SCREENINGS.labels(priority) for priority in PRIORITIES}
count_priority = Block[Priority](_publish_priorities).add
