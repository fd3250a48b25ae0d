"""The shipped weights, on invented forms."""

import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from mindgate.models.dass21 import CNN
from mindgate.training import weights
from mindgate.training.dass21 import gaps
from mindgate.training.dass21.card import HEADLINES
from mindgate.training.dass21.evaluation import Evaluation, Finding
from mindgate.training.dass21.form_arrays import SCALE_COLUMNS, bands, scores
from tests.training.dass21.invented import population
from tests.training.dass21.tensorflow_work import shipped_predictions

SHIPPED = weights.load(weights.shipped(CNN), CNN)
MODEL_CARD = Path(__file__).parents[3] / "docs" / "model-card-dass21.md"


@pytest.fixture(scope="module")
def predict(tensorflow_process):
    return lambda forms: tensorflow_process(shipped_predictions, forms)


def test_its_own_output_is_right_for_every_combination_of_three_sums(predict):
    sums = np.array([*product(range(22), repeat=3)])
    points = np.random.default_rng(0).random((*sums.shape, 21)).argsort() < sums[..., None]
    forms = population(len(sums))
    forms[:, SCALE_COLUMNS] = points.reshape(-1, 3, 7, 3).sum(axis=3)
    assert (predict(forms).argmax(axis=2) == bands(scores(forms))).all()


def test_it_beats_prorating_on_people_unlike_its_own(predict):
    test = Evaluation(predict, population(1000), population(100))
    assert test.by_missing[4].lead(test.even)[0] > 0.01


@pytest.mark.parametrize("demographics", [(5, 1, 1), (120, 3, 4), (-1, 2, -1), (40, -1, -1)])
def test_demographics_only_nudge_it(predict, demographics):
    forms = gaps.per_scale(gaps.anonymous(population(300)), 3, np.random.default_rng(0))
    without = predict(forms)
    forms[:, 21:] = demographics
    assert 0 < np.abs(predict(forms) - without).max(axis=2).mean() < 0.04


def test_the_model_card_has_the_figures_and_limits_that_list_models_serves():
    document = MODEL_CARD.read_text("utf-8")
    assert [metric.name for metric in SHIPPED.info.card.metrics] == list(HEADLINES)
    for metric in SHIPPED.info.card.metrics:
        table, row, column = HEADLINES[metric.name]
        block = re.search(f"<!-- {table} -->\n(.*?)\n<!--", document, re.DOTALL)[1]
        header, *rows = [line[2:-2].split(" | ") for line in block.splitlines()]
        cell = next(cells[header.index(column)] for cells in rows if cells[0] == row).split()[0]
        finding = Finding("", {}, f".{len(cell.partition('.')[2])}%")
        assert cell == finding.text(column, metric.value), metric.name
    for limit in SHIPPED.info.card.limits:
        assert limit in " ".join(document.split())
