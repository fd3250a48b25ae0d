"""A labelled stretch of text, and the two notations that hold the model-made labels.

Written text carries its labels inline, as in `{S1}我姐[sleep@ 睡不着]`. A real sentence is not in
the repository, so its labels stand under its digest, as in `9f2c41d07a6b 1 S1 2-5:sleep@`.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from mindgate.models.findings import SYMPTOMS, Status
from mindgate.text.risk import RiskKind

UNKNOWN = -1
UNGRADED = 9  # a risk whose gravity is not known
Gravities = tuple[float, ...]  # for each RiskKind: UNKNOWN, 0 for no risk, 1 to 3, or UNGRADED
NO_RISK, RISK_UNKNOWN = (0,) * len(RiskKind), (UNKNOWN,) * len(RiskKind)

_KINDS = "SHRV"  # suicide or self-harm, harm by others, request for help, violence to others
_STATUSES = dict(zip("+-<@", Status, strict=True))
_SYMPTOM = f"({'|'.join(SYMPTOMS)})([-+<@])"
_INLINE_MARK = re.compile(rf"\[{_SYMPTOM} ([^\[\]]+)\]")
_INLINE_RISK = re.compile(rf"\{{((?:[{_KINDS}][1-3]?)+)\}}")
_SENTENCE = re.compile(r"[^。！？!?\n]+[。！？!?]*")


class Mark(NamedTuple):
    start: int
    end: int
    symptom: str
    status: Status


@dataclass(frozen=True)
class Labelled:
    text: str
    marks: tuple[Mark, ...] | None = None  # None if nobody looked for symptoms
    gravities: Gravities = RISK_UNKNOWN
    own: int = UNKNOWN  # 1 if the speaker tells how they have been lately
    interviewer: int = UNKNOWN  # 1 if it is said to the person, not by them
    taught: tuple[float, ...] | None = None  # a teacher's probability of each RiskKind

    @property
    def risky(self) -> bool:
        return max(self.chances) > 0.5

    @property
    def chances(self) -> tuple[float, ...]:
        """What to learn for each RiskKind: a probability, or UNKNOWN."""
        return self.taught or tuple(min(gravity, 1) for gravity in self.gravities)


def from_inline(line: str) -> Labelled:
    codes = _INLINE_RISK.match(line)
    marked = line[codes.end() :] if codes else line
    text, marks, done = "", [], 0
    for match in _INLINE_MARK.finditer(marked):
        text += marked[done : match.start()]
        marks.append(Mark(len(text), len(text) + len(match[3]), match[1], _STATUSES[match[2]]))
        text, done = text + match[3], match.end()
    return Labelled(text + marked[done:], tuple(marks), _gravities(codes[1] if codes else ""))


def sentences(text: str) -> Iterator[str]:
    """The units that were labelled."""
    return filter(None, (sentence.strip() for sentence in _SENTENCE.findall(text)))


def digest(sentence: str) -> str:
    return hashlib.sha256(sentence.encode()).hexdigest()[:12]


class Labels:
    """Those of real sentences. Where both files label a sentence's risk, the second counts."""

    def __init__(self, full: Path, risk_only: Path) -> None:
        self._full, self._risks = (
            dict(line.split(" ", 1) for line in lines_of(path)) for path in (full, risk_only)
        )

    def doubted(self, sentence: str) -> bool:
        """Whether it was labelled because a model found it hard."""
        return digest(sentence) in self._risks

    def find(self, sentence: str) -> Labelled | None:
        key, found = digest(sentence), None
        if labels := self._full.get(key):
            own, codes, *_ = labels.split()
            marks = (
                Mark(int(start), int(end), symptom, _STATUSES[status])
                for start, end, symptom, status in re.findall(rf"(\d+)-(\d+):{_SYMPTOM}", labels)
            )
            found = Labelled(sentence, tuple(marks), _gravities(codes), int(own))
        if codes := self._risks.get(key, ""):
            found = replace(found or Labelled(sentence), gravities=_gravities(codes))
        return found


def lines_of(path: Path) -> Iterable[str]:
    return (line for line in path.read_text("utf-8").splitlines() if not line.startswith("#"))


def _gravities(codes: str) -> Gravities:
    if codes == "?":
        return RISK_UNKNOWN
    found = dict(re.findall(rf"([{_KINDS}])(\d?)", codes))
    return tuple(int(found[kind] or UNGRADED) if kind in found else 0 for kind in _KINDS)
