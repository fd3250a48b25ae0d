"""Counts the results that people are given, by the version that gave them."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from pydantic import BaseModel

from mindgate.core.messages import Language
from mindgate.core.triage import PRIORITIES, Priority
from mindgate.models.calibration import SCALES
from mindgate.models.drift import Distribution, Fit
from mindgate.models.flags import Flag, FlagSource
from mindgate.models.text import Assessment, Caution
from mindgate.service.infer.evidence import Screened
from mindgate.service.monitor.blocks import Block
from mindgate.service.monitor.staged import TextShadow
from mindgate.service.record import metrics
from mindgate.text.abstention import AbstentionReason
from mindgate.text.risk import RiskKind
from mindgate.triton.pool import Pool

_NO_VERSION = "none"  # The phrases alone read the text.
_SCREENINGS = {priority: metrics.SCREENINGS.labels(priority) for priority in PRIORITIES}


class Interviews(BaseModel, frozen=True):
    """One block, from which the supervisor works out the drift of all workers together."""

    version: str
    distribution: Distribution
    fitted_on: Distribution | None


class _Kind(NamedTuple):
    """Each has blocks of its own: one interview among 19 questionnaires would not be hidden."""

    version: str
    has_priority: bool
    has_interview: bool


class _Person(NamedTuple):
    priority: Priority | None
    flags: list[Flag]
    interview: Assessment | None


class ResultCounter:
    def __init__(self, text: Pool, shadow: TextShadow) -> None:
        self._pool, self._shadow = text, shadow
        self._of_version = cache(self._new_counter)
        self._block = cache(self._new_block)
        self._without_text = Block(_count_priorities)
        self._finished: list[Interviews] = []

    def counting(
        self, write: Callable[[Screened, Any, Language], Priority | None]
    ) -> Callable[[Screened, Any, Language], None]:
        """`write` fills in a response, and gives its priority if it has one."""

        def write_and_count(screened: Screened, response: Any, language: Language) -> None:
            priority = write(screened, response, language)
            if screened.person.is_probe:
                return
            if screened.texts:
                self._count(screened, priority)
            elif priority:
                self._without_text.add(priority)

        return write_and_count

    def take_finished(self) -> list[Interviews]:
        """The blocks that have filled since it was last asked."""
        finished = self._finished.copy()
        self._finished.clear()
        return finished

    def _count(self, screened: Screened, priority: Priority | None) -> None:
        versions = [each.version for each in screened.readings()]
        version = versions[0] if all(versions) else _NO_VERSION
        interview = screened.texts.get("interview") if version != _NO_VERSION else None
        kind = _Kind(version, bool(priority), bool(interview))
        block = self._block(kind)
        if version != _NO_VERSION:
            self._shadow.offer(screened, kind, starts_block=not block.people)
        flags = [flag for part in screened.texts.values() for flag in part.assessment.flags]
        block.add(_Person(priority, flags, interview.assessment if interview else None))

    def _new_block(self, kind: _Kind) -> Block[_Person]:
        return Block(self._of_version(kind.version).publish)

    def _new_counter(self, label: str) -> "_VersionCounter":
        known = (version for _, version in self._pool.up() if version.label == label)
        fitted_on = next((version.calibration.fitted_on for version in known), None)
        return _VersionCounter(label, fitted_on, self._finished)


class _VersionCounter:
    def __init__(
        self, label: str, fitted_on: Distribution | None, finished: list[Interviews]
    ) -> None:
        self._label, self._fitted_on, self._finished = label, fitted_on, finished
        # A block may hold only one estimate, so estimates wait for those of further blocks.
        self._estimated = Block(self._publish_estimates)
        self._published_scores: list[list[float]] = []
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

    def publish(self, people: list[_Person]) -> None:
        _count_priorities(person.priority for person in people if person.priority)
        self._read.inc(len(people))
        for person in people:
            for flag in person.flags:
                self._flags[flag.kind, flag.source].inc()
            for source in {flag.source for flag in person.flags}:
                self._flagged[source].inc()
        if interviews := [person.interview for person in people if person.interview]:
            self._publish_interviews(interviews)

    def _publish_interviews(self, people: list[Assessment]) -> None:
        self._assessed.inc(len(people))
        for person in people:
            if person.abstention:
                self._abstentions[person.abstention.reason].inc()
        self._estimated.extend(person for person in people if person.estimates)
        scores, self._published_scores = self._published_scores, []
        distribution = Distribution.counting(map(_fit, people), scores)
        self._unfamiliar.inc(distribution.scope[Fit.UNFAMILIAR])
        self._finished.append(
            Interviews(version=self._label, distribution=distribution, fitted_on=self._fitted_on)
        )

    def _publish_estimates(self, people: list[Assessment]) -> None:
        for estimates in (person.estimates or () for person in people):
            self._published_scores.append([estimate.score for estimate in estimates])
            for scale, estimate in enumerate(estimates):
                self._scores[scale].observe(estimate.score)
                if estimate.screen_positive:
                    self._positive[scale].inc()


def _fit(person: Assessment) -> Fit:
    if not person.estimates:
        return Fit.NO_ESTIMATE
    return Fit.UNFAMILIAR if Caution.UNFAMILIAR_TEXT in person.cautions else Fit.FAMILIAR


def _count_priorities(people: Iterable[Priority]) -> None:
    for priority, count in Counter(people).items():
        _SCREENINGS[priority].inc(count)
