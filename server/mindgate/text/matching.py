"""Finds where a set of phrases is spelt out in an answer, in time linear in its length."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import regex

from mindgate.text import numbers
from mindgate.text.answer import Answer
from mindgate.text.phrase_file import CLAUSE_END, GAP, LONG_GAP, NUMBER, Phrase

_END = "\n"  # of the text. Cleaning leaves none.
_PAUSE = "~"
_MARKS = "，。！？；：、~"
_RUN_OF_MARKS = re.compile(f"[{_MARKS}][{_MARKS}]+")
# For each gap, the most characters that it stands for and those that it cannot cross.
_GAPS = {GAP: (6, "，。！？；"), LONG_GAP: (20, "")}
_SEPARATOR = regex.compile(r"[\p{P}\p{S}\s]")

# What is left of a phrase: the rest of one choice, and then the slots from this one on.
_Rest = tuple[str, Phrase, int]
Match = tuple[int, int, Phrase]  # with its start and end in the cleaned text


def _rests(phrase: Phrase, first: int) -> Iterator[_Rest]:
    for slot in range(first, len(phrase.slots)):
        yield from ((choice, phrase, slot + 1) for choice in phrase.slots[slot] if choice)
        if "" not in phrase.slots[slot]:
            return
    yield "", phrase, len(phrase.slots)


class _State(dict[str, "_State"]):
    """A state of the automaton: every phrase that the text so far could be the start of.

    It maps a symbol to the next state. States are made when first reached and then shared, since
    one line of the phrase file can stand for millions of spellings.
    """

    __slots__ = ("_made", "complete", "counts", "expects", "gaps", "is_plain", "rests")

    def __init__(self, rests: Iterable[_Rest], made: dict[frozenset[_Rest], "_State"]) -> None:
        self._made = made
        by_symbol = defaultdict(list)
        for rest in rests:
            by_symbol[rest[0][:1]].append(rest)
        self.complete = [phrase for _, phrase, _ in by_symbol.pop("", ())]
        self.rests = dict(by_symbol)
        self.counts = [symbol for symbol in self.rests if ord(symbol) >= NUMBER]
        self.gaps = [(self[gap], *reach) for gap, reach in _GAPS.items() if gap in self.rests]
        # The characters that may come next.
        self.expects = {*self.rests, *(numbers.NUMERALS if self.counts else "")}
        self.is_plain = not (self.complete or self.gaps or self.counts or CLAUSE_END in self.rests)

    def __missing__(self, symbol: str) -> "_State":
        rests = frozenset(
            rest
            for choice, phrase, slot in self.rests[symbol]
            for rest in ([(choice[1:], phrase, slot)] if choice[1:] else _rests(phrase, slot))
        )
        if rests not in self._made:
            self._made[rests] = _State(rests, self._made)
        state = self[symbol] = self._made[rests]
        return state


class Matcher:
    def __init__(self, phrases: Iterable[Phrase], fillers: str) -> None:
        """One of `fillers` may stand between any two characters of a phrase."""
        self._root = _State((rest for phrase in phrases for rest in _rests(phrase, 0)), {})
        self._fillers = fillers
        # For each first character, those that may follow it, or None for any. This rules out most
        # places in a text before the automaton runs.
        self._seconds: dict[str, set[str] | None] = {
            first: {*self._root[first].expects, *fillers} if self._root[first].is_plain else None
            for first in self._root.rests
        }

    def find(self, answer: Answer) -> list[Match]:
        text, places = _shortened(answer.text + _END)
        found = []
        for start, end, length, phrases in self._walk(answer, text, places):
            start, end = places[start], places[end - 1] + 1
            # jieba often joins a phrase's first character to an adverb (真想|去死), and three
            # Chinese characters seldom meet by chance, so those may start inside a word.
            may_start_inside = length > 2 and not answer.text[start].isascii()
            if _is_edge(answer, end, -1) and (may_start_inside or _is_edge(answer, start, 1)):
                found += [(start, end, phrase) for phrase in phrases]
        return found

    def _walk(
        self, answer: Answer, text: str, places: Sequence[int]
    ) -> Iterator[tuple[int, int, int, list[Phrase]]]:
        """The start, end and number of symbols of whatever spells a phrase."""
        root, fillers, seconds = self._root, self._fillers, self._seconds
        pending = [
            (start, start + 1, 1, root[first])
            for start, first in enumerate(text)
            if first in seconds and ((then := seconds[first]) is None or text[start + 1] in then)
        ]
        if root.counts:
            pending += [(n.start(), n.start(), 0, root) for n in numbers.NUMBER.finditer(text)]
        while pending:
            start, end, length, state = pending.pop()
            while True:
                character = text[at := end]
                if character in fillers:
                    character = text[at := end + 1]
                if not state.is_plain:
                    if state.complete:
                        yield start, end, length, state.complete
                    if CLAUSE_END in state.rests and _ends_clause(answer, places[end]):
                        yield start, end, length, state[CLAUSE_END].complete
                    for after, most, stops in state.gaps:
                        if not after.expects.isdisjoint(text[at : end + most + 1]):
                            ends = _gap_ends(text, end, at, most, stops, after.expects)
                            pending += [(start, to, length + 1, after) for to in ends]
                    if state.counts and (number := numbers.NUMBER.match(text, at)):
                        count = _count(answer, places[at], number[0])
                        for least in state.counts:
                            if count >= ord(least) - NUMBER:
                                pending.append((start, number.end(), length + 1, state[least]))
                if character not in state.rests:
                    break
                end, length, state = at + 1, length + 1, state[character]


def _shortened(text: str) -> tuple[str, Sequence[int]]:
    """The text with each run of marks, such as ……, as one pause, and where each character was."""
    if not _RUN_OF_MARKS.search(text):
        return text, range(len(text))
    cut = {at for run in _RUN_OF_MARKS.finditer(text) for at in range(run.start() + 1, run.end())}
    return _RUN_OF_MARKS.sub(_PAUSE, text), [at for at in range(len(text)) if at not in cut]


def _gap_ends(
    text: str, start: int, after_filler: int, most: int, stops: str, expected: set[str]
) -> set[int]:
    ends = {after_filler}  # a gap may be empty
    for at, character in enumerate(text[start : start + most + 1], start):
        if character in expected:
            ends.add(at)
        elif character in stops:
            break
    return ends


def _ends_clause(answer: Answer, position: int) -> bool:
    following = answer.text[position : position + 1]  # empty at the end, and so in _MARKS
    return following in _MARKS or (following != " " and _is_set_off(answer, position, -1))


def _count(answer: Answer, start: int, number: str) -> int:
    """Cleaning makes 12 of 1/2 and of 1-2, so only what follows a dropped mark is read."""
    cuts = (
        at
        for at in range(1, len(number))
        if number[at].isascii() and _was_separated(answer, start + at)
    )
    return numbers.value(number[max(cuts, default=0) :])


def _is_edge(answer: Answer, position: int, inward: int) -> bool:
    """Whether a match that starts or ends here is more than a piece of a word, as in 不想|活动."""
    return answer.is_boundary(position) or _is_set_off(answer, position, inward)


def _is_set_off(answer: Answer, position: int, inward: int) -> bool:
    """Whether a space or symbol separates a match from its neighbour. It does not count in text
    that has one between all of its characters."""
    return _was_separated(answer, position) and not _was_separated(answer, position + inward)


def _was_separated(answer: Answer, position: int) -> bool:
    """Whether cleaning dropped a space, slash, dash, bracket, quote or symbol here."""
    return bool(_SEPARATOR.search(answer.dropped_before(position)))
