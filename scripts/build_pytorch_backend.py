"""Builds NVIDIA's PyTorch backend for Triton, for a CPU and against this Python's PyTorch.

It is the backend that serves text in NVIDIA's container, and no package holds it.
The build needs g++ and RapidJSON's headers (rapidjson-dev on Debian).
"""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path
from typing import Annotated

import typer

# Of github.com/triton-inference-server, each with the sources that the backend needs from it.
REPOSITORIES = {
    "pytorch_backend": ["src/**/*.cc"],
    "backend": ["src/backend_*.cc"],
    "common": ["src/async_work_queue.cc", "src/error.cc", "src/thread_pool.cc"],
    "core": [],
}
LIBRARY = "libtriton_pytorch.so"
TORCH = Path(str(metadata.distribution("torch").locate_file("torch")))


def build(
    sources: Annotated[
        Path,
        typer.Argument(exists=True, help=f"A folder or an archive of {', '.join(REPOSITORIES)}."),
    ],
    out: Annotated[Path, typer.Argument(help=f"The folder for {LIBRARY}.")],
) -> None:
    """Build NVIDIA's PyTorch backend from its sources."""
    if not shutil.which("g++"):
        sys.exit("The build needs g++.")
    with tempfile.TemporaryDirectory() as scratch:
        root = sources
        if sources.is_file():
            shutil.unpack_archive(sources, root := Path(scratch, "sources"))
        if missing := [name for name in REPOSITORIES if not (root / name).is_dir()]:
            sys.exit(f"{sources} has no folder for {', '.join(missing)}.")
        files = [
            file
            for name, patterns in REPOSITORIES.items()
            for pattern in patterns
            for file in sorted((root / name).glob(pattern))
        ]
        objects = [Path(scratch, f"{number}.o") for number in range(len(files))]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as compilers:
            list(compilers.map(_compile, [root] * len(files), files, objects))
        out.mkdir(parents=True, exist_ok=True)
        _link(root, objects, out / LIBRARY)
    print(out / LIBRARY)


def _compile(root: Path, source: Path, target: Path) -> None:
    headers = [root / name / "include" for name in REPOSITORIES]
    headers += [root / "pytorch_backend/src", TORCH / "include"]
    headers += [TORCH / "include/torch/csrc/api/include"]
    # Unoptimized, since the arithmetic is in PyTorch's libraries. The gateway reads the statistics.
    options = ["-std=c++20", "-fPIC", "-w", "-DTRITON_ENABLE_STATS"]
    _gxx(*options, *(f"-I{folder}" for folder in headers), "-c", source, "-o", target)


def _link(root: Path, objects: list[Path], library: Path) -> None:
    exported = root / "pytorch_backend/src/libtriton_pytorch.ldscript"
    torch = [TORCH / f"lib/lib{name}.so" for name in ("torch", "torch_cpu", "c10")]
    linker = f"-Wl,--version-script={exported},-rpath={TORCH / 'lib'}"
    _gxx("-shared", *objects, *torch, linker, "-o", library)


def _gxx(*arguments: str | Path) -> None:
    if subprocess.run(["g++", *arguments]).returncode:
        sys.exit("g++ failed, as it says above. A missing rapidjson/ header is in rapidjson-dev.")


if __name__ == "__main__":
    typer.run(build)
