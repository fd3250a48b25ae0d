"""What an exported model version says about itself."""

from enum import StrEnum
from typing import Any

from pydantic import BaseModel, Field

from mindgate.models.card import Card
from mindgate.models.formats import FORMAT, Format


class Precision(StrEnum):
    FP32 = "fp32"
    FP16 = "fp16"
    BF16 = "bf16"
    INT8 = "int8"


class Manifest(BaseModel, frozen=True):
    format_version: Format = FORMAT
    model: str
    preprocessing: str
    weights: str = Field(pattern="^[0-9a-z]+$")  # their digest
    exporter: str = ""  # a digest of the code that wrote it
    own_parts: list[str]  # those that the site trained, which no upgrade may replace
    precision: Precision
    card: Card
    calibration: dict[str, Any]
    # The steady outputs for the probe input, which show a wrong result on other hardware.
    probe_output: list[float]
    probe_tolerance: float
