from itertools import product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mindgate.models.findings import SYMPTOMS
from mindgate.models.text import join_people
from mindgate.text.answer import read_answer
from mindgate.text.features import featurize
from mindgate.training.encoder.network import layout_of
from mindgate.training.encoder.pretrained import load_encoder
from mindgate.training.export.served_text import by_window
from mindgate.training.text.head import Groups, PersonHead, WindowHead, groups_of
from mindgate.training.text.recipes import FULL, PAPER, SERVED

ANSWERS = ["清晨头疼。", "窗外的雨一直下个不停，" * 12, "烤饼干很香甜"]


def random_head(recipe, encoder):
    torch.manual_seed(0)
    head = (WindowHead if recipe is SERVED else PersonHead)(recipe.architecture, encoder)
    for parameter in head.parameters():
        torch.nn.init.normal_(parameter, std=0.1)
    head.score_mean += 5
    return head.eval()


@pytest.fixture(scope="module", params=[SERVED, FULL, PAPER], ids=["served", "full", "paper"])
def run(request, bert):
    """The head's three outputs for a batch of people, a row for each window."""
    encoder = load_encoder(bert)
    head = random_head(request.param, encoder)

    @torch.no_grad()
    def run(*people, dtype=torch.float32):
        features = [featurize([*map(read_answer, answers)], somatic=True) for answers in people]
        ids, starts, somatic = map(torch.from_numpy, join_people(features))
        layout, groups = layout_of(ids), groups_of(starts)
        inputs = [encoder(ids, layout)[-1].to(dtype), layout, somatic]
        if isinstance(head, WindowHead):  # bodily complaints stand in for the reader's symptoms
            inputs.append(torch.cat([somatic, somatic[:, 1:], somatic.amax(1, True)], 1))
        return [output.numpy() for output in by_window(head(head.shares(*inputs), groups), groups)]

    run.by_window = request.param is SERVED
    return run


def test_nobody_depends_on_who_shares_the_batch(run):
    shared = run(["失眠" * 70], ANSWERS, ["好"])
    for alone, among_others in zip(run(ANSWERS), shared, strict=True):
        assert among_others[2:-1] == pytest.approx(alone, abs=1e-4)


def test_scores_without_an_answer_are_those_of_the_other_answers(run):
    scores, _, without = run(ANSWERS)
    for row, answer in enumerate([0, 1, 1, 2]):
        expected = run(ANSWERS[:answer] + ANSWERS[answer + 1 :])[0][0]
        assert without[row] == pytest.approx(expected, abs=1e-4)
        assert without[row] != pytest.approx(scores[row], abs=1e-3)


def test_without_its_only_answer_a_person_is_what_was_assumed_before(run):
    assert run(ANSWERS[1:2])[2] == pytest.approx(5, abs=0.3 if run.by_window else 0)


def test_neither_the_order_of_the_answers_nor_their_number_is_an_input(run):
    assert run(ANSWERS[::-1])[0][0] == pytest.approx(run(ANSWERS)[0][0], abs=1e-4)
    # Only what was assumed before fades.
    tolerance = 0.1 if run.by_window else 1e-4
    assert run(ANSWERS * 3)[0][0] == pytest.approx(run(ANSWERS)[0][0], abs=tolerance)


def test_states_may_be_in_half_precision(run):
    assert run(ANSWERS, dtype=torch.bfloat16)[0] == pytest.approx(run(ANSWERS)[0], abs=0.05)


ANSWER = st.tuples(st.floats(-5, 30), st.floats(1.7, 10), st.none() | st.sampled_from(SYMPTOMS))


@pytest.fixture(scope="module")
def window_head(bert):
    return random_head(SERVED, load_encoder(bert))


@torch.no_grad()
@given(st.lists(ANSWER, min_size=1, max_size=9))
def test_an_answer_that_reports_a_symptom_never_lowers_a_score(window_head, answers):
    rows = [
        [*[score * weight] * 8, weight, *(name == said for name in SYMPTOMS), bool(said)]
        for score, weight, said in answers
    ]
    groups = Groups(torch.arange(len(rows)), torch.zeros(len(rows), dtype=int), len(rows), 1)
    scores, _, without = window_head(torch.tensor(rows), groups)
    for (_, _, said), rest in zip(answers, without, strict=True):
        assert not said or (rest <= scores[0] + 1e-4).all()


# Few values, so that there are ties. The prior lies between 2 and 9.
REPORT = st.tuples(
    st.sampled_from([-3, 0, 2, 9, 20]),
    st.sampled_from([2, 7]),
    st.sampled_from([0, 0.4, 1]),
    st.sampled_from([0, 0.5, 1]),
)


@torch.no_grad()
@given(st.lists(st.lists(REPORT, min_size=1, max_size=5), min_size=1, max_size=3))
def test_scores_are_the_highest_of_every_way_to_leave_answers_out(window_head, people):
    head = window_head
    prior, points = (
        head.score_mean + head.score_spread * head.prior,
        head.symptom_points.exp().log1p(),
    )

    def by_trial(answers):
        means = []
        for left_out in product([0, 1], repeat=len(answers)):
            total, weights = prior * head.prior_weight, head.prior_weight
            for (score, weight, reports, _), out in zip(answers, left_out, strict=True):
                kept = weight * (1 - reports * out)
                total, weights = total + kept * score, weights + kept
            means.append(total / weights)
        present = max((answer[3] for answer in answers), default=0)
        return torch.stack(means).amax(0) + present * points.sum(0)

    rows = [
        [*[score * weight] * 8, weight, *[present] * len(SYMPTOMS), reports]
        for answers in people
        for score, weight, reports, present in answers
    ]
    starts = torch.tensor([[1 if index else 2] for each in people for index in range(len(each))])
    scores, _, without = head(torch.tensor(rows).float(), groups_of(starts))
    rests = [each[:index] + each[index + 1 :] for each in people for index in range(len(each))]
    for got, cases in ((scores[: len(people)], people), (without, rests)):
        torch.testing.assert_close(got, torch.stack([*map(by_trial, cases)]), atol=1e-4, rtol=0)
