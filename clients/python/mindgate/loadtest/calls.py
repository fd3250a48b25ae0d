"""Calls that are serialized once, so that sending one costs the generator next to nothing."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import cycle, islice
from math import ceil
from typing import Any, Literal, NamedTuple, TypeVar

from google.protobuf.message import Message
from google.rpc import code_pb2

from mindgate.v1 import screening_pb2 as pb

Kind = Literal["forms", "text", "screen"]
Row = TypeVar("Row")

_SERVICE = pb.DESCRIPTOR.services_by_name["ScreeningService"].full_name
_NO_MODEL = "MODEL_UNAVAILABLE"


class Call(NamedTuple):
    kind: Kind
    method: str
    payload: bytes
    rows: int = 1


LIST_INSTRUMENTS = Call("screen", f"/{_SERVICE}/ListInstruments", b"")


def form_calls(forms: Sequence[pb.ScoreDass21Request], batch: int | None = None) -> list[Call]:
    """One call for each form, or for each `batch` of them."""
    return _calls("forms", "ScoreDass21", forms, batch)


def text_calls(people: Sequence[pb.AssessTextRequest], batch: int | None = None) -> list[Call]:
    """One call for each interview, or for each `batch` of them."""
    return _calls("text", "AssessText", people, batch)


def screen_calls(people: Sequence[pb.ScreenRequest], batch: int | None = None) -> list[Call]:
    """One call for each person, or for each `batch` of them."""
    return _calls("screen", "Screen", people, batch)


def sittings(
    forms: Sequence[pb.ScoreDass21Request | pb.ScreenRequest],
    interviews: Sequence[pb.AssessTextRequest] = (),
    text_share: float = 0,
) -> list[pb.ScreenRequest]:
    """Each DASS-21 form or person as a request to Screen, `text_share` with an interview."""
    people, next_text = [], cycle(interviews)
    for turn, form in enumerate(forms):
        if isinstance(person := form, pb.ScoreDass21Request):
            filled = pb.Form(instrument="dass21", answers=person.answers)
            person = pb.ScreenRequest(forms=[filled], respondent=form.respondent)
        if _is_texts_turn(turn, text_share):
            person.interview.extend(next(next_text).answers)
        people.append(person)
    return people


def mix(forms: Sequence[Call], text: Sequence[Call], text_share: float) -> list[Call]:
    """Both kinds, evenly interleaved, to the nearest thousandth of `text_share`."""
    length = 1000 * ceil((len(forms) + len(text)) / 1000)
    next_form, next_text = cycle(forms), cycle(text)
    return [
        next(next_text if _is_texts_turn(turn, text_share) else next_form) for turn in range(length)
    ]


def inspect(call: Call, reply: bytes) -> tuple[list[str], int]:
    """The status of each row that failed, and how many rows were abstained on. A row that had to
    go without its model has failed, since it says nothing of the model's speed."""
    response = _response_type(call.method).FromString(reply)
    failures: list[str] = []
    served: Iterable[Any] = [response]
    if "/Batch" in call.method:
        rows = response.results
        failures = [code_pb2.Code.Name(row.error.code) for row in rows if row.HasField("error")]
        served = (row.response for row in rows if row.HasField("response"))
    if call.kind == "text":
        return failures, sum(each.HasField("abstention") for each in served)
    if call.kind == "forms":
        # The CNN answers all of a call's forms or none, so the first speaks for the rest.
        notices = next((each.notices for each in served), ())
        if any(notice.code == pb.NOTICE_CODE_MODEL_UNAVAILABLE for notice in notices):
            failures += [_NO_MODEL] * (call.rows - len(failures))
        return failures, 0
    abstained = 0
    for each in served:
        if (reasons := each.reasons) and reasons[-1].priority == pb.PRIORITY_INCOMPLETE:
            codes = {reason.code for reason in reasons}
            failures += [_NO_MODEL] * (pb.REASON_CODE_MODEL_UNAVAILABLE in codes)
            abstained += pb.REASON_CODE_NO_ESTIMATE in codes
    return failures, abstained


@cache
def _response_type(method: str) -> Any:
    return getattr(pb, f"{method.rpartition('/')[2]}Response")


def _calls(kind: Kind, method: str, rows: Sequence[Message], batch: int | None) -> list[Call]:
    if batch is None:
        return [Call(kind, f"/{_SERVICE}/{method}", row.SerializeToString()) for row in rows]
    requests = (getattr(pb, f"Batch{method}Request")(requests=g) for g in _groups(rows, batch))
    path = f"/{_SERVICE}/Batch{method}"
    return [Call(kind, path, request.SerializeToString(), batch) for request in requests]


def _is_texts_turn(turn: int, share: float) -> bool:
    per_mille = round(share * 1000)
    return turn * per_mille % 1000 < per_mille


def _groups(rows: Sequence[Row], size: int) -> list[list[Row]]:
    """Full groups only: the last one starts again from the first row."""
    endless = cycle(rows)
    return [list(islice(endless, size)) for _ in range(ceil(len(rows) / size))]
