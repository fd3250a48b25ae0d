"""Chooses the windows to distil on, in memory that does not grow with the files."""

import heapq
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil, log
from pathlib import Path

import torch
from torch import Tensor

from mindgate.core.errors import UserError
from mindgate.text.answer import read_answer
from mindgate.text.cleaning import clean
from mindgate.text.rows import PAD, VOCABULARY, WINDOW
from mindgate.text.windows import windows
from mindgate.training.corpora import read_speakers

_BATCH_TOKENS = 2048
_MOST_REPEATS = 2  # of a small file's batches in one pass
_SPRINKLED_WINDOWS, _SPRINKLED_TOKENS = 0.12, 0.08


def sample_batches(paths: Sequence[Path], tokens: int, seed: int) -> list[tuple[Tensor, int]]:
    """Batches of token ids, each with how often a pass takes it. Files share the budget equally."""
    rng = random.Random(seed)
    counts = {path: Counter[str]() for path in paths}
    for path, counted in counts.items():
        for text in _texts(path):
            counted.update(text)
        if not counted:
            raise UserError(f"{path} holds no text.")
    everywhere, pieces = sum(counts.values(), Counter[str]()), _typeable_pieces()
    batches, left = [], tokens
    for done, path in enumerate(sorted(counts, key=lambda path: counts[path].total())):
        share = left // (len(counts) - done)
        rows = [
            _sprinkle(ids, pieces, rng)
            for text in _favouring_rare(path, everywhere, share, rng)
            for ids in windows(read_answer(text))
        ]
        rng.shuffle(rows)
        taken = sum(map(len, rows))
        repeats = min(_MOST_REPEATS, ceil(share / max(counts[path].total(), 1)))
        batches += [(batch, repeats) for batch in in_batches(rows, _BATCH_TOKENS)]
        left -= min(taken, share)
    if not batches:
        raise UserError("The files hold no text that is left after cleaning.")
    return batches


def in_batches(rows: Sequence[Sequence[int]], tokens: int) -> Iterator[Tensor]:
    """[windows, WINDOW] token ids, in order, with at most that many real tokens in each."""
    start, taken = 0, 0
    for end, row in enumerate(rows):
        if taken + len(row) > tokens:
            yield padded(rows[start:end])
            start, taken = end, 0
        taken += len(row)
    if rows:
        yield padded(rows[start:])


def padded(rows: Sequence[Sequence[int]]) -> Tensor:
    return torch.tensor([[*row, *[PAD] * (WINDOW - len(row))] for row in rows], dtype=torch.int32)


def _texts(path: Path) -> Iterator[str]:
    return (text for speaker in read_speakers(path) for text in speaker.texts if text)


def _favouring_rare(path: Path, counts: Counter[str], budget: int, rng: random.Random) -> list[str]:
    """A weighted reservoir (Efraimidis and Spirakis). Crisis words are rare ones."""
    rare_below = counts.total() / 10_000
    kept: list[tuple[float, str]] = []
    size = 0
    for text in _texts(path):
        rare = sum(counts[character] < rare_below for character in text)
        heapq.heappush(kept, (log(1 - rng.random()) / (1 + 10 * rare / len(text)), text))
        size += len(text)
        while size > budget and len(kept) > 1:
            size -= len(heapq.heappop(kept)[1])
    return [text for _, text in kept]


def _typeable_pieces() -> list[int]:
    """All that cleaned text can hold: English, and what traditional script folds to, among them."""
    pieces = VOCABULARY.read_text("utf-8").split("\n")
    return [i for i, piece in enumerate(pieces) if piece.isalpha() and clean(piece) == piece]


def _sprinkle(ids: list[int], pieces: Sequence[int], rng: random.Random) -> list[int]:
    """Some windows get random pieces, so that the student meets those that the files lack."""
    if rng.random() >= _SPRINKLED_WINDOWS:
        return ids
    inner = (rng.choice(pieces) if rng.random() < _SPRINKLED_TOKENS else i for i in ids[1:-1])
    return [ids[0], *inner, ids[-1]]
