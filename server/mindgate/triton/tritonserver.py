"""Runs NVIDIA's tritonserver binary, from the nvidia-pytriton wheel, on a private socket."""

import asyncio
import logging
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.util import find_spec
from pathlib import Path

from mindgate.core.children import describe_exit
from mindgate.core.errors import UserError
from mindgate.triton.client import TritonClient

log = logging.getLogger("triton")
_PORT = 8001  # Triton adds its port to a socket's name
_SHARED_MEMORY = Path("/dev/shm")
_LEAST_SHARED_MEMORY = 8 << 20  # each loaded version takes 1 MiB, and more for a large batch
_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
# Without a GPU driver Triton says these at every start, and then serves well on the CPU.
_NO_GPU = ("CUDA driver version is insufficient", "CudaDriverHelper has not been initialized")
_ALTERNATIVE = "Or run Triton elsewhere (docker-compose.yml does) and pass --triton HOST:PORT."
# Waits for its input to close, which happens even if this process gets SIGKILL. It then kills
# Triton's process group, backends included, and removes their last tensors from shared memory.
_CLEANUP_SCRIPT = 'trap "" INT TERM HUP; read _; kill -KILL "-$1"; sleep 0.1; rm -rf "$2" "$3"*'


def socket_address(home: Path) -> str:
    return f"unix:{home}/grpc:{_PORT}"


def remove_shared_memory(folder: Path) -> None:
    """Removes what any Triton whose home was in this folder has left in /dev/shm."""
    for region in _SHARED_MEMORY.glob(f"{folder.name}-*"):
        region.unlink()


def find_triton() -> Path:
    """The wheel's folder, once it is known that its programs can run here."""
    spec = find_spec("pytriton")
    if spec is None or spec.origin is None:
        if sys.platform != "linux":
            raise UserError(f"The embedded Triton runs only on Linux. Use that. {_ALTERNATIVE}")
        raise ModuleNotFoundError(name="nvidia-pytriton")
    wheel = Path(spec.origin).with_name("tritonserver")
    for program in (wheel / "bin/tritonserver", _stub(wheel)):
        linked = subprocess.run(["ldd", program], env=environment(wheel, 1), capture_output=True)
        if linked.returncode or b"not found" in linked.stdout + linked.stderr:
            raise UserError(
                f"The embedded Triton cannot run here ({' '.join(platform.libc_ver())}, Python "
                f"{_PYTHON}). It needs glibc 2.35 or later, and Python 3.11 or 3.12 with its "
                f"shared library (on Debian and Ubuntu, install libpython{_PYTHON}). {_ALTERNATIVE}"
            )
    _check_folders()
    return wheel


def _check_folders() -> None:
    """Triton would report either of these as a model that fails to load."""
    free = shutil.disk_usage(_SHARED_MEMORY).free if os.access(_SHARED_MEMORY, os.W_OK) else 0
    if free < _LEAST_SHARED_MEMORY:
        raise UserError(
            f"{_SHARED_MEMORY} has {free >> 10} KiB free for this user, and the embedded Triton "
            f"needs {_LEAST_SHARED_MEMORY >> 20} MiB. Free some, or make it larger (Docker's "
            "--shm-size)."
        )
    if os.statvfs(folder := tempfile.gettempdir()).f_flag & os.ST_NOEXEC:
        raise UserError(
            f"{folder} is mounted noexec, and the embedded Triton loads its backends from there. "
            "Set TMPDIR to another folder."
        )


