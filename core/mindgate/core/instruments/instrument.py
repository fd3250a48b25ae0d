"""What a questionnaire is. An answer is always its own code, as marked and before any reversal."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

Wording = Mapping[str, str]  # by language: "en" and "zh". Both are empty where there is none.


class Code(NamedTuple):
    """A concept in a terminology, which `system` names as FHIR does."""

    system: str
    code: str


@dataclass(frozen=True)
class Label:
    """One of the answers that an item offers."""

    text: Wording
    also: tuple[str, ...]  # what other editions call it
    codes: tuple[Code, ...]  # the first is the one to write
    points: int  # after any reversal


@dataclass(frozen=True)
class Item:
    text: Wording
    about: Wording  # the text or, for an alert item that has none, its topic
    codes: tuple[Code, ...]
    options: Mapping[int, Label]  # by answer
    alerts: tuple[int, ...]  # the answers that are urgent whatever the score, from the mildest
    grave: tuple[int, ...]  # those of them that rank with a plan or an act
    optional: bool  # not asked of everybody
    origin: tuple[str, int]  # its id and number in the form that it was first part of

    @cached_property
    def span(self) -> tuple[int, int]:
        """Its fewest and most points."""
        points = [label.points for label in self.options.values()]
        return min(points), max(points)

    @property
    def alert_from(self) -> int | None:
        return self.alerts[0] if self.alerts else None

    def label(self, answer: int) -> Wording:
        return {key: text or str(answer) for key, text in self.options[answer].text.items()}

    def gravest(self, answers: Iterable[int]) -> int:
        """The most urgent, or else the highest."""
        return max(answers, key=lambda a: (self.alerts.index(a) if a in self.alerts else -1, a))


@dataclass(frozen=True, eq=False)  # hashed by identity, which makes it a quick cache key
class Scale:
    name: str
    title: Wording
    items: tuple[int, ...]
    spans: tuple[tuple[int, int], ...]  # of each item's points
    multiplier: float
    rounds_down: bool  # or else half up
    is_mean: bool
    bands: tuple[str, ...]  # from the mildest
    cutoffs: tuple[float, ...]  # the lowest score of each band but the first
    follow_up: str  # the mildest band that calls for it
    max_prorated: int  # how many items may be missing from a score
    estimated_from: int | None  # the fewest answers from which a model may estimate the band
    reliable_change: float | None  # in points, or more
    codes: tuple[Code, ...]

    @cached_property
    def min_score(self) -> float:
        return self.score(sum(low for low, _ in self.spans), len(self.items), len(self.items))

    @cached_property
    def max_score(self) -> float:
        return self.score(sum(top for _, top in self.spans), len(self.items), len(self.items))

    @cached_property
    def follow_up_from(self) -> float:
        return self.cutoffs[self.bands.index(self.follow_up) - 1]

    @cached_property
    def _ratio(self) -> tuple[int, int]:
        return Fraction(str(self.multiplier)).as_integer_ratio()

    def score(self, points: int, answered: int, asked: int) -> float:
        """What so many answers' points stand for: a whole number, or a mean to two decimals."""
        if self.is_mean:
            return (200 * points + answered) // (2 * answered) / 100
        above, below = self._ratio[0] * asked * points, self._ratio[1] * answered
        return above // below if self.rounds_down else (2 * above + below) // (2 * below)

    def rank(self, score: float) -> int:
        """The place of a score's band in `bands`."""
        return bisect_right(self.cutoffs, score)

    def band(self, score: float) -> str:
        return self.bands[self.rank(score)]


@dataclass(frozen=True, eq=False)
class Instrument:
    id: str
    name: str
    title: Wording
    prompt: Wording
    items: Mapping[int, Item]  # by number, from 1
    unscored: tuple[Item, ...]  # questions that follow on the form, and that no request holds
    scales: tuple[Scale, ...]
    bands: Mapping[str, Wording]  # from the mildest
    min_age: int
    max_age: int | None
    youth_form: str  # the id of its version for those too young for it, if it has one
    min_seconds: float  # less than this is too fast for the items to have been read
    codes: tuple[Code, ...]
    sources: Mapping[str, str]  # by rule
    site: str  # whose file it is, unless it is ours
    definition: str  # its file as JSON, from which a client makes the same instrument

    @cached_property
    def answers(self) -> range:
        """Those that any item offers."""
        offered = [answer for item in self.items.values() for answer in item.options]
        return range(min(offered), max(offered) + 1)

    @cached_property
    def labels(self) -> tuple[Label, ...]:
        """The first item's, which most forms' other items share."""
        return tuple(self.items[1].options.values())

    @cached_property
    def required(self) -> tuple[int, ...]:
        return tuple(number for number, item in self.items.items() if not item.optional)

    @cached_property
    def long_forms(self) -> tuple[str, ...]:
        """The ids of the forms that it takes items from."""
        return tuple(sorted({item.origin[0] for item in self.items.values()} - {self.id}))

    @cached_property
    def alert_items(self) -> Mapping[int, tuple[int, ...]]:
        """The urgent answers of each item that has any."""
        return {number: item.alerts for number, item in self.items.items() if item.alerts}

    def alerts(self, answers: Mapping[int, int]) -> list[int]:
        """The items whose answers a person must see today."""
        return [item for item, urgent in self.alert_items.items() if answers.get(item) in urgent]


def is_held(short: Instrument, others: Iterable[Instrument]) -> bool:
    """Whether longer ones among `others` have all of its items."""
    longer = (each for each in others if len(each.items) > len(short.items))
    origins = {item.origin for each in longer for item in each.items.values()}
    return all(item.origin in origins for item in short.items.values())
