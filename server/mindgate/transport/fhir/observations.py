"""A ScreenResponse as a transaction Bundle of Observations, with the warnings that go with it."""

import json
import uuid
from collections.abc import Iterable, Iterator, Sequence

from mindgate.core.instruments import GAD7, INSTRUMENTS, PHQ9, SHIPPED, Code, Instrument, Scale
from mindgate.core.messages import Language, Message
from mindgate.transport.fhir.context import Context
from mindgate.transport.fhir.request import Extraction
from mindgate.transport.fhir.terms import (
    COMMENTS,
    HL7,
    INTERVIEW,
    QUESTIONS,
    Issue,
    Json,
    concept,
    local,
    outcome,
    present,
    warning,
)
from mindgate.v1 import screening_pb2 as pb

# Changing this, or what goes into an identifier, would have filed responses filed again.
_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_URL, "urn:mindgate:observation")
_URGENCY = "urn:mindgate:urgency"
_URI = "urn:ietf:rfc:3986"
_SURVEY = Code(f"{HL7}/observation-category", "survey")
_BY_MODEL = Code(f"{HL7}/v3-ObservationValue", "AIAST")
_ABSENT = Code(f"{HL7}/data-absent-reason", "unknown")
# What a record's own display knows to highlight: critically abnormal, and abnormal.
_ALARMS = {pb.PRIORITY_URGENT: "AA", pb.PRIORITY_FOLLOW_UP: "A"}


