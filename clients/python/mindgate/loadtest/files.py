"""A user's own table as requests. Rows that cannot be sent are left out, with a notice."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mindgate.client import Form, Sitting
from mindgate.client.requests import Request, Row, form_request, screen_request, text_request
from mindgate.core.errors import UserError
from mindgate.core.limits import MAX_CHARACTERS
from mindgate.tables import Survey, TableOptions, read_table
from mindgate.tables.layout.model import DASS
from mindgate.tables.options import Only
from mindgate.tables.people.forms import dass21_rows
from mindgate.v1 import screening_pb2 as pb


def read(path: Path, options: TableOptions, otherwise: Only) -> Survey:
    """No result reaches a person, so a table in doubt is read as with `score --kind`: 21 numbered
    columns may as well be sent as a DASS-21, and words without the forms beside them."""
    table = read_table(path, options)
    try:
        return Survey(table, options)
    except UserError as error:
        with suppress(UserError):
            return Survey(table, options, otherwise)
        raise error


def has_dass(survey: Survey) -> bool:
    return any(each.id in DASS for each in survey.instruments)


def has_words(survey: Survey) -> bool:
    return bool(survey.interview or survey.comment_boxes)


def form_requests(survey: Survey) -> list[pb.ScoreDass21Request]:
    rows = (row for row in dass21_rows(survey) if row.answers)
    filled = (Form(row.answers, row.age, row.gender, row.education) for row in rows)
    return _sendable(map(form_request, filled), survey, "forms")


def text_requests(survey: Survey) -> list[pb.AssessTextRequest]:
    """Each person's interview or, in a table without one, their comments."""
    said = (each for each in map(survey.said, survey.submissions) if not each.error)
    words = (each.interview if survey.interview else each.comments for each in said)
    requests = (text_request([cell.text for cell in own], explain=False) for own in words if own)
    return _sendable(requests, survey, "interviews")


def screen_requests(survey: Survey) -> list[pb.ScreenRequest]:
    """All of each person's forms and words."""
    sittings = []
    for rows in survey.submissions:
        interview, comments, _, error = survey.said(rows)
        filled = (form for form in survey.forms(rows) if form.answers and not form.fault)
        forms = {form.questionnaire.instrument.id: form.answers for form in filled}
        if (forms or interview or comments) and not error:
            said, noted = ([cell.text for cell in own] for own in (interview, comments))
            sittings.append(Sitting(forms, said, noted, {}, {}, *survey.demographics.of(rows[0])))
    return _sendable((screen_request(each, explain=False) for each in sittings), survey, "people")


def _sendable(rows: Iterable[Row[Request]], survey: Survey, noun: str) -> list[Request]:
    requests = [row.request for row in rows if row.request and row.characters <= MAX_CHARACTERS]
    total = f"the file's {len(survey.submissions):,} {noun}"
    if not requests:
        raise UserError(f"none of {total} can be sent: `mindgate score` says why.")
    print(*survey.notices, f"Sending {len(requests):,} of {total}.", sep="\n", file=sys.stderr)
    return requests
