"""Risk flags and their strength: those that listed phrases raise, and those that the model adds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from mindgate.core.strength import ACT, DOUBTFUL, MENTION, WISH
from mindgate.models.findings import GRAVITIES, RISKS, Findings
from mindgate.text.answer import Answer
from mindgate.text.crisis import Phrases
from mindgate.text.readability import is_cantonese, is_mostly_chinese
from mindgate.text.risk import RiskKind
from mindgate.text.windows import token_spans

# The strength of a sure flag at each of these gravities. Between them it rises evenly.
_BY_GRAVITY = (1, 1.35, 1.7, 2.5, 3), (MENTION, 0.25, WISH, ACT, 1)
# The model's logits at which it rules a risk out, starts to flag it, stops doubting, and is sure.
_RULED_OUT, _FLAGGED, _LIKELY, _SURE = -4, 0, 1, 4
# Taken off its logits for Cantonese, which it misreads more often. A person reads that anyway.
_CANTONESE_DOUBT = 1.5
# A phrase's strength by its gravity: if the model rules the risk out, and if it has no opinion.
_PHRASE_ALONE = {1: (MENTION, MENTION), 2: (WISH, 0.55), 3: (ACT, 0.85)}


class FlagSource(IntEnum):
    """Numbered as in the contract."""

    PHRASE = 1
    MODEL = 2


@dataclass(frozen=True)
class Flag:
    answer_index: int
    source: FlagSource
    kind: RiskKind
    strength: float  # from 0 to 1: a rank, and no probability
    span: tuple[int, int] | None = None
    gravity: int = 0  # as the phrase file lists it, for a phrase


def phrase_flags(answers: Sequence[Answer], phrases: Phrases) -> list[Flag]:
    return [
        Flag(index, FlagSource.PHRASE, kind, _PHRASE_ALONE[gravity][1], (start, end), gravity)
        for index, answer in enumerate(answers)
        for start, end, kind, gravity in phrases.find(answer)
    ]


def with_model(
    phrased: Sequence[Flag], answers: Sequence[Answer], findings: Findings, answer_of: Sequence[int]
) -> list[Flag]:
    """The model weighs each phrase's flag, and flags an answer for a kind that no phrase did."""
    flagged_rows = np.nonzero(findings[:, RISKS] > _FLAGGED)[0]
    indices = {answer_of[row] for row in flagged_rows} | {flag.answer_index for flag in phrased}
    flags = []
    for index in sorted(indices):
        rows = _chinese_rows(answers[index], findings[answer_of.index(index) :])
        opinions = {kind: _opinion(rows, kind) for kind in RiskKind}
        own = [flag for flag in phrased if flag.answer_index == index]
        flags += [replace(f, strength=_phrase_strength(f.gravity, *opinions[f.kind])) for f in own]
        for kind, (logit, gravity) in opinions.items():
            strength = _model_strength(logit, gravity)
            # What the model both doubts and takes for a bare mention is not worth a flag.
            if (strength >= DOUBTFUL or logit > _LIKELY) and all(f.kind is not kind for f in own):
                flags.append(Flag(index, FlagSource.MODEL, kind, strength))
    return flags


def _chinese_rows(answer: Answer, findings: Findings) -> Findings:
    """Of the rows from the answer's first on. The model was tested in no other language."""
    texts = (answer.text[spans[0][0] : spans[-1][1]] for spans in token_spans(answer))
    rows = findings[[row for row, text in enumerate(texts) if is_mostly_chinese(text)]]
    rows[:, RISKS] -= _CANTONESE_DOUBT * is_cantonese(answer.original)
    return rows


def _opinion(rows: Findings, kind: RiskKind) -> tuple[float, float]:
    """The logit and gravity of the window that would make the strongest flag of this kind."""
    pairs = zip(*(rows[:, part][:, kind - 1].tolist() for part in (RISKS, GRAVITIES)), strict=True)
    return max(pairs, key=lambda pair: (_model_strength(*pair), pair), default=(_FLAGGED, 1))


def _model_strength(logit: float, gravity: float) -> float:
    """While the model doubts, its flag stays below a wish, however grave it would be."""
    sure = float(np.interp(gravity, *_BY_GRAVITY))
    strengths = min(sure, DOUBTFUL), min(sure, WISH), sure
    return float(np.interp(logit, (_FLAGGED, _LIKELY, _SURE), strengths)) * (logit > _FLAGGED)


def _phrase_strength(listed: int, logit: float, gravity: float) -> float:
    if listed == 1:  # A bare word does not say how grave it is, so the model does.
        return max(MENTION, _model_strength(logit, gravity))
    agreed = float(np.interp((listed + gravity) / 2, *_BY_GRAVITY))
    return float(np.interp(logit, (_RULED_OUT, _FLAGGED, _SURE), (*_PHRASE_ALONE[listed], agreed)))
