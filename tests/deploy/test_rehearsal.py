"""Runs the compose file's own commands as plain processes, with the embedded Triton's binary.

Only paths, addresses and ports are replaced. No image is built, and no GPU is used.
"""

import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from mindgate.client import Client
from mindgate.triton.tritonserver import _environment, _furnish, find_triton
from tests.deploy.files import ROOT, SERVICES, TRITON_ENTRYPOINT
from tests.support import INTERVIEW, mindgate, running_server, wait_until

pytestmark = pytest.mark.slow


def test_the_stack_serves_over_mutual_tls_and_its_probe_sees_a_dead_backend(tmp_path):
    def local(text):
        return re.sub(r"(?<!\w)/(audit|certs|models)\b", rf"{tmp_path}/\1", text)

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

    with socket.create_server(("127.0.0.1", 0)) as listener:
        http_port = listener.getsockname()[1]
    wheel, home = find_triton(), tmp_path / "triton"
    _furnish(home, wheel)
    triton = psutil.Popen(
        [
            wheel / "bin/tritonserver",
            *map(local, TRITON_ENTRYPOINT[1:] + SERVICES["triton"]["command"]),
            f"--backend-directory={home}/backends",
            f"--backend-config=python,shm-region-prefix-name=rehearsal-{http_port}-",
            f"--grpc-address=unix:{home}/grpc",
            f"--http-port={http_port}",
            "--repository-poll-secs=1",
        ],
        env=_environment(wheel, 2),
        start_new_session=True,
    )

    def probe(question):
        assert triton.poll() is None
        script = ROOT / "deploy/triton_probe.py"
        command = [sys.executable, "-I", "-S", script, question, str(http_port)]
        return subprocess.run(command, capture_output=True, timeout=45).returncode == 0

    def verdicts():
        return [probe(question) for question in ("started", "ready", "live")]

    try:
        wait_until(lambda: probe("started"), 240)
        addresses = ["--host=127.0.0.1", "--admin-host=127.0.0.1"]
        addresses.append(f"--triton=unix:{home}/grpc:8001")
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
    finally:
        os.killpg(triton.pid, signal.SIGKILL)
        triton.wait()
        for region in Path("/dev/shm").glob(f"rehearsal-{http_port}-*"):
            region.unlink()
