"""What a risk flag is about, and how grave it is."""

from enum import IntEnum

MAX_GRAVITY = 3  # a plan, an act or ongoing violence. 2 is a wish or a plea, and 1 a bare mention.


class RiskKind(IntEnum):
    SUICIDE_OR_SELF_HARM = 1
    HARM_BY_OTHERS = 2
    HELP_REQUEST = 3
    HARM_TO_OTHERS = 4
