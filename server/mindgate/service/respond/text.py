"""An assessment of text, as the contract's messages."""

from mindgate.core.messages import Language, Message
from mindgate.models.calibration import Estimate
from mindgate.models.flags import Flag
from mindgate.models.text import Explanation
from mindgate.service.infer.evidence import Screened
from mindgate.v1 import screening_pb2 as pb


def write_text(screened: Screened, response: pb.AssessTextResponse, language: Language) -> None:
    assessment, response.model_version, _ = screened.texts["interview"]
    response.risk_flags.extend(map(risk_flag, assessment.flags))
    if abstention := assessment.abstention:
        response.abstention.reason = pb.AbstentionReason.ValueType(abstention.reason)
        response.abstention.message = abstention.message.text(language)
    if assessment.estimates:
        phq9, gad7 = assessment.estimates
        response.phq9.CopyFrom(_estimate(phq9))
        response.gad7.CopyFrom(_estimate(gad7))
    for caution in assessment.cautions:
        words = Message(f"notice.{caution.name.lower()}").text(language)
        response.notices.add(code=f"NOTICE_CODE_{caution.name}", message=words)
    if assessment.explanation:
        response.explanation.CopyFrom(_explanation(assessment.explanation))


def risk_flag(flag: Flag) -> pb.RiskFlag:
    return pb.RiskFlag(
        answer_index=flag.answer_index,
        source=pb.RiskSource.ValueType(flag.source),
        kind=pb.RiskKind.ValueType(flag.kind),
        strength=flag.strength,
        span=pb.Span(start=flag.span[0], end=flag.span[1]) if flag.span else None,
    )


def _estimate(estimate: Estimate) -> pb.TextEstimate:
    return pb.TextEstimate(
        estimated_score=estimate.score,
        interval_low=estimate.low,
        interval_high=estimate.high,
        level=pb.Level.ValueType(estimate.level),
        probabilities=estimate.probabilities,
        screen_positive=estimate.screen_positive,
    )


def _explanation(explanation: Explanation) -> pb.Explanation:
    message = pb.Explanation()
    for index, (phq9, gad7) in enumerate(explanation.contributions):
        message.contributions.add(answer_index=index, phq9=phq9, gad7=gad7)
    for index, found in explanation.complaints:
        span = pb.Span(start=found.start, end=found.end)
        message.bodily_complaints.add(answer_index=index, kind=found.kind, span=span)
    for symptom in explanation.symptoms:
        message.symptoms.add(
            answer_index=symptom.answer_index,
            symptom=symptom.name,
            span=pb.Span(start=symptom.start, end=symptom.end),
            status=pb.SymptomStatus.ValueType(symptom.status),
        )
    return message
