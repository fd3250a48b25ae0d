"""TensorFlow and PyTorch never share a process, and a crash in either is explained."""

import os

import pytest

from tests.support import mindgate


def with_module(folder, name, source):
    """An environment in which every Python process finds this module first."""
    (folder / f"{name}.py").write_text(source)
    return os.environ | {"PYTHONPATH": str(folder)}


def test_a_first_export_loads_each_framework_in_a_process_of_its_own(tmp_path):
    report = f"""
import atexit, sys

@atexit.register
def report():
    with open({str(tmp_path / "loaded")!r}, "a") as file:
        print("+".join({{"tensorflow", "torch"}} & sys.modules.keys()), file=file)
"""
    environment = with_module(tmp_path, "sitecustomize", report) | {"KERAS_BACKEND": "torch"}
    done = mindgate("export", "--repository", tmp_path / "models", env=environment)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "loaded").read_text().split() == ["tensorflow", "torch"]


@pytest.mark.parametrize(
    ("module", "signal", "doing", "advice"),
    [
        ("tensorflow", "SIGSEGV", "converting dass21_cnn with TensorFlow", "constraints.txt"),
        ("filelock", "SIGKILL", "exporting the models to", "memory runs out"),
    ],
)
def test_a_child_that_dies_of_a_signal_is_explained(tmp_path, module, signal, doing, advice):
    dying = with_module(tmp_path, module, f"import signal; signal.raise_signal(signal.{signal})")
    done = mindgate("serve", "--port=0", "--repository", tmp_path / "models", env=dying)
    assert done.returncode == 1
    assert doing in done.stderr.splitlines()[-1]
    assert advice in done.stderr.splitlines()[-1]
    assert not list(tmp_path.glob("models/*/*/"))


def test_a_missing_framework_gets_the_command_that_installs_it(tmp_path):
    missing = with_module(tmp_path, "tensorflow", "raise ModuleNotFoundError(name='tensorflow')")
    done = mindgate("export", "--repository", tmp_path / "models", env=missing)
    assert "export needs tensorflow. Install it with" in done.stderr
