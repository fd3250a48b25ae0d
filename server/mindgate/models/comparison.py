"""What differs for one person between two versions, for shadowing and `mindgate compare`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from mindgate.core import triage
from mindgate.core.instruments import DASS21, score_row
from mindgate.models import dass21
from mindgate.models.calibration import SCALES, Estimate
from mindgate.models.text import Assessment

Change = Literal["kept", "lost", "gained"]


class Sign(NamedTuple):
    """Something that a result has or lacks, such as a flag of one kind."""

    group: Literal["flags", "priorities", "screens", "abstentions", "bands"]
    name: str


class Outcome(NamedTuple):
    signs: frozenset[Sign]
    estimates: Sequence[Estimate] = ()  # PHQ-9 and GAD-7, if they were given


def text_outcome(priority: triage.Priority, parts: Mapping[str, Assessment]) -> Outcome:
    signs = {Sign("priorities", priority)}
    signs |= {Sign("flags", f.kind.name.lower()) for part in parts.values() for f in part.flags}
    interview = parts.get("interview", Assessment(()))  # Other text is given no estimate.
    if interview.abstention:
        signs.add(Sign("abstentions", interview.abstention.reason.name.lower()))
    estimates = interview.estimates or ()
    by_scale = zip(SCALES, estimates, strict=False)
    signs |= {Sign("screens", scale) for scale, each in by_scale if each.screen_positive}
    return Outcome(frozenset(signs), estimates)


def needs_cnn(row: bytes) -> bool:
    """No version can change the result of any other DASS-21 form."""
    return any(map(dass21.is_needed, score_row(DASS21, row)))


def form_outcome(row: bytes, probabilities: Iterable[Sequence[float]]) -> Outcome:
    """The bands that the CNN chose, and the priority that this form alone would give."""
    tallies = score_row(DASS21, row)
    ranks = [*map(dass21.interpret, tallies, probabilities)]
    form = triage.Form(DASS21, row, tallies, ranks, [None] * len(tallies))
    signs = {Sign("priorities", triage.triage(triage.Evidence([form])).priority)}
    for tally, rank in zip(tallies, ranks, strict=True):
        if rank is not None and dass21.is_needed(tally):
            signs.add(Sign("bands", f"{tally.scale.name}_{tally.scale.bands[rank]}"))
    return Outcome(frozenset(signs))


def changes(old: Outcome, new: Outcome) -> Iterator[tuple[Sign, Change]]:
    for sign in sorted(old.signs | new.signs):
        yield sign, "gained" if sign not in old.signs else "kept" if sign in new.signs else "lost"


def shifts(old: Outcome, new: Outcome) -> dict[str, float]:
    """Points by which each estimate moves, where both versions give one."""
    pairs = zip(SCALES, old.estimates, new.estimates, strict=False)
    return {scale: after.score - before.score for scale, before, after in pairs}
