"""The blocking client."""

import time
from collections.abc import Iterable, Iterator, Mapping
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


class Client(BaseClient):
    """One connection to a server, which threads may share. A failed call raises `MindgateError`.

    A call's `request_id` goes into the server's audit log.
    """

    def _open(self, connection: Connection) -> None:
        self._channel = connection.channel(RECONNECT_OPTIONS)
        self._stub = ScreeningServiceStub(self._channel)

    def screen(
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
        """One person's priority and results. `forms` is by instrument, as in {"phq9": answers}."""
        who = age, gender, education
        sitting = Sitting(
            forms or {}, interview, comments, previous or {}, seconds or {}, *who, questions
        )
        return self._run(calls.screen(sitting, explain), request_id)

    def screen_many(
        self, sittings: Iterable[Sitting], *, explain: bool = False, request_id: str | None = None
    ) -> Iterator[ScreenResult | MindgateError]:
        """Yield each person's result, or the error for that person alone, in order."""
        return self._run_all(calls.screen_many(sittings, explain), request_id)

    def list_instruments(self) -> list[Instrument]:
        """Each questionnaire's items, labels, bands and ages."""
        return self._run(calls.list_instruments(), None)

    def instruments(self) -> dict[str, core.Instrument]:
        """The same by id, in both languages and with the rules that the server scores by."""
        return self._run(calls.instruments(), None)

    def score_dass21(
        self,
        answers: FormAnswers,
        *,
        age: int | None = None,
        gender: Gender | None = None,
        education: Education | None = None,
        request_id: str | None = None,
    ) -> Dass21Result:
        """Score one form. `answers` maps items 1-21 to 0-3, or lists all 21; `None` is blank."""
        return self._run(calls.score_dass21(Form(answers, age, gender, education)), request_id)

    def score_dass21_many(
        self, forms: Iterable[Form], *, request_id: str | None = None
    ) -> Iterator[Dass21Result | MindgateError]:
        """Yield each form's result, or the error for that form alone, in order."""
        return self._run_all(calls.score_dass21_many(forms), request_id)

    def assess_text(
        self, answers: Iterable[str], *, explain: bool = False, request_id: str | None = None
    ) -> TextResult:
        """Flag crisis language in one person's answers, and estimate PHQ-9 and GAD-7."""
        return self._run(calls.assess_text(answers, explain), request_id)

    def assess_text_many(
        self,
        people: Iterable[Iterable[str]],
        *,
        explain: bool = False,
        request_id: str | None = None,
    ) -> Iterator[TextResult | MindgateError]:
        """Yield each person's result, or the error for that person alone, in order."""
        return self._run_all(calls.assess_text_many(people, explain), request_id)

    def list_models(self) -> list[Model]:
        """Each model's version, training data, measured quality and limits."""
        return self._run(calls.list_models(), None)

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, call: calls.Call[calls.Result], request_id: str | None) -> calls.Result:
        return call.read(self._response(call, request_id))

    def _run_all(
        self, batches: calls.Batches[calls.Result], request_id: str | None
    ) -> Iterator[calls.Result | MindgateError]:
        """While the server has one batch, the last one's results are read and the next is made."""
        call = next(batches, None)
        sent = self._send(call, request_id)
        while call:
            following = next(batches, None)
            response = self._response(call, request_id, sent)
            sent = self._send(following, request_id)
            yield from call.read(response)
            call = following

    def _send(self, call: calls.Call[Any] | None, request_id: str | None) -> Any:
        if call is None or call.request is None:
            return None
        keywords = Attempts(self._policy, call, request_id).keywords()
        return getattr(self._stub, call.method).future(call.request, **keywords)

    def _response(self, call: calls.Call[Any], request_id: str | None, sent: Any = None) -> Any:
        """`sent` is a first attempt that is under way."""
        method = getattr(self._stub, call.method)
        attempts = Attempts(self._policy, call, request_id)
        response = None
        while call.request is not None and response is None:
            try:
                response = sent.result() if sent else method(call.request, **attempts.keywords())
                self._policy.has_answered = True
            except grpc.RpcError as failure:
                sent = None
                time.sleep(attempts.pause_after(failure))
        return response
