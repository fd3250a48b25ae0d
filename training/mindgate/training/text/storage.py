"""Loads the networks that a folder of text weights holds."""

from pathlib import Path

from mindgate.core.errors import UserError
from mindgate.training.encoder.network import fingerprint
from mindgate.training.encoder.pretrained import load_encoder
from mindgate.training.export.served_text import FullBert
from mindgate.training.reader.network import Reader
from mindgate.training.reader.storage import state_of
from mindgate.training.text.distance import Distance
from mindgate.training.text.head import PersonHead, WindowHead
from mindgate.training.text.recipes import Architecture
from mindgate.training.weights import Weights


def architecture_of(text: Weights) -> Architecture:
    return Architecture.model_validate(text.info.architecture.get("parts", text.info.architecture))


def load_distance(text: Weights, reader: Reader) -> Distance:
    distance = Distance(reader.encoder.hidden)
    distance.load_state_dict(state_of(text, "distance."))
    return distance


def load_window_head(text: Weights, reader: Reader) -> WindowHead | None:
    """None for weights that read the full BERT."""
    if not (architecture := architecture_of(text)).compact:
        return None
    head = WindowHead(architecture, reader.encoder)
    head.load_state_dict(state_of(text, "head."))
    return head


def load_full_bert(text: Weights, bert: Path) -> FullBert:
    architecture = architecture_of(text)
    encoder = load_encoder(bert, architecture.layers)
    head = PersonHead(architecture, encoder)
    other = UserError(f"These text weights were trained on another BERT than {bert}.")
    try:
        head.load_state_dict(state_of(text, "head."))
        if architecture.fine_tuned:  # All of their encoder is in the weights.
            encoder.load_state_dict(state_of(text, "encoder."))
    except RuntimeError:
        raise other from None
    base = text.info.architecture.get("base")
    if base and not architecture.fine_tuned and base != fingerprint(encoder):
        raise other
    return FullBert(encoder, head)
