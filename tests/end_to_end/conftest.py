import pytest

from mindgate.scoring import replies
from tests.without_models import server_without_models


@pytest.fixture(scope="module")
def bereft():
    with server_without_models() as server, pytest.MonkeyPatch.context() as patch:
        patch.setattr(replies, "PATIENCE", 0)  # `mindgate score` would wait for the models
        yield server
