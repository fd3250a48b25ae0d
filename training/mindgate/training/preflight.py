"""What the commands do before their slow work starts."""

import os
import tempfile
from pathlib import Path

from mindgate.core.errors import UserError


def check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UserError(f"cannot write to {folder}: {error.strerror}.") from None


def configure_tensorflow() -> None:
    """Call it before TensorFlow is imported."""
    os.environ["KERAS_BACKEND"] = (
        "tensorflow"  # The user's own choice might load PyTorch beside it.
    )
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # oneDNN announces itself at every log level, and is slower on networks this small.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
