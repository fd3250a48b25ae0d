"""Interpretation, from outputs that are written out here."""

import numpy as np
import pytest

from mindgate.models import findings as columns
from mindgate.models.calibration import Calibration
from mindgate.models.findings import Status, tag
from mindgate.models.flags import FlagSource
from mindgate.models.scope import WIDENING, Scope
from mindgate.models.text import Caution, interpret, prepare
from mindgate.text.abstention import AbstentionReason
from mindgate.text.answer import read_answer
from mindgate.text.crisis import load_phrases
from mindgate.text.risk import RiskKind
from tests.models.test_calibration import SCALE

PHRASES = load_phrases()
SCOPE = Scope(most_strangeness=0.1, most_interviewer_share=0.1)
ANSWERS = ["我姐失眠，我倒是头疼得厉害。", "😀这阵子躺下就醒着到天亮。"]
IMPERSONAL = [
    "行情低迷，商户普遍忧心忡忡，货品大量积压在仓库。",
    "预计入冬以前，各地销路都难有起色，价格还会走低。",
]
NEGATIVE = (9, 0, -9)


def assess(
    answers=ANSWERS, scope=SCOPE, logits=(0, 0, 0), tags=(), width=None, phrases=PHRASES, **found
):
    reading = prepare([*map(read_answer, answers)], phrases, explain=True)
    rows = len(reading.features.answer_indices)
    findings = np.zeros((rows, columns.TAGS.stop), np.float32)
    findings[:, columns.RISKS], findings[:, columns.GRAVITIES] = -5, 1
    for name, value in ({"OWN_TOKENS": 10} | found).items():
        findings[:, getattr(columns, name)] = value
    for row, first, last, *meaning in tags:
        findings[row, columns.TAGS][first + 1 : last + 1] = tag(*meaning)
    scores = np.full((rows, 2), 8, np.float32)
    outputs = scores, np.tile(np.float32(logits), (rows, 2, 1)), scores + 1, findings[:, :width]
    return interpret(reading, outputs, Calibration(phq9=SCALE, gad7=SCALE, scope=scope))


SLEEPLESS = (1, 5, 11, "sleep", Status.PRESENT)


def test_an_unfamiliar_account_gets_a_wider_interval_and_a_notice():
    familiar, account = assess(), assess(DISTANCE=1, tags=[SLEEPLESS])
    assert (familiar.cautions, account.cautions) == ([], [Caution.UNFAMILIAR_TEXT])
    narrow, wide = (each.estimates[0].high - 8 for each in (familiar, account))
    assert wide == pytest.approx(WIDENING * narrow)
    borrowed = SCOPE.model_copy(update={"borrowed": True})
    assert assess(scope=borrowed, DISTANCE=1, tags=[SLEEPLESS]).estimates == familiar.estimates


@pytest.mark.parametrize(
    "found",
    [
        {"OWN_TOKENS": 1},
        {"DISTANCE": 1, "tags": [(0, 2, 4, "mood", Status.PRESENT)], "answers": IMPERSONAL},
        {"DISTANCE": 1},
        {"DISTANCE": 1, "tags": [(0, 8, 10, "body", Status.PRESENT)]},
        {"DISTANCE": 1, "tags": [(0, 2, 4, "sleep", Status.SOMEONE_ELSE)]},
        {"INTERVIEWER_TOKENS": 8},
    ],
)
def test_what_is_out_of_scope_keeps_its_flags(found):
    result = assess(RISKS=(-5, 3, -5, -5), **found)
    assert (result.abstention.reason, result.estimates) == (AbstentionReason.OUT_OF_SCOPE, None)
    assert [flag.kind for flag in result.flags] == [RiskKind.HARM_BY_OTHERS] * 2
    assert not result.explanation.contributions


def test_a_version_in_format_1_answers_and_says_what_it_did_not_check():
    result = assess(scope=None, width=1, RISKS=1)
    assert result.estimates and result.cautions == [Caution.SCOPE_UNCHECKED]
    assert {(f.source, f.kind) for f in result.flags} == {(FlagSource.MODEL, 1)}
    assert [found.kind for _, found in result.explanation.complaints] == ["sleep", "headache"]


@pytest.mark.parametrize(("gravity", "withheld"), [(1, False), (2, True), (3, True)])
def test_a_negative_screen_is_withheld_beside_ones_own_wish_or_plan(gravity, withheld):
    result = assess(logits=NEGATIVE, RISKS=(4, -5, -5, -5), GRAVITIES=gravity)
    assert (result.estimates is None) == withheld
    assert not withheld or result.abstention.reason is AbstentionReason.RISK_DISCLOSED
    assert assess(RISKS=(4, -5, -5, -5), GRAVITIES=gravity).estimates[0].screen_positive


def test_a_denial_keeps_its_estimate():
    denial = [*ANSWERS, "我没有不想活的想法。"]
    for logit in (-5, 4):
        result = assess(denial, logits=NEGATIVE, RISKS=(logit, -5, -5, -5))
        assert result.flags and result.estimates


def test_a_second_reading_moves_no_estimate(tmp_path):
    (tmp_path / "site.txt").write_text("!躺下就醒着")
    assert assess(phrases=load_phrases(tmp_path / "site.txt")) == assess()


def test_symptoms_have_the_callers_spans_and_decide_the_bodily_complaints():
    explanation = assess(tags=[(0, 2, 4, "sleep", Status.SOMEONE_ELSE), SLEEPLESS]).explanation
    symptoms = [(ANSWERS[s.answer_index][s.start : s.end], s.status) for s in explanation.symptoms]
    assert symptoms == [("失眠", Status.SOMEONE_ELSE), ("就醒着到天亮", Status.PRESENT)]
    assert [(i, found.kind) for i, found in explanation.complaints] == [
        (0, "headache"),
        (1, "sleep"),
    ]
    assert explanation.contributions == [(-1, -1), (0, 0)]
