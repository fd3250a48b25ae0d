"""Runs the compose file's own commands as plain processes, with the embedded Triton's binary.

Only paths, addresses and ports are replaced. No image is built, and no GPU is used.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from mindgate.client import Client
from tests.deploy.files import ROOT, SERVICES, in_volumes, triton_options
from tests.faults.tritons import free_port, triton_process
from tests.support import INTERVIEW, mindgate, running_server, wait_until

pytestmark = pytest.mark.slow


def test_the_stack_serves_over_mutual_tls_and_its_probe_sees_a_dead_backend(tmp_path):
    def local(text):
        return in_volumes(tmp_path, text)

    def environment(service):
        return {name: local(value) for name, value in SERVICES[service]["environment"].items()}

    (tmp_path / "audit").mkdir()
    certs = SERVICES["certs"]
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    for _ in range(2):  # as at every `up`
        command = [*certs["entrypoint"], local(certs["command"][0])]
        subprocess.run(command, env=os.environ | {"PATH": path}, check=True)
    exported = mindgate(*SERVICES["export"]["command"], env=os.environ | environment("export"))
    assert "text_bert as version 1, in fp16" in exported.stderr

    http_port, socket = free_port(), f"unix:{tmp_path}/grpc"
    options = [*triton_options(tmp_path), f"--grpc-address={socket}", f"--http-port={http_port}"]

    def probe(question):
        assert triton.poll() is None
        script = ROOT / "deploy/triton_probe.py"
        command = [sys.executable, "-I", "-S", script, question, str(http_port)]
        return subprocess.run(command, capture_output=True, timeout=45).returncode == 0

    def verdicts():
        return [probe(question) for question in ("started", "ready", "live")]

    with triton_process(*options) as triton:
        wait_until(lambda: probe("started"), 240)
        addresses = ["--host=127.0.0.1", "--admin-host=127.0.0.1"]
        addresses.append(f"--triton={socket}:8001")
        files = {"ca": "ca.pem", "cert": "client.pem", "key": "client.key"}
        files = {option: local(f"/certs/{name}") for option, name in files.items()}
        with (
            running_server(*addresses, env=environment("gateway")) as gateway,
            Client(gateway.target, **files) as client,
        ):
            assert gateway.get("/readyz")[0] == gateway.get("/healthz")[0] == 200
            assert client.score_dass21([1] * 21).depression.score == 14
            assert client.assess_text(INTERVIEW).phq9 is not None
        assert len((tmp_path / "audit/audit.jsonl").read_text().splitlines()) == 2
        assert verdicts() == [True, True, True]
        next(stub for stub in triton.children() if "dass21_cnn" in stub.cmdline()[1]).kill()
        assert verdicts() == [False, True, False]
        (tmp_path / "models/dass21_cnn").rename(tmp_path / "unloaded")
        wait_until(lambda: verdicts() == [False, True, True])
        for stub in triton.children():
            stub.kill()
        assert verdicts() == [False, False, False]
