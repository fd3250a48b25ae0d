import asyncio
import subprocess
import sys

import numpy as np
import pytest

from mindgate.client import AsyncClient, Form, InvalidArgument
from tests.support import INTERVIEW


def test_a_form_gives_plain_results_in_which_zero_is_not_missing(client):
    result = client.score_dass21(
        {3: 0, 5: 0, 10: 0, 13: 0, 16: 0, 17: 0, 21: 0, 2: 3, 4: 3, 7: 3, 1: None}
    )
    depression, anxiety, stress = result.depression, result.anxiety, result.stress
    assert (depression.score, depression.severity, depression.basis) == (0, "normal", "scored")
    assert (anxiety.score, anxiety.basis, anxiety.min_score) == (None, "model_estimate", 18)
    assert sum(anxiety.model.probabilities) == pytest.approx(1, abs=1e-3)
    assert (stress.severity, stress.basis, stress.model) == (None, "insufficient", None)


@pytest.mark.parametrize("answers", [[2] * 20 + [None], np.full(21, 2), [2.0] * 21])
def test_a_list_stands_for_items_1_to_21(client, answers):
    result = client.score_dass21(answers, age=12, gender="other", education="less_than_high_school")
    assert (result.depression.score, result.depression.severity) == (28, "extremely_severe")
    assert [notice.code for notice in result.notices] == ["under_age"]


@pytest.mark.parametrize(
    ("form", "field"),
    [
        (Form({3: 4}), "answers[3]"),
        (Form({3: 1.5}), "answers[3]"),
        (Form({3: True}), "answers[3]"),
        (Form({3: np.True_}), "answers[3]"),
        (Form({True: 1}), "answers"),
        (Form({3: 2**40}), "answers[3]"),
        (Form({"Q3": 1}), "answers"),
        (Form({}), "answers"),
        (Form([1] * 20), "answers"),
        (Form({3: 1}, age=200), "respondent.age"),
        (Form({3: 1}, gender=1), "respondent.gender"),
    ],
)
def test_bad_input_names_its_field_and_fails_alone_in_a_list(client, form, field):
    with pytest.raises(InvalidArgument) as refusal:
        client.score_dass21(form.answers, age=form.age, gender=form.gender)
    assert refusal.value.field == field
    first, bad, last = client.score_dass21_many([Form([0] * 21), form, Form([1] * 21)])
    assert (first.stress.score, bad.field, last.stress.score) == (0, field, 14)


def test_a_long_list_is_split_and_keeps_its_order(client):
    results = client.score_dass21_many(Form([n % 3] * 21) for n in range(2001))
    assert [result.stress.score for result in results] == [14 * (n % 3) for n in range(2001)]


def test_text_gives_estimates_flags_and_reasons(client):
    answers = [*INTERVIEW, "😞我真的不想活了"]
    result = client.assess_text(answers, explain=True)
    flag = result.risk_flags[-1]
    assert "不想活" in answers[flag.answer_index][slice(*flag.span)]
    assert (flag.kind, flag.strength) == ("suicide_or_self_harm", pytest.approx(2 / 3, abs=0.1))
    assert result.phq9.interval_low <= result.phq9.estimated_score <= result.phq9.interval_high
    assert len(result.explanation.contributions) == len(answers)


def test_text_that_cannot_be_sent_fails_alone(client):
    people = ["one string", ["好", None], ["\ud800"], ["好" * 1_000_000], ["还好"]]
    *errors, result = client.assess_text_many(people)
    assert [error.field for error in errors] == ["answers", "answers[1]", "answers[0]", "answers"]
    assert (result.phq9, result.abstention is None) == (None, False)
    assert [error.field for error in client.assess_text_many(people[:1])] == ["answers"]


def test_the_asyncio_client_gives_the_same_results(server, client):
    async def run():
        async with AsyncClient(server.target) as aio:
            return (
                [form.stress.score async for form in aio.score_dass21_many([Form([1] * 21)])],
                [text async for text in aio.assess_text_many([["还好"]])],
                *await asyncio.gather(aio.assess_text(["还好"]), aio.list_models()),
            )

    scores, texts, text, models = asyncio.run(run())
    assert scores == [14]
    assert texts == [text] == [client.assess_text(["还好"])]
    assert models == client.list_models()
    assert {model.name for model in models} == {"dass21_cnn", "text_bert"}


def test_scoring_needs_nothing_beyond_the_bare_install():
    absent = ["numpy", "pydantic", "tensorflow", "torch", "tritonclient", "jieba"]
    block = f"import sys; sys.modules.update(dict.fromkeys({absent}))"
    subprocess.run([sys.executable, "-c", f"{block}; import mindgate.scoring.command"], check=True)
