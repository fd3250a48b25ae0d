"""A folder of trained weights: `weights.safetensors`, and `info.json` that describes it."""

import hashlib
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError
from safetensors import numpy as safetensors

from mindgate.core.errors import UserError
from mindgate.models.card import Card
from mindgate.models.formats import FORMAT, Format
from mindgate.models.spec import Spec
from mindgate.models.text import TEXT

# The text model's parts. Text and crisis weights hold their reader, in a subfolder.
ENCODER = replace(TEXT, name="encoder")
READER = replace(TEXT, name="reader")
TEACHER = replace(TEXT, name="teacher")
CRISIS = replace(TEXT, name="crisis_head")
_TENSORS = "weights.safetensors"
_INFO = "info.json"


class Info(BaseModel, frozen=True):
    format_version: Format = FORMAT
    model: str
    preprocessing: str
    tensors_sha256: str
    card: Card
    architecture: dict[str, Any]  # what it takes to rebuild the network
    calibration: dict[str, Any]  # what the gateway needs to interpret its outputs


@dataclass(frozen=True)
class Weights:
    tensors: Mapping[str, NDArray[Any]]
    info: Info
    folder: Path

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.info.model_dump_json().encode()).hexdigest()[:12]


def shipped(spec: Spec) -> Path:
    return Path(__file__).with_name("shipped") / spec.name


def save(
    folder: Path,
    spec: Spec,
    tensors: Mapping[str, NDArray[Any]],
    *,
    card: Card,
    architecture: dict[str, Any],
    calibration: dict[str, Any],
) -> None:
    data = safetensors.save({name: array.copy(order="C") for name, array in tensors.items()})
    info = Info(
        model=spec.name,
        preprocessing=spec.preprocessing,
        tensors_sha256=hashlib.sha256(data).hexdigest(),
        card=card,
        architecture=architecture,
        calibration=calibration,
    )
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as staging:
        files = {_TENSORS: data, _INFO: info.model_dump_json(indent=2).encode() + b"\n"}
        for name, content in files.items():
            Path(staging, name).write_bytes(content)
        for name in files:
            Path(staging, name).replace(folder / name)


def copy(source: Path, target: Path) -> None:
    """Only the weights, whatever else a site keeps beside them."""
    if source.resolve() == target.resolve():
        return
    target.mkdir(parents=True, exist_ok=True)
    for name in (_TENSORS, _INFO):
        shutil.copyfile(source / name, target / name)
    if (source / READER.name).is_dir():
        copy(source / READER.name, target / READER.name)


def load(folder: Path, spec: Spec) -> Weights:
    try:
        info = Info.model_validate_json((folder / _INFO).read_bytes())
        data = (folder / _TENSORS).read_bytes()
    except OSError as error:
        raise UserError(f"{folder} holds no weights from `mindgate train`: {error}") from None
    except ValidationError:
        raise UserError(f"{folder / _INFO} is damaged, or from a newer Mindgate.") from None
    if info.model != spec.name:
        raise UserError(f"{folder} holds weights for {info.model}, not for {spec.name}.")
    if info.tensors_sha256 != hashlib.sha256(data).hexdigest():
        raise UserError(f"{folder / _TENSORS} is damaged: it does not match {_INFO}.")
    if not spec.reads_as_today(info.preprocessing):
        raise UserError(f"{folder} was trained with other preprocessing than this Mindgate's.")
    return Weights(safetensors.load(data), info, folder)


def reader_of(weights: Weights) -> Weights:
    folder = weights.folder / READER.name
    reader = load(folder, READER)
    if weights.info.architecture["reader"] != reader.digest:
        raise UserError(f"{folder} is not the reader that {weights.folder} was made on.")
    return reader
