"""Finds and describes the parts of a site's text model that are in an older format."""

import shutil
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from mindgate.models.card import Card
from mindgate.models.formats import FORMAT
from mindgate.models.manifest import Manifest
from mindgate.models.text import TEXT
from mindgate.training import weights as stored
from mindgate.training.weights import CRISIS, READER, Weights
from mindgate.triton.repository import MANIFEST

MODEL_FILE = "model.pt"
# A crisis head in format 2 holds no copy of the reader that it was trained on, so that is shipped.
_FORMAT_2_READER = stored.shipped(TEXT).with_name("format_2_reader")
_FORMAT_2_DIGEST = "56daecccbf89"  # of that reader as it was released
_WORDS = "encoder.words.weight"
_KEPT_VERSION = "format_1"


@dataclass(frozen=True)
class Older:
    text: Weights | None = None
    crisis: Weights | None = None
    version: Path | None = None  # exported in format 1, and served whole: its weights were not kept

    def __bool__(self) -> bool:
        return bool(self.text or self.crisis or self.version)

    @cached_property
    def manifest(self) -> Manifest | None:
        if self.version is None:
            return None
        return Manifest.model_validate_json((self.version / MANIFEST).read_bytes())

    @property
    def own_parts(self) -> list[str]:
        if self.manifest:
            return self.manifest.own_parts
        return [weights.info.model for weights in (self.text, self.crisis) if weights]

    @property
    def gives_estimates(self) -> bool:
        return TEXT.name in self.own_parts

    @property
    def has_scope(self) -> bool:
        """Otherwise it borrows the shipped one."""
        return bool(self.text and self.text.info.format_version > 1)

    @property
    def calibration(self) -> dict[str, object]:
        if self.manifest and self.gives_estimates:
            return self.manifest.calibration
        return self.text.info.calibration if self.text else {}

    def reader(self) -> Weights | None:
        """The one in format 2 that some part reads."""
        if self.text and self.has_scope:
            return stored.reader_of(self.text)
        on_reader = self.crisis and self.crisis.info.format_version == 2
        return format_2_reader() if on_reader else None

    def digests(self) -> list[str]:
        if self.manifest:
            return [self.manifest.weights]
        return [weights.digest for weights in (self.text, self.crisis) if weights]

    def card(self, part: str) -> Card | None:
        if part not in self.own_parts:
            return None
        if not self.manifest:
            return next(w.info.card for w in (self.text, self.crisis) if w and w.info.model == part)
        # A version's card joins those of both parts.
        joined, is_crisis = self.manifest.card, part == CRISIS.name
        about_text, heading, about_crisis = joined.training_data.partition("Crisis head")
        return Card(
            training_data=(heading + about_crisis if is_crisis else about_text).strip(),
            metrics=[m for m in joined.metrics if m.name.startswith("crisis_") == is_crisis],
            limits=joined.limits,
        )

    def keep_in(self, kept: Path) -> None:
        if self.version:
            (kept / _KEPT_VERSION).mkdir(parents=True)
            for name in (MODEL_FILE, MANIFEST):
                shutil.copy(self.version / name, kept / _KEPT_VERSION)


def format_2_reader() -> Weights:
    """Of its word vectors, only the rows that differ from today's reader's are stored."""
    old = stored.load(_FORMAT_2_READER, READER)
    tensors = dict(old.tensors)
    words = stored.load(stored.shipped(TEXT) / READER.name, READER).tensors[_WORDS].copy()
    words[tensors.pop("changed_rows")] = tensors[_WORDS]
    return replace(old, tensors=tensors | {_WORDS: words})


def was_shipped(reader: Weights) -> bool:
    return reader.folder == _FORMAT_2_READER or reader.digest == _FORMAT_2_DIGEST


def is_older(weights: Weights) -> bool:
    """Text weights are as old as the reader that they were made on."""
    if weights.info.format_version < FORMAT:
        return True
    return weights.info.model == TEXT.name and is_older(stored.reader_of(weights))


def format_1_version(version: Path, manifest: Manifest, kept: Path) -> Path | None:
    """The version itself, or the copy of an earlier one that it was made from."""
    folder = version if manifest.format_version == 1 else kept / _KEPT_VERSION
    return folder if folder.is_dir() else None
