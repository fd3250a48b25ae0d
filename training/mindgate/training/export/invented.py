"""Invented interviews, to calibrate int8 on and to check an export with."""

from collections.abc import Sequence
from pathlib import Path

from mindgate.models.spec import Arrays
from mindgate.models.text import join_people
from mindgate.text.answer import read_answer
from mindgate.text.features import featurize

_CHECKED = 19  # answers kept out of calibration. Both parts disclose each kind of risk.


def calibration_batch() -> Arrays:
    return _batch([_answers()[_CHECKED:]])


def check_batches() -> list[Arrays]:
    """One person; then several, among them a lone answer and one that fills several windows."""
    answers = _answers()[:_CHECKED]
    several = [answers[7:], answers[:1], ["".join(answers[1:7]), answers[-1]]]
    return [_batch([answers[:7]]), _batch(several)]


def _answers() -> list[str]:
    return Path(__file__).with_name("invented.txt").read_text("utf-8").splitlines()


def _batch(people: Sequence[Sequence[str]]) -> Arrays:
    return join_people(
        [featurize([*map(read_answer, answers)], somatic=True) for answers in people]
    )
