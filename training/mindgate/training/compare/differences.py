"""Two versions' outcomes for the same people, as tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mindgate.models.calibration import INSTRUMENTS
from mindgate.models.comparison import Outcome, Sign, changes, shifts
from mindgate.training.results import Table

_GROUPS = {
    "flags": "Flag",
    "priorities": "Priority",
    "screens": "Positive screen",
    "bands": "Estimated band",
    "abstentions": "No estimate",
}
_URGENT, _FOLLOW_UP = Sign("priorities", "urgent"), Sign("priorities", "follow_up")


class ChangedPerson(NamedTuple):
    name: str
    is_missed: bool  # whether the new version drops a flag or a positive screen, or their follow-up
    lost: list[str]
    gained: list[str]
    estimates: list[str]


@dataclass(frozen=True)
class Comparison:
    old_name: str
    new_name: str
    people: Sequence[str]
    old: Sequence[Outcome]
    new: Sequence[Outcome]

    def tables(self) -> dict[str, Table]:
        return {"counts": self._counts(), "shifts": self._shifts()}

    def changed(self) -> list[ChangedPerson]:
        """Those whom the new version would miss come first, and lost flags first among them."""
        found = []
        for name, old, new in zip(self.people, self.old, self.new, strict=True):
            lost, gained = old.signs - new.signs, new.signs - old.signs
            if lost or gained:
                grave = any(sign.group == "flags" or sign == _URGENT for sign in lost)
                is_dropped = _FOLLOW_UP in lost and _URGENT not in gained
                is_missed = grave or is_dropped or any(sign.group == "screens" for sign in lost)
                scores = [f"{_score(old, i)} → {_score(new, i)}" for i in range(len(INSTRUMENTS))]
                person = ChangedPerson(name, is_missed, _named(lost), _named(gained), scores)
                found.append((not grave, not is_missed, person))
        return [person for *_, person in sorted(found, key=lambda each: each[:2])]

    def pairs(self, scale: int) -> list[tuple[float, float]]:
        """The old and the new estimate, for those who got both."""
        both = zip(self.old, self.new, strict=True)
        scored = ((a.estimates, b.estimates) for a, b in both if a.estimates and b.estimates)
        return [(before[scale].score, after[scale].score) for before, after in scored]

    def _counts(self) -> Table:
        counts = Counter(each for pair in map(changes, self.old, self.new) for each in pair)
        rows = []
        for sign in _ordered({sign for sign, _ in counts}):
            kept, lost, gained = counts[sign, "kept"], counts[sign, "lost"], counts[sign, "gained"]
            figures = (kept + lost, kept + gained, lost, gained)
            rows.append([_name(sign), *(f"{figure:,}" for figure in figures)])
        title = f"From {self.old_name} to {self.new_name}"
        return Table(
            title, [f"Of {len(self.people):,} people", "Old", "New", "Lost", "Gained"], rows
        )

    def _shifts(self) -> Table:
        moved, rows = [*filter(None, map(shifts, self.old, self.new))], []
        for instrument in INSTRUMENTS if moved else ():
            points = np.array([each[instrument.id] for each in moved])
            figures = (points.mean(), *np.quantile(points, (0.05, 0.95)), max(points, key=abs))
            rows.append([instrument.name, *(f"{figure:+z.2f}" for figure in figures)])
        header = [f"{len(moved):,} with both", "Mean", "5th centile", "95th centile", "Largest"]
        return Table("Points that an estimate moves", header, rows)


def _ordered(signs: set[Sign] | frozenset[Sign]) -> list[Sign]:
    return sorted(signs, key=lambda sign: ([*_GROUPS].index(sign.group), sign.name))


def _name(sign: Sign) -> str:
    return f"{_GROUPS[sign.group]}: {sign.name.replace('_', ' ')}"


def _named(signs: frozenset[Sign]) -> list[str]:
    return [*map(_name, _ordered(signs))]


def _score(outcome: Outcome, scale: int) -> str:
    return f"{outcome.estimates[scale].score:.1f}" if outcome.estimates else "–"
