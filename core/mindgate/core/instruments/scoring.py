"""All that arithmetic can say about a form, for any instrument."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, lru_cache
from itertools import repeat
from operator import itemgetter
from typing import Any

from mindgate.core.instruments.instrument import Instrument, Scale

# A row has a byte for each item, and is several times quicker than a dict. The byte is the answer
# less the instrument's lowest, or else this.
BLANK = 255


class Basis(IntEnum):
    """Numbered as in the contract."""

    SCORED = 1
    PRORATED = 2
    MODEL_ESTIMATE = 3
    INSUFFICIENT = 4


class Verdict(IntEnum):
    """Numbered as in the contract."""

    IMPROVED = 1
    WORSENED = 2
    NO_RELIABLE_CHANGE = 3


@dataclass(frozen=True, eq=False)
class Tally:
    """One scale of one form."""

    scale: Scale
    basis: Basis
    answered: int
    score: float | None
    min_score: float  # whatever the missing answers would have been
    max_score: float
    candidates: tuple[int, ...]  # the ranks of the bands that remain possible

    @property
    def band(self) -> str | None:
        """The score's band or, without a score, the one that every completion reaches."""
        return self.scale.bands[self.candidates[0]] if len(self.candidates) == 1 else None

    @property
    def needs_follow_up(self) -> bool:
        return (self.min_score if self.score is None else self.score) >= self.scale.follow_up_from

    def likeliest(self, probabilities: Sequence[float]) -> int:
        """The rank of the likeliest candidate, given a model's probability for each band."""
        return max(self.candidates, key=probabilities.__getitem__)


def score(instrument: Instrument, answers: Mapping[int, int]) -> list[Tally]:
    """A tally for each scale, from valid answers by item number."""
    return score_row(instrument, as_row(instrument, answers))


def as_row(instrument: Instrument, answers: Mapping[int, int]) -> bytes:
    if lowest := instrument.answers.start:
        answers = {item: answer - lowest for item, answer in answers.items()}
    return bytes(map(answers.get, instrument.items, repeat(BLANK)))


def as_answers(instrument: Instrument, row: bytes) -> dict[int, int]:
    return {item: instrument.answers[byte] for item, byte in enumerate(row, 1) if byte != BLANK}


def score_row(instrument: Instrument, row: bytes) -> list[Tally]:
    tallies, has_gaps = [], BLANK in row
    for scale, pick in _pickers(instrument):
        if pick is None:
            tallies.append(_by_points(instrument, scale, row))
            continue
        given = pick(row)
        missing = given.count(BLANK) if has_gaps else 0
        tallies.append(tally(scale, len(given) - missing, sum(given) - missing * BLANK))
    return tallies


@cache
def _pickers(instrument: Instrument) -> list[tuple[Scale, Callable[[bytes], Any] | None]]:
    """What takes a scale's bytes from a row, where they are its points and its items are alike."""

    def picker(scale: Scale) -> Callable[[bytes], Any] | None:
        items, plain = [instrument.items[number] for number in scale.items], [*instrument.answers]
        is_plain = plain[0] == 0 and all(
            [*item.options] == plain == [label.points for label in item.options.values()]
            and not item.optional
            for item in items
        )
        # For one index, itemgetter gives no sequence.
        return itemgetter(*(n - 1 for n in scale.items)) if is_plain and items[1:] else None

    return [(scale, picker(scale)) for scale in instrument.scales]


def _by_points(instrument: Instrument, scale: Scale, row: bytes) -> Tally:
    points, gaps, lowest = [], [], instrument.answers.start
    for number in scale.items:
        item, byte = instrument.items[number], row[number - 1]
        if byte != BLANK:
            points.append(item.options[lowest + byte].points)
        elif not item.optional:
            gaps.append(item.span)
    return tally(scale, len(points), sum(points), tuple(sorted(gaps)))


@lru_cache(maxsize=1 << 15)  # a scale's whole table has a few hundred entries, as a rule
def tally(
    scale: Scale, answered: int, total: int, gaps: tuple[tuple[int, int], ...] | None = None
) -> Tally:
    """Scores a scale from its answers' count and points, and the span of each item it lacks."""
    gaps = scale.spans[answered:] if gaps is None else gaps
    asked = answered + len(gaps)
    low, high = (scale.score(total + sum(gap[end] for gap in gaps), asked, asked) for end in (0, 1))
    if len(gaps) <= scale.max_prorated:
        points = scale.score(total, answered, asked)
        basis = Basis.PRORATED if gaps else Basis.SCORED
        return Tally(scale, basis, answered, points, low, high, (scale.rank(points),))
    estimable = scale.estimated_from is not None and answered >= scale.estimated_from
    basis = Basis.MODEL_ESTIMATE if estimable else Basis.INSUFFICIENT
    possible = range(scale.rank(low), scale.rank(high) + 1)
    return Tally(scale, basis, answered, None, low, high, tuple(possible))


def prorate(scale: Scale, answered: int, total: int) -> float:
    """The score that `answered` items summing to `total` stand for."""
    return scale.score(total, answered, len(scale.items))


def change(scale: Scale, previous: float, current: float) -> Verdict | None:
    """None for a scale whose reliable change is not known."""
    if scale.reliable_change is None:
        return None
    if round(abs(current - previous), 2) < scale.reliable_change:
        return Verdict.NO_RELIABLE_CHANGE
    return Verdict.WORSENED if current > previous else Verdict.IMPROVED
