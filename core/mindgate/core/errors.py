"""The errors whose messages may be shown. None of them ever quotes a person's text."""

from typing import NamedTuple

from mindgate.core.messages import Message


class UserError(Exception):
    """A command cannot go on, and the message says what to do about it."""


class UnfitVersion(Exception):
    """A model version must not be served, and the message says why."""


class Fault(NamedTuple):
    """Why a call, or one row of a batch, gets no result.

    Readers collect these beside all that they could read, so that a fault hides nothing urgent.
    """

    message: Message
    field: str = ""  # of the request, where that is at fault
    code: str = "INVALID_ARGUMENT"  # the canonical status code's name
    retry_after: float | None = None  # seconds
    http_status: int = 0  # where HTTP has a more exact one than the code's

    @property
    def is_callers(self) -> bool:
        return self.code == "INVALID_ARGUMENT"

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else str(self.message)


class Refusal(Exception):
    """Ends a call. Keep its fault and never the exception, whose frames hold the whole request."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault)
        self.fault = fault


class ModelDown(Refusal):
    def __init__(self, model: str) -> None:
        super().__init__(Fault(Message("refusal.model_down", model=model), code="UNAVAILABLE"))
