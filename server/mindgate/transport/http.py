"""The service over HTTP: what is served at each path."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple

from aiohttp import web

from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.core.messages import Language
from mindgate.service.methods import Refused
from mindgate.service.respond.errors import INTERNAL, fault_of
from mindgate.service.service import Service
from mindgate.transport import connect, openapi, proto_json
from mindgate.transport.exchange import Exchange, http_fault
from mindgate.transport.fhir import conformance
from mindgate.transport.fhir import extract as fhir
from mindgate.transport.listener import PATIENCE

_OPENAPI = "/openapi.json"
_FHIR = "/fhir"
_METADATA = f"{_FHIR}/metadata"

Describe = Callable[[Exchange], dict[str, Any]]


class Route(NamedTuple):
    verb: str
    method: str  # of the service
    answer: Callable[[Exchange], Awaitable[web.Response]]


class Router:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._routes = {
            openapi.path(method): Route("POST", method.name, connect.Procedure(method))
            for method in openapi.SERVICE.methods
        }
        self._routes[f"{_FHIR}/QuestionnaireResponse/$extract"] = Route(
            "POST", "Screen", fhir.extract
        )
        descriptions: dict[str, Describe] = {
            _OPENAPI: lambda _: openapi.description(),
            _METADATA: lambda _: conformance.capability_statement(),
            f"{_FHIR}/Questionnaire": _search,
        }
        for name, instrument in INSTRUMENTS.items():
            descriptions[f"{_FHIR}/Questionnaire/{name}"] = partial(_questionnaire, instrument)
        # Fetching one has the access check and the audit record of the method that it is nearest.
        for path, describe in descriptions.items():
            self._routes[path] = Route("GET", "ListInstruments", partial(_fetch, describe))

    async def __call__(self, request: web.BaseRequest) -> web.Response:
        route = self._routes.get(request.path)
        exchange = Exchange(self._service, request, route.method if route else "")
        if route is None:
            index = _METADATA if _is_fhir(exchange) else _OPENAPI
            return _refuse(exchange, Refused(http_fault(404, "UNIMPLEMENTED", "path", index=index)))
        if request.method != route.verb:
            wrong = http_fault(405, "UNIMPLEMENTED", "verb", verb=route.verb)
            response = _refuse(exchange, Refused(wrong))
            response.headers["Allow"] = route.verb
            return response
        try:
            return await route.answer(exchange)
        except Exception as error:  # a fault of ours, in the form that this caller reads
            return _refuse(exchange, Refused(fault_of(error)))


def refuse_unrouted(http_status: int) -> web.Response:
    """For a request that never had sound headers, and so has no path or language."""
    fault = {
        400: http_fault(400, "INVALID_ARGUMENT", "malformed"),
        408: http_fault(408, "DEADLINE_EXCEEDED", "slow_head", seconds=PATIENCE),
    }.get(http_status, INTERNAL)
    body = connect.error_json(Refused(fault), Language.ENGLISH)
    headers = {"Content-Type": connect.JSON, "Server": "mindgate"}
    return web.Response(body=body, status=http_status, headers=headers)


async def _fetch(describe: Describe, exchange: Exchange) -> web.Response:
    if isinstance(reply := await exchange.ask(), Refused):
        return _refuse(exchange, reply)
    if _is_fhir(exchange):
        return fhir.respond(exchange, describe(exchange))
    return exchange.respond(proto_json.dumps(describe(exchange)), connect.JSON)


def _search(exchange: Exchange) -> dict[str, Any]:
    return conformance.search(exchange.request.query.getall("url", []), exchange.call.language)


def _questionnaire(instrument: Instrument, exchange: Exchange) -> dict[str, Any]:
    return conformance.questionnaire(instrument, exchange.call.language)


def _refuse(exchange: Exchange, refused: Refused) -> web.Response:
    return (fhir.refuse if _is_fhir(exchange) else connect.refuse)(exchange, refused)


def _is_fhir(exchange: Exchange) -> bool:
    return exchange.request.path.startswith(_FHIR)
