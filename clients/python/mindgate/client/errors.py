"""Why a call, or one row of a batch, gave no result."""

from typing import Any, Self, cast

import grpc
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status

from mindgate.client import responses
from mindgate.client.results import Reason, RiskFlag
from mindgate.v1 import screening_pb2 as pb

_CODES = {code.value[0]: code for code in grpc.StatusCode}


class MindgateError(Exception):
    """`code` is the gRPC status, and `retry_after` the seconds of rest that the server asks.

    A request that fails may still hold something urgent: `risk_flags` for the answers or the
    interview, `comment_flags`, `question_flags` and the urgent `reasons`. When a whole batch
    fails, `urgent_rows` has the places in the caller's list of those known to be urgent.
    """

    risk_flags: tuple[RiskFlag, ...] = ()
    comment_flags: tuple[RiskFlag, ...] = ()
    question_flags: tuple[RiskFlag, ...] = ()
    reasons: tuple[Reason, ...] = ()
    urgent_rows: tuple[int, ...] = ()

    def __init__(self, code: grpc.StatusCode, message: str, retry_after: float | None = None):
        super().__init__(code, message, retry_after)
        self.code = code
        self.message = message
        self.retry_after = retry_after

    @property
    def is_urgent(self) -> bool:
        return bool(self.risk_flags or self.comment_flags or self.reasons or self.urgent_rows)

    def with_findings_of(self, other: "MindgateError") -> Self:
        self.risk_flags, self.comment_flags = other.risk_flags, other.comment_flags
        self.question_flags = other.question_flags
        self.reasons, self.urgent_rows = other.reasons, other.urgent_rows
        return self

    def __str__(self) -> str:
        return f"{self.code.name}: {self.message}"


class InvalidArgument(MindgateError):
    """`field` is the input at fault, such as `answers[3]`, and `message` says what is wrong."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(grpc.StatusCode.INVALID_ARGUMENT, message)
        self.args = (field, message)
        self.field = field

    def __str__(self) -> str:
        return f"{self.field}: {self.message}"


def from_status(status: status_pb2.Status) -> MindgateError:
    bad_request, retry = error_details_pb2.BadRequest(), error_details_pb2.RetryInfo()
    error, findings = MindgateError(_CODES[status.code], status.message), pb.UrgentFindings()
    for detail in status.details:
        if detail.Unpack(bad_request) and bad_request.field_violations:
            violation = bad_request.field_violations[0]
            error = InvalidArgument(violation.field, violation.description)
        elif detail.Unpack(retry):
            seconds = retry.retry_delay.ToTimedelta().total_seconds()
            error = MindgateError(error.code, error.message, seconds)
        else:
            detail.Unpack(findings)
    error.risk_flags = tuple(map(responses.risk_flag, findings.risk_flags))
    error.comment_flags = tuple(map(responses.risk_flag, findings.comment_flags))
    error.question_flags = tuple(map(responses.risk_flag, findings.question_flags))
    error.reasons = tuple(map(responses.reason, findings.reasons))
    error.urgent_rows = tuple(findings.rows)
    return error


def from_rpc_error(error: grpc.RpcError) -> MindgateError:
    call = cast(Any, error)  # the blocking and the asyncio error have these methods, but no base
    status = rpc_status.from_call(call)
    return from_status(status) if status else MindgateError(call.code(), call.details() or "")
