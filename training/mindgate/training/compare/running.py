"""Runs exported versions in this process or a child, with the gateway's own interpretation."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import ValidationError

from mindgate.core import triage
from mindgate.core.children import describe_exit, run_module
from mindgate.core.errors import UserError
from mindgate.models.calibration import INSTRUMENTS
from mindgate.models.comparison import Outcome, form_outcome, text_outcome
from mindgate.models.dass21 import CNN
from mindgate.models.manifest import Manifest
from mindgate.models.spec import Spec
from mindgate.models.text import Assessment
from mindgate.text.crisis import Phrases
from mindgate.training.compare.people import Form, Writer
from mindgate.training.local_model import LocalVersion
from mindgate.triton.digests import find_damage
from mindgate.triton.repository import MANIFEST


class Exported(NamedTuple):
    name: str
    folder: Path
    manifest: Manifest


def open_version(name: str, folder: Path, spec: Spec) -> Exported:
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
        damage = find_damage(folder)
    except (OSError, ValidationError):
        raise UserError(f"{folder} has no readable {MANIFEST}.") from None
    if damage:
        raise UserError(f"{folder} cannot be run, since {damage}.")
    if manifest.model != spec.name:
        raise UserError(f"{folder} is a version of {manifest.model}. See --model.")
    if not spec.reads_as_today(manifest.preprocessing):
        raise UserError(f"{folder} was exported for other preprocessing than this Mindgate's.")
    return Exported(name, folder, manifest)


def run_text(version: Exported, people: Sequence[Writer], phrases: Phrases) -> list[Outcome]:
    model = LocalVersion(version.folder, version.manifest, phrases)
    assessed = iter(model.assess([answers for each in people for answers in each.texts.values()]))
    by_person = [{part: next(assessed) for part in person.texts} for person in people]
    return [text_outcome(_priority(parts), parts) for parts in by_person]


def run_cnn(versions: Sequence[Exported], forms: Sequence[Form]) -> list[list[Outcome]]:
    """In a child, since TensorFlow cannot share a process with PyTorch."""
    doing = f"running {CNN.name} with TensorFlow"
    with tempfile.TemporaryDirectory() as folder:
        (features,) = CNN.join([form.features for form in forms])
        np.save(rows := Path(folder, "rows.npy"), features)
        arguments = [rows, *(version.folder for version in versions)]
        if status := run_module(f"{__package__}.cnn_process", arguments, doing):
            raise UserError(f"The process that was {doing} {describe_exit(status)}")
        answers = [form.row for form in forms]
        return [[*map(form_outcome, answers, each)] for each in np.load(rows).tolist()]


def _priority(parts: Mapping[str, Assessment]) -> triage.Priority:
    """From the model's results alone."""
    words = []
    for part, each in parts.items():
        flags = [triage.Flag(f.answer_index, f.kind.name.lower(), f.strength) for f in each.flags]
        words.append(triage.Words(part, flags))
        if part == "interview":
            pairs = zip(INSTRUMENTS, each.estimates or (), strict=False)
            screens = [triage.Screen(i, e.screen_positive, e.probabilities[-1]) for i, e in pairs]
            abstention = each.abstention.message if each.abstention else None
            words[-1] = words[-1]._replace(abstention=abstention, screens=screens)
    return triage.triage(triage.Evidence(words=words)).priority
