"""OpenTelemetry spans: one for a call, and one for each batch, which Triton's own continue."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from mindgate.service.call import Call
from mindgate.triton.client import Metadata

_tracer = trace.get_tracer("mindgate")
_propagator = TraceContextTextMapPropagator()


def configure(endpoint: str) -> None:
    provider = TracerProvider(resource=Resource.create({"service.name": "mindgate"}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint)))
    trace.set_tracer_provider(provider)


@contextmanager
def call_span(call: Call) -> Iterator[None]:
    # Not tracestate or baggage, and no exception's message: all are free text.
    parent = _propagator.extract({"traceparent": str(call.headers.get("traceparent", ""))})
    with _tracer.start_as_current_span(
        call.method,
        parent,
        trace.SpanKind.SERVER,
        record_exception=False,
        set_status_on_exception=False,
    ) as span:
        try:
            yield
        finally:
            span.set_attribute("mindgate.request_id", call.request_id)
            span.set_attribute("mindgate.rows", call.rows)
            span.set_attribute("mindgate.status", call.status)
            if call.status != "OK":
                span.set_status(trace.StatusCode.ERROR)


@contextmanager
def batch_span(model: str, callers: Sequence[trace.Span]) -> Iterator[Metadata]:
    """A child of the batch's first traced call, linked to the rest. Gives Triton's headers."""
    contexts = (caller.get_span_context() for caller in callers)
    traced = [context for context in contexts if context.trace_flags.sampled]
    if not traced:
        yield ()
        return
    parent = trace.set_span_in_context(trace.NonRecordingSpan(traced[0]))
    links = [trace.Link(context) for context in traced[1:]]
    with _tracer.start_as_current_span(
        model,
        parent,
        trace.SpanKind.CLIENT,
        links=links,
        record_exception=False,
        set_status_on_exception=False,
    ):
        headers: dict[str, str] = {}
        _propagator.inject(headers)
        yield tuple(headers.items())
