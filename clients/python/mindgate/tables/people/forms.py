"""A survey's DASS-21 forms, one to a row, for training and the load test."""

from typing import NamedTuple

from mindgate.client import Education, Gender
from mindgate.core.messages import Message
from mindgate.tables.layout.model import DASS
from mindgate.tables.people.survey import Survey
from mindgate.tables.table import Row


class FormRow(NamedTuple):
    row: Row
    answers: dict[int, int]  # item to 0-3; empty when none was given, or with an error
    error: Message | None
    age: int | None
    gender: Gender | None
    education: Education | None


def dass21_rows(survey: Survey) -> list[FormRow]:
    """Of the first DASS-21 in the table, or of that within its DASS-42."""
    key = next(key for key in survey.keys if key.form.instrument.id in DASS)
    numbers = {column: number for number, column in key.form.items.items()}
    items = {numbers[column]: number for number, column in key.form.as_dass21().items.items()}
    found = []
    for row in survey.table.rows:
        _, given, fault = key.read(row)
        error = row.error or fault
        answers = {n: given[there] for there, n in items.items() if there in given and not error}
        found.append(FormRow(row, answers, error, *survey.demographics.of(row)))
    return found
