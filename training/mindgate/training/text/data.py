"""Reads labelled people: MMPsy's JSON, or a site's table."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from mindgate.core.errors import UserError
from mindgate.core.instruments import Instrument, scoring
from mindgate.core.limits import MAX_ANSWERS, MAX_CHARACTERS
from mindgate.core.matching.spelling import squeeze, whole_number
from mindgate.core.messages import Message
from mindgate.models.calibration import CUT_OFFS, INSTRUMENTS, MAX_SCORES
from mindgate.tables import Column, Row, Survey
from mindgate.tables.options import Panel, TableOptions, option
from mindgate.tables.people.survey import read_survey
from mindgate.tables.table import joined
from mindgate.text.cleaning import clean

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

NAMES = tuple(instrument.name for instrument in INSTRUMENTS)
ABSENT = -1  # everybody's score on a scale that a table lacks
_TOTALS = ("", "score", "total", "totalscore", "总分", "得分")


@dataclass(frozen=True)
class Person:
    answers: tuple[str, ...]
    phq9: int
    gad7: int


@dataclass(frozen=True)
class LabelledOptions(TableOptions):
    reads_totals = True
    phq9: str | None = option(Panel.TEXT, "The PHQ-9 total.", "COLUMN")
    gad7: str | None = option(Panel.TEXT, "The GAD-7 total.", "COLUMN")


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
    *,
    needs_both: bool = True,
) -> list[Person]:
    """Everybody in the file. One unfit row refuses it all, since dropping rows biases a study."""
    if path.suffix.lower() == ".json":
        people = [*_from_json(path)]
    else:
        people = [*_from_table(path, options or NO_OPTIONS, notify, needs_both)]
    if not people:
        raise UserError(f"{path} holds nobody.")
    return people


def scores_of(people: Sequence[Person]) -> Integers:
    """[people, 2]: PHQ-9 and GAD-7."""
    return np.array([(person.phq9, person.gad7) for person in people])


def scales_in(truth: Integers) -> tuple[int, ...]:
    return tuple(np.flatnonzero((truth != ABSENT).all(0)).tolist())


def classes_of(scores: Floats | Integers) -> Integers:
    """Each score's level, counted from 0."""
    return np.digitize(scores, CUT_OFFS)


def _from_json(path: Path) -> Iterator[Person]:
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
        scores = student.phq9.score, student.gad7.score
        yield _checked(f"entry {index}", tuple(student.audios.values()), scores)


def _from_table(
    path: Path, options: LabelledOptions, notify: Callable[[str], None], needs_both: bool
) -> Iterator[Person]:
    survey = read_survey(path, options)
    if not (survey.interview or survey.comment_boxes):
        raise UserError(Message("file.no_interview"))
    totals: dict[Instrument, Column | None] = {}
    for instrument, named in zip(INSTRUMENTS, (options.phq9, options.gad7), strict=True):
        found = _total_columns(survey, instrument, named)
        is_last_chance = instrument is INSTRUMENTS[-1] and not totals
        if len(found) == 1:
            totals[instrument] = found[0]
        elif found or needs_both or is_last_chance:
            raise UserError(
                f"cannot tell which column is the {instrument.name} total. Name it with "
                f"--{instrument.id}. `train text` needs PHQ-9 or GAD-7, and other commands both."
            )
    told = (f"{each.name} totals are from column {c}." for each, c in totals.items() if c)
    notify(" ".join([*map(str, survey.notices), *told]))
    for rows in survey.submissions:
        said = survey.said(rows)
        if said.error:
            raise UserError(said.error)
        words = said.interview if survey.interview else said.comments
        scores = [_total(survey, rows, i, totals[i]) if i in totals else None for i in INSTRUMENTS]
        yield _checked(f"row {rows[0].number}", tuple(cell.text for cell in words), scores)


def _total_columns(
    survey: Survey, instrument: Instrument, named: str | None
) -> Sequence[Column | None]:
    """Those that may be its total. None stands for a set of its items, which give the total."""
    if named:
        return [survey.table.column(named)]
    sets = [None for each in survey.questionnaires if each.instrument.id == instrument.id]
    headings = {instrument.id + total for total in _TOTALS}
    columns = [column for column in survey.kept if squeeze(column.heading) in headings]
    return sets if len(sets) == 1 or not columns else columns


def _total(survey: Survey, rows: list[Row], instrument: Instrument, column: Column | None) -> int:
    if column:
        total, place = whole_number(joined(rows, column)), f"column {column}"
    else:
        forms = (f for f in survey.forms(rows) if f.questionnaire.instrument.id == instrument.id)
        points = scoring.score(instrument, next(forms).answers)[0].score
        total, place = None if points is None else int(points), instrument.name
    if total is None:
        raise UserError(f"row {rows[0].number}, {place}: a person needs one whole-number total.")
    return total


def _checked(place: str, answers: tuple[str, ...], scores: Sequence[int | None]) -> Person:
    for name, score, top in zip(NAMES, scores, MAX_SCORES, strict=True):
        if score is not None and not 0 <= score <= top:
            raise UserError(f"{place}: {name} is {score}, but the scale runs from 0 to {top}.")
    if len(answers) > MAX_ANSWERS or sum(map(len, answers)) > MAX_CHARACTERS:
        raise UserError(
            f"{place}: a person may have {MAX_ANSWERS} answers and {MAX_CHARACTERS:,} characters."
        )
    if not any(map(clean, answers)):
        raise UserError(f"{place}: this person has no text.")
    return Person(answers, *(ABSENT if score is None else score for score in scores))
