"""Checks forms and who filled them in."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

from mindgate.core import limits
from mindgate.core.errors import Fault
from mindgate.core.instruments import (
    DASS21,
    INSTRUMENTS,
    Instrument,
    Tally,
    as_answers,
    as_row,
    is_held,
    score_row,
)
from mindgate.core.messages import Message
from mindgate.models.dass21_features import EDUCATIONS, GENDERS
from mindgate.service.validate.decoding import decode
from mindgate.v1 import screening_pb2 as pb

_AGES = range(limits.MIN_AGE, limits.MAX_AGE + 1)
_MOST_FORMS_READ = 100  # past the number that a valid request can have
_MOST_REPEATS = 5

Respondent = tuple[int, int, int]  # age, gender and education, each 0 if not known


class Dass21Form(NamedTuple):
    row: bytes
    respondent: Respondent
    fault: Fault | None = None


class ValidForm(NamedTuple):
    instrument: Instrument
    row: bytes
    seconds: float | None
    tallies: list[Tally]


def read_dass21(encoded: bytes, faults: list[Fault]) -> Dass21Form:
    request = decode(pb.ScoreDass21Request, encoded, faults)
    row = _read_answers(DASS21, request.answers, "", faults)
    respondent = read_respondent(request.respondent, faults)
    return Dass21Form(row, respondent, faults[0] if faults else None)


def read_forms(field: str, given: Sequence[pb.Form], faults: list[Fault]) -> list[ValidForm]:
    forms: list[ValidForm] = []
    for index, form in enumerate(given[: len(INSTRUMENTS) + _MOST_FORMS_READ]):
        at = f"{field}[{index}]."
        if (instrument := INSTRUMENTS.get(form.instrument)) is None:
            unknown = Message("refusal.instrument", known=", ".join(INSTRUMENTS))
            faults.append(Fault(unknown, f"{at}instrument"))
            continue
        if faults and len(forms) >= len(INSTRUMENTS) + _MOST_REPEATS:
            break
        if forms and any(earlier.instrument is instrument for earlier in forms):
            twice = Message("refusal.twice", instrument=instrument.id)
            faults.append(Fault(twice, f"{at}instrument"))
        row = _read_answers(instrument, form.answers, at, faults)
        seconds = form.seconds if form.HasField("seconds") else None
        if seconds and not 0 < seconds < math.inf:
            faults.append(Fault(Message("refusal.seconds"), f"{at}seconds"))
        forms.append(ValidForm(instrument, row, seconds, score_row(instrument, row)))
    if len(forms) > 1 and field == "forms" and any(form.instrument.long_forms for form in forms):
        return [form._replace(tallies=[]) if _is_held(form, forms) else form for form in forms]
    return forms


def _is_held(short: ValidForm, forms: Sequence[ValidForm]) -> bool:
    """With other answers than its long form's, a short form was asked apart and is scored too."""

    def answers(form: ValidForm) -> set[tuple[tuple[str, int], int]]:
        given = as_answers(form.instrument, form.row)
        return {(form.instrument.items[item].origin, given[item]) for item in given}

    longer = [form for form in forms if len(form.row) > len(short.row)]
    is_within = is_held(short.instrument, (form.instrument for form in longer))
    return is_within and not answers(short).difference(*map(answers, longer))


def _read_answers(
    instrument: Instrument, given: Mapping[int, int], at: str, faults: list[Fault]
) -> bytes:
    """The answers as a row. Of a faulty form only the alert items are kept."""
    valid, pick_all = _rules(instrument)
    is_complete = valid and len(given) == len(instrument.items) > 1
    try:
        # Picking is twice as quick, and only a complete form allows it. If an unknown item stands
        # in for one, protobuf adds the missing key to `given`, and the count below catches that.
        row = bytes(pick_all(given)) if is_complete else as_row(instrument, given)
    except ValueError:  # an answer that is no byte
        row = b""
    if 0 < len(given) == len(row) - len(row.translate(None, valid)):
        return row
    if not (fault := _fault_in(instrument, given, f"{at}answers")):
        return as_row(instrument, given)
    faults.append(fault)
    alerts = {}
    for item in instrument.alert_items.keys() & given.keys():
        options = instrument.items[item].options
        # One past the top answer is the top of a form that is coded one higher.
        if given[item] in options or given[item] - 1 in options:
            alerts[item] = min(given[item], max(options))
    return as_row(instrument, alerts)


@cache
def _rules(instrument: Instrument) -> tuple[bytes, Callable[[Mapping[int, int]], Any]]:
    """The quick check's valid bytes. There are none unless every item has the same, from 0."""
    answers = [*range(len(instrument.answers))]
    is_even = all([*item.options] == answers for item in instrument.items.values())
    return bytes(answers if is_even else ()), itemgetter(*instrument.items)


def _fault_in(instrument: Instrument, given: Mapping[int, int], field: str) -> Fault | None:
    for item in sorted(given):
        if item not in instrument.items:
            return _outside(f"{field}[{item}]", "item", [*instrument.items], item)
        if (answer := given[item]) not in (options := instrument.items[item].options):
            # A yes or no that is coded 1 and 2 may have either first.
            is_shifted = 0 in options and answer == len(options) > 2
            key = "answer_from_one" if is_shifted else "answer"
            return _outside(f"{field}[{item}]", key, [*options], answer)
    return None if given else Fault(Message("refusal.no_items"), field)


def read_respondent(who: pb.Respondent, faults: list[Fault]) -> Respondent:
    age, gender, education = who.age, who.gender, who.education
    if age not in _AGES and who.HasField("age"):
        # The message leaves the number out, since it is often a year of birth.
        key = "too_young" if age < limits.MIN_AGE else "too_old"
        faults.append(_outside("respondent.age", key, _AGES))
    elif gender and gender not in GENDERS:
        faults.append(_outside("respondent.gender", "value", GENDERS, gender))
    elif education and education not in EDUCATIONS:
        faults.append(_outside("respondent.education", "value", EDUCATIONS, education))
    else:
        return age, gender, education
    return 0, 0, 0


def _outside(field: str, key: str, values: Sequence[int], given: int | None = None) -> Fault:
    return Fault(Message(f"refusal.{key}", low=values[0], high=values[-1], given=given), field)
