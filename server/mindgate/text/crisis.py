"""Finds listed phrases of suicide, self-harm, violence and pleas for help in an answer."""

from collections.abc import Set
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

from mindgate.text.answer import Answer
from mindgate.text.matching import Matcher
from mindgate.text.phrase_file import Phrase, Role, read_phrases
from mindgate.text.risk import RiskKind

SHIPPED = Path(__file__).with_name("crisis_phrases.txt")
_FILLERS = " ~、，。"  # typed inside a word to get it past a filter
# For each place in the cleaned text that phrases cover: their kinds, each with its top gravity.
Covered = dict[int, dict[RiskKind, int]]


class Hit(NamedTuple):
    start: int  # in the caller's text
    end: int
    kind: RiskKind
    gravity: int


@dataclass(frozen=True)
class Phrases:
    matchers: dict[Role, Matcher]
    # The site's harmless expressions alone. The shipped ones rely on the model to catch their
    # exceptions, so they must not quiet it.
    site_harmless: Matcher | None = None

    def find(self, answer: Answer) -> list[Hit]:
        """In order. Phrases of one kind that overlap make one hit, as grave as the gravest."""
        found = self.matchers[Role.FLAGS].find(answer)
        if not found:
            return []
        excused, raised, lowered = (
            _covered(self.matchers[role], answer)
            for role in (Role.HARMLESS, Role.RAISES, Role.LOWERS)
        )
        hits = []
        for start, end, phrase in found:
            kind, ends = phrase.kind, (start, end - 1)
            if not any(kind in excused.get(at, ()) for at in ends):
                gravity = max(phrase.gravity, *(raised.get(at, {}).get(kind, 0) for at in ends))
                denied = any(kind in lowered.get(at, ()) for at in ends)
                hits.append(Hit(*answer.original_span(start, end), kind, 1 if denied else gravity))
        return _merged(hits)

    def excused(self, answer: Answer, mentioned: Set[RiskKind]) -> dict[int, set[RiskKind]]:
        """By place, the kinds for which the model should read the answer without it.

        A denial counts only for a kind that a phrase has `mentioned`, so it never costs a flag.
        """
        harmless = _covered(self.site_harmless, answer) if self.site_harmless else {}
        places = {at: set(kinds) for at, kinds in harmless.items()}
        for at, kinds in _covered(self.matchers[Role.LOWERS], answer).items() if mentioned else ():
            if denied := kinds.keys() & mentioned:
                places.setdefault(at, set()).update(denied)
        return places


def load_phrases(extra: Path | None = None) -> Phrases:
    """The shipped phrases, and those in a site's own file."""
    own = read_phrases(extra) if extra else []
    phrases = read_phrases(SHIPPED) + own
    has_harmless = any(phrase.role is Role.HARMLESS for phrase in own)
    return Phrases(
        {role: _matcher(phrases, role) for role in Role},
        _matcher(own, Role.HARMLESS) if has_harmless else None,
    )


def _matcher(phrases: list[Phrase], role: Role) -> Matcher:
    # Punctuation breaks what takes a flag away: 想死你了 is harmless, and 想死，你了… is not.
    fillers = " " if role in (Role.HARMLESS, Role.LOWERS) else _FILLERS
    return Matcher((phrase for phrase in phrases if phrase.role is role), fillers)


def _covered(matcher: Matcher, answer: Answer) -> Covered:
    covered: Covered = {}
    for start, end, phrase in matcher.find(answer):
        for_all = phrase.role is Role.HARMLESS and not phrase.under_heading
        for at, kind in product(range(start, end), RiskKind if for_all else [phrase.kind]):
            kinds = covered.setdefault(at, {})
            kinds[kind] = max(phrase.gravity, kinds.get(kind, 0))
    return covered


def _merged(hits: list[Hit]) -> list[Hit]:
    merged: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: (hit.kind, hit.start)):
        if merged and (last := merged[-1]).kind == hit.kind and hit.start < last.end:
            merged[-1] = last._replace(
                end=max(last.end, hit.end), gravity=max(last.gravity, hit.gravity)
            )
        else:
            merged.append(hit)
    return sorted(merged)
