"""Runs the embedded Triton's binary as a deployment runs its Triton: polling the repository."""

import os
import shutil
import signal
import socket
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from mindgate.triton import tritonserver
from tests.support import wait_until


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def triton_process(*options, pytorch_backend=None, prefix=()):
    """`pytorch_backend` is a folder to use instead of ours, and `prefix` a command to run it in."""
    wheel = tritonserver.find_triton()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder, "triton")
        tritonserver.prepare_home(home, wheel)
        if pytorch_backend:
            shutil.rmtree(home / "backends/pytorch")
            shutil.copytree(pytorch_backend, home / "backends/pytorch")
        command = [
            *(*prefix, wheel / "bin/tritonserver", *options),
            f"--backend-directory={home}/backends",
            f"--backend-config=python,shm-region-prefix-name={home.parent.name}-",
            *("--repository-poll-secs=1", "--log-info=false"),
        ]
        environment = tritonserver.environment(wheel, 1)
        process = psutil.Popen(command, env=environment, start_new_session=True)
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait(60)
            tritonserver.remove_shared_memory(home.parent)


@contextmanager
def external_triton(repository, host, port, *options, pytorch_backend=None):
    with triton_process(
        *(f"--model-repository={repository}", "--model-control-mode=poll"),
        *(f"--grpc-address={host}", f"--grpc-port={port}"),
        *("--allow-http=false", "--allow-metrics=false", "--disable-auto-complete-config"),
        *options,
        pytorch_backend=pytorch_backend,
    ) as process:
        wait_until(lambda: any(c.status == "LISTEN" for c in process.net_connections()), 180)
        yield process
