from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from mindgate.training.preflight import configure_tensorflow
from tests.training.dass21.tensorflow_work import has_loaded_pytorch


@pytest.fixture(scope="session")
def tensorflow_process():
    """Calls a function in another process, since this one has PyTorch."""
    with ProcessPoolExecutor(1, get_context("spawn"), configure_tensorflow) as pool:
        yield lambda *call, **options: pool.submit(*call, **options).result()
        assert not pool.submit(has_loaded_pytorch).result()
