"""What the text model's reader finds in each window, and where that stands in its output row."""

from enum import IntEnum
from typing import TYPE_CHECKING, TypeAlias

from mindgate.text.rows import WINDOW

if TYPE_CHECKING:  # The networks import this, and run where only PyTorch is installed.
    import numpy as np
    from numpy.typing import NDArray

BODY = "body"  # Neither scale asks about it, but a bodily complaint has a status too.
SYMPTOMS = (
    # PHQ-9's items, in order
    *("interest", "mood", "sleep", "fatigue", "appetite"),
    *("self_worth", "concentration", "slowing", "self_harm"),
    # GAD-7's, with items 2 and 3 as worry, and 4 and 5 as restlessness
    *("anxiety", "worry", "restlessness", "irritability", "fear"),
    BODY,
)


class Status(IntEnum):
    """Numbered as in the contract."""

    PRESENT = 1
    DENIED = 2
    PAST = 3
    SOMEONE_ELSE = 4


Findings: TypeAlias = "NDArray[np.float32]"  # a row for each window, with these columns:
RISKS = slice(0, 4)  # a logit for each RiskKind, above zero for a flag
GRAVITIES = slice(4, 8)  # for each RiskKind, from 1 to MAX_GRAVITY
OWN_TOKENS = 8  # how many tokens tell how the speaker has been
INTERVIEWER_TOKENS = 9  # and how many are somebody else's questions
DISTANCE = 10  # of the window's person from those who were trained on: above zero is unlike them
TAGS = slice(11, 11 + WINDOW)  # for each token, 0 or `tag(symptom, status)`


def tag(symptom: str, status: Status) -> int:
    return SYMPTOMS.index(symptom) * len(Status) + status


def untag(number: int) -> tuple[str, Status]:
    symptom, status = divmod(number - 1, len(Status))
    return SYMPTOMS[symptom], Status(status + 1)
