"""Real Tritons on loopback TCP, run as a deployment runs them: polling the repository."""

import asyncio
import os
import socket
from contextlib import ExitStack
from functools import partial

import pytest
from tritonclient.grpc import InferenceServerClient

from mindgate.models.dass21 import CNN
from mindgate.process.devcerts import issue
from mindgate.triton import discovery
from mindgate.triton.client import TritonClient
from mindgate.triton.pool import Pool
from mindgate.triton.replica import Replica
from mindgate.triton.repository import ModelFolder
from tests.faults import versions
from tests.faults.load import ask, statuses, under_load
from tests.faults.test_versions import OTHER_PREPROCESSING, await_version
from tests.faults.tritons import external_triton, free_port
from tests.faults.versions import add_copy, add_damaged
from tests.support import mindgate, running_server, wait_until

pytestmark = pytest.mark.slow


def executions(address, model):
    with InferenceServerClient(address) as client:
        return sum(s.execution_count for s in client.get_inference_statistics(model).model_stats)


def test_two_tritons_share_the_work_and_losing_one_loses_no_call(repository):
    ports = [free_port(), free_port()]
    addresses = [f"127.0.0.1:{port}" for port in ports]
    with ExitStack() as stack:
        tritons = [stack.enter_context(external_triton(repository, "127.0.0.1", p)) for p in ports]
        server = stack.enter_context(running_server(f"--triton={','.join(addresses)}"))
        with under_load(server) as outcomes:
            for model in ("dass21_cnn", "text_bert"):
                wait_until(lambda m=model: min(executions(a, m) for a in addresses) > 15)
            for victim in (tritons[0], *tritons[0].children()):
                victim.kill()
            wait_until(lambda: server.metric("mindgate_replicas_up") == 2)

            # The survivor polls, and the gateway follows it forward and back, past a misfit.
            text = ModelFolder(repository / "text_bert")
            first = text.versions()[0]
            await_version(server, add_copy(text))
            assert mindgate("rollback", "text_bert", "--repository", repository).returncode == 0
            await_version(server, first)
            add_copy(text, OTHER_PREPROCESSING)
            wait_until(lambda: server.metric("mindgate_refused_versions") == 1, 120)
            assert ask(server.stub(), "text_bert").version == first
    assert statuses(outcomes) == {"OK"}


def test_a_version_that_does_not_load_is_counted_until_it_is_rolled_back(repository):
    port, text = free_port(), ModelFolder(repository / "text_bert")
    first, address = text.versions()[0], f"--triton=127.0.0.1:{port}"
    start = partial(external_triton, repository, "127.0.0.1", port, "--exit-on-error=false")

    def refused(server):
        return server.metric("mindgate_refused_versions", model="text_bert")

    with ExitStack() as gateways:
        with start():
            blind = gateways.enter_context(running_server(address))
            seeing = running_server(address, f"--triton-repository={repository}")
            seeing = gateways.enter_context(seeing)
            broken = add_damaged(text, versions.zero_some_weights)
            wait_until(lambda: refused(blind) == refused(seeing) == 1)
            assert blind.has_logged(f"version {broken} is refused", "model.pt is damaged")
            assert ask(blind.stub(), "text_bert").version == first
        with start():  # It cannot load the sound version either, now.
            wait_until(lambda: blind.get("/readyz") == (503, "not ready: text_bert\n"))
            assert refused(blind) == refused(seeing) == 1
            assert mindgate("rollback", "text_bert", "--repository", repository).returncode == 0
            await_version(blind, first)
            wait_until(lambda: refused(seeing) == 0)


def test_a_gateway_that_can_read_the_files_refuses_damage_that_triton_missed(server, repository):
    """As NVIDIA's own backend would miss it. Here Triton has loaded a sound copy."""
    text = ModelFolder(repository / "text_bert")
    options = [f"--triton={server.triton}", f"--triton-repository={repository}"]
    with running_server(*options) as gateway:
        versions.zero_some_weights(text.path / str(text.versions()[0]))
        wait_until(lambda: gateway.has_logged("text_bert", "down", "model.pt is damaged"), 10)
        assert ask(gateway.stub(), "text_bert").status == "UNAVAILABLE"


