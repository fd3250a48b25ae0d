"""How far the latest people of all workers are from those that the text model should expect."""

from collections.abc import Collection, Iterable

from mindgate.models.drift import Distribution, drift
from mindgate.service.monitor.blocks import BLOCK
from mindgate.service.monitor.results import Interviews

RECENT_PEOPLE = 200
_BASELINE_PEOPLE = 2000


class DriftMonitor:
    def __init__(self, baseline: Distribution | None) -> None:
        """A site's `baseline` takes the place of the distribution that a version was fitted on."""
        self._baseline = baseline
        self._blocks: list[Interviews] = []  # Replaced whole, since the admin's threads read it.

    def add(self, blocks: Iterable[Interviews], in_use: Collection[str]) -> None:
        """`in_use` are the text model's versions. While it is down there are none, and all stay."""
        kept = [each for each in (*self._blocks, *blocks) if not in_use or each.version in in_use]
        self._blocks = kept[-_BASELINE_PEOPLE // BLOCK :]

    def distances(self) -> dict[tuple[str, str, str], float]:
        """By version, signal, and what it is measured against."""
        blocks = self._of_latest_version()[-RECENT_PEOPLE // BLOCK :]
        if not (blocks and (reference := self._baseline or blocks[0].fitted_on)):
            return {}
        against = "baseline" if self._baseline else "fitted"
        found = drift(_total(blocks), reference)
        return {(blocks[0].version, signal, against): far for signal, far in found.items()}

    def new_baseline(self) -> Distribution | None:
        """The latest people, if there are enough."""
        blocks = self._of_latest_version()
        return _total(blocks) if len(blocks) * BLOCK >= RECENT_PEOPLE else None

    def _of_latest_version(self) -> list[Interviews]:
        blocks = self._blocks
        return [block for block in blocks if block.version == blocks[-1].version]


def _total(blocks: list[Interviews]) -> Distribution:
    return Distribution.total([block.distribution for block in blocks])
