import re

import pytest

from mindgate.core.errors import UserError
from mindgate.models.dass21 import CNN
from mindgate.training import weights
from mindgate.training.dass21.command import Part, evaluate, train
from tests.support import mindgate
from tests.training.dass21.invented import population, site_rows, write


@pytest.fixture
def data(tmp_path):
    return write(tmp_path / "site.csv", site_rows(population(400)))


def test_training_saves_weights_whose_card_evaluation_confirms(data, tmp_path, tensorflow_process):
    done = mindgate("train", "dass21", "--data", data, "--out", tmp_path / "weights", "--rounds=1")
    assert "Round 1 of 1" in done.stderr
    card = weights.load(tmp_path / "weights", CNN).info.card
    assert card.training_data.startswith("A site's own table: 400 complete forms")
    metrics = {metric.name: metric.value for metric in card.metrics}
    assert metrics["complete_accuracy"] > 0.9

    tensorflow_process(evaluate, data, tmp_path / "weights", Part.SERVED, card=tmp_path / "card.md")
    served = f"| 3 of 7 missing | {100 * metrics['missing_3_accuracy']:.1f} ("
    assert served in (tmp_path / "card.md").read_text("utf-8")
    assert len(list(tmp_path.glob("figures/*.png"))) == 2
    with pytest.raises(UserError, match="would call training data a test"):
        evaluate(data, tmp_path / "weights", Part.SERVED, unseen=True)


def test_a_folder_that_cannot_be_written_is_refused_before_training(data):
    with pytest.raises(UserError, match="cannot write to"):
        train(data, data / "weights")


@pytest.mark.slow
def test_the_seed_decides_the_weights(data, tmp_path):
    digests = []
    for run, seed in enumerate("778"):
        out = tmp_path / str(run)
        done = mindgate(
            "train", "dass21", "--data", data, "--out", out, "--rounds=2", "--seed", seed
        )
        assert done.returncode == 0, done.stderr
        digests.append(weights.load(out, CNN).digest)
    assert digests[0] == digests[1] != digests[2]


@pytest.mark.slow
def test_the_papers_table_has_every_model_and_scale_with_and_without_gaps(
    data, tmp_path, tensorflow_process
):
    tensorflow_process(evaluate, data, only=Part.PAPER, epochs=1, card=tmp_path / "card.md")
    document = (tmp_path / "card.md").read_text("utf-8")
    assert len(re.findall(r": (depression|anxiety|stress) \|", document)) == 2 * 5 * 3
    assert document.count("| CNN: the paper | 92.4 | 91.8 | 92.1 | 91.9 |") == 2
    assert float(re.findall(r"Logistic regression: anxiety \| (\S+)", document)[0]) > 75
