"""New sentences from parts of labelled ones. The teacher's verdicts show which words matter."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

_CLAUSE = re.compile(r"[^，,。！？!?；; ]+[，,。！？!?；; ]*")
_TRIES = 10  # for each case
_JOINT = 2  # characters
_LONGEST_GRAFT = 40  # characters. The teacher reads two short texts in the time of a long one.


def recombined(cases: Sequence[str], rng: random.Random) -> Iterator[str]:
    """A clause or two of a case, alone or before a clause of another."""
    for _ in range(_TRIES * len(cases)):
        first, second = (_CLAUSE.findall(rng.choice(cases)) or [""] for _ in range(2))
        start = rng.randrange(len(first))
        piece = "".join(first[start : start + rng.randint(1, 2)])
        if len(first) > 1 and rng.random() < 0.5:
            yield piece
        else:
            yield f"{piece.rstrip('，,。 ')}，{rng.choice(second)}"


def grafted(cases: Sequence[str], rng: random.Random) -> Iterator[str]:
    """One case's start and another's end, joined where both have the same two characters.

    So it reads fairly well: 我想把作业写完 and 想把他推下楼 give 我想把他推下楼.
    """
    short = [case for case in cases if _JOINT < len(case) <= _LONGEST_GRAFT]
    ends = defaultdict(list)
    for case in short:
        for at in range(len(case) - _JOINT + 1):
            ends[case[at : at + _JOINT]].append(case[at:])
    seen = set(short)
    for _ in range(_TRIES * len(short)):
        case = rng.choice(short)
        at = rng.randrange(1, len(case) - _JOINT + 1)
        graft = case[:at] + rng.choice(ends[case[at : at + _JOINT]])
        if graft not in seen and len(graft) <= _LONGEST_GRAFT:
            seen.add(graft)
            yield graft
