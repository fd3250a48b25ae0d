"""The people to compare on: a site's table, or invented ones."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mindgate import client
from mindgate.client.requests import form_request
from mindgate.core import limits
from mindgate.core.errors import UserError
from mindgate.core.instruments import DASS21, as_row
from mindgate.loadtest import samples
from mindgate.models import dass21
from mindgate.models.comparison import needs_cnn
from mindgate.tables.formats.header import read_table
from mindgate.tables.options import Only
from mindgate.tables.people.forms import dass21_rows
from mindgate.tables.people.survey import Survey, read_survey
from mindgate.training.reader.material import held_out_cases
from mindgate.training.text.data import LabelledOptions, read_people
from mindgate.training.workspace import say
from mindgate.v1 import screening_pb2 as pb

_INVENTED_INTERVIEWS = 200


class Writer(NamedTuple):
    name: str  # how the page refers to them: a table's row, and never a real person's words
    texts: dict[str, Sequence[str]]  # the answers by part: interview, comments and questions


class Form(NamedTuple):
    name: str
    row: bytes
    features: bytes


def invented_writers() -> list[Writer]:
    """School interviews, other people's accounts, and comments with and without a risk."""

    def cases(name: str) -> list[list[str]]:
        return [answers for kind in held_out_cases(name).values() for answers in kind]

    interviews = [each.answers for each in samples.interviews(_INVENTED_INTERVIEWS)]
    said = [("interview", answers) for answers in (*interviews, *cases("interviews"))]
    said += [("comments", answers) for answers in cases("risks")]
    return [Writer(" / ".join(answers), {part: answers}) for part, answers in said]


def read_writers(path: Path, options: LabelledOptions) -> list[Writer]:
    """Everybody, in the order of `read_people`."""
    if path.suffix.lower() == ".json":
        people = enumerate(read_people(path))
        return [Writer(f"entry {index}", {"interview": each.answers}) for index, each in people]
    survey = read_survey(path, options)
    say(" ".join(map(str, survey.notices)))
    writers = []
    for rows in survey.submissions:
        said, name = survey.said(rows), f"row {rows[0].number}"
        if said.error:
            raise UserError(said.error)
        own_words = [cell for cell in said.questions if not cell.chosen]
        parts = {"interview": said.interview, "comments": said.comments, "questions": own_words}
        texts: dict[str, Sequence[str]] = {
            part: [cell.text for cell in cells] for part, cells in parts.items() if cells
        }
        for answers in texts.values():
            if len(answers) > limits.MAX_ANSWERS or sum(map(len, answers)) > limits.MAX_CHARACTERS:
                raise UserError(
                    f"{name}: a person may have {limits.MAX_ANSWERS} answers and "
                    f"{limits.MAX_CHARACTERS:,} characters."
                )
        writers += [Writer(name, texts)] if texts else []
    if not writers:
        raise UserError(f"{path} holds no text. For forms, add --model {dass21.CNN.name}.")
    return writers


def invented_forms() -> list[Form]:
    return _with_gaps({f"form {n}": form for n, form in enumerate(samples.forms(), 1)})


def read_forms(path: Path, options: LabelledOptions) -> list[Form]:
    requests = {}
    for form in dass21_rows(Survey(read_table(path, options), options, Only.DASS21)):
        if form.error:
            raise UserError(form.error)
        filled = client.Form(form.answers, form.age, form.gender, form.education)
        if request := form_request(filled).request:
            requests[f"row {form.row.number}"] = request
    if not (forms := _with_gaps(requests)):
        raise UserError(f"No form in {path} has gaps that need the CNN, so no result can differ.")
    return forms


def _with_gaps(requests: dict[str, pb.ScoreDass21Request]) -> list[Form]:
    forms = []
    for name, request in requests.items():
        if needs_cnn(row := as_row(DASS21, request.answers)):
            who = request.respondent
            forms.append(Form(name, row, dass21.prepare(row, who.age, who.gender, who.education)))
    return forms
