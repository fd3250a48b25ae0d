"""Joins an earlier sitting's file to this one."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from mindgate.core.errors import UserError
from mindgate.core.messages import Message
from mindgate.scoring.screening import Answers, gravest_answers
from mindgate.tables import Survey, TableOptions, read_table
from mindgate.tables.people import Person, match
from mindgate.tables.questionnaires import Kind
from mindgate.tables.table import listed

_PER_FILE: dict[str, Any] = dict.fromkeys(
    ("sheet", "header_row", "encoding", "items", "coding", "answers")
)


class Previous(NamedTuple):
    survey: Survey
    answers: dict[Person, Answers]  # by this file's people
    new: set[Person]
    missing: list[Person]


def read_previous(path: Path, now: Survey, options: TableOptions, kind: Kind | None) -> Previous:
    try:
        then = _read(path, options, kind)
    except UserError as error:
        raise UserError(Message("score.in_previous", path=path, why=error.args[0])) from None
    ours, theirs = now.roster, then.roster
    if not ((ours.ids and theirs.ids) or (ours.names and theirs.names)):
        raise UserError(Message("score.no_key"))
    pairs = match(ours.people, theirs.people)
    keys = listed(ours.ids if ours.ids and theirs.ids else ours.names)
    now.notices.append(Message("score.joined", count=len(pairs), path=path.name, columns=keys))
    now.notices += [Message("score.in_previous", path=path.name, why=n) for n in then.notices]
    now.unscored += [Message("score.in_previous", path=path.name, why=n) for n in then.unscored]
    shared = {each.instrument for each in then.questionnaires}
    for name in {
        each.instrument.name: 0 for each in now.questionnaires if each.instrument not in shared
    }:
        now.notices.append(Message("score.not_before", instrument=name))
    joined = set(pairs.values())
    return Previous(
        then,
        {person: _latest(then, earlier) for person, earlier in pairs.items()},
        set(ours.people) - pairs.keys(),
        [person for person in theirs.people if person not in joined],
    )


def _read(path: Path, options: TableOptions, kind: Kind | None) -> Survey:
    """With the same options, or else without those that may hold for the other file only."""
    try:
        return Survey(read_table(path, options, keep_spam=True), options, kind)
    except UserError:
        plain = replace(options, **_PER_FILE)
        if plain == options:
            raise
        return Survey(read_table(path, plain, keep_spam=True), plain, kind)


def _latest(survey: Survey, person: Person) -> Answers:
    if not survey.roster.ordered:
        return gravest_answers(survey, (rows for s in person.sittings for rows in s.submissions))
    each = (gravest_answers(survey, sitting.submissions) for sitting in person.sittings)
    return {name: answers for found in each for name, answers in found.items()}
