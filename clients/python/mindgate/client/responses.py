"""Turns responses into plain results."""

import sys
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any, TypeVar

from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper
from google.protobuf.message import Message

from mindgate.client import results
from mindgate.core.instruments import Instrument, defined
from mindgate.v1 import screening_pb2 as pb

Found = TypeVar("Found", bound=Message)
Result = TypeVar("Result")


def screen_result(response: pb.ScreenResponse) -> results.ScreenResult:
    return results.ScreenResult(
        _word(pb.Priority, response.priority),
        _each(reason, response.reasons),
        _each(_form, response.forms),
        text_result(response.interview) if response.HasField("interview") else None,
        _each(risk_flag, response.comment_flags),
        response.urgency,
        _each(risk_flag, response.question_flags),
    )


def instruments(response: pb.ListInstrumentsResponse) -> list[results.Instrument]:
    return [
        results.Instrument(
            id=each.id,
            name=each.name,
            title=each.title,
            prompt=each.prompt,
            items=tuple(map(_item, each.items)),
            labels=tuple(each.labels),
            scales=tuple(map(_rules, each.scales)),
            min_age=each.min_age,
            max_age=each.max_age or None,
            sources=dict(each.sources),
            site=each.site or None,
        )
        for each in response.instruments
    ]


def definitions(response: pb.ListInstrumentsResponse) -> dict[str, Instrument]:
    return {each.id: defined(each.id, each.definition) for each in response.instruments}


def dass21_result(response: pb.ScoreDass21Response) -> results.Dass21Result:
    return results.Dass21Result(
        _scale(response.depression),
        _scale(response.anxiety),
        _scale(response.stress),
        _each(_notice, response.notices),
        sys.intern(response.model_version),
    )


def text_result(response: pb.AssessTextResponse) -> results.TextResult:
    has, abstention = response.HasField, response.abstention
    why = _word(pb.AbstentionReason, abstention.reason)
    return results.TextResult(
        risk_flags=tuple(map(risk_flag, response.risk_flags)),
        phq9=_estimate(response.phq9) if has("phq9") else None,
        gad7=_estimate(response.gad7) if has("gad7") else None,
        abstention=results.Abstention(why, abstention.message) if has("abstention") else None,
        explanation=_explanation(response.explanation) if has("explanation") else None,
        model_version=response.model_version,
        notices=tuple(map(_notice, response.notices)),
    )


def models(response: pb.ListModelsResponse) -> list[results.Model]:
    return [
        results.Model(
            name=model.name,
            version=model.version,
            precision=model.precision,
            device=model.device,
            training_data=model.training_data,
            metrics=tuple(results.Metric(m.name, m.value, m.method) for m in model.metrics),
            limits=tuple(model.limits),
        )
        for model in response.models
    ]


def _shared(read: Callable[[Found], Result]) -> Callable[[Found], Result]:
    """Reads each different message once. A large survey repeats a few hundred of them."""
    decoded: Any = lru_cache(maxsize=4096)(lambda kind, encoded: read(kind.FromString(encoded)))
    return lambda found: decoded(type(found), found.SerializeToString())


def _each(read: Callable[[Found], Result], found: Sequence[Found]) -> tuple[Result, ...]:
    """Protobuf slices a repeated field faster than it iterates over one."""
    return tuple(map(read, found[:])) if found else ()


@_shared
def reason(found: pb.Reason) -> results.Reason:
    return results.Reason(
        code=_word(pb.ReasonCode, found.code),
        message=sys.intern(found.message),
        priority=_word(pb.Priority, found.priority),
        part=sys.intern(found.part),
        scale=sys.intern(found.scale) or None,
        item=found.item or None,
        answer_indices=tuple(found.answer_indices),
    )


@_shared
def _form(form: pb.FormResult) -> results.FormResult:
    return results.FormResult(
        sys.intern(form.instrument),
        _each(_notice, form.notices),
        _each(_score, form.scales),
        sys.intern(form.model_version) or None,
        sys.intern(form.site) or None,
    )


