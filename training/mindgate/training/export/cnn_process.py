"""Converts the CNN in a process of its own, which is the only part of an export to load TensorFlow.

PyTorch brings OpenAI's `triton` package, which crashes if it is imported after TensorFlow.
"""

import pickle
import signal
import sys
import tempfile
from pathlib import Path

from mindgate.core.children import describe_exit, run_module
from mindgate.core.errors import UserError
from mindgate.models.dass21 import CNN
from mindgate.models.manifest import Manifest
from mindgate.training.export.sources import Source
from mindgate.training.preflight import configure_tensorflow

_DOING = f"converting {CNN.name} with TensorFlow"


def convert_cnn(source: Source, folder: Path) -> Manifest:
    with tempfile.NamedTemporaryFile() as reply:
        if status := run_module(__name__, [reply.name, folder, *source.own.values()], _DOING):
            raise UserError(f"The process that was {_DOING} {describe_exit(status)}")
        outcome: Manifest | Exception = pickle.load(reply)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _convert(folder: Path, own_weights: Path | None = None) -> Manifest | Exception:
    """Gives back the errors that the command explains to its user."""
    try:
        configure_tensorflow()
        from mindgate.training.export.savedmodel import export_savedmodel

        return export_savedmodel(
            Source(CNN, {CNN.name: own_weights} if own_weights else {}), folder
        )
    except (UserError, OSError, ModuleNotFoundError) as error:
        return error


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # so that Ctrl-C prints no traceback
    reply, *folders = map(Path, sys.argv[1:])
    reply.write_bytes(pickle.dumps(_convert(*folders)))
