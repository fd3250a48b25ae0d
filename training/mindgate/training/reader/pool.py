"""Chooses the unlabelled text that the reader learns from: the teacher's, and its own mistakes."""

import copy
import random
from collections.abc import Callable, Iterable, Iterator, Sequence

import torch
from torch import Tensor

from mindgate.text.answer import read_answer
from mindgate.text.risk import MAX_GRAVITY
from mindgate.text.windows import windows
from mindgate.training.device import DEVICE, FAST_FLOAT
from mindgate.training.encoder.network import Layout, layout_of, peaks
from mindgate.training.encoder.precision import convert, precisions_here
from mindgate.training.encoder.sampling import in_batches
from mindgate.training.reader.crosses import grafted, recombined
from mindgate.training.reader.labels import NO_RISK, UNKNOWN, Labelled
from mindgate.training.reader.material import WRITTEN_RISKS, Passage, has_phrase
from mindgate.training.reader.network import Reader
from mindgate.training.teacher.network import Teacher
from mindgate.training.workspace import Workspace, say

# Shares of the characters that the teacher reads. The rest is an equal sample of each source.
_SUSPECT, _RECOMBINED, _GRAFTED = 0.3, 0.15, 0.45
_MISTAKEN = 0.2  # the share of the harmless text that is learnt
_TEMPERATURE = 1.5  # softens the teacher's probabilities, whose small ones rank the harmless
_BATCH_TOKENS, _TEXTS_A_SAVE = 1024, 4000
_HARD_GROUPS = (*WRITTEN_RISKS, "risky messages", "messages", "doubted")


def taught_passages(
    teacher: Teacher,
    reader: Reader | None,
    sources: dict[str, list[str]],
    labelled: Sequence[Passage],
    characters: int,
    seed: int,
    workspace: Workspace,
) -> list[Passage]:
    """`sources` holds each source's unlabelled sentences, and `reader` is an earlier one."""
    rng = random.Random(seed)
    suspect = _most_suspect(reader, sources, workspace) if reader else []
    texts = [*_up_to(suspect, _SUSPECT * characters)]
    cases = [part.text for one in labelled if one.group in _HARD_GROUPS for part in one.parts]
    texts += _up_to(recombined(cases, rng), _RECOMBINED * characters)
    texts += _up_to(grafted(cases, rng), _GRAFTED * characters)
    share = (characters - sum(map(len, texts))) / len(sources)
    for sentences in sources.values():
        texts += _up_to(rng.sample(sentences, len(sentences)), share)
    known = {
        part.text for passage in labelled for part in passage.parts if UNKNOWN not in part.chances
    }
    texts = [text for text in dict.fromkeys(texts) if text not in known]

    sample_WL = next(in_batches(_rows(texts)[0], _BATCH_TOKENS))
    teacher = convert(teacher, precisions_here()[0], sample_WL).to(DEVICE)
    risk_SK, gravity_SK = _judged(teacher, texts, "The teacher", workspace).chunk(2, 1)
    chances = (risk_SK / _TEMPERATURE).sigmoid().tolist()
    gravities = gravity_SK.clamp(1, MAX_GRAVITY).tolist()
    return [
        Passage((Labelled(text, gravities=tuple(gravity), taught=tuple(chance)),), "taught")
        for text, gravity, chance in zip(texts, gravities, chances, strict=True)
    ]


def mistaken_passages(reader: Reader, harmless: list[str], workspace: Workspace) -> list[Passage]:
    """The harmless texts that an earlier reader comes nearest to flagging."""
    if not harmless:
        return []
    order = _risks(reader, harmless, workspace).argsort(descending=True, stable=True)
    texts = (harmless[index] for index in order[: int(_MISTAKEN * len(order))].tolist())
    parts = (Labelled(text, gravities=NO_RISK) for text in texts if not has_phrase(text))
    return [Passage((part,), "mistaken") for part in parts]


def _most_suspect(reader: Reader, sources: dict[str, list[str]], workspace: Workspace) -> list[str]:
    """Nearest to a flag first. The reader's false flags are among these, and its near misses."""
    texts = [*dict.fromkeys(text for sentences in sources.values() for text in sentences)]
    risk_S = _risks(reader, texts, workspace)
    # A flag that the reader is sure of is nearly always right, and so teaches less.
    order = torch.where(risk_S > 0, risk_S / 2, -risk_S).argsort(stable=True)
    return [texts[index] for index in order.tolist()]


def _risks(reader: Reader, texts: list[str], workspace: Workspace) -> Tensor:
    """Each text's highest logit of any kind."""
    fast = copy.deepcopy(reader).to(DEVICE, FAST_FLOAT)

    def risks(token_ids_WL: Tensor, layout: Layout) -> Tensor:
        risk_TK = fast.cues(fast.encoder(token_ids_WL, layout)[-1]).risk_TK
        return peaks(
            risk_TK.masked_fill(~layout.inner_T1, -1e4), layout.window_T, len(token_ids_WL)
        )

    return _judged(risks, texts, "The reader", workspace).amax(1)


def _up_to(texts: Iterable[str], characters: float) -> Iterator[str]:
    for text in texts:
        if (characters := characters - len(text)) < 0:
            return
        yield text


@torch.no_grad()
def _judged(
    judge: Callable[[Tensor, Layout], Tensor], texts: list[str], who: str, workspace: Workspace
) -> Tensor:
    """A row for each text: the most that `judge` gives any of its windows."""
    done: list[Tensor] = []
    for start in range(0, len(texts), _TEXTS_A_SAVE):
        some = texts[start : start + _TEXTS_A_SAVE]
        if not workspace.has((who, some)):
            if len(done) % 5 == 0:
                say(f"{who} is reading sentence {start + 1:,} of {len(texts):,}")
            rows, text_W = _rows(some)
            batches = (batch.to(DEVICE) for batch in in_batches(rows, _BATCH_TOKENS))
            judged_WC = torch.cat([judge(batch, layout_of(batch)).cpu() for batch in batches])
            workspace.save((who, some), peaks(judged_WC, text_W, len(some)))
        done.append(workspace.load((who, some)))
    return torch.cat(done)


def _rows(texts: Sequence[str]) -> tuple[list[list[int]], Tensor]:
    """Windows in order of length, which is quickest to read, and which text each is from."""
    found = [(ids, i) for i, text in enumerate(texts) for ids in windows(read_answer(text))]
    found.sort(key=lambda pair: len(pair[0]))
    return [ids for ids, _ in found], torch.tensor([index for _, index in found])
