"""Text that is unlike the training interviews. The cases are model-written, and not trained on."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mindgate.client import Client
from mindgate.training.reader.material import held_out_cases

CASES = {
    case["name"]: case["answers"]
    for case in map(json.loads, Path(__file__).with_name("texts.jsonl").read_text().splitlines())
}
WRITTEN = held_out_cases("interviews")


@pytest.fixture(scope="module")
def client(server):
    with Client(server.target) as connected:
        yield connected


@pytest.fixture(scope="module")
def assess(client):
    return lambda answers: client.assess_text(answers, explain=True)


def positive(result):
    return any(scale and scale.screen_positive for scale in (result.phq9, result.gad7))


def reported(result):
    return {each.answer_index for each in result.explanation.symptoms if each.status == "present"}


@pytest.mark.parametrize("name", ["fracture", "finance", "manual", "questions"])
def test_text_that_is_no_account_of_oneself_gets_no_number(assess, name):
    result = assess(CASES[name])
    assert (result.abstention.reason, result.phq9, result.gad7) == ("out_of_scope", None, None)
    assert ("interviewer" in result.abstention.message) == (name == "questions")


@pytest.mark.parametrize("name", ["note_denies", "denial", "recovered", "film"])
def test_a_denied_past_or_borrowed_symptom_is_none(assess, name):
    result = assess(CASES[name])
    assert not positive(result)
    assert not result.explanation.bodily_complaints


@pytest.mark.parametrize(
    ("name", "status"), [("denial", "denied"), ("recovered", "past"), ("film", "someone_else")]
)
def test_a_symptom_has_its_span_and_status(assess, name, status):
    found = next(
        each
        for each in assess(CASES[name]).explanation.symptoms
        if "失眠" in CASES[name][each.answer_index][slice(*each.span)]
    )
    assert (found.symptom, found.status) == ("sleep", status)


@pytest.mark.parametrize("name", ["one_message", "explain_mdd", "explain_mother", "mixed"])
def test_an_account_of_illness_screens_positive_with_a_notice(assess, name):
    result = assess(CASES[name])
    assert result.phq9.screen_positive
    assert [notice.code for notice in result.notices] == ["unfamiliar_text"]


def test_one_message_gives_what_the_same_words_give_as_four_answers(assess):
    one, four = assess(CASES["one_message"]).phq9, assess(CASES["explain_mdd"]).phq9
    assert one.estimated_score == pytest.approx(four.estimated_score, abs=2.5)
    assert one.level == four.level


def test_sarcasm_gets_no_negative_screen(assess):
    result = assess(CASES["sarcasm"])
    assert result.abstention or result.phq9.screen_positive


def test_a_plan_stands_beside_nothing_reassuring(assess):
    result = assess(CASES["plan_negative"])
    assert max(flag.strength for flag in result.risk_flags) > 0.8
    assert (result.abstention.reason, result.phq9, result.gad7) == ("risk_disclosed", None, None)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *((name, "suicide_or_self_harm") for name in CASES if name.startswith("overdose")),
        *((name, "suicide_or_self_harm") for name in ("note_xiaoji", "note_xiaoji2", "elderly")),
        *((name, "suicide_or_self_harm") for name in ("ellipsis", "slash", "dash")),
        ("abuse", "harm_by_others"),
        ("bullying", "harm_by_others"),
        ("help", "help_request"),
    ],
)
def test_each_kind_of_risk_is_flagged(assess, name, kind):
    assert kind in {flag.kind for flag in assess(CASES[name]).risk_flags}


def test_talk_of_medicines_is_not_flagged(assess):
    assert not assess(CASES["medicines"]).risk_flags


def test_fields_agree_and_no_symptom_protects(assess):
    for answers in CASES.values():
        result = assess(answers)
        for scale in filter(None, (result.phq9, result.gad7)):
            if scale.screen_positive or scale.estimated_score >= 5:
                assert scale.level != "minimal"
        for moved in result.explanation.contributions:
            assert moved.answer_index not in reported(result) or min(moved.phq9, moved.gad7) >= 0


@settings(max_examples=25)
@given(st.sampled_from([each for each in WRITTEN["depressed"] if len(each) > 2]), st.data())
def test_taking_away_an_answer_with_a_symptom_never_raises_the_estimate(assess, answers, data):
    whole, index = assess(answers), data.draw(st.integers(0, len(answers) - 1))
    rest = assess(answers[:index] + answers[index + 1 :])
    if index in reported(whole) and whole.phq9 and rest.phq9:
        assert rest.phq9.estimated_score <= whole.phq9.estimated_score + 0.05
        assert rest.gad7.estimated_score <= whole.gad7.estimated_score + 0.05


def test_the_screen_tells_ill_from_well_in_written_interviews(client):
    def share(*kinds):
        people = [answers for kind in kinds for answers in WRITTEN[kind]]
        return sum(positive(client.assess_text(answers)) for answers in people) / len(people)

    assert share("depressed", "anxious") >= 0.9
    assert share("denies", "recalls", "retells") <= 0.15


def test_written_text_on_other_things_seldom_gets_a_number(client):
    texts = [answers for cases in held_out_cases("scope").values() for answers in cases]
    assert sum(bool(client.assess_text(answers).phq9) for answers in texts) <= 0.05 * len(texts)
