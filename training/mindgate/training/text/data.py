"""Reads labelled people: MMPsy's JSON, or a site's table."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from mindgate.core.errors import UserError
from mindgate.core.limits import MAX_ANSWERS, MAX_CHARACTERS
from mindgate.core.matching.spelling import fold, whole_number
from mindgate.models.calibration import CUT_OFFS, INSTRUMENTS, MAX_SCORES
from mindgate.tables import Column, Table, read_interviews, read_table
from mindgate.tables.options import Panel, TableOptions, option
from mindgate.tables.table import listed
from mindgate.text.cleaning import clean

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

NAMES = tuple(instrument.name for instrument in INSTRUMENTS)
_TOTALS = ("", "score", "total", "totalscore", "总分", "得分")


@dataclass(frozen=True)
class Person:
    answers: tuple[str, ...]
    phq9: int
    gad7: int


@dataclass(frozen=True)
class LabelledOptions(TableOptions):
    phq9: Annotated[str | None, option(Panel.TEXT, "--phq9", "The PHQ-9 total.", "COLUMN")] = None
    gad7: Annotated[str | None, option(Panel.TEXT, "--gad7", "The GAD-7 total.", "COLUMN")] = None


NO_OPTIONS = LabelledOptions()


class _Label(BaseModel):
    score: int


class _Student(BaseModel):
    phq9: _Label = Field(alias="phq-label")
    gad7: _Label = Field(alias="gad-label")
    audios: dict[str, str]


def read_people(
    path: Path,
    options: LabelledOptions | None = None,
    notify: Callable[[str], None] = lambda _: None,
) -> list[Person]:
    """Everybody in the file. One unfit row refuses it all, since dropping rows biases a study."""
    is_json = path.suffix.lower() == ".json"
    found = _from_json(path) if is_json else _from_table(path, options or LabelledOptions(), notify)
    people = [_checked(place, person) for place, person in found]
    if not people:
        raise UserError(f"{path} holds nobody.")
    return people


def scores_of(people: Sequence[Person]) -> Integers:
    """[people, 2]: PHQ-9 and GAD-7."""
    return np.array([(person.phq9, person.gad7) for person in people])


def classes_of(scores: Floats | Integers) -> Integers:
    """Each score's level, counted from 0."""
    return np.digitize(scores, CUT_OFFS)


def _from_json(path: Path) -> Iterator[tuple[str, Person]]:
    try:
        students = TypeAdapter(list[_Student]).validate_python(json.loads(path.read_bytes()))
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}.") from None
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path} is not JSON in Unicode: {error}") from None
    except ValidationError as error:
        first = error.errors()[0]  # its `input` is a person's text, so that is left out
        place = "/".join(map(str, first["loc"])) or "the top"
        raise UserError(f"{path} is not MMPsy's JSON. At {place}: {first['msg']}.") from None
    for index, student in enumerate(students):
        answers = tuple(student.audios.values())
        yield f"entry {index}", Person(answers, student.phq9.score, student.gad7.score)


def _from_table(
    path: Path, options: LabelledOptions, notify: Callable[[str], None]
) -> Iterator[tuple[str, Person]]:
    table = read_table(path, options)
    totals = [_total(table, "phq9", options.phq9), _total(table, "gad7", options.gad7)]
    interviews = read_interviews(Table(table.without(totals), table.rows, table.notices), options)
    notify(
        " ".join([*map(str, interviews.notices), f"Totals were read from column {listed(totals)}."])
    )
    for interview in interviews.people:
        if interview.error:
            raise UserError(interview.error)
        place = f"row {interview.rows[0].number}"
        phq9, gad7 = (whole_number(interview.cell(column)) for column in totals)
        if phq9 is None or gad7 is None:
            column = totals[phq9 is not None]
            raise UserError(f"{place}, column {column}: a person needs one whole-number total.")
        yield place, Person(tuple(answer.text for answer in interview.answers), phq9, gad7)


def _total(table: Table, scale: str, named: str | None) -> Column:
    if named:
        return table.column(named)
    headings = {scale + total for total in _TOTALS}
    found = [c for c in table.columns if "".join(filter(str.isalnum, fold(c.heading))) in headings]
    if len(found) != 1:
        raise UserError(f"cannot tell which column is the {scale} total. Name it with --{scale}.")
    return found[0]


def _checked(place: str, person: Person) -> Person:
    for name, score, top in zip(NAMES, (person.phq9, person.gad7), MAX_SCORES, strict=True):
        if not 0 <= score <= top:
            raise UserError(f"{place}: {name} is {score}, but the scale runs from 0 to {top}.")
    if len(person.answers) > MAX_ANSWERS or sum(map(len, person.answers)) > MAX_CHARACTERS:
        raise UserError(
            f"{place}: a person may have {MAX_ANSWERS} answers and {MAX_CHARACTERS:,} characters."
        )
    if not any(map(clean, person.answers)):
        raise UserError(f"{place}: this person has no text.")
    return person
