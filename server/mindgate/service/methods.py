"""The methods of mindgate.v1.ScreeningService, each as its steps: validate, infer and respond."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, Generic, NamedTuple, TypeVar

from google.protobuf.message import Message as Proto

from mindgate.core import limits
from mindgate.core.errors import Fault, ModelDown, Refusal
from mindgate.core.messages import Language, Message
from mindgate.service.admit.admission import Admission
from mindgate.service.admit.turns import Turns
from mindgate.service.call import Call
from mindgate.service.infer.evidence import Screened
from mindgate.service.infer.forms import FormEstimator
from mindgate.service.infer.screening import Screener
from mindgate.service.infer.text import TextAssessor
from mindgate.service.monitor.results import ResultCounter
from mindgate.service.respond.dass21 import write_dass21
from mindgate.service.respond.errors import status_of
from mindgate.service.respond.instruments import instrument_list
from mindgate.service.respond.screen import urgent_findings, urgent_rows, write_screen
from mindgate.service.respond.text import write_text
from mindgate.service.validate.decoding import Received, decode, split_batch
from mindgate.service.validate.forms import read_dass21
from mindgate.service.validate.intake import read_intake, read_interview
from mindgate.triton.pool import Pool
from mindgate.v1 import screening_pb2 as pb

Row = TypeVar("Row")
Result = TypeVar("Result")


class Refused(NamedTuple):
    fault: Fault
    findings: pb.UrgentFindings | None = None


class Method(NamedTuple):
    answer: Callable[[Received, Call], Awaitable[Proto | Refused]]
    admission: Admission | None = None  # asked before the request is decoded
    max_bytes: int | None = None  # where it is less than the transports allow
    skimmed_bytes: int = 0  # up to which a request that is not let in still shows what is urgent


@dataclass(frozen=True)
class _Steps(Generic[Row, Result]):
    """A method for one person, and the same for a batch, in which a bad row fails alone."""

    turns: Turns
    response: type[Proto]
    batch_response: type[Any]
    most_rows: int
    read: Callable[[bytes, list[Fault]], Row]
    infer: Callable[[list[Row], Call], Awaitable[list[Result]]]
    fault_in: Callable[[Result], Fault | None]
    write: Callable[[Result, Any, Language], None]
    # For a call that is refused after it was read, where it can hold something urgent.
    skim: Callable[[list[Row], Fault, Call], Awaitable[list[Result]]] | None = None

    async def one(self, request: Received, call: Call) -> Proto | Refused:
        call.rows = 1
        row = self.read(request.encoded, [request.fault] if request.fault else [])
        results, fault = await self._infer([row], call.refusal, call)
        if fault := request.fault or fault or self.fault_in(results[0]):
            return Refused(fault, _findings(results[0], call) if results else None)
        self.write(results[0], response := self.response(), call.language)
        return response

    async def batch(self, request: Received, call: Call) -> Proto | Refused:
        rows, fault = await self._read_batch(request, call)
        results, fault = await self._infer(rows, fault, call)
        faults = [*map(self.fault_in, results)]
        # A fault that is not the caller's fails the whole call, which clients know to try again.
        if fault := fault or next((each for each in faults if each and not each.is_callers), None):
            return Refused(fault, urgent_rows([r for r in results if isinstance(r, Screened)]))
        response = self.batch_response()
        for result, fault in zip(results, faults, strict=True):
            await self.turns.pause(call)
            if fault:
                response.results.add(error=status_of(fault, call.language, _findings(result, call)))
                call.failed_rows += 1
            else:
                self.write(result, response.results.add().response, call.language)
        reply: Proto = response
        return reply

    async def _read_batch(self, request: Received, call: Call) -> tuple[list[Row], Fault | None]:
        """The rows, and the fault of the batch as a whole."""
        encoded, rows, faults = split_batch(request.encoded), [], request.row_faults
        call.rows = len(encoded)
        for index, row in enumerate(encoded[: limits.MAX_SCANNED_ROWS]):
            await self.turns.pause(call)
            rows.append(self.read(row, [faults[index]] if index in faults else []))
        if request.fault or 1 <= call.rows <= self.most_rows:
            return rows, request.fault
        count = Message("refusal.count", most=self.most_rows, count=call.rows)
        return rows, Fault(count, "requests")

    async def _infer(
        self, rows: list[Row], fault: Fault | None, call: Call
    ) -> tuple[list[Result], Fault | None]:
        if not fault:
            try:
                return await self.infer(rows, call), None
            except Refusal as refusal:
                fault = refusal.fault
        return await self.skim(rows, fault, call) if self.skim else [], fault


def methods(
    pools: Sequence[Pool],
    forms: FormEstimator,
    text: TextAssessor,
    results: ResultCounter,
    turns: Turns,
) -> dict[str, Method]:
    screener = Screener(forms, text)
    screen = _Steps(
        turns,
        pb.ScreenResponse,
        pb.BatchScreenResponse,
        limits.MAX_BATCH_SITTINGS,
        read_intake,
        screener.screen,
        attrgetter("fault"),
        results.counting(write_screen),
        screener.skim,
    )
    assess = replace(
        screen,
        response=pb.AssessTextResponse,
        batch_response=pb.BatchAssessTextResponse,
        most_rows=limits.MAX_BATCH_PEOPLE,
        read=read_interview,
        fault_in=lambda screened: screened.fault or screened.texts["interview"].fault,
        write=results.counting(write_text),
    )
    score = _Steps(
        turns,
        pb.ScoreDass21Response,
        pb.BatchScoreDass21Response,
        limits.MAX_BATCH_FORMS,
        read_dass21,
        forms.infer,
        attrgetter("form.fault"),
        write_dass21,
    )

    async def list_instruments(request: Received, call: Call) -> Proto | Refused:
        faults = [request.fault] if request.fault else []
        asked = decode(pb.ListInstrumentsRequest, request.encoded, faults)
        return Refused(faults[0]) if faults else instrument_list(call.language, asked.definitions)

    async def list_models(request: Received, call: Call) -> Proto | Refused:
        return _unless_empty(request) or _model_list(pools, call)

    return {
        # Only their contents say which models these need, so their admission comes later.
        "Screen": Method(screen.one, skimmed_bytes=limits.MAX_SKIMMED_BYTES),
        "BatchScreen": Method(screen.batch),
        "ListInstruments": Method(list_instruments),
        "ScoreDass21": Method(score.one, forms.admission, limits.MAX_FORM_BYTES),
        "BatchScoreDass21": Method(score.batch, forms.admission, limits.MAX_FORM_BYTES),
        "AssessText": Method(assess.one, text.admission),
        "BatchAssessText": Method(assess.batch, text.admission),
        "ListModels": Method(list_models),
    }


def _findings(result: object, call: Call) -> pb.UrgentFindings | None:
    return urgent_findings(result, call.language) if isinstance(result, Screened) else None


def _unless_empty(request: Received) -> Refused | None:
    faults = [request.fault] if request.fault else []
    decode(pb.ListModelsRequest, request.encoded, faults)
    return Refused(faults[0]) if faults else None


def _model_list(pools: Sequence[Pool], call: Call) -> pb.ListModelsResponse:
    reply = pb.ListModelsResponse()
    for pool in (pool for pool in pools if pool.up()):
        version = pool.newest()
        manifest = version.manifest
        reply.models.add(
            name=manifest.model,
            version=version.label,
            precision=manifest.precision,
            device=",".join(sorted({each.device for _, each in pool.up()})),
            **manifest.card.model_dump(),
        )
        call.versions.add(version.label)
    if not reply.models:
        raise ModelDown(", ".join(pool.spec.name for pool in pools))
    return reply
