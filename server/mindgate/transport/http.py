"""The service over HTTP: what is served at each path."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple

from aiohttp import web

from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.service.call import UNKNOWN_METHOD, Call
from mindgate.service.methods import Refused
from mindgate.service.respond.errors import INTERNAL, fault_of
from mindgate.service.service import Service
from mindgate.transport import connect, openapi, proto_json
from mindgate.transport.connection import PATIENCE, Connection
from mindgate.transport.exchange import Exchange, http_fault, respond
from mindgate.transport.fhir import conformance
from mindgate.transport.fhir import extract as fhir

_OPENAPI = "/openapi.json"
_FHIR = "/fhir"
_METADATA = f"{_FHIR}/metadata"
_GET, _POST = ("GET", "HEAD"), ("POST",)

Describe = Callable[[Exchange], dict[str, Any]]


class Route(NamedTuple):
    verbs: tuple[str, ...]
    method: str  # of the service
    answer: Callable[[Exchange], Awaitable[web.Response]]


class Router:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._routes = {
            openapi.path(method): Route(_POST, method.name, connect.Procedure(method))
            for method in openapi.SERVICE.methods
        }
        self._routes[f"{_FHIR}/QuestionnaireResponse/$extract"] = Route(
            _POST, "Screen", fhir.extract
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
            self._routes[path] = Route(_GET, "ListInstruments", partial(_fetch, describe))

    async def __call__(self, request: web.BaseRequest) -> web.Response:
        route = self._routes.get(request.path)
        exchange = Exchange(self._service, request, route.method if route else UNKNOWN_METHOD)
        if route is None:
            index = _METADATA if _is_fhir(exchange) else _OPENAPI
            return _turn_away(exchange, 404, "path", index=index)
        if request.method not in route.verbs:
            allowed = ", ".join(route.verbs)
            response = _turn_away(exchange, 405, "verb", verb=allowed)
            response.headers["Allow"] = allowed
            return response
        if _is_fhir(exchange) and not fhir.is_acceptable(request):
            return _turn_away(exchange, 406, "json_only")
        try:
            return await route.answer(exchange)
        except Exception as error:  # a fault of ours, in the form that this caller reads
            return _refuse(exchange, Refused(fault_of(error)))

    def refuse_unrouted(self, connection: Connection, http_status: int) -> web.Response:
        """For a request that never had sound headers, and so has no path or language."""
        fault = {
            400: http_fault(400, "INVALID_ARGUMENT", "malformed"),
            408: http_fault(408, "DEADLINE_EXCEEDED", "slow_head", seconds=PATIENCE),
        }.get(http_status, INTERNAL)
        call = Call(UNKNOWN_METHOD, connection.peer, {}, names=connection.names)
        return connect.refuse(call, self._service.refuse(call, fault))


async def _fetch(describe: Describe, exchange: Exchange) -> web.Response:
    if isinstance(reply := await exchange.ask(), Refused):
        return _refuse(exchange, reply)
    if _is_fhir(exchange):
        return fhir.send(exchange.call, describe(exchange))
    return respond(exchange.call, proto_json.dumps(describe(exchange)), connect.JSON)


def _search(exchange: Exchange) -> dict[str, Any]:
    return conformance.search(exchange.request.query.getall("url", []), exchange.call.language)


def _questionnaire(instrument: Instrument, exchange: Exchange) -> dict[str, Any]:
    return conformance.questionnaire(instrument, exchange.call.language)


def _turn_away(exchange: Exchange, http_status: int, key: str, **values: object) -> web.Response:
    fault = http_fault(http_status, "UNIMPLEMENTED", key, **values)
    return _refuse(exchange, exchange.turn_away(fault))


def _refuse(exchange: Exchange, refused: Refused) -> web.Response:
    return (fhir.refuse if _is_fhir(exchange) else connect.refuse)(exchange.call, refused)


def _is_fhir(exchange: Exchange) -> bool:
    return exchange.request.path.startswith(_FHIR)
