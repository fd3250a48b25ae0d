"""The shipped model and input for it, made without the gateway's or the exporter's libraries."""

import io
import json
import random
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

import mindgate.training
from mindgate.text import rows
from mindgate.training.encoder.network import Encoder, EncoderShape
from mindgate.training.export.served_text import ServedText, converted
from mindgate.training.reader.network import Reader
from mindgate.training.text.distance import Distance
from mindgate.training.text.head import WindowHead

_TRAINING = Path(mindgate.training.__file__).parent
_ROOM = rows.WINDOW - 2
_TYPES = {"F32": torch.float32, "F16": torch.float16, "BF16": torch.bfloat16}


class Batch(NamedTuple):
    token_ids: Tensor
    starts: Tensor
    somatic: Tensor

    @property
    def people(self) -> int:
        return int((self.starts == rows.STARTS_PERSON).sum())


def trained() -> ServedText:
    """In fp32, with every head."""
    folder = _TRAINING / "shipped/text_bert"
    reader = Reader(Encoder(EncoderShape(**_architecture(folder / "reader")["shape"])))
    parts: Any = SimpleNamespace(**_architecture(folder)["parts"])
    model = ServedText(reader, Distance(reader.encoder.hidden), WindowHead(parts, reader.encoder))
    state = _tensors(folder / "reader/weights.safetensors")
    state = {f"reader.{name}": tensor for name, tensor in state.items()}
    state |= _tensors(folder / "weights.safetensors")
    model.load_state_dict(state | {"manifest": model.manifest})
    return model.eval()


def exported(model: ServedText, device: str) -> nn.Module:
    """Through an export's steps for a GPU: convert to fp16, script, save, and load."""
    file = io.BytesIO()
    torch.jit.save(torch.jit.script(converted(model, "fp16", torch.empty(0))), file)
    file.seek(0)
    loaded: nn.Module = torch.jit.load(file, device)
    return loaded


class Interviews:
    """Endless invented interviews with about MMPsy's lengths. Each character is a token."""

    def __init__(self) -> None:
        vocabulary = rows.VOCABULARY.read_text("utf-8").split("\n")
        ids = {token: number for number, token in enumerate(vocabulary)}
        lines = (_TRAINING / "export/invented.txt").read_text("utf-8").splitlines()
        self._sentences = [[ids.get(token, rows.UNK) for token in line] for line in lines]
        self._rng = random.Random(0)

    def batch(self, windows: int) -> Batch:
        """As many whole people as fit in that many windows, and at least one."""
        taken = self._person()
        while len(taken) + len(person := self._person()) <= windows:
            taken += person
        padded = [ids + [rows.PAD] * (rows.WINDOW - len(ids)) for ids, _ in taken]
        return Batch(
            torch.tensor(padded, dtype=torch.int32),
            torch.tensor([[start] for _, start in taken], dtype=torch.int32),
            torch.zeros(len(taken), rows.SOMATIC_FEATURES),
        )

    def _person(self) -> list[tuple[list[int], int]]:
        """Each window, and what it starts."""
        rng, windows = self._rng, []
        for answer in range(rng.choice((7, 7, 8))):
            length, said = round(rng.lognormvariate(3.35, 0.85)) + 1, list[int]()
            while len(said) < length:
                said += rng.choice(self._sentences)
            for first in range(0, length, _ROOM):
                ids = [rows.CLS, *said[:length][first : first + _ROOM], rows.SEP]
                starts = rows.STARTS_ANSWER if answer else rows.STARTS_PERSON
                windows.append((ids, rows.CONTINUES if first else starts))
        return windows


def _tensors(path: Path) -> dict[str, Tensor]:
    """A safetensors file is the length of its header, the header in JSON, and then the data."""
    stored = bytearray(path.read_bytes())
    start = 8 + int.from_bytes(stored[:8], "little")
    tensors = {}
    for name, about in json.loads(stored[8:start]).items():
        if name != "__metadata__":
            first, end = (start + offset for offset in about["data_offsets"])
            flat = torch.frombuffer(stored[first:end], dtype=_TYPES[about["dtype"]])
            tensors[name] = flat.view(about["shape"])
    return tensors


def _architecture(folder: Path) -> Any:
    return json.loads((folder / "info.json").read_bytes())["architecture"]
