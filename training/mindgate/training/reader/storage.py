"""How the compact encoder is stored: alone as it was distilled, or with the reader's heads."""

from dataclasses import asdict
from pathlib import Path

import torch
from torch import nn

from mindgate.models.card import Card
from mindgate.models.spec import Spec
from mindgate.training import weights as stored
from mindgate.training.encoder.network import Encoder, EncoderShape
from mindgate.training.reader.network import Reader
from mindgate.training.weights import Weights


def save(
    folder: Path, spec: Spec, module: nn.Module, shape: EncoderShape, card: Card, data: list[str]
) -> None:
    """`data` holds a digest of each file that it learnt from."""
    architecture = {"shape": asdict(shape), "data": data}
    tensors = {name: tensor.half().numpy() for name, tensor in module.state_dict().items()}
    stored.save(folder, spec, tensors, card=card, architecture=architecture, calibration={})


def shape_of(weights: Weights) -> EncoderShape:
    return EncoderShape(**weights.info.architecture["shape"])


def state_of(weights: Weights, prefix: str = "") -> dict[str, torch.Tensor]:
    """The tensors under that prefix, without it, in fp32."""
    named = (item for item in weights.tensors.items() if item[0].startswith(prefix))
    return {name.removeprefix(prefix): torch.tensor(array).float() for name, array in named}


def load_compact(weights: Weights) -> Encoder:
    with torch.device("meta"):
        encoder = Encoder(shape_of(weights))
    encoder.load_state_dict(state_of(weights), assign=True)
    return encoder.eval()


def load_reader(weights: Weights, state: dict[str, torch.Tensor] | None = None) -> Reader:
    with torch.device("meta"):
        reader = Reader(Encoder(shape_of(weights)))
    reader.load_state_dict(state or state_of(weights), assign=True)
    return reader.eval()
