"""The text model: what it is given for one person's answers, and what its outputs mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from mindgate.core.messages import Message
from mindgate.models import calibration
from mindgate.models.calibration import Calibration, Estimate
from mindgate.models.findings import BODY, RISKS, Status
from mindgate.models.flags import Flag, phrase_flags, with_model
from mindgate.models.scope import WIDENING, Verdict, judge
from mindgate.models.spec import Arrays, Batching, Spec, Tensor
from mindgate.models.symptoms import Symptom, bodily_complaints, find_symptoms
from mindgate.text.abstention import Abstention, Reason, abstain
from mindgate.text.answer import Answer, read_answer
from mindgate.text.crisis import Phrases
from mindgate.text.features import TextFeatures, featurize
from mindgate.text.fingerprint import fingerprint
from mindgate.text.risk import RiskKind
from mindgate.text.rows import SOMATIC_FEATURES, WINDOW
from mindgate.text.somatic import Complaint

_LEAST_WORK = 50  # characters that a person counts as, however few they wrote
# The strength of a suicide flag beside which a negative screen is withheld: that of a wish for
# PHQ-9, and that of a plan or an act for GAD-7.
_TOO_GRAVE = (0.55, 0.75)
_OUT_OF_SCOPE = {
    Verdict.OFF_TOPIC: Abstention(Reason.OUT_OF_SCOPE, Message("abstention.off_topic")),
    Verdict.INTERVIEWER: Abstention(Reason.OUT_OF_SCOPE, Message("abstention.interviewer")),
}
_RISK_DISCLOSED = Abstention(Reason.RISK_DISCLOSED, Message("abstention.risk_disclosed"))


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
class Reading:
    answers: Sequence[Answer]
    features: TextFeatures
    somatic: bool  # whether the features hold the bodily complaints
    known: Assessment  # all of it that needs no model


def work(answers: Sequence[Answer]) -> int:
    """Characters after cleaning, which can make one into several."""
    return max(_LEAST_WORK, sum(len(answer.text) for answer in answers))


def prepare(
    answers: Sequence[Answer], phrases: Phrases, explain: bool = False, somatic: bool = True
) -> Reading:
    """`somatic` may be false for a version whose calibration says so."""
    explanation = Explanation() if explain else None
    known = Assessment(phrase_flags(answers, phrases), abstain(answers), None, explanation)
    return Reading(answers, featurize(answers, somatic), somatic, known)


def interpret(reading: Reading, outputs: Arrays, calibrated: Calibration) -> Assessment:
    """Adds the model's part, from its outputs for this person's rows."""
    scores, logits, _, findings = outputs
    flags, abstention = all_flags(reading, outputs), reading.known.abstention
    estimates, cautions = None, []
    if not abstention:
        if scope := calibrated.scope:
            said = "".join([answer.text for answer in reading.answers])
            verdict = judge(findings, said, reading.features.tokens, scope)
            abstention = _OUT_OF_SCOPE.get(verdict)
            # A borrowed scope does not know which interviews these weights were trained on.
            if verdict is Verdict.OWN_ACCOUNT and not scope.borrowed:
                cautions = [Caution.UNFAMILIAR_TEXT]
        else:
            cautions = [Caution.SCOPE_UNCHECKED]
    if not abstention:
        widening = WIDENING if Caution.UNFAMILIAR_TEXT in cautions else 1
        estimates = calibration.interpret(calibrated, scores[0], logits[0], len(scores), widening)
        if _would_reassure(estimates, flags):
            abstention, estimates, cautions = _RISK_DISCLOSED, None, []
    explanation = _explain(reading, outputs, bool(estimates)) if reading.known.explanation else None
    return Assessment(flags, abstention, estimates, explanation, cautions)


def all_flags(reading: Reading, outputs: Arrays) -> list[Flag]:
    return with_model(reading.known.flags, outputs[-1], reading.features.answer_indices)


def _would_reassure(estimates: Sequence[Estimate], flags: Sequence[Flag]) -> bool:
    strengths = (flag.strength for flag in flags if flag.kind is RiskKind.SUICIDE_OR_SELF_HARM)
    gravest = max(strengths, default=0)
    pairs = zip(estimates, _TOO_GRAVE, strict=True)
    return any(gravest >= limit and not estimate.screen_positive for estimate, limit in pairs)


def _explain(reading: Reading, outputs: Arrays, estimated: bool) -> Explanation:
    scores, _, scores_without, findings = outputs
    symptoms = find_symptoms(reading.answers, findings)
    shown = np.clip([scores, scores_without], 0, calibration.MAX_SCORES)
    moved = dict(zip(reading.features.answer_indices, (shown[0] - shown[1]).tolist(), strict=True))
    complaints, contributions = [], []
    for index, answer in enumerate(reading.answers):
        own = [symptom for symptom in symptoms if symptom.answer_index == index]
        complaints += [(index, complaint) for complaint in bodily_complaints(answer, own)]
        phq9, gad7 = moved.get(index, (0.0, 0.0))  # an empty answer has no window
        # On the full BERT such an answer can dilute worse ones, which is no protection.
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
    # Work is cleaned characters. A GPU must have its next batch at hand. A CPU is shared with the
    # gateway, and gains more from the fuller batches that one at a time gives. A batch that is full
    # already waits in Triton, which then never stands idle.
    batching=Batching(
        {"cpu": 4000, "gpu": 16_000}, depth={"cpu": 1, "gpu": 2}, seconds=1e-4, spare=1
    ),
    join=join_people,
    make_probe=_probe,
    rules=fingerprint,
    former_digests={"9741a7b430c4": "641deb9a8346"},  # 0.1.0
    read_calibration=Calibration.model_validate,
    has_precisions=True,
    # Tags and counts jump when a token sits on the fence.
    steady=lambda outputs: np.concatenate([*outputs[:-1], outputs[-1][:, RISKS]], axis=None),
)
