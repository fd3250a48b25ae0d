"""Each call as data: what to send and how to read the reply. Both clients only carry them out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NoReturn, TypeVar

from mindgate.client import responses
from mindgate.client.errors import InvalidArgument, MindgateError, from_status
from mindgate.client.requests import Form, Row, Sitting, form_request, screen_request, text_request
from mindgate.client.results import Dass21Result, Instrument, Model, ScreenResult, TextResult
from mindgate.core import instruments as core
from mindgate.core import limits
from mindgate.v1 import screening_pb2 as pb

FORM_TIMEOUT = 30.0
# A batch of text is a few seconds' work on a CPU, and may queue behind other callers' batches.
TEXT_TIMEOUT = 120.0
# Questions' wordings count toward this alone. So few bytes stay within the server's limit on them.
_MOST_BYTES = limits.MAX_BATCH_CHARACTERS // 2

Result = TypeVar("Result")


@dataclass(frozen=True)
class Call(Generic[Result]):
    method: str
    request: object | None  # None when every row of a batch was refused before it was sent
    timeout: float
    read: Callable[[Any], Result]
    fault: InvalidArgument | None = None  # what to raise in place of the server's refusal
    places: Sequence[int] = ()  # of a batch's requests, in the caller's list


Batches = Iterator[Call[list[Result | MindgateError]]]


def screen(sitting: Sitting, explain: bool) -> Call[ScreenResult]:
    return _single("Screen", screen_request(sitting, explain), responses.screen_result)


def score_dass21(form: Form) -> Call[Dass21Result]:
    return _single("ScoreDass21", form_request(form), responses.dass21_result)


def assess_text(answers: Iterable[str], explain: bool) -> Call[TextResult]:
    return _single("AssessText", text_request(answers, explain), responses.text_result)


def list_instruments() -> Call[list[Instrument]]:
    return Call("ListInstruments", pb.ListInstrumentsRequest(), FORM_TIMEOUT, responses.instruments)


def instruments() -> Call[dict[str, core.Instrument]]:
    request = pb.ListInstrumentsRequest(definitions=True)
    return Call("ListInstruments", request, FORM_TIMEOUT, responses.definitions)


def list_models() -> Call[list[Model]]:
    return Call("ListModels", pb.ListModelsRequest(), FORM_TIMEOUT, responses.models)


def screen_many(sittings: Iterable[Sitting], explain: bool) -> Batches[ScreenResult]:
    rows = (screen_request(sitting, explain) for sitting in sittings)
    return _batched("BatchScreen", rows, limits.MAX_BATCH_SITTINGS, responses.screen_result)


def score_dass21_many(forms: Iterable[Form]) -> Batches[Dass21Result]:
    rows = map(form_request, forms)
    return _batched("BatchScoreDass21", rows, limits.MAX_BATCH_FORMS, responses.dass21_result)


def assess_text_many(people: Iterable[Iterable[str]], explain: bool) -> Batches[TextResult]:
    rows = (text_request(answers, explain) for answers in people)
    return _batched("BatchAssessText", rows, limits.MAX_BATCH_PEOPLE, responses.text_result)


def _single(method: str, row: Row[Any], read: Callable[[Any], Result]) -> Call[Result]:
    if row.fault and row.request is None:
        raise row.fault

    def result(response: Any) -> Result:
        if row.fault:
            raise _with_findings(row.fault, read(response))
        return read(response)

    return Call(method, row.request, _timeout([row]), result, row.fault)


def _batched(
    method: str, rows: Iterable[Row[Any]], most: int, read: Callable[[Any], Result]
) -> Batches[Result]:
    start, kind = 0, getattr(pb, f"{method}Request")
    try:
        for batch in _groups(rows, most):
            sent = {n: row.request for n, row in enumerate(batch, start) if row.request is not None}
            request = kind(requests=sent.values()) if sent else None
            merge = partial(_merge, batch, read)
            yield Call(method, request, _timeout(batch), merge, places=[*sent])
            start += len(batch)
    except Exception as error:
        # The caller's iterable is read ahead, so its error waits behind the results before it.
        yield Call(method, None, 0, partial(_raise, error))


def _raise(error: Exception, response: None) -> NoReturn:
    raise error


def _groups(rows: Iterable[Row[Any]], most: int) -> Iterator[list[Row[Any]]]:
    """No batch has more text than one person may send, so one deadline suits every call."""
    batch: list[Row[Any]] = []
    characters = size = 0
    for row in rows:
        own = row.request.ByteSize() if row.characters and row.request else 0
        is_full = characters + row.characters > limits.MAX_CHARACTERS or size + own > _MOST_BYTES
        if batch and (len(batch) == most or is_full):
            yield batch
            batch, characters, size = [], 0, 0
        batch.append(row)
        characters, size = characters + row.characters, size + own
    if batch:
        yield batch


def _timeout(rows: list[Row[Any]]) -> float:
    return TEXT_TIMEOUT if any(row.characters for row in rows) else FORM_TIMEOUT


def _merge(
    batch: list[Row[Any]], read: Callable[[Any], Result], response: Any
) -> list[Result | MindgateError]:
    answered = iter(response.results[:] if response else ())

    def outcome(row: Row[Any]) -> Result | MindgateError:
        if row.fault and row.request is None:
            return row.fault
        if (result := next(answered)).HasField("response"):
            found = read(result.response)
            return _with_findings(row.fault, found) if row.fault else found
        error = from_status(result.error)
        return row.fault.with_findings_of(error) if row.fault else error

    return [*map(outcome, batch)]


def _with_findings(fault: InvalidArgument, result: object) -> InvalidArgument:
    """`result` is that of the rest of a faulty request."""
    if isinstance(result, ScreenResult):
        fault.reasons = tuple(reason for reason in result.reasons if reason.priority == "urgent")
        fault.comment_flags, fault.question_flags = result.comment_flags, result.question_flags
        result = result.interview
    if isinstance(result, TextResult):
        fault.risk_flags = result.risk_flags
    return fault
