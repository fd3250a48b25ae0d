"""Invented interviews, to calibrate int8 on and to check an export with."""

from collections.abc import Sequence
from pathlib import Path

from mindgate.models.spec import Arrays
from mindgate.models.text import join_people
from mindgate.text.answer import read_answer
from mindgate.text.features import featurize

_CHECKED = 19  # answers kept out of calibration. Both parts disclose each kind of risk.
# Runs and rare characters drive a layer's inputs furthest, which can overflow int8.
_ODD = ["…" * 12, "。" * 30, "！" * 8, "呜" * 40, "魑魅魍魉饕餮耄耋"]


def calibration_batch() -> Arrays:
    return _batch([_answers()[_CHECKED:]])


def check_batches() -> list[Arrays]:
    """One person; several, among them a lone answer and one of several windows; and odd text."""
    answers = _answers()[:_CHECKED]
    several = [answers[7:], answers[:1], ["".join(answers[1:7]), answers[-1]]]
    typed = [[answer + odd for answer, odd in zip(answers, _ODD, strict=False)]]
    return [_batch([answers[:7]]), _batch(several), _batch(typed)]


def _answers() -> list[str]:
    return Path(__file__).with_name("invented.txt").read_text("utf-8").splitlines()


def _batch(people: Sequence[Sequence[str]]) -> Arrays:
    return join_people(
        [featurize([*map(read_answer, answers)], somatic=True) for answers in people]
    )
