"""Builds the network that runs a site's older weights. Shape suffixes are the encoder's."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mindgate.core.errors import UserError
from mindgate.text.risk import RiskKind
from mindgate.training.encoder.network import (
    Encoder,
    Layout,
    fingerprint,
    window_peaks,
    window_sums,
)
from mindgate.training.encoder.pretrained import NAME, find_bert, load_encoder
from mindgate.training.export.formats.stored import MODEL_FILE, Older, was_shipped
from mindgate.training.export.served_text import FullBert, ServedText
from mindgate.training.reader.network import Reader
from mindgate.training.reader.storage import load_reader, state_of
from mindgate.training.text.storage import (
    architecture_of,
    load_distance,
    load_full_bert,
    load_window_head,
)
from mindgate.training.weights import CRISIS, Weights

# Format 1 names its BERT only through the crisis head. The shipped one read 8 public layers.
_FORMAT_1_LAYERS, _FORMAT_1_BERT = 8, "e72a362deb6f"
_FORMAT_2_KINDS = 3
_QUIET = -8.0  # a logit that never flags, and from which training can still climb


class CrisisHead(nn.Module):
    """A site's head for suicide and self-harm, whose flags add to the reader's."""

    length_penalty: Tensor

    def __init__(self, hidden: int, layer: int, channels: int, reads_marks: bool):
        """`reads_marks` is whether it was trained on [CLS] and [SEP] too, as in format 1."""
        super().__init__()
        self.reads_marks, self.layer = reads_marks, layer
        self.token = nn.Linear(hidden, channels)
        self.score = nn.Linear(channels, 1)
        self.register_buffer("length_penalty", torch.zeros(1))

    def forward(self, state_TH: Tensor, layout: Layout) -> Tensor:
        """[W, 1]: above zero where a window holds crisis language."""
        read_T1 = layout.real_T1 if self.reads_marks else layout.inner_T1
        cues_TC = F.gelu(self.token(state_TH.float())).masked_fill(~read_T1, -1e4)
        logits_W1: Tensor = self.score(window_peaks(cues_TC, layout))
        return logits_W1 - self.length_penalty * window_sums(read_T1, layout).clamp(min=1).log()


def around(model: ServedText, older: Older, bert: Path | None) -> ServedText:
    """Today's model with the older parts inside it. BERT is downloaded only if one reads it."""
    text, crisis = older.text, older.crisis
    on_bert = text if text and not architecture_of(text).compact else None
    bert_crisis = crisis if crisis and crisis.info.format_version == 1 else None
    inner, inner_flags = model.inner, False
    if older.version:
        inner = torch.jit.load(older.version / MODEL_FILE, "cpu")
        inner_flags = CRISIS.name in older.own_parts
    elif on_bert or bert_crisis:
        inner, inner_flags = _full_bert(on_bert, bert_crisis, inner, bert), bool(bert_crisis)

    if weights := older.reader():
        reader = load_any_reader(weights)
        # Today's reader replaces the one that was shipped, but a site's own keeps its flags.
        if was_shipped(weights):
            _silence(reader, slice(0, _FORMAT_2_KINDS))
        scoped = text if older.has_scope else None
        inner = ServedText(
            reader,
            load_distance(scoped, reader) if scoped else None,
            load_window_head(scoped, reader) if scoped else None,
            inner,
            inner_flags=inner_flags,
            crisis=_crisis_head(crisis, reader.encoder) if crisis and not bert_crisis else None,
        )
        inner_flags = True
    head = None if older.gives_estimates else model.head
    return ServedText(model.reader, model.distance, head, inner, inner_flags, older.has_scope)


def load_any_reader(weights: Weights) -> Reader:
    """One in format 2 gets outputs for harm to others, which never flag."""
    state = state_of(weights)
    if weights.info.format_version > 2:
        return load_reader(weights, state)
    for name in ("out.weight", "out.bias"):
        before, risks, gravities, speech = state[name].tensor_split([-8, -5, -2])
        blank = torch.zeros_like(risks[:1])
        state[name] = torch.cat([before, risks, blank, gravities, blank, speech])
    reader = load_reader(weights, state)
    _silence(reader, slice(_FORMAT_2_KINDS, len(RiskKind)))
    return reader


@torch.no_grad()
def _silence(reader: Reader, kinds: slice) -> None:
    reader.out.weight.split(reader.widths)[2][kinds] = 0
    reader.out.bias.split(reader.widths)[2][kinds] = _QUIET


def _full_bert(
    text: Weights | None, crisis: Weights | None, todays: nn.Module | None, bert: Path | None
) -> FullBert:
    """`todays` is the network of text weights in today's format, if they read BERT too."""
    folder = find_bert(bert)
    if text:
        full = load_full_bert(text, folder)
        is_named = crisis or "base" in text.info.architecture or architecture_of(text).fine_tuned
        if not is_named and fingerprint(full.encoder, _FORMAT_1_LAYERS) != _FORMAT_1_BERT:
            raise UserError(
                f"These weights are in format 1, which does not name its BERT, and {folder} is not "
                f"{NAME}. If they were trained on it, name their --crisis-weights too."
            )
    elif isinstance(todays, FullBert):
        full = todays
    else:
        full = FullBert(load_encoder(folder, _FORMAT_1_LAYERS), None)
    return FullBert(full.encoder, full.head, _crisis_head(crisis, full.encoder) if crisis else None)


def _crisis_head(weights: Weights, encoder: Encoder) -> CrisisHead:
    described = weights.info.architecture
    head = CrisisHead(**described["head"], reads_marks=weights.info.format_version == 1)
    head.load_state_dict(state_of(weights))
    if described["encoder"] != fingerprint(encoder, head.layer):
        raise UserError(
            "The crisis head was trained on another encoder than this text model's. Train one for "
            "it with `mindgate train crisis --text-weights DIR`."
        )
    return head
