"""The operation $extract, as one call to Screen, and every FHIR reply."""

import re
from collections.abc import Iterator
from typing import cast

from aiohttp import web

from mindgate.core.errors import Fault
from mindgate.core.messages import Message
from mindgate.service.call import Call
from mindgate.service.methods import Refused
from mindgate.service.validate.decoding import Received
from mindgate.transport.exchange import Exchange, respond
from mindgate.transport.fhir.context import Context
from mindgate.transport.fhir.observations import Filing, flagged, reason_code
from mindgate.transport.fhir.request import Extraction
from mindgate.transport.fhir.resources import read_document
from mindgate.transport.fhir.terms import ROOT, Issue, Json, local, outcome
from mindgate.transport.proto_json import dumps
from mindgate.v1 import screening_pb2 as pb

_MEDIA_TYPES = ("application/fhir+json", "application/json")
_REPLY_TYPE = f"{_MEDIA_TYPES[0]}; charset=utf-8"
_ISSUE_TYPES = {
    "INVALID_ARGUMENT": "invalid",
    "PERMISSION_DENIED": "forbidden",
    "RESOURCE_EXHAUSTED": "throttled",
    "UNIMPLEMENTED": "not-supported",
    "UNAVAILABLE": "transient",
    "DEADLINE_EXCEEDED": "timeout",
}
_MORE_EXACT_TYPES = {404: "not-found", 413: "too-long", 415: "not-supported"}
_TAKES_JSON = re.compile(r"json|\*/\*|application/\*")
_UNWANTED = re.compile(r";\s*q=0(\.0*)?\s*$")
_MOST_FAULTS = 50


async def extract(exchange: Exchange) -> web.Response:
    language = exchange.call.language
    read: list[tuple[Context, Extraction, list[Issue]]] = []  # once the service lets the call in

    async def decode(body: bytes) -> Received:
        document = read_document(body)
        await exchange.pause()
        context, extraction = Context(document), Extraction(document, language)
        errors = [i for i in extraction.issues + context.issues if i.severity == "error"]
        read.append((context, extraction, errors))
        fault = Fault(errors[0].words) if errors else None
        if document.faults:
            fault = document.faults[0]._replace(http_status=400)
        return Received(extraction.request.SerializeToString(), fault)

    reply = await exchange.ask(decode, _MEDIA_TYPES)
    if not read:
        return refuse(exchange.call, cast(Refused, reply))
    ((context, extraction, errors),) = read
    if not isinstance(reply, Refused):
        filing = Filing(context, extraction, cast(pb.ScreenResponse, reply), language)
        return send(exchange.call, filing.parameters())
    fault, issues = reply.fault, [_issue(reply.fault)]
    if fault.is_callers and not fault.http_status:  # sound FHIR, which cannot be scored
        fault, issues = fault._replace(http_status=422), errors[:_MOST_FAULTS] or issues
    issues += _urgent(reply.findings or pb.UrgentFindings(), extraction)
    return send(exchange.call, outcome(issues, language), fault)


def is_acceptable(request: web.BaseRequest) -> bool:
    """Whether the caller can take JSON. In FHIR, the parameter _format overrides Accept."""
    asked = request.query.get("_format") or ",".join(request.headers.getall("Accept", ()))
    return not asked or any(
        _TAKES_JSON.search(each) and not _UNWANTED.search(each) for each in asked.lower().split(",")
    )


def send(call: Call, resource: Json, failure: Fault | None = None) -> web.Response:
    return respond(call, dumps(resource), _REPLY_TYPE, failure)


def refuse(call: Call, refused: Refused) -> web.Response:
    return send(call, outcome([_issue(refused.fault)], call.language), refused.fault)


def _issue(fault: Fault) -> Issue:
    kind = _MORE_EXACT_TYPES.get(fault.http_status) or _ISSUE_TYPES.get(fault.code, "exception")
    words = Message("fhir.in_field", field=fault.field, why=fault.message)
    where = (fault.field,) if fault.field.startswith(ROOT) else ()
    return Issue("error", kind, words if fault.field else fault.message, where)


def _urgent(findings: pb.UrgentFindings, extraction: Extraction) -> Iterator[Issue]:
    for reason in findings.reasons:
        codes = local("priority", "urgent"), reason_code(reason)
        words = Message("reason.verbatim", text=reason.message)
        yield Issue("warning", "business-rule", words, codes=codes)
    flags = findings.risk_flags, findings.comment_flags, findings.question_flags
    yield from flagged(extraction, flags, findings.reasons)
