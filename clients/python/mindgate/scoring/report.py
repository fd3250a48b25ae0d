"""One self-contained page for a counsellor or clinician."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache, lru_cache
from itertools import pairwise
from operator import call
from pathlib import Path
from typing import TypeVar

import jinja2

from mindgate.core.messages import Language, Message, said
from mindgate.scoring.outcome import Flagged, Outcome
from mindgate.scoring.results import Results
from mindgate.tables import TextCell

T = TypeVar("T")

# In a smaller group, a reader who knows its members can tell whose result each one is.
SMALLEST_GROUP = 10
_OPEN_ROWS, _FOLDED_ROWS = 200, 1_000
_CELLS = 10_000  # people share their scores, so each is rendered once


def write_report(path: Path, results: Results, sources: Sequence[str], language: Language) -> None:
    @cache
    def words(key: str, **values: object) -> str:
        return Message(f"report.{key}", **values).text(language)

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mindgate.scoring", "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = "{:,}".format
    environment.filters["said"] = lambda message: said(message, language)
    environment.globals.update(
        t=words,
        results=results,
        smallest=SMALLEST_GROUP,
        cell=lru_cache(_CELLS)(call),
        pages=_pages,
        stretches=_stretches,
        unflagged=lambda person: _unflagged(results, person),
    )
    groups = results.groups()
    members = {name: [p for own in lists.values() for p in own] for name, lists in groups.items()}
    large = [person for own in members.values() if len(own) >= SMALLEST_GROUP for person in own]
    page = environment.get_template("report.html").stream(
        groups=groups,
        members=members,
        # The whole less the large groups would give away the few who are left.
        whole=large if len(results.people) - len(large) < SMALLEST_GROUP else results.people,
        writers=[
            p for own in results.lists.values() for p in own if p.wrote and _unflagged(results, p)
        ],
        new=[person for person in results.people if person.person in results.new],
        sources=sources,
        written=f"{datetime.now():%Y-%m-%d %H:%M}",
    )
    with path.open("w", encoding="utf-8", errors="replace") as stream:
        stream.writelines(page)


def _unflagged(results: Results, person: Outcome) -> list[TextCell]:
    flagged = {*(each.answer for each in person.flagged), *person.admissions}
    submissions = (rows for sitting in person.person.sittings for rows in sitting.submissions)
    said = map(results.survey.said, submissions)
    answers = (a for each in said for a in (*each.interview, *each.comments, *each.questions))
    # What was only ticked is shown where a person has to judge it.
    shown = (a for a in answers if not a.chosen or person.is_unchecked)
    return [a for a in dict.fromkeys(shown) if a not in flagged]


def _pages(entries: list[T]) -> list[tuple[int, list[T]]]:
    """All but the first are folded away, which spares a browser their layout."""
    bounds = [0, *range(_OPEN_ROWS, len(entries), _FOLDED_ROWS), len(entries)]
    return [(start, entries[start:end]) for start, end in pairwise(bounds) if start < end]


def _stretches(flagged: Flagged) -> Iterator[tuple[str, str]]:
    """The answer as pairs of plain text and the phrase that follows it."""
    text, done = flagged.answer.text, 0
    for start, end in flagged.spans:
        yield text[done:start], text[start:end]
        done = end
    yield text[done:], ""
