"""Joins an earlier sitting's file to this one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from mindgate.core.errors import UserError
from mindgate.core.messages import Message
from mindgate.scoring.screening import Answers, gravest_answers
from mindgate.tables import Survey, TableOptions, read_table
from mindgate.tables.options import Only
from mindgate.tables.people.roster import Respondent
from mindgate.tables.table import listed

_PER_FILE: dict[str, Any] = dict.fromkeys(
    ("sheet", "header_row", "encoding", "items", "not_items", "coding", "answers", "layout")
)
_KEYS = (("id", "name"), ("id", "group"), ("id",), ("name", "group"), ("name",))


class Previous(NamedTuple):
    survey: Survey
    answers: dict[Respondent, Answers]  # by this file's people
    new: set[Respondent]
    missing: list[Respondent]


def read_previous(path: Path, now: Survey, options: TableOptions, kind: Only | None) -> Previous:
    try:
        then = _read(path, replace(options, write_layout=None, group=None), kind)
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
    for each in (each for each in now.instruments if each not in then.instruments):
        now.notices.append(Message("score.not_before", instrument=each.name))
    joined = set(pairs.values())
    return Previous(
        then,
        {person: _latest(then, earlier) for person, earlier in pairs.items()},
        set(ours.people) - pairs.keys(),
        [person for person in theirs.people if person not in joined],
    )


def match(now: Sequence[Respondent], before: Sequence[Respondent]) -> dict[Respondent, Respondent]:
    """Each person's earlier self, by the first of the keys that only they have in both files."""
    pairs: dict[Respondent, Respondent] = {}
    taken: set[Respondent] = set()
    for fields in _KEYS:
        ours, theirs = _unique(now, fields), _unique(before, fields)
        for one, other in ((ours[key], theirs[key]) for key in ours.keys() & theirs.keys()):
            known = (one.id, other.id), (one.name, other.name)
            if not (one in pairs or other in taken or any(a and b and a != b for a, b in known)):
                pairs[one] = other
                taken.add(other)
    return pairs


def _unique(people: Sequence[Respondent], fields: Sequence[str]) -> dict[object, Respondent]:
    keys = {person: tuple(getattr(person, name) for name in fields) for person in people}
    counts = Counter(keys.values())
    return {key: person for person, key in keys.items() if counts[key] == 1 and all(key)}


def _read(path: Path, options: TableOptions, kind: Only | None) -> Survey:
    """With the same options, or else without those that may hold for the other file only."""
    try:
        return Survey(read_table(path, options, keep_spam=True), options, kind)
    except UserError:
        plain = replace(options, **_PER_FILE)
        if plain == options:
            raise
        return Survey(read_table(path, plain, keep_spam=True), plain, kind)


def _latest(survey: Survey, person: Respondent) -> Answers:
    if not survey.roster.ordered:
        return gravest_answers(survey, (rows for s in person.sittings for rows in s.submissions))
    each = (gravest_answers(survey, sitting.submissions) for sitting in person.sittings)
    return {name: answers for found in each for name, answers in found.items()}
