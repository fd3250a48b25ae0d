"""The text model: what it is given for one person's answers, and what its outputs mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from mindgate.core.messages import Message
from mindgate.core.strength import ACT, WISH
from mindgate.models import calibration
from mindgate.models.calibration import Calibration, Estimate
from mindgate.models.excuses import Excuse, quieted, with_second_readings
from mindgate.models.findings import BODY, Findings, Status
from mindgate.models.flags import Flag, phrase_flags, with_model
from mindgate.models.formats import stored_risks, upgraded_findings
from mindgate.models.scope import WIDENING, Familiarity, judge
from mindgate.models.spec import Arrays, Batching, Spec, Tensor
from mindgate.models.symptoms import Symptom, bodily_complaints, find_symptoms
from mindgate.text.abstention import Abstention, AbstentionReason, abstain
from mindgate.text.answer import Answer, read_answer
from mindgate.text.crisis import Phrases
from mindgate.text.features import TextFeatures, featurize
from mindgate.text.fingerprint import fingerprint
from mindgate.text.risk import RiskKind
from mindgate.text.rows import SOMATIC_FEATURES, WINDOW
from mindgate.text.somatic import Complaint

LEAST_WORK = 50  # characters that a person counts as, however few they wrote
# The strength of a suicide flag beside which a negative screen is withheld: that of a wish for
# PHQ-9, and that of a plan or an act for GAD-7.
_TOO_GRAVE = (WISH, ACT)
_OUT_OF_SCOPE = {
    Familiarity.OFF_TOPIC: Abstention(
        AbstentionReason.OUT_OF_SCOPE, Message("abstention.off_topic")
    ),
    Familiarity.INTERVIEWER: Abstention(
        AbstentionReason.OUT_OF_SCOPE, Message("abstention.interviewer")
    ),
}
_RISK_DISCLOSED = Abstention(AbstentionReason.RISK_DISCLOSED, Message("abstention.risk_disclosed"))


class Caution(Enum):
    """Named as the contract's notices are."""

    UNFAMILIAR_TEXT = auto()
    SCOPE_UNCHECKED = auto()


@dataclass(frozen=True)
class Explanation:
    complaints: Sequence[tuple[int, Complaint]] = ()  # each with its answer's index
    symptoms: Sequence[Symptom] = ()
    contributions: Sequence[tuple[float, float]] = ()  # by answer: points of PHQ-9 and GAD-7


@dataclass(frozen=True)
class Assessment:
    flags: Sequence[Flag]
    abstention: Abstention | None = None
    estimates: tuple[Estimate, Estimate] | None = None  # PHQ-9 and GAD-7
    explanation: Explanation | None = None
    cautions: Sequence[Caution] = ()


@dataclass(frozen=True)
class PreparedText:
    """One person's answers, ready for the model."""

    answers: Sequence[Answer]
    features: TextFeatures
    somatic: bool  # whether the features hold the bodily complaints
    known: Assessment  # the part of the result that needs no model
    excuses: Sequence[Excuse] = ()


def work(answers: Sequence[Answer]) -> int:
    """Characters after cleaning, which can make one into several."""
    return max(LEAST_WORK, sum(len(answer.text) for answer in answers))


def prepare(
    answers: Sequence[Answer], phrases: Phrases, explain: bool = False, somatic: bool = True
) -> PreparedText:
    """`somatic=False` saves looking for bodily complaints, for a model that does not read them."""
    explanation = Explanation() if explain else None
    known = Assessment(phrase_flags(answers, phrases), abstain(answers), None, explanation)
    features = featurize(answers, somatic)
    features, excuses = with_second_readings(features, answers, phrases, known.flags)
    return PreparedText(answers, features, somatic, known, excuses)


def interpret(prepared: PreparedText, outputs: Arrays, calibrated: Calibration) -> Assessment:
    """Adds the model's part, from its outputs for this person's rows."""
    findings = _findings(prepared, outputs)
    scores, logits, without = (output[: len(findings)] for output in outputs[:-1])
    flags, abstention = _flags(prepared, findings), prepared.known.abstention
    estimates, cautions = None, []
    if not abstention:
        if scope := calibrated.scope:
            said = "".join([answer.text for answer in prepared.answers])
            tokens = int(np.count_nonzero(prepared.features.token_ids[: len(findings)]))
            familiarity = judge(findings, said, tokens, scope)
            abstention = _OUT_OF_SCOPE.get(familiarity)
            # A borrowed scope does not know which interviews these weights were trained on.
            if familiarity is Familiarity.OWN_ACCOUNT and not scope.borrowed:
                cautions = [Caution.UNFAMILIAR_TEXT]
        else:
            cautions = [Caution.SCOPE_UNCHECKED]
    if not abstention:
        widening = WIDENING if Caution.UNFAMILIAR_TEXT in cautions else 1
        estimates = calibration.interpret(calibrated, scores[0], logits[0], len(scores), widening)
        if _would_reassure(estimates, flags):
            abstention, estimates, cautions = _RISK_DISCLOSED, None, []
    explanation = None
    if prepared.known.explanation:
        explanation = _explain(prepared, findings, scores, without, bool(estimates))
    return Assessment(flags, abstention, estimates, explanation, cautions)


