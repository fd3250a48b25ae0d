"""The asyncio client."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from typing import Any, Self

import grpc

from mindgate.client import calls
from mindgate.client.base import BaseClient
from mindgate.client.connection import Connection
from mindgate.client.errors import MindgateError
from mindgate.client.requests import Education, Form, FormAnswers, Gender, Questions, Sitting
from mindgate.client.results import Dass21Result, Instrument, Model, ScreenResult, TextResult
from mindgate.client.retries import RECONNECT_OPTIONS, Attempts
from mindgate.core import instruments as core
from mindgate.v1.screening_pb2_grpc import ScreeningServiceStub


class AsyncClient(BaseClient):
    """`Client` for asyncio, with the same arguments. Make it inside the loop that will use it."""

    def _open(self, connection: Connection) -> None:
        self._channel = connection.aio_channel(RECONNECT_OPTIONS)
        self._stub = ScreeningServiceStub(self._channel)

    async def screen(
        self,
        forms: Mapping[str, FormAnswers] | None = None,
        *,
        interview: Iterable[str] = (),
        comments: Iterable[str] = (),
        questions: Questions = (),
        previous: Mapping[str, FormAnswers] | None = None,
        seconds: Mapping[str, float | None] | None = None,
        age: int | None = None,
        gender: Gender | None = None,
        education: Education | None = None,
        explain: bool = False,
        request_id: str | None = None,
    ) -> ScreenResult:
        who = age, gender, education
        sitting = Sitting(
            forms or {}, interview, comments, previous or {}, seconds or {}, *who, questions
        )
        return await self._run(calls.screen(sitting, explain), request_id)

    def screen_many(
        self, sittings: Iterable[Sitting], *, explain: bool = False, request_id: str | None = None
    ) -> AsyncIterator[ScreenResult | MindgateError]:
        return self._run_all(calls.screen_many(sittings, explain), request_id)

    async def list_instruments(self) -> list[Instrument]:
        return await self._run(calls.list_instruments(), None)

    async def instruments(self) -> dict[str, core.Instrument]:
        return await self._run(calls.instruments(), None)

    async def score_dass21(
        self,
        answers: FormAnswers,
        *,
        age: int | None = None,
        gender: Gender | None = None,
        education: Education | None = None,
        request_id: str | None = None,
    ) -> Dass21Result:
        return await self._run(
            calls.score_dass21(Form(answers, age, gender, education)), request_id
        )

    def score_dass21_many(
        self, forms: Iterable[Form], *, request_id: str | None = None
    ) -> AsyncIterator[Dass21Result | MindgateError]:
        return self._run_all(calls.score_dass21_many(forms), request_id)

    async def assess_text(
        self, answers: Iterable[str], *, explain: bool = False, request_id: str | None = None
    ) -> TextResult:
        return await self._run(calls.assess_text(answers, explain), request_id)

    def assess_text_many(
        self,
        people: Iterable[Iterable[str]],
        *,
        explain: bool = False,
        request_id: str | None = None,
    ) -> AsyncIterator[TextResult | MindgateError]:
        return self._run_all(calls.assess_text_many(people, explain), request_id)

    async def list_models(self) -> list[Model]:
        return await self._run(calls.list_models(), None)

    async def close(self) -> None:
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _run(self, call: calls.Call[calls.Result], request_id: str | None) -> calls.Result:
        return call.read(await self._response(call, request_id))

    async def _run_all(
        self, batches: calls.Batches[calls.Result], request_id: str | None
    ) -> AsyncIterator[calls.Result | MindgateError]:
        call = next(batches, None)
        sent = await self._send(call, request_id)
        while call:
            following = next(batches, None)
            response = await self._response(call, request_id, sent)
            sent = await self._send(following, request_id)
            for result in call.read(response):
                yield result
            call = following

    async def _send(self, call: calls.Call[Any] | None, request_id: str | None) -> Any:
        if call is None or call.request is None:
            return None
        keywords = Attempts(self._policy, call, request_id).keywords()
        sent = getattr(self._stub, call.method)(call.request, **keywords)
        await asyncio.sleep(0)  # gRPC sends it from a task of its own.
        return sent

    async def _response(
        self, call: calls.Call[Any], request_id: str | None, sent: Any = None
    ) -> Any:
        method = getattr(self._stub, call.method)
        attempts = Attempts(self._policy, call, request_id)
        response = None
        while call.request is not None and response is None:
            try:
                response = await (sent or method(call.request, **attempts.keywords()))
                self._policy.has_answered = True
            except grpc.RpcError as failure:
                sent = None
                await asyncio.sleep(attempts.pause_after(failure))
        return response
