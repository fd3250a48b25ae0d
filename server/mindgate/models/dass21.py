"""The CNN, which estimates the band of a DASS-21 scale that has too many gaps for a score."""

from collections.abc import Sequence

import numpy as np

from mindgate.core.instruments import BLANK, DASS21, Basis, Tally
from mindgate.models.dass21_features import ABSENT, FEATURES, normalize
from mindgate.models.spec import Arrays, Batching, Spec, Tensor

_MAX_ROWS = 1024
assert ABSENT % 256 == BLANK  # so that a row of answers reads as int8 features


def prepare(row: bytes, age: int, gender: int, education: int) -> bytes:
    """One form as int8, which is far cheaper to make than an array. A 0 is not known."""
    return row + bytes((age or BLANK, gender or BLANK, education or BLANK))


def is_needed(tally: Tally) -> bool:
    return tally.basis is Basis.MODEL_ESTIMATE and len(tally.candidates) > 1


def interpret(tally: Tally, probabilities: Sequence[float] | None) -> int | None:
    """The rank of a scale's band. The model chooses only among those that arithmetic leaves."""
    if is_needed(tally):
        return None if probabilities is None else tally.likeliest(probabilities)
    return None if tally.basis is Basis.INSUFFICIENT else tally.candidates[0]


def _join(rows: list[bytes]) -> Arrays:
    return (normalize(np.frombuffer(b"".join(rows), np.int8).reshape(-1, FEATURES)),)


def _probe() -> Arrays:
    forms = np.array([[0, 1, 2, 3, ABSENT, 1, 2] * 3 + [37, 2, 3], [ABSENT] * FEATURES])
    return (normalize(forms),)


CNN = Spec(
    name="dass21_cnn",
    backend="tensorflow",
    inputs=(Tensor("features", "float32", (FEATURES,)),),
    outputs=(Tensor("probabilities", "float32", (len(DASS21.scales), len(DASS21.bands))),),
    manifest=Tensor("manifest", "uint8", (-1,)),
    max_rows=_MAX_ROWS,
    # Work is counted in forms. A call to Triton costs more than the CNN does, so one batch at a
    # time is best: the next fills up meanwhile.
    batching=Batching(
        {"cpu": _MAX_ROWS, "gpu": _MAX_ROWS}, depth={"cpu": 1, "gpu": 1}, seconds=1e-4
    ),
    join=_join,
    make_probe=_probe,
)