def all_flags(prepared: PreparedText, outputs: Arrays) -> list[Flag]:
    return _flags(prepared, _findings(prepared, outputs))


def _findings(prepared: PreparedText, outputs: Arrays) -> Findings:
    findings = upgraded_findings(outputs[-1])
    return quieted(findings, prepared.excuses) if prepared.excuses else findings


def _flags(prepared: PreparedText, findings: Findings) -> list[Flag]:
    answer_of = prepared.features.answer_indices
    return with_model(prepared.known.flags, prepared.answers, findings, answer_of)


def _would_reassure(estimates: Sequence[Estimate], flags: Sequence[Flag]) -> bool:
    strengths = (flag.strength for flag in flags if flag.kind is RiskKind.SUICIDE_OR_SELF_HARM)
    gravest = max(strengths, default=0)
    pairs = zip(estimates, _TOO_GRAVE, strict=True)
    return any(gravest >= limit and not estimate.screen_positive for estimate, limit in pairs)


def _explain(
    prepared: PreparedText,
    findings: Findings,
    scores: NDArray[np.float32],
    scores_without: NDArray[np.float32],
    estimated: bool,
) -> Explanation:
    symptoms = find_symptoms(prepared.answers, findings)
    shown = np.clip([scores, scores_without], 0, calibration.MAX_SCORES)
    answer_of = prepared.features.answer_indices[: len(findings)]
    moved = dict(zip(answer_of, (shown[0] - shown[1]).tolist(), strict=True))
    complaints, contributions = [], []
    for index, answer in enumerate(prepared.answers):
        own = [symptom for symptom in symptoms if symptom.answer_index == index]
        complaints += [(index, complaint) for complaint in bodily_complaints(answer, own)]
        phq9, gad7 = moved.get(index, (0.0, 0.0))  # an empty answer has no window
        # On the full BERT, a mild symptom can lower the mean of worse answers. That must not
        # be shown as if the symptom protected the person.
        if any(symptom.status is Status.PRESENT for symptom in own):
            phq9, gad7 = max(phq9, 0.0), max(gad7, 0.0)
        contributions.append((phq9, gad7))
    asked_about = [symptom for symptom in symptoms if symptom.name != BODY]
    return Explanation(complaints, asked_about, contributions if estimated else ())


def text_inputs(person: TextFeatures) -> Arrays:
    return person.token_ids, person.starts, person.somatic


def join_people(people: list[TextFeatures]) -> Arrays:
    return tuple(map(np.concatenate, zip(*map(text_inputs, people), strict=True)))


def _probe() -> Arrays:
    texts = ["這週ＯＫ 嗎?😀 考了3.5分…", "晚上失眠，早上头疼。" + "窗外的雨一直下个不停，" * 12]
    return text_inputs(featurize([read_answer(text) for text in texts], somatic=True))


# Triton's PyTorch backend names inputs after forward's arguments and outputs `name__index`.
TEXT = Spec(
    name="text_bert",
    backend="pytorch",
    inputs=(
        Tensor("token_ids", "int32", (WINDOW,)),
        Tensor("starts", "int32", (1,)),
        Tensor("somatic", "float32", (SOMATIC_FEATURES,)),
    ),
    outputs=(
        Tensor("scores__0", "float32", (2,)),  # the row's person: PHQ-9 and GAD-7, in points
        Tensor("logits__1", "float32", (2, 3)),  # the row's person: three levels of each
        Tensor("scores_without__2", "float32", (2,)),  # the scores without the row's answer
        Tensor("crisis__3", "float32", (-1,)),  # the row's own findings, risk first
    ),
    manifest=Tensor("manifest__4", "uint8", (-1,)),
    max_rows=512,
    # Work is counted in cleaned characters. A GPU gets two batches at a time, so that it never
    # waits for the next. A CPU, which the gateway shares, gets one, so that batches fill up more,
    # and a second only if that is full already.
    batching=Batching(
        {"cpu": 4000, "gpu": 16_000}, depth={"cpu": 1, "gpu": 2}, seconds=1e-4, spare=1
    ),
    join=join_people,
    make_probe=_probe,
    rules=fingerprint,
    read_calibration=Calibration.model_validate,
    has_precisions=True,
    # Tags and counts are left out, since rounding can flip one.
    steady=lambda outputs: np.concatenate([*outputs[:-1], stored_risks(outputs[-1])], axis=None),
)
