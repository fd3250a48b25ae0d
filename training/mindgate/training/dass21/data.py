"""Reads complete forms from Open Psychometrics' DASS-42 file or from a site's own table."""

import gzip
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mindgate.core.errors import UserError
from mindgate.core.instruments import DASS21
from mindgate.core.messages import Message
from mindgate.models.dass21_features import ABSENT, AGE
from mindgate.tables import Column, Row, Survey, Table, read_table
from mindgate.tables.formats.limits import MAX_FILE_BYTES, check, within_limits
from mindgate.tables.options import DEFAULTS, Only, TableOptions
from mindgate.tables.people.answers import shown
from mindgate.tables.people.forms import FormRow, dass21_rows
from mindgate.tables.table import listed
from mindgate.training.dass21.form_arrays import Integers
from mindgate.v1 import screening_pb2

# Fewer leave too few people in the validation and test parts to say anything.
MIN_FORMS = 100

_PUBLISHED_ITEMS = [f"Q{item}A" for item in range(1, 43)]
_CODEBOOK: dict[str, Any] = {
    "coding": "1-4",
    "gender_codes": "1=male,2=female,3=other",
    "education_codes": "1=less_than_high_school,2=high_school,3=university,4=graduate",
}


class Data(NamedTuple):
    forms: Integers
    published: bool  # whether the file is laid out as Open Psychometrics' is
    notices: list[str]


def read_data(path: Path, options: TableOptions = DEFAULTS) -> Data:
    """A row must be complete, since its sums are its label."""
    table = _published_table(path) or read_table(path, options)
    published = _is_published(column.heading for column in table.columns)
    given = {name: value for name, value in asdict(options).items() if value}
    survey = Survey(table, TableOptions(**(_CODEBOOK if published else {}) | given), Only.DASS21)
    rows, coding = dass21_rows(survey), shown(survey.keys[0].coding)

    usable = []
    unusable = defaultdict(list)
    for row in rows:
        if row.row.error:
            unusable["more or fewer cells than the header"].append(row.row.number)
        elif row.error:
            unusable[f"something that is not an answer coded {coding}"].append(row.row.number)
        elif len(row.answers) < len(DASS21.items):
            unusable["unanswered items, so their bands are unknown"].append(row.row.number)
        else:
            usable.append(_form(row))

    notices = [f"{len(usable):,} of {len(rows):,} rows are usable."]
    notices += [
        f"Left out: {len(numbers):,} with {reason} (row {listed(numbers, 5)})."
        for reason, numbers in unusable.items()
    ]
    if len(usable) < MIN_FORMS:
        raise UserError(" ".join([f"it takes at least {MIN_FORMS} complete forms.", *notices]))
    forms = np.array(usable)
    age, gender, education = (forms[:, AGE:] == ABSENT).sum(axis=0)
    notices.append(f"Kept without an age: {age:,}; a gender: {gender:,}; education: {education:,}.")
    # The reader would ask what the publisher's code 0 means, and the codebook says: unanswered.
    return Data(forms, published, notices + ([] if published else [*map(str, survey.notices)]))


def _is_published(headings: Iterable[str]) -> bool:
    return {heading.upper() for heading in headings} >= {*_PUBLISHED_ITEMS, "COUNTRY"}


def _published_table(path: Path) -> Table | None:
    """The publisher's own layout: tabs, and no quoting, although people typed one column."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"cannot read {path}: {error}") from None
    check(len(data), MAX_FILE_BYTES, "bytes")
    # The columns that count are ASCII, and Latin-1 decodes whatever is in the others.
    lines = (line.decode("latin-1").split("\t") for line in data.splitlines())
    headings = next(lines, [])
    if not _is_published(headings):
        if path.suffix == ".gz":
            raise UserError(f"{path} is not Open Psychometrics' file. Unpack it first.")
        return None

    def row(number: int, cells: list[str]) -> Row:
        if len(cells) == len(headings):
            return Row(number, cells)
        return Row(
            number,
            [""] * len(headings),
            Message("file.width", row=number, cells=len(cells), headings=len(headings)),
        )

    rows = within_limits(row(number, cells) for number, cells in enumerate(lines, 2) if any(cells))
    return Table([Column(*column) for column in enumerate(headings)], rows, [])


def _form(row: FormRow) -> list[int]:
    gender = row.gender and screening_pb2.Gender.Value(f"GENDER_{row.gender.upper()}")
    level = row.education and screening_pb2.Education.Value(f"EDUCATION_{row.education.upper()}")
    answers = [row.answers[item] for item in DASS21.items]
    return [*answers, row.age or ABSENT, gender or ABSENT, level or ABSENT]
