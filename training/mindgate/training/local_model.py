"""Runs the served text model in this process, through the gateway's own preparation and reading."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path

import torch

from mindgate.models import text
from mindgate.models.calibration import Calibration
from mindgate.models.flags import Flag
from mindgate.models.manifest import Manifest, Precision
from mindgate.models.spec import Arrays
from mindgate.text.answer import read_answer
from mindgate.text.crisis import Phrases, load_phrases
from mindgate.training.device import DEVICE
from mindgate.training.export.assembly import assemble
from mindgate.training.export.formats.stored import MODEL_FILE
from mindgate.training.export.served_text import ServedText
from mindgate.training.export.sources import TextSource
from mindgate.training.export.torchscript import fastest_precision, in_precision, run
from mindgate.training.workspace import progress

People = Sequence[Sequence[str]]  # each one's answers
_PEOPLE_A_PASS = 24


class LocalModel:
    def __init__(
        self, model: ServedText, precision: Precision | None = None, phrases: Phrases | None = None
    ) -> None:
        """By default in the precision that an export would take here."""
        precision = precision or fastest_precision(model)
        self._device = _device_for(precision)
        self._model: torch.nn.Module = in_precision(model, precision).to(self._device)
        self._phrases = phrases or load_phrases()

    def outputs(self, people: People) -> Iterator[tuple[text.PreparedText, Arrays]]:
        for start in progress(range(0, len(people), _PEOPLE_A_PASS), "Reading"):
            readings = [
                text.prepare([*map(read_answer, answers)], self._phrases, explain=True)
                for answers in people[start : start + _PEOPLE_A_PASS]
            ]
            ends = [*accumulate((len(r.features.answer_indices) for r in readings), initial=0)]
            inputs = text.join_people([reading.features for reading in readings])
            outputs = run(self._model, inputs, self._device) if ends[-1] else ()
            for reading, first, end in zip(readings, ends, ends[1:], strict=False):
                yield reading, tuple(output[first:end] for output in outputs) if end > first else ()

    def flags(self, people: People) -> list[Sequence[Flag]]:
        return [
            text.all_flags(reading, outputs) if outputs else reading.known.flags
            for reading, outputs in self.outputs(people)
        ]


class LocalServer(LocalModel):
    """With the calibration, and so with all of a server's answer."""

    def __init__(
        self,
        source: TextSource,
        bert: Path | None,
        precision: Precision | None = None,
        phrases: Phrases | None = None,
    ) -> None:
        super().__init__(assemble(source.parts, bert), precision, phrases)
        self._calibration = Calibration.model_validate(source.calibration())

    def assess(self, people: People) -> list[text.Assessment]:
        return [
            text.interpret(reading, outputs, self._calibration) if outputs else reading.known
            for reading, outputs in self.outputs(people)
        ]


class LocalVersion(LocalServer):
    """The same from an exported version's own file, in any format."""

    def __init__(self, version: Path, manifest: Manifest, phrases: Phrases) -> None:
        self._device = _device_for(manifest.precision)
        self._model = torch.jit.load(version / MODEL_FILE, self._device)
        if manifest.precision is Precision.FP16 and self._device == "cpu":
            self._model.float()  # Most CPUs take many times longer in half precision.
        self._phrases = phrases
        self._calibration = Calibration.model_validate(manifest.calibration)


def _device_for(precision: Precision) -> str:
    return "cpu" if precision is Precision.INT8 else DEVICE.type
