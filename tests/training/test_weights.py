import json
import shutil

import pytest

from mindgate.core.errors import UserError
from mindgate.models.dass21 import CNN
from mindgate.models.text import TEXT
from mindgate.training import weights


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(weights.shipped(CNN), tmp_path / "weights")


def test_the_shipped_weights_are_within_25_mb():
    files = weights.shipped(TEXT).parent.rglob("*.*")
    assert 1e5 < sum(file.stat().st_size for file in files) <= 25e6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "newer Mindgate"),
        ({"preprocessing": "other"}, "other preprocessing"),
        ({"model": "text_bert"}, "not for dass21_cnn"),
        ({"tensors_sha256": "0"}, "damaged"),
    ],
)
def test_weights_that_do_not_fit_are_refused_with_the_cause(folder, change, message):
    info = folder / "info.json"
    info.write_text(json.dumps(json.loads(info.read_bytes()) | change))
    with pytest.raises(UserError, match=message):
        weights.load(folder, CNN)
