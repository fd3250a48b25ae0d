"""Builds the served text model from stored weights, and checks that they fit together."""

from pathlib import Path

from mindgate.core.errors import UserError
from mindgate.training.encoder.pretrained import find_bert
from mindgate.training.export.formats.networks import around
from mindgate.training.export.served_text import ServedText
from mindgate.training.export.sources import TextParts
from mindgate.training.reader.network import Correction
from mindgate.training.reader.storage import load_reader, state_of
from mindgate.training.text.storage import load_distance, load_full_bert, load_window_head


def assemble(parts: TextParts, bert: Path | None) -> ServedText:
    """In fp32. BERT is downloaded only for weights that were trained on it."""
    reader = load_reader(parts.reader)
    if parts.crisis:
        if parts.crisis.info.architecture["reader"] != parts.reader.digest:
            raise UserError(
                "The crisis head was trained on another reader than this text model's. Train one "
                "for it with `mindgate train crisis --text-weights DIR`."
            )
        reader.correction = Correction(reader.encoder.hidden)
        reader.correction.load_state_dict(state_of(parts.crisis))
    head = load_window_head(parts.text, reader)
    full = None if head else load_full_bert(parts.text, find_bert(bert))
    model = ServedText(reader, load_distance(parts.text, reader), head, full)
    return (around(model, parts.older, bert) if parts.older else model).eval()
