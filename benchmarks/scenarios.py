"""The loads that stock and Mindgate are given. Each returns its figures by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan

from benchmarks import figures as named
from benchmarks import inputs
from benchmarks.figures import Figures
from benchmarks.inputs import People
from benchmarks.loads import Loads, Port
from benchmarks.servers import Server
from mindgate.loadtest import (
    Call,
    Callers,
    Rate,
    form_calls,
    samples,
    screen_calls,
    sittings,
    text_calls,
)
from mindgate.v1 import screening_pb2 as pb

TEXT_CALLERS = 16
FORM_CALLERS = 64
BATCH, TEXT_BATCH, BATCH_CALLERS = 500, 32, 4
FORMS_BESIDE_TEXT = 100  # a second
_SINGLE_FORMS = 2000  # distinct ones


@dataclass(frozen=True)
class Scenarios:
    forms: Sequence[pb.ScoreDass21Request]
    seconds: float
    loads: Loads

    def warm_up(self, server: Server) -> Figures:
        """On other text than is timed."""
        load = Callers(text_calls(samples.interviews()), 1)
        self.loads.for_a_time(server.grpc, [load], self.seconds / 3, warm_up=False)
        return {}

    def interviews(self, server: Server, people: People) -> Figures:
        return {named.TEXT: self._text(server, people, TEXT_CALLERS)}

    def one_interview(self, server: Server, people: People) -> Figures:
        return {named.IDLE: 1000 / self._text(server, people, 1)}

    def long_interview(self, server: Server, people: People) -> Figures:
        """The text that `one_interview` sends, ten people's to a request."""
        return {named.IDLE_LONG: 1000 / self._text(server, inputs.in_tens(people), 1)}

    def one_worker(self, server: Server, people: People) -> Figures:
        """For a gateway whose model answers at once."""
        rate, own = self._worker(server, Callers(text_calls(people), FORM_CALLERS))
        _, batched = self._worker(server, Callers(text_calls(people, TEXT_BATCH), BATCH_CALLERS))
        return {named.WORKER: rate, named.WORKER_CPU: own, named.WORKER_BATCHED: batched}

    def single_forms(self, server: Server) -> Figures:
        calls = form_calls(self.forms[:_SINGLE_FORMS])
        return {named.SINGLE: self._forms(server.grpc, calls, FORM_CALLERS)}

    def batched_forms(self, server: Server) -> Figures:
        calls = form_calls(self.forms, BATCH)
        return {named.BATCHED: self._forms(server.grpc, calls, BATCH_CALLERS)}

    def screen(self, server: Server) -> Figures:
        return {named.SCREEN: self._screen(server.grpc)}

    def screen_over_http(self, server: Server) -> Figures:
        assert server.http
        return {named.SCREEN_HTTP: self._screen(server.http)}

    def forms_beside_text(self, server: Server, people: People) -> Figures:
        text = Callers(text_calls(people), TEXT_CALLERS)
        forms = Rate(form_calls(self.forms[:_SINGLE_FORMS]), FORMS_BESIDE_TEXT)
        tallies = self.loads.for_a_time(server.grpc, [text, forms], self.seconds).tallies
        return {
            named.BUSY_FORM: 1000 * (tallies["forms"].latency.percentile(99) or nan),
            named.BUSY_TEXT: 1000 * (tallies["text"].latency.percentile(50) or nan),
        }

    def _worker(self, server: Server, load: Callers) -> tuple[float, float]:
        """Interviews a second by the clock, and a second of the server's own CPU."""
        before = server.cpu_seconds()
        result = self.loads.for_a_time(server.grpc, [load], self.seconds, warm_up=False)
        used = server.cpu_seconds() - before
        return result.throughput("text"), result.tallies["text"].rows / used

    def _text(self, server: Server, people: People, callers: int) -> float:
        # One caller's figure is a mean of many times, which settles sooner.
        at_least = self.seconds if callers > 1 else self.seconds / 2
        return self.loads.in_passes(server.grpc, text_calls(people), callers, at_least)

    def _screen(self, port: Port) -> float:
        return self._forms(port, screen_calls(sittings(self.forms[:_SINGLE_FORMS])), FORM_CALLERS)

    def _forms(self, port: Port, calls: Sequence[Call], callers: int) -> float:
        result = self.loads.for_a_time(port, [Callers(calls, callers)], self.seconds)
        return result.throughput(calls[0].kind)
