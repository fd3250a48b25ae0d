"""What the batch methods share. Each row is decoded apart, so that a bad one fails alone."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from google.protobuf.message import DecodeError
from google.rpc.status_pb2 import Status

from mindgate.core.errors import InvalidInput, Refusal
from mindgate.service.call import Call
from mindgate.service.envelopes import envelope
from mindgate.service.line import LARGE
from mindgate.service.statuses import status_of
from mindgate.service.validation import check_count
from mindgate.v1 import screening_pb2 as pb

Row = TypeVar("Row")
Outcome = bytes | Status  # a row's encoded response, or why it has none

# A batch has its rows in field 1, and a response's row its `response` in 1 or its `error` in 2.
_Envelope = envelope(contents=1, errors=2)


@dataclass(frozen=True)
class Refused:
    """The whole batch gets no result."""

    refusal: Refusal
    urgent: Iterable[int]  # the places, among the rows that were run, of those known to be so


async def answer(
    batch: bytes,
    most: int,
    read: Callable[[bytes], Row],
    run: Callable[[list[Row], Call], Awaitable[Sequence[Outcome] | Refused]],
    call: Call,
) -> Outcome:
    """Reads each row, runs the valid ones together, and gives a result for each, in order."""
    requests = _Envelope.FromString(batch).contents
    call.rows = len(requests)
    check_count("requests", requests, most)
    valid, refused = [], dict[int, Status]()
    at_once = 1 + call.rows * LARGE // len(batch)
    for index, request in enumerate(requests):
        if call.pause and index % at_once == 0:
            await call.pause()
        try:
            valid.append(read(request))
        except (InvalidInput, DecodeError) as error:
            refused[index] = status_of(error, call.language)
    ran = await run(valid, call) if valid else []
    if isinstance(ran, Refused):
        rows = [index for index in range(call.rows) if index not in refused]
        findings = pb.UrgentFindings(rows=[rows[place] for place in ran.urgent])
        return status_of(ran.refusal, call.language, findings)
    outcomes, results = iter(ran), []
    for index in range(call.rows):
        if isinstance(outcome := refused.get(index) or next(outcomes), bytes):
            result = _Envelope(contents=(outcome,))
        else:
            result = _Envelope(errors=(outcome.SerializeToString(),))
            call.failed_rows += 1
        results.append(result.SerializeToString())
    reply: bytes = _Envelope(contents=results).SerializeToString()
    return reply
