import os
import sys

import pytest
from hypothesis import settings

from tests.support import EXTERNAL_TRITON, mindgate, running_server

# By default PyTorch's threads spin while they wait, which is many times slower on busy cores.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_tensorflow():
    """Tests load PyTorch, which can crash after TensorFlow, so that runs in other processes."""
    yield
    assert "tensorflow" not in sys.modules


@pytest.fixture(scope="session")
def server():
    external = [f"--triton={EXTERNAL_TRITON}"] if EXTERNAL_TRITON else []
    with running_server("--http-port=0", *external) as started:
        yield started


@pytest.fixture(scope="session")
def stub(server):
    return server.stub()


@pytest.fixture(scope="session")
def tls_server(server, tmp_path_factory):
    """A gateway that demands mutual TLS. `certs` is the folder that `mindgate certs` wrote."""
    certs = tmp_path_factory.mktemp("certs")
    assert mindgate("certs", certs).returncode == 0
    with running_server(
        f"--triton={server.triton}",
        "--http-port=0",
        f"--tls-cert={certs}/server.pem",
        f"--tls-key={certs}/server.key",
        f"--tls-client-ca={certs}/ca.pem",
        "--allowed-clients=mindgate-dev-client",
    ) as started:
        started.certs = certs
        yield started