@asynccontextmanager
async def running_triton(
    repository: Path, home: Path, threads: int, options: Sequence[str]
) -> AsyncIterator[tuple[asyncio.subprocess.Process, TritonClient]]:
    """A live Triton. `home` is made for its socket and removed with it."""
    wheel = find_triton()
    prepare_home(home, wheel)
    shared_memory = f"{home.parent.name}-{os.urandom(8).hex()}-"
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-I", "-S", Path(__file__).with_name("launcher.py")),
        wheel / "bin/tritonserver",
        f"--model-repository={repository}",
        f"--backend-directory={home}/backends",
        f"--backend-config=python,shm-region-prefix-name={shared_memory}",
        f"--grpc-address=unix:{home}/grpc",
        f"--grpc-port={_PORT}",
        "--allow-http=false",
        "--allow-metrics=false",
        "--disable-auto-complete-config",
        "--log-info=false",
        *options,
        env=environment(wheel, threads),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        limit=1 << 20,
        start_new_session=True,
    )
    cleanup = await asyncio.create_subprocess_exec(
        *("/bin/sh", "-c", _CLEANUP_SCRIPT, "cleanup"),
        *(str(process.pid), home, _SHARED_MEMORY / shared_memory),
        stdin=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    last_lines: deque[str] = deque(maxlen=3)
    relay = asyncio.create_task(_relay_log(process, last_lines))
    client = TritonClient(socket_address(home))
    try:
        while not await client.is_live():
            if process.returncode is not None:
                await relay
                said, fate = " ".join(last_lines), describe_exit(process.returncode)
                raise UserError(f"As it started, the embedded Triton {fate} {said} {_ALTERNATIVE}")
            await asyncio.sleep(0.05)
        yield process, client
    finally:
        await cleanup.communicate(b"")
        await asyncio.gather(client.close(), process.wait(), relay)


def _stub(wheel: Path) -> Path:
    """The program in which Triton runs each Python backend."""
    return wheel / "python_backend_stubs" / _PYTHON / "triton_python_backend_stub"


def prepare_home(home: Path, wheel: Path) -> None:
    """Makes the folder for Triton's socket and backends."""
    shutil.rmtree(home, ignore_errors=True)  # A start on a full disk may have left part of it.
    # This Triton has published vulnerabilities, so no other user may reach its socket.
    home.mkdir(mode=0o700)
    # Copies, since Triton refuses a backend that links out of its folder.
    shutil.copytree(Path(__file__).with_name("backends"), home / "backends")
    shutil.copytree(wheel / "backends/python", home / "backends/python")
    (home / "backends/python" / _stub(wheel).name).symlink_to(_stub(wheel))


def tuning(threads: int) -> dict[str, str]:
    """Variables for the frameworks in the backends."""
    return {
        "OMP_NUM_THREADS": str(threads),
        # Threads that spin while they wait are ten times slower once the cores are shared.
        "OMP_WAIT_POLICY": "PASSIVE",
        # Reuse the memory of large tensors, which would otherwise be mapped anew at every step.
        "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
        "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
        "MALLOC_TOP_PAD_": str(64 << 20),
        # PyTorch would keep for each thread a second copy of every kernel that oneDNN keeps.
        "LRU_CACHE_CAPACITY": "8",
        # The CNN is too small to gain from threads, which would only contend with the text model.
        "TF_NUM_INTRAOP_THREADS": "1",
        "TF_NUM_INTEROP_THREADS": "1",
        "TF_CPP_MIN_LOG_LEVEL": "3",
        "TF_ENABLE_ONEDNN_OPTS": "0",
        "OPENBLAS_NUM_THREADS": "1",
    }


def environment(wheel: Path, threads: int) -> dict[str, str]:
    libraries = [
        sysconfig.get_config_var("LIBDIR"),
        str(wheel.parents[1] / "nvidia_pytriton.libs"),
        os.environ.get("LD_LIBRARY_PATH"),
    ]
    return {
        **tuning(threads),
        **os.environ,
        # The backends' stub embeds Python, and takes its packages from the first python3 on PATH.
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "LD_LIBRARY_PATH": os.pathsep.join(filter(None, libraries)),
    }


async def _relay_log(process: asyncio.subprocess.Process, last_lines: deque[str]) -> None:
    assert process.stdout
    async for raw in process.stdout:
        line = raw.decode(errors="replace").strip()
        last_lines.append(line)
        expected = not line or any(notice in line for notice in _NO_GPU)
        log.log(logging.DEBUG if expected else logging.WARNING, "%s", line)
