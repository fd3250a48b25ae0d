"""The one place where faults become statuses."""

import logging

from google.rpc import code_pb2, error_details_pb2
from google.rpc.status_pb2 import Status

from mindgate.core.errors import Fault, Refusal
from mindgate.core.messages import Language, Message
from mindgate.v1 import screening_pb2 as pb

log = logging.getLogger(__name__)

INTERNAL = Fault(Message("refusal.internal"), code="INTERNAL")


def fault_of(error: Exception) -> Fault:
    """Any other error's message might quote a person, so the caller never gets it."""
    if isinstance(error, Refusal):
        return error.fault
    log.error("A call failed unexpectedly.", exc_info=error)
    return INTERNAL


def status_of(
    fault: Fault, language: Language, findings: pb.UrgentFindings | None = None
) -> Status:
    status = Status(code=code_pb2.Code.Value(fault.code), message=fault.message.text(language))
    if fault.field:
        bad = error_details_pb2.BadRequest()
        bad.field_violations.add(field=fault.field, description=status.message)
        status.message = f"{fault.field}: {status.message}"
        status.details.add().Pack(bad)
    if fault.retry_after is not None:
        retry = error_details_pb2.RetryInfo()
        retry.retry_delay.FromMilliseconds(round(fault.retry_after * 1000))
        status.details.add().Pack(retry)
    if findings and findings.ListFields():
        # In the message too, for a caller that reads no details.
        status.message = Message("refusal.urgent", refusal=status.message).text(language)
        status.details.add().Pack(findings)
    return status
