"""One person's results and reasons, as a ScreenResponse or as an error's UrgentFindings."""

from collections.abc import Sequence
from functools import cache, lru_cache
from operator import attrgetter

from mindgate.core import triage
from mindgate.core.instruments import Basis, Tally, change
from mindgate.core.limits import MAX_ANSWERS
from mindgate.core.messages import Language
from mindgate.models import dass21
from mindgate.service.infer.evidence import Screened, evidence
from mindgate.service.respond import notices
from mindgate.service.respond.instruments import whole
from mindgate.service.respond.text import risk_flag, write_text
from mindgate.v1 import screening_pb2 as pb

_PRIORITIES = {name: pb.Priority.Value(f"PRIORITY_{name.upper()}") for name in triage.PRIORITIES}
# gRPC limits an error to 8 KiB, of which the flags may take half.
_BYTES_FOR_REASONS, _INDICES_IN_ERRORS = 2500, 20


def write_screen(
    screened: Screened, response: pb.ScreenResponse, language: Language
) -> triage.Priority:
    person, known = screened.person, evidence(screened)
    priority, response.urgency, reasons = triage.triage(known)
    response.priority = _PRIORITIES[priority]
    if reasons:
        response.reasons.extend([_reason(reason, language) for reason in reasons])
    for given, form in zip(person.forms, known.forms, strict=True):
        scales = map(_scale, form.tallies, form.ranks, form.previous)
        result = response.forms.add(instrument=form.instrument.id, scales=scales)
        cautions = notices.age_notices(form.instrument, person.respondent[0], language)
        cautions += notices.form_notices(given, language)
        if form.instrument.site:
            result.site = form.instrument.site
        if screened.estimate and any(map(dass21.is_needed, form.tallies)):
            result.model_version = screened.estimate.version
            if not screened.estimate.probabilities:
                cautions.append(notices.no_model_notice(language))
        if cautions:
            result.notices.extend(cautions)
    if "interview" in screened.texts:
        response.interview.SetInParent()
        write_text(screened, response.interview, language)
    if screened.texts or person.questions:
        response.comment_flags.extend(map(risk_flag, screened.flags("comments")))
        response.question_flags.extend(map(risk_flag, screened.flags("questions")))
    return priority


def urgent_findings(screened: Screened, language: Language) -> pb.UrgentFindings:
    findings = pb.UrgentFindings()
    for reason in triage.triage(evidence(screened)).reasons:
        if reason.priority == "urgent" and findings.ByteSize() < _BYTES_FOR_REASONS:
            indices = reason.answer_indices[:_INDICES_IN_ERRORS]
            findings.reasons.append(_reason(reason._replace(answer_indices=indices), language))
    findings.risk_flags.extend(_strongest(screened, "interview"))
    findings.comment_flags.extend(_strongest(screened, "comments"))
    findings.question_flags.extend(_strongest(screened, "questions"))
    return findings


def urgent_rows(everybody: Sequence[Screened]) -> pb.UrgentFindings:
    """A whole batch's error has room only to say who is urgent."""
    priorities = (triage.triage(evidence(screened)).priority for screened in everybody)
    return pb.UrgentFindings(rows=[row for row, own in enumerate(priorities) if own == "urgent"])


def _strongest(screened: Screened, part: str) -> list[pb.RiskFlag]:
    """One flag an answer, for the most answers that a valid request can have."""
    kept: dict[int, pb.RiskFlag] = {}
    for flag in sorted(screened.flags(part), key=attrgetter("strength"), reverse=True):
        if len(kept) < MAX_ANSWERS and flag.answer_index not in kept:
            kept[flag.answer_index] = risk_flag(flag)
    return [kept[index] for index in sorted(kept)]


def _reason(reason: triage.Reason, language: Language) -> pb.Reason:
    return pb.Reason(
        code=_code(reason.code),
        message=reason.message.text(language),
        priority=_PRIORITIES[reason.priority],
        part=reason.part,
        scale=reason.scale,
        item=reason.item,
        answer_indices=reason.answer_indices,
    )


@cache
def _code(name: str) -> pb.ReasonCode.ValueType:
    return pb.ReasonCode.Value(f"REASON_CODE_{name.upper()}")


@lru_cache(maxsize=1 << 14)  # Copying one is quicker than setting its fields.
def _scale(tally: Tally, rank: int | None, previous: float | None) -> pb.ScaleScore:
    scale, score, low, high = tally.scale, tally.score, tally.min_score, tally.max_score
    result = pb.ScaleScore(
        name=scale.name,
        score=None if score is None else whole(scale, score),
        band=(tally.band or "") if rank is None else scale.bands[rank],
        basis=pb.Basis.ValueType(Basis.INSUFFICIENT if rank is None else tally.basis),
        min_score=whole(scale, low),
        max_score=whole(scale, high),
        answered=tally.answered,
        mean=pb.Mean(score=score, min_score=low, max_score=high) if scale.is_mean else None,
    )
    if score is not None and previous is not None:
        result.change.previous_score = whole(scale, previous)
        result.change.verdict = pb.Verdict.ValueType(change(scale, previous, score) or 0)
        if scale.is_mean:
            result.mean.previous_score = previous
    return result
