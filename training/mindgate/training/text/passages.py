"""Encodes each answer once. With a frozen encoder, training then needs no more of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from mindgate.text.answer import read_answer
from mindgate.text.features import featurize
from mindgate.training.device import DEVICE, FAST_FLOAT
from mindgate.training.encoder.network import Encoder, layout_of
from mindgate.training.encoder.pretrained import find_bert, load_encoder
from mindgate.training.export.formats.networks import load_any_reader
from mindgate.training.reader.network import Reader, ReaderOutput
from mindgate.training.text.data import Person
from mindgate.training.text.recipes import Architecture
from mindgate.training.weights import Weights
from mindgate.training.workspace import Workspace, progress, say

_TOKENS_A_PASS = 1500


@dataclass(frozen=True)
class Bases:
    """What a network may be built on."""

    reader: Weights
    bert_folder: Path | None

    @cached_property
    def bert(self) -> Path:
        """Downloaded only if a recipe needs it."""
        return find_bert(self.bert_folder)

    def encoder(self, parts: Architecture) -> Encoder:
        if parts.compact:
            return load_any_reader(self.reader).encoder
        return load_encoder(self.bert, parts.layers)


@dataclass(frozen=True)
class Passage:
    """One answer as the network reads it."""

    token_ids_WL: Tensor
    somatic_W8: Tensor
    tokens: int
    states_TH: Tensor | None = None  # from the frozen encoder
    reading: ReaderOutput | None = None  # if that is the reader's


Interview = list[Passage]


def window_count(interview: Interview) -> int:
    return sum(len(passage.token_ids_WL) for passage in interview)


class Passages:
    def __init__(self, bases: Bases, parts: Architecture, workspace: Workspace) -> None:
        self.bases = bases
        self._parts = parts
        self._workspace = workspace
        self._known: dict[str, Passage] = {}

    @cached_property
    def encoder(self) -> Encoder:
        """In the precision that it runs in when frozen."""
        return self.bases.encoder(self._parts).to(DEVICE, FAST_FLOAT)

    @cached_property
    def _reader(self) -> Reader:
        return load_any_reader(self.bases.reader).to(DEVICE, FAST_FLOAT)

    def of(self, people: Sequence[Person], synthetic: bool = False) -> list[Interview]:
        """Nothing made from synthetic text is written to disk."""
        texts = dict.fromkeys(text for person in people for text in person.answers)
        new = {text: _passage(text) for text in texts if text not in self._known}
        self._known |= new
        if not self._parts.fine_tuned:
            self._encode([text for text, passage in new.items() if passage.tokens], not synthetic)
        everything = ([self._known[text] for text in person.answers] for person in people)
        return [[passage for passage in passages if passage.tokens] for passages in everything]

    def _encode(self, texts: list[str], keep: bool) -> None:
        if not texts:
            return
        say(f"Encoding {len(texts):,} answers")
        texts.sort(key=lambda text: self._known[text].tokens)
        pass_of = np.cumsum([self._known[text].tokens for text in texts]) // _TOKENS_A_PASS
        for number in progress(np.unique(pass_of).tolist(), "Encoding"):
            batch = [texts[index] for index in np.flatnonzero(pass_of == number)]
            passages = [self._known[text] for text in batch]
            token_ids_WL = torch.cat([passage.token_ids_WL for passage in passages]).to(DEVICE)
            if self._parts.compact:
                encoded = self._read(token_ids_WL, passages)
            else:
                states_TH = self._states(token_ids_WL, ("states", self._parts.layers, batch), keep)
                pieces = states_TH.split([passage.tokens for passage in passages])
                encoded = map(lambda one, piece: replace(one, states_TH=piece), passages, pieces)
            self._known.update(zip(batch, encoded, strict=True))

    @torch.no_grad()
    def _read(self, token_ids_WL: Tensor, passages: Sequence[Passage]) -> Iterable[Passage]:
        states_TH, *by_window = self._reader(token_ids_WL, layout_of(token_ids_WL))
        windows = [len(passage.token_ids_WL) for passage in passages]
        pieces = [states_TH.cpu().split([passage.tokens for passage in passages])]
        pieces += [tensor.cpu().split(windows) for tensor in by_window]
        for passage, *own in zip(passages, *pieces, strict=True):
            yield replace(passage, states_TH=own[0], reading=ReaderOutput(*own))

    @torch.no_grad()
    def _states(self, token_ids_WL: Tensor, key: object, keep: bool) -> Tensor:
        """The full BERT is slow enough for its states to be worth saving."""
        states_TH: Tensor | None = self._workspace.load(key)
        if states_TH is None:
            states_TH = self.encoder(token_ids_WL, layout_of(token_ids_WL))[-1]
            states_TH = states_TH.to("cpu", torch.bfloat16)
            if keep:
                self._workspace.save(key, states_TH)
        return states_TH


def _passage(text: str) -> Passage:
    features = featurize([read_answer(text)], somatic=True)
    token_ids_WL, somatic_W8 = map(torch.from_numpy, (features.token_ids, features.somatic))
    return Passage(token_ids_WL, somatic_W8, features.tokens)
