"""Turns labelled passages into batches of windows, spliced and retyped afresh for each epoch."""

import random
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor

from mindgate.models.findings import tag
from mindgate.text.answer import read_answer
from mindgate.text.rows import CLS, SEP, UNK, WINDOW
from mindgate.text.windows import windows
from mindgate.training.encoder.sampling import padded
from mindgate.training.reader.labels import UNKNOWN, Labelled
from mindgate.training.reader.material import WRITTEN_RISKS, Passage

_ROOM = WINDOW - 2
_BATCH_TOKENS = 3072
_ALONE = 0.45  # the share of passages that have a window to themselves
HIDDEN_TOKENS = 0.05  # so that no case hangs on one character
_SPEAKER_LABELS = ("问：", "医生：", "老师：", "咨询师：", "访谈者：", "Q：")
_FILLERS = ("嗯，", "呃，", "呃", "啊", "就是", "就是说", "然后", "然后呢", "那个", "就", "嘛，")
_SPOKEN = 0.15  # the share of written cases that get the stumbles of transcribed speech


class Token(NamedTuple):
    id: int
    tag: int  # or UNKNOWN


Piece = tuple[Labelled, Sequence[Token]]
Run = list[Piece]  # one window of text, unless one part is longer


class Batch(NamedTuple):
    """S counts the labelled parts, one of which may fill several windows."""

    token_ids_WL: Tensor
    tag_T: Tensor
    part_T: Tensor  # S for [CLS] and [SEP]
    chance_SK: Tensor  # of each kind of risk, or UNKNOWN
    gravity_SK: Tensor
    own_S: Tensor
    interviewer_S: Tensor


def epoch_of(
    passages: Sequence[Passage],
    rng: random.Random,
    alone: float = _ALONE,
    batch_tokens: int = _BATCH_TOKENS,
) -> Iterator[list[Run]]:
    """The runs of each batch."""
    texts = [run for passage in passages for run in _retyped(passage, rng)]
    rng.shuffle(texts)
    runs: list[Run] = []
    spliced: Run = []
    for text in texts:
        if rng.random() < alone:
            runs.append(text)
        elif _size(spliced) + _size(text) <= _ROOM:
            spliced += text
        else:
            runs.append(spliced)
            spliced = text
    batch: list[Run] = []
    taken = 0
    for run in filter(_size, [*runs, spliced]):
        if batch and taken + _size(run) + 2 > batch_tokens:
            yield batch
            batch, taken = [], 0
        batch.append(run)
        taken += _size(run) + 2
    yield batch


def as_batch(runs: Iterable[Run], hidden: float = HIDDEN_TOKENS) -> Batch:
    parts: list[Labelled] = []
    rows: list[list[tuple[int, int, int]]] = []
    for run in runs:
        tokens = [(*token, len(parts) + i) for i, (_, some) in enumerate(run) for token in some]
        parts += [part for part, _ in run]
        length = -(-len(tokens) // -(-len(tokens) // _ROOM))  # of near-equal windows
        for start in range(0, len(tokens), length):
            rows.append([(CLS, UNKNOWN, -1), *tokens[start : start + length], (SEP, UNKNOWN, -1)])
    token_ids_WL = padded([[token[0] for token in row] for row in rows])
    token_ids_WL[(token_ids_WL > SEP) & (torch.rand(token_ids_WL.shape) < hidden)] = UNK
    _, tag_T, part_T = torch.tensor([*chain(*rows)]).T
    labels = zip(*((p.chances, p.gravities, p.own, p.interviewer) for p in parts), strict=True)
    by_part = (torch.tensor(each, dtype=torch.float32) for each in labels)
    return Batch(token_ids_WL, tag_T, part_T % (len(parts) + 1), *by_part)


def garbled(ids_WL: Tensor, vocabulary: int) -> Tensor:
    """The windows with what people type and the sources lack: rare tokens and runs."""
    rare_W1, repeated_W1 = torch.rand(2, len(ids_WL), 1)
    rare_WL, repeated_WL = torch.rand(2, *ids_WL.shape)
    is_word_WL = ids_WL > SEP
    any_WL = torch.randint_like(ids_WL, SEP + 1, vocabulary)
    ids_WL = torch.where(is_word_WL & (rare_WL < rare_W1**2), any_WL, ids_WL)
    is_kept_WL = ~(is_word_WL & is_word_WL.roll(1, 1) & (repeated_WL < repeated_W1))
    return ids_WL.gather(1, (torch.arange(ids_WL.shape[1]) * is_kept_WL).cummax(1).values)


def as_one_part(run: Run) -> Run:
    """A window is as risky as its gravest part, and harmless only if all of it is known to be."""
    by_kind = zip(*(part.gravities for part, _ in run), strict=True)
    gravities = tuple(max(each) if max(each) > 0 else min(each) for each in by_kind)
    return [(Labelled("", gravities=gravities), [token for _, some in run for token in some])]


@cache
def tokens_of(part: Labelled) -> tuple[Token, ...]:
    stretches, done = [], 0
    outside = UNKNOWN if part.marks is None else 0
    for mark in part.marks or ():
        stretches.append((part.text[done : mark.start], outside))
        stretches.append((part.text[mark.start : mark.end], tag(mark.symptom, mark.status)))
        done = mark.end
    stretches.append((part.text[done:], outside))
    return tuple(Token(i, number) for text, number in stretches for i in _ids(text))


def _retyped(passage: Passage, rng: random.Random) -> Iterator[Run]:
    """As one message or as several, and with the punctuation of a hasty typist at times."""
    joined = not passage.apart or rng.random() < 0.5
    bare = rng.random() < 0.06
    marks, run = _ids("。，！？；、"), list[Piece]()
    for part in passage.parts:
        tokens = [token for token in tokens_of(part) if not (bare and token.id in marks)]
        if not tokens:
            continue
        if passage.group in WRITTEN_RISKS and rng.random() < _SPOKEN:
            tokens = _stumbled(tokens, rng)
        if rng.random() < 0.35 and not bare:  # another ending, or none
            words = tokens[:-1] if tokens[-1].id in marks and len(tokens) > 1 else tokens
            tokens = [*words, *(Token(i, UNKNOWN) for i in _ids(rng.choice(["。", "，", ""])))]
        if part.interviewer == 1 and rng.random() < 0.15:
            tokens = [*(Token(i, 0) for i in _ids(rng.choice(_SPEAKER_LABELS))), *tokens]
        if run and (not joined or _size(run) + len(tokens) > _ROOM):
            yield run
            run = []
        run.append((part, tokens))
    yield run


def _stumbled(tokens: list[Token], rng: random.Random) -> list[Token]:
    for _ in range(1 + len(tokens) // 10):
        at = rng.randrange(len(tokens))
        filler = [Token(i, UNKNOWN) for i in _ids(rng.choice(_FILLERS))]
        added = filler if rng.random() < 0.7 else tokens[at : at + rng.randint(1, 2)]
        tokens = [*tokens[:at], *added, *tokens[at:]]
    return tokens


@cache
def _ids(text: str) -> tuple[int, ...]:
    return tuple(i for window in windows(read_answer(text)) for i in window[1:-1])


def _size(run: Run) -> int:
    return sum(len(tokens) for _, tokens in run)
