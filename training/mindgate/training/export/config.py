"""Each model's config.pbtxt, and the warm-up data that it names."""

import re
from pathlib import Path

import numpy as np
from google.protobuf import text_format
from tritonclient.grpc.model_config_pb2 import ModelConfig
from tritonclient.utils import np_to_triton_dtype

from mindgate.core.errors import UserError
from mindgate.models.spec import Spec, Tensor
from mindgate.triton.repository import CONFIG, ModelFolder

_CONFIG = """\
name: "{name}"
backend: "{backend}"
max_batch_size: {max_rows}

{tensors}

# Requests that wait together run together. None is held back to fill a batch.
dynamic_batching {{}}

# One instance on each GPU, or one on the CPU where there is no GPU.
instance_group {{ kind: KIND_AUTO count: 1 }}

# The older version stays loaded for gateways that refuse the newer one.
version_policy {{ latest {{ num_versions: 2 }} }}

{warmups}
"""
_WARMUP = """\
model_warmup {{
  name: "{rows} rows"
  batch_size: {rows}
{inputs}
}}"""
_FOR_BACKEND = {
    "pytorch": """
# Token counts change with every batch, so specializing on shapes would only cause pauses.
parameters { key: "DISABLE_OPTIMIZED_EXECUTION" value { string_value: "true" } }
"""
}


def config_text(spec: Spec) -> str:
    tensors = [f'input {{ name: "{t.name}" {_type(t)} }}' for t in spec.inputs]
    for tensor in (*spec.outputs, spec.manifest):
        tensors.append(f'output {{ name: "{tensor.name}" {_type(tensor)} }}')
    warmup = [
        f'  inputs {{ key: "{t.name}" value {{ {_type(t)} input_data_file: "{t.name}" }} }}'
        for t in spec.inputs
    ]
    # The lone short row keeps an int8 BERT from loading on a GPU, which fails on so few tokens.
    warmups = [_WARMUP.format(rows=rows, inputs="\n".join(warmup)) for rows in (1, 8)]
    return _CONFIG.format(
        name=spec.name,
        backend=spec.backend,
        max_rows=spec.max_rows,
        tensors="\n".join(tensors),
        warmups="\n".join(warmups),
    ) + _FOR_BACKEND.get(spec.backend, "")


def write_config(folder: Path, spec: Spec) -> None:
    """Files that are there already stay, since a site may have tuned them."""
    files = {folder / CONFIG: config_text(spec).encode()}
    for tensor, array in zip(spec.inputs, spec.probe, strict=True):
        files[folder / "warmup" / tensor.name] = array[0].tobytes()
    (folder / "warmup").mkdir(exist_ok=True)
    for path, content in files.items():
        if not path.exists():
            path.write_bytes(content)
    # Format 1 fixed the width of an output that has since grown. Either width fits -1.
    config = (folder / CONFIG).read_text("utf-8")
    widened = config
    for name in (tensor.name for tensor in spec.outputs if tensor.shape == (-1,)):
        widened = re.sub(rf'("{name}"[^{{}}]*?dims\s*:[\s[]*)1\b', r"\g<1>-1", widened)
    if widened != config:
        (folder / CONFIG).write_text(widened, "utf-8")


def write_staged_config(folder: ModelFolder) -> None:
    """The live model's under another name, so that a version is tried as it would be served."""
    try:
        config = text_format.Parse((folder.path / CONFIG).read_text("utf-8"), ModelConfig())
    except text_format.ParseError as error:
        raise UserError(f"{folder.path / CONFIG} cannot be read: {error}") from None
    config.name = folder.staged.path.name
    # Triton warms a model up as part of its load, and serves nothing until every load has ended.
    # A staged version that hung there would take the live ones with it. Vetting warms it instead.
    config.ClearField("model_warmup")
    folder.staged.path.mkdir(exist_ok=True)
    (folder.staged.path / CONFIG).write_text(text_format.MessageToString(config), "utf-8")


def _type(tensor: Tensor) -> str:
    return f"data_type: TYPE_{np_to_triton_dtype(np.dtype(tensor.dtype))} dims: {[*tensor.shape]}"
