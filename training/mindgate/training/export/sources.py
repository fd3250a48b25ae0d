"""The weights that go into one model version, and the manifest that describes them."""

import ast
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple, Self

from mindgate.models.card import Card
from mindgate.models.manifest import Manifest, Precision
from mindgate.models.spec import Arrays, Spec
from mindgate.models.text import TEXT
from mindgate.training import weights as stored
from mindgate.training.export.formats.stored import Older, format_1_version, is_older
from mindgate.training.weights import CRISIS, Weights
from mindgate.triton.repository import ModelFolder

_KEPT = "sources"  # in a version's folder: the site's own parts, so that it can be exported again
# What decides the exported file, besides the weights.
_EXPORTERS = {
    "tensorflow": ["export/savedmodel.py", "dass21/network.py"],
    "pytorch": [
        *("export/torchscript.py", "export/served_text.py", "export/assembly.py"),
        *("encoder/network.py", "encoder/precision.py", "encoder/fixed_range.py"),
        "reader/network.py",
        *("text/head.py", "text/distance.py", "text/storage.py", "export/formats/networks.py"),
    ],
}
_FRAMEWORKS = {"tensorflow": "keras", "pytorch": "torch"}


@dataclass(frozen=True)
class Source:
    spec: Spec
    own: Mapping[str, Path] = field(default_factory=dict)  # the site's weights, by part

    @property
    def own_parts(self) -> list[str]:
        return list(self.own)

    @cached_property
    def weights(self) -> Weights:
        return stored.load(self.own.get(self.spec.name, stored.shipped(self.spec)), self.spec)

    @property
    def digest(self) -> str:
        return hashlib.sha256("".join(self._digests()).encode()).hexdigest()[:12]

    @property
    def fixed_precision(self) -> Precision | None:
        """The only one that it can be exported in, if there is no choice."""
        return None

    def calibration(self) -> dict[str, Any]:
        return self.weights.info.calibration

    def manifest(self, precision: Precision, probed: Arrays, tolerance: float) -> Manifest:
        return Manifest(
            model=self.spec.name,
            preprocessing=self.spec.preprocessing,
            weights=self.digest,
            exporter=exporter_of(self.spec),
            own_parts=self.own_parts,
            precision=precision,
            card=self._card(),
            calibration=self.calibration(),
            probe_output=self.spec.steady(probed).tolist(),
            probe_tolerance=tolerance,
        )

    def keep_in(self, version: Path) -> None:
        for part, folder in self.own.items():
            stored.copy(folder, version / _KEPT / part)

    @classmethod
    def kept_in(cls, version: Path, manifest: Manifest, spec: Spec) -> Self | None:
        """What a version with a site's own parts was made from, if that is still known."""
        own = {part: version / _KEPT / part for part in manifest.own_parts}
        return cls(spec, own) if all(folder.is_dir() for folder in own.values()) else None

    def displaced(self, folder: ModelFolder) -> list[str]:
        """The site's own parts of the newest version that this would replace with shipped ones."""
        newest = folder.manifests()[:1]
        return [part for one in newest for part in one.own_parts if part not in self.own_parts]

    def is_needed(self, folder: ModelFolder, precision: Precision | None) -> bool:
        """Whether the newest version is not what this would write.

        Weights that were withdrawn, or are staged, go live only when somebody asks.
        """
        if not (live := folder.manifests()):
            return True

        def has_these(manifest: Manifest) -> bool:
            return manifest.weights == self.digest and precision in (None, manifest.precision)

        alike = [*filter(has_these, folder.manifests(withdrawn=True) + folder.staged.manifests())]
        if not has_these(live[0]):
            return not alike
        # The live weights follow each new exporter, whatever became of other copies of them.
        return all(each.exporter != exporter_of(self.spec) for each in (live[0], *alike))

    def _digests(self) -> list[str]:
        return [self.weights.digest]

    def _card(self) -> Card:
        return self.weights.info.card


class TextParts(NamedTuple):
    text: Weights  # the shipped ones, unless the site's are in today's format
    reader: Weights
    crisis: Weights | None
    older: Older  # the site's parts that are not


@dataclass(frozen=True)
class TextSource(Source):
    spec: Spec = TEXT
    version: Path | None = None  # to serve whole, where the site's weights were not kept

    @classmethod
    def of(cls, text: Path | None, crisis: Path | None = None) -> Self:
        """With the shipped weights for what is not named."""
        named = {TEXT.name: text, CRISIS.name: crisis}
        return cls(own={part: folder for part, folder in named.items() if folder})

    @property
    def own_parts(self) -> list[str]:
        return self.parts.older.own_parts if self.version else list(self.own)

    @property
    def fixed_precision(self) -> Precision | None:
        manifest = self.parts.older.manifest
        return manifest.precision if manifest else None

    @cached_property
    def parts(self) -> TextParts:
        text, older_text = self.weights, None
        if TEXT.name in self.own and is_older(text):
            text, older_text = stored.load(stored.shipped(TEXT), TEXT), text
        crisis = stored.load(self.own[CRISIS.name], CRISIS) if CRISIS.name in self.own else None
        crisis, older_crisis = (None, crisis) if crisis and is_older(crisis) else (crisis, None)
        older = Older(older_text, older_crisis, self.version)
        return TextParts(text, stored.reader_of(text), crisis, older)

    def calibration(self) -> dict[str, Any]:
        todays, older = self.parts.text.info.calibration, self.parts.older
        if not older.gives_estimates:
            return todays
        return {"scope": todays["scope"] | {"borrowed": True}} | older.calibration

    def keep_in(self, version: Path) -> None:
        super().keep_in(version)
        self.parts.older.keep_in(version / _KEPT)

    @classmethod
    def kept_in(cls, version: Path, manifest: Manifest, spec: Spec) -> Self | None:
        if whole := format_1_version(version, manifest, version / _KEPT):
            return cls(version=whole)
        return super().kept_in(version, manifest, spec)

    def _digests(self) -> list[str]:
        text, _, crisis, older = self.parts
        return [weights.digest for weights in (text, crisis) if weights] + older.digests()

    def _card(self) -> Card:
        text, reader, crisis, older = self.parts
        cards = [older.card(TEXT.name) or text.info.card, reader.info.card]
        cards += filter(None, [crisis.info.card if crisis else older.card(CRISIS.name)])
        return Card(
            training_data=" ".join(card.training_data for card in cards),
            metrics=[*{metric.name: metric for card in cards for metric in card.metrics}.values()],
            limits=[*dict.fromkeys(limit for card in cards for limit in card.limits)],
        )


@cache
def exporter_of(spec: Spec) -> str:
    """A digest of the code that exports this model, so that a change to it is exported too."""
    digest = hashlib.sha256(metadata.version(_FRAMEWORKS[spec.backend]).encode())
    for name in _EXPORTERS[spec.backend]:
        digest.update(bare_code((Path(__file__).parents[1] / name).read_text("utf-8")).encode())
    return digest.hexdigest()[:12]


def bare_code(source: str) -> str:
    """Without its comments, docstrings and layout, none of which can change an export."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[ast.get_docstring(node) is not None :]
    return ast.unparse(tree)