@_shared
def _score(scale: pb.ScaleScore) -> results.ScaleScore:
    change = None
    scores = scale.mean if scale.HasField("mean") else scale
    if scale.HasField("change"):
        then = scale.mean if scale.HasField("mean") else scale.change
        verdict = _word(pb.Verdict, scale.change.verdict) if scale.change.verdict else None
        change = results.Change(then.previous_score, verdict)
    return results.ScaleScore(
        name=scale.name,
        score=scores.score if scores.HasField("score") else None,
        band=scale.band or None,
        basis=_word(pb.Basis, scale.basis),
        min_score=scores.min_score,
        max_score=scores.max_score,
        answered=scale.answered,
        change=change,
    )


def _item(item: pb.Item) -> results.Item:
    options = tuple(results.Option(o.answer, o.label, o.points, o.urgent) for o in item.options)
    alert_from = item.alert_from if item.HasField("alert_from") else None
    return results.Item(item.number, item.text, alert_from, options, item.optional)


def _rules(scale: pb.Scale) -> results.Scale:
    is_mean = scale.HasField("mean_reliable_change")
    return results.Scale(
        name=scale.name,
        title=scale.title,
        items=tuple(scale.items),
        multiplier=scale.multiplier or scale.factor,
        bands=tuple(map(_band, scale.bands)),
        max_prorated=scale.max_prorated,
        reliable_change=scale.mean_reliable_change if is_mean else scale.reliable_change,
        is_mean=is_mean,
    )


def _band(band: pb.Band) -> results.Band:
    scores = band.mean if band.HasField("mean") else band
    return results.Band(band.name, band.title, scores.min_score, scores.max_score, band.follow_up)


@_shared
def _notice(notice: pb.Notice) -> results.Notice:
    return results.Notice(_word(pb.NoticeCode, notice.code), sys.intern(notice.message))


def _span(span: pb.Span) -> results.Span:
    return results.Span(span.start, span.end)


def _scale(scale: pb.ScaleResult) -> results.ScaleResult:
    model = None
    if scale.HasField("model"):
        output = scale.model
        model = results.ModelOutput(
            _word(pb.Severity, output.severity), (*output.probabilities[:],)
        )
    return results.ScaleResult(
        _word(pb.Severity, severity) if (severity := scale.severity) else None,
        _word(pb.Basis, scale.basis),
        scale.score if scale.HasField("score") else None,
        scale.min_score,
        scale.max_score,
        scale.answered,
        model,
    )


def _estimate(estimate: pb.TextEstimate) -> results.TextEstimate:
    return results.TextEstimate(
        estimated_score=estimate.estimated_score,
        interval_low=estimate.interval_low,
        interval_high=estimate.interval_high,
        level=_word(pb.Level, estimate.level),
        probabilities=tuple(estimate.probabilities),
        screen_positive=estimate.screen_positive,
    )


def risk_flag(flag: pb.RiskFlag) -> results.RiskFlag:
    span = _span(flag.span) if flag.HasField("span") else None
    source, kind = _word(pb.RiskSource, flag.source), _word(pb.RiskKind, flag.kind)
    return results.RiskFlag(flag.answer_index, source, span, kind, flag.strength)


def _explanation(explanation: pb.Explanation) -> results.Explanation:
    return results.Explanation(
        contributions=tuple(
            results.AnswerContribution(part.answer_index, part.phq9, part.gad7)
            for part in explanation.contributions
        ),
        bodily_complaints=tuple(
            results.BodilyComplaint(found.answer_index, found.kind, _span(found.span))
            for found in explanation.bodily_complaints
        ),
        symptoms=tuple(
            results.Symptom(
                each.answer_index,
                each.symptom,
                _span(each.span),
                _word(pb.SymptomStatus, each.status),
            )
            for each in explanation.symptoms
        ),
    )


@cache
def _word(enum: EnumTypeWrapper, number: int) -> Any:
    """SEVERITY_MILD as "mild". A newer server's value must not cost the caller the whole result."""
    if number not in enum.values():
        return "unknown"
    return enum.Name(number).removeprefix(enum.Name(0).removesuffix("UNSPECIFIED")).lower()