class Filing:
    def __init__(
        self,
        context: Context,
        extraction: Extraction,
        result: pb.ScreenResponse,
        language: Language,
    ) -> None:
        self._context, self._extraction, self._result = context, extraction, result
        self._language = language
        self._issues = context.issues + extraction.issues
        asked = extraction.request
        answers = sorted((form.instrument, sorted(form.answers.items())) for form in asked.forms)
        answers += [
            (f.instrument, [*f.answers.items()]) for f in asked.doubtful if any(f.answers.values())
        ]
        sitting = [context.identity(), answers, [*asked.interview], extraction.prose]
        self._sitting = uuid.uuid5(_NAMESPACE, json.dumps(sitting, sort_keys=True))

    def parameters(self) -> Json:
        entries = [*self._scales(), *self._estimates(), self._priority()]
        bundle = {"resourceType": "Bundle", "type": "transaction", "entry": entries}
        parameters = [{"name": "return", "resource": bundle}]
        if self._issues:
            parameters.append({"name": "issues", "resource": outcome(self._issues, self._language)})
        return {"resourceType": "Parameters", "parameter": parameters}

    def _scales(self) -> Iterator[Json]:
        for form in self._result.forms:
            instrument = INSTRUMENTS[form.instrument]
            # A short form that a longer one holds has no scores.
            for scale, scored in zip(instrument.scales, form.scales, strict=False):
                yield self._scale(instrument, scale, scored, form)

    def _scale(
        self, instrument: Instrument, scale: Scale, scored: pb.ScaleScore, form: pb.FormResult
    ) -> Json:
        code, name = f"{instrument.id}-{scale.name}", _name(instrument, scale)
        notes = [notice.message for notice in form.notices]
        if form.site and instrument.id not in SHIPPED:  # Ours have a notice.
            notes.append(self._say("site", site=form.site))
        scores = scored.mean if scale.is_mean else scored
        score = scores.score if scores.HasField("score") else None
        notes += self._warn(_misstated(self._extraction, scale, score))
        band = None
        if scored.band:
            title = instrument.bands[scored.band][self._language]
            band = concept(local("band", scored.band), text=title)
        bounds = {"low": scores.min_score, "high": scores.max_score}
        gaps = {"answered": scored.answered, "items": len(scale.items), **bounds}
        if scored.basis == pb.BASIS_MODEL_ESTIMATE:
            notes.insert(0, self._say("from_answers", **gaps))
            return self._estimate(
                code, name, form.model_version, notes, band, valueCodeableConcept=band
            )
        if scale.multiplier == 2:  # SNOMED CT's codes are in use for both kinds
            code, name = f"{code}-doubled", Message("fhir.doubled", scale=name)
        value: Json = {"valueQuantity": _points(scores.score)}
        if scored.basis == pb.BASIS_PRORATED:
            notes.insert(0, self._say("prorated", **gaps))
            value["method"] = concept(local("method", "prorated"), text=notes[0])
        elif scored.basis != pb.BASIS_SCORED:
            notes.insert(0, self._say("insufficient", **gaps))
            value = {"dataAbsentReason": concept(_ABSENT, text=notes[0])}
        return self._entry(
            [*scale.codes, local("observation", code)],
            name,
            notes,
            interpretation=band and [band],
            **value,
        )

    def _estimates(self) -> Iterator[Json]:
        interview = self._result.interview
        if not interview.HasField("phq9"):  # The priority's reasons say why.
            return
        notes = [self._say("from_interview"), *(notice.message for notice in interview.notices)]
        for instrument, estimate in ((PHQ9, interview.phq9), (GAD7, interview.gad7)):
            level = pb.Level.Name(estimate.level).removeprefix("LEVEL_").lower()
            parts: dict[str, Json] = {
                "interval-low": {"valueQuantity": _points(round(estimate.interval_low, 1))},
                "interval-high": {"valueQuantity": _points(round(estimate.interval_high, 1))},
                "screen-positive": {"valueBoolean": estimate.screen_positive},
            }
            yield self._estimate(
                f"{instrument.id}-total",
                _name(instrument, instrument.scales[0]),
                interview.model_version,
                notes,
                concept(local("band", level), text=self._say(f"level.{level}")),
                valueQuantity=_points(round(estimate.estimated_score, 1)),
                component=[
                    {"code": concept(local("observation", code), text=self._say(code)), **value}
                    for code, value in parts.items()
                ],
            )

    def _estimate(
        self,
        code: str,
        name: Message,
        version: str,
        notes: list[str],
        band: object,
        **value: object,
    ) -> Json:
        """It has none of a measured score's codes, which decision rules query on."""
        return self._entry(
            [local("observation", f"{code}-estimate")],
            Message("fhir.estimate", scale=name),
            notes,
            edition=version,
            by_model=True,
            interpretation=[band],
            method=concept(local("method", "model-estimate"), text=notes[0]),
            device={"type": "Device", "display": f"Mindgate model {version}"},
            **value,
        )

    def _priority(self) -> Json:
        result = self._result
        word = pb.Priority.Name(result.priority).removeprefix("PRIORITY_").lower()
        flags = result.interview.risk_flags, result.comment_flags, result.question_flags
        self._issues += flagged(self._extraction, flags, result.reasons)
        causes = sorted(map(_cause, result.reasons))
        notes = [
            self._say("no_diagnosis"),
            *(each.note for each in self._extraction.request.unread),
        ]
        about = concept(local("observation", "reason"), text=self._say("reason"))
        reasons = [concept(reason_code(reason), text=reason.message) for reason in result.reasons]
        alarm = _ALARMS.get(result.priority)
        return self._entry(
            [local("observation", "priority")],
            Message("fhir.screening_priority"),
            notes,
            # A model that was down may find more on another try, and that must be filed.
            edition=" ".join(causes),
            by_model=result.interview.HasField("phq9")
            or any(flag.source == pb.RISK_SOURCE_MODEL for each in flags for flag in each)
            or any(s.basis == pb.BASIS_MODEL_ESTIMATE for f in result.forms for s in f.scales),
            valueCodeableConcept=concept(
                local("priority", word), text=self._say(f"priority.{word}")
            ),
            interpretation=alarm and [concept(Code(f"{HL7}/v3-ObservationInterpretation", alarm))],
            extension=[{"url": _URGENCY, "valueDecimal": round(result.urgency, 6)}],
            component=[{"code": about, "valueCodeableConcept": reason} for reason in reasons],
        )

    def _entry(
        self,
        codes: Sequence[Code],
        name: Message,
        notes: Sequence[str],
        edition: str = "",
        by_model: bool = False,
        **elements: object,
    ) -> Json:
        """A conditional create, on an identifier that the same response always leads to."""
        identifier = uuid.uuid5(self._sitting, f"{codes[-1].code} {edition}").urn
        observation = present(
            resourceType="Observation",
            meta=present(security=self._context.security + [_BY_MODEL._asdict()] * by_model),
            identifier=[{"system": _URI, "value": identifier}],
            category=[concept(_SURVEY)],
            code=concept(*codes, text=name.text(self._language)),
            **self._context.elements,
            **elements,
            note=[{"text": note} for note in notes],
        )
        condition = f"identifier={_URI}|{identifier}"
        request = {"method": "POST", "url": "Observation", "ifNoneExist": condition}
        # Servers replace each mention of a fullUrl with the new id, some even in identifiers.
        full_url = uuid.uuid5(_NAMESPACE, identifier).urn
        return {"fullUrl": full_url, "resource": observation, "request": request}

    def _warn(self, issues: Iterable[Issue]) -> list[str]:
        """Gives their words too, since the chart keeps only the Observations."""
        self._issues += (added := list(issues))
        return [issue.text(self._language) for issue in added]

    def _say(self, key: str, **values: object) -> str:
        return Message(f"fhir.{key}", **values).text(self._language)


