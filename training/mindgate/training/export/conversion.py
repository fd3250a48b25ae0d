"""Writes one version's files, importing only the framework that its model needs."""

import os
from pathlib import Path

from mindgate.models.manifest import Precision
from mindgate.training.export.cnn_process import convert_cnn
from mindgate.training.export.sources import Source, TextSource
from mindgate.triton.repository import MANIFEST


def write_version(
    source: Source, folder: Path, bert: Path | None, precision: Precision | None
) -> None:
    if isinstance(source, TextSource):
        # Threads that spin while they wait would slow a running server, and be slowed by it.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        from mindgate.training.export.torchscript import export_torchscript

        manifest = export_torchscript(source, folder, bert, precision)
    else:
        manifest = convert_cnn(source, folder)
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2), "utf-8")
