"""Runs two versions on the same people, whichever model they are of."""

from pathlib import Path

from mindgate.models.text import TEXT
from mindgate.text.crisis import load_phrases
from mindgate.training.compare import people
from mindgate.training.compare.differences import Comparison
from mindgate.training.compare.running import Exported, run_cnn, run_text
from mindgate.training.text.data import NO_OPTIONS, LabelledOptions


def compare_versions(
    old: Exported,
    new: Exported,
    data: Path | None = None,
    options: LabelledOptions = NO_OPTIONS,
    crisis_phrases: Path | None = None,
) -> Comparison:
    """Without `data`, on invented people."""
    if old.manifest.model == TEXT.name:
        writers = people.read_writers(data, options) if data else people.invented_writers()
        names, phrases = [each.name for each in writers], load_phrases(crisis_phrases)
        before, after = (run_text(version, writers, phrases) for version in (old, new))
    else:
        forms = people.read_forms(data, options) if data else people.invented_forms()
        names = [each.name for each in forms]
        before, after = run_cnn([old, new], forms)
    return Comparison(old.name, new.name, names, before, after)
