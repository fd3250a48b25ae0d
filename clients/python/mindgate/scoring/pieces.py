"""Cuts a person's words into requests within the server's limits, and puts their flags back."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from mindgate.client import RiskFlag
from mindgate.core.limits import MAX_ANSWERS, MAX_CHARACTERS
from mindgate.scoring.outcome import Flagged
from mindgate.tables import TextCell

# Where an overlong answer is cut, this much is sent twice, so that no phrase is cut in half.
_OVERLAP = 200


class Piece(NamedTuple):
    answer: TextCell
    start: int
    text: str


def parts(answers: list[TextCell]) -> list[list[Piece]]:
    """One part, for all but a few people."""
    found: list[list[Piece]] = []
    room = 0
    for answer in answers:
        for start in range(0, max(len(answer.text) - _OVERLAP, 1), MAX_CHARACTERS - _OVERLAP):
            text = answer.text[start : start + MAX_CHARACTERS]
            size = len(text) + len(answer.question)
            if size > room or len(found[-1]) == MAX_ANSWERS:
                found.append([])
                room = MAX_CHARACTERS
            found[-1].append(Piece(answer, start, text))
            room -= size
    return found


def gather(flags: Iterable[tuple[Piece, RiskFlag]]) -> list[Flagged]:
    by_answer: defaultdict[TextCell, list[tuple[int, RiskFlag]]] = defaultdict(list)
    for piece, flag in flags:
        by_answer[piece.answer].append((piece.start, flag))
    found = []
    for answer, own in by_answer.items():
        own.sort(key=lambda pair: pair[1].strength, reverse=True)
        spans = [(at + flag.span.start, at + flag.span.end) for at, flag in own if flag.span]
        kinds = tuple(dict.fromkeys(flag.kind for _, flag in own))
        found.append(Flagged(answer, _merged(spans), kinds, own[0][1].strength))
    return found


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
