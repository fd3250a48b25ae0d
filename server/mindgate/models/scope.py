"""Whether a text is of a kind that the estimate can be trusted on."""

import re
from enum import Enum, auto

from pydantic import BaseModel

from mindgate.models.findings import (
    BODY,
    DISTANCE,
    INTERVIEWER_TOKENS,
    OWN_TOKENS,
    TAGS,
    Findings,
    Status,
    untag,
)

WIDENING = 1.5  # of the interval, for an account that is unlike the training interviews
INTERVIEWER_SHARE = 0.1  # of the tokens, unless the training interviews had more
_LEAST_INTERVIEWER_TOKENS = 10
_LEAST_ACCOUNT_TOKENS = 6
# The share of the tokens that must tell how the speaker has been. Gloomy news can pass for that in
# part, so a text in which nobody speaks of themselves needs more.
_ACCOUNT_SHARE, _IMPERSONAL_SHARE = 1 / 3, 0.55
_FIRST_PERSON = re.compile("我|俺|自己|本人")
_PENALTY = 0.3  # what saying nothing of oneself adds to the distance


class Scope(BaseModel, frozen=True):
    """Limits that nearly all of the training interviews stayed within."""

    most_strangeness: float
    most_interviewer_share: float
    borrowed: bool = False  # from the shipped model, for weights that have no scope of their own


class Familiarity(Enum):
    FAMILIAR = auto()  # like the interviews that the model was validated on
    OWN_ACCOUNT = auto()  # unlike them, but on how the speaker has been
    INTERVIEWER = auto()  # with somebody else's questions left in
    OFF_TOPIC = auto()


def judge(findings: Findings, text: str, tokens: int, scope: Scope) -> Familiarity:
    """From one person's rows, their cleaned text and its count of tokens."""
    own, asked = findings[:, OWN_TOKENS : INTERVIEWER_TOKENS + 1].sum(0).tolist()
    if asked >= max(_LEAST_INTERVIEWER_TOKENS, scope.most_interviewer_share * tokens):
        return Familiarity.INTERVIEWER if own else Familiarity.OFF_TOPIC
    if findings[0, DISTANCE] <= 0 and strangeness(findings, tokens) <= scope.most_strangeness:
        return Familiarity.FAMILIAR
    share = _ACCOUNT_SHARE if _FIRST_PERSON.search(text) else _IMPERSONAL_SHARE
    if own >= max(_LEAST_ACCOUNT_TOKENS, share * tokens):
        found = map(untag, filter(None, set(findings[:, TAGS].astype(int).flat)))
        # Bodily complaints alone are as likely a question for a physician.
        if any(name != BODY and status <= Status.DENIED for name, status in found):
            return Familiarity.OWN_ACCOUNT
    return Familiarity.OFF_TOPIC


def strangeness(findings: Findings, tokens: int) -> float:
    """The distance, plus a penalty for saying little of oneself: by distance alone, an interview
    about other things would pass for one of ours."""
    own_share = float(findings[:, OWN_TOKENS].sum()) / tokens
    return float(findings[0, DISTANCE]) + _PENALTY * max(0, 1 - own_share / _ACCOUNT_SHARE)
