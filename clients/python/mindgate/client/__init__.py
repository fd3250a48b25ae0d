"""The Python client of a Mindgate server."""

from mindgate.client.aio import AsyncClient
from mindgate.client.blocking import Client
from mindgate.client.connection import DEFAULT_TARGET, Connection
from mindgate.client.errors import InvalidArgument, MindgateError
from mindgate.client.requests import Education, Form, Gender, Question, Sitting
from mindgate.client.results import (
    Dass21Result,
    FormResult,
    Reason,
    RiskFlag,
    ScaleResult,
    ScaleScore,
    ScreenResult,
    Span,
    TextEstimate,
    TextResult,
)

__all__ = [
    "DEFAULT_TARGET",
    "AsyncClient",
    "Client",
    "Connection",
    "Dass21Result",
    "Education",
    "Form",
    "FormResult",
    "Gender",
    "InvalidArgument",
    "MindgateError",
    "Question",
    "Reason",
    "RiskFlag",
    "ScaleResult",
    "ScaleScore",
    "ScreenResult",
    "Sitting",
    "Span",
    "TextEstimate",
    "TextResult",
]