def flagged(
    extraction: Extraction, flags: Sequence[Iterable[pb.RiskFlag]], reasons: Iterable[pb.Reason]
) -> list[Issue]:
    """Points to each answer that has a risk flag, or that a question on risk got."""
    found = {
        (extraction.paths[part][flag.answer_index], pb.RiskKind.Name(flag.kind)): None
        for part, own in zip((INTERVIEW, COMMENTS, QUESTIONS), flags, strict=True)
        for flag in own
    }
    issues = []
    for path, name in found:
        kind = name.removeprefix("RISK_KIND_").lower()
        issue = warning("business-rule", "flagged", path, what=Message(f"reason.{kind}"))
        issues.append(issue._replace(codes=(local("risk", kind),)))
    for reason in reasons:
        if reason.code == pb.REASON_CODE_RISK_QUESTION:
            path = extraction.paths[QUESTIONS][reason.answer_indices[0]]
            issues.append(
                warning("business-rule", "asked", path)._replace(codes=(reason_code(reason),))
            )
    return issues


def _cause(reason: pb.Reason) -> str:
    """As it stands in identifiers that have been filed."""
    part = COMMENTS if reason.part == QUESTIONS else reason.part
    return (
        "unread" if reason.code == pb.REASON_CODE_UNREAD else f"{reason.code}:{part}:{reason.scale}"
    )


def reason_code(reason: pb.Reason) -> Code:
    return local("reason", pb.ReasonCode.Name(reason.code).removeprefix("REASON_CODE_").lower())


def _misstated(extraction: Extraction, scale: Scale, score: float | None) -> Iterator[Issue]:
    for instrument, stated_scale, stated, path in extraction.forms.stated:
        if stated_scale is not scale or stated == score:
            continue
        key = "total_undoubled" if stated * scale.multiplier // 1 == score else "total"
        key = "total_unscored" if score is None else key
        name = _name(instrument, scale)
        yield warning("value", key, path, stated=stated, scale=name, score=score)


def _name(instrument: Instrument, scale: Scale) -> Message:
    return Message("fhir.scale", instrument=instrument.name, title=scale.title)


def _points(value: float) -> Json:
    return {
        "value": value,
        "unit": "{score}",
        "system": "http://unitsofmeasure.org",
        "code": "{score}",
    }