def test_a_share_that_empties_or_hangs_stops_neither_serving_nor_checks(server, repository):
    folder = ModelFolder(repository / CNN.name)
    manifest = folder.path / str(folder.versions()[0]) / "manifest.json"

    async def follow():
        replica = Replica(TritonClient(server.triton), CNN, folder)

        async def serves():
            await asyncio.wait_for(replica.check(), 10)
            return replica.version is not None

        assert await serves()
        away = repository.rename(repository.with_name("unmounted"))
        assert await serves()
        away.rename(repository)
        manifest.unlink()
        os.mkfifo(manifest)  # Reading it waits for a writer, as on a share that hangs.
        try:
            assert [await serves(), await serves()] == [True, True]
        finally:
            manifest.write_text("{}")
        await replica.client.close()

    asyncio.run(follow())


def test_the_hop_has_mutual_tls_and_tritons_own_certificate_a_metric(repository, tmp_path):
    certs, port, authority = tmp_path, free_port(), issue(["authority"], None)
    authority.write(certs, "ca", with_key=False)

    def renew(days):
        issue(["gateway"], authority, days).write(certs, "client")
        (identity := issue(["localhost"], authority, days)).write(certs, "server")
        return identity.certificate.not_valid_after_utc.timestamp()

    def expiry(file):
        return server.metric("mindgate_certificate_expiry_timestamp_seconds", file=file)

    end = renew(10)
    with (
        external_triton(
            repository,
            "127.0.0.1",
            port,
            *("--grpc-use-ssl=true", "--grpc-use-ssl-mutual=true"),
            *(f"--grpc-server-cert={certs}/server.pem", f"--grpc-server-key={certs}/server.key"),
            f"--grpc-root-cert={certs}/ca.pem",
        ),
        running_server(
            *(f"--triton=localhost:{port}", f"--triton-ca={certs}/ca.pem"),
            *(f"--triton-cert={certs}/client.pem", f"--triton-key={certs}/client.key"),
        ) as server,
    ):
        with under_load(server) as outcomes:
            renew(60)  # The gateway takes up its own, and Triton does not.
            wait_until(lambda: expiry(f"{certs}/client.pem") > end + 86_400)
            assert wait_until(lambda: expiry(f"127.0.0.1:{port}"), 15) == end
            wait_until(lambda: sum("is serving" in str(r) for r in server.records()) == 4, 15)
        assert statuses(outcomes) == {"OK"}
        # Gateways share this certificate, and must stay in service for what needs no model.
        issue(["gateway"], authority, 3 / 86_400).write(certs, "client")
        wait_until(lambda: server.has_logged("client.pem expired at"), 10)
        assert server.get("/readyz/gateway")[0] == 200


def test_tritons_are_found_and_dropped_as_a_name_changes(repository, monkeypatch):
    port, hosts = free_port(), ["127.0.0.1"]

    def resolve(name, *_, **__):
        assert name == "tritons.test"
        return [(0, 0, 0, "", (host, port)) for host in hosts]

    async def follow():
        pool = Pool(CNN)
        task = asyncio.create_task(
            discovery.discover([f"tritons.test:{port}"], lambda: None, [pool])
        )
        for hosts[:] in (["127.0.0.1"], ["127.0.0.1", "127.0.0.2"], ["127.0.0.2"]):
            wanted = {f"{host}:{port}" for host in hosts}
            await asyncio.to_thread(
                wait_until, lambda w=wanted: {r.client.address for r, _ in pool.up()} == w, 30
            )
        task.cancel()

    with (
        external_triton(repository, "127.0.0.1", port),
        external_triton(repository, "127.0.0.2", port),
    ):
        monkeypatch.setattr(socket, "getaddrinfo", resolve)
        asyncio.run(follow())
