"""The table and the summary that a person reads in a terminal."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import groupby

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from mindgate.client import TextEstimate
from mindgate.core.messages import Language, Message, said
from mindgate.core.triage import PRIORITIES
from mindgate.scoring.columns import describe_flag
from mindgate.scoring.outcome import Outcome
from mindgate.scoring.results import Measure, Results
from mindgate.tables import TextCell
from mindgate.tables.table import listed

_MOST_ROWS, _MOST_ERRORS = 40, 10
_BAND_STYLES = ("", "", "yellow", "red", "bold red")
_PRIORITY_STYLES = dict(zip(PRIORITIES, ("bold red", "yellow", "", "dim"), strict=True))


class Terminal(Console):
    """Names and words go only to a terminal. Anything else may be a log, and gets row numbers."""

    def __init__(self, language: Language, *, stderr: bool) -> None:
        super().__init__(stderr=stderr, highlight=False)
        self._language = language

    def on_broken_pipe(self) -> None:
        """A reader that has seen enough, such as `head`, changes no exit status."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())
        self.quiet = True

    def tell(self, message: object, style: str = "") -> None:
        self.print(self._text(message, style), soft_wrap=True)

    def table(self, results: Results) -> None:
        headings = [Message("report.row"), *(column.heading for column in results.naming[:2])]
        table = self._table([*headings, *(measure.short_title for measure in results.measures), ""])
        for outcome in results.people[:_MOST_ROWS]:
            table.add_row(
                str(outcome.row),
                *(self._text(column.shown(outcome.rows[0])[:40]) for column in results.naming[:2]),
                *(self._measure(measure, outcome) for measure in results.measures),
                self._text(
                    Message(f"report.priority.{outcome.priority}"),
                    _PRIORITY_STYLES[outcome.priority],
                ),
            )
        self.print(table)
        if (more := len(results.people) - _MOST_ROWS) > 0:
            self.tell(Message("score.more_people", count=more))

    def summary(self, results: Results) -> None:
        self.urgent(results)
        counts = {priority: len(people) for priority, people in results.lists.items()}
        errors = [error for outcome in results.outcomes for error in outcome.errors]
        failed = sum(bool(person.errors) for person in results.people)
        self.tell(
            Message("score.counts", people=_people(len(results.people)), errors=failed, **counts)
        )
        for priority in ("follow_up", "incomplete"):
            if people := results.lists[priority]:
                self.tell(Message(f"score.{priority}", count=len(people), rows=_rows(people)))
        self._distributions(results)
        self._since_previous(results)
        for error in errors[:_MOST_ERRORS]:
            self.tell(Message("score.error", text=error), "red")
        if len(errors) > _MOST_ERRORS:
            self.tell(Message("score.more_errors", count=len(errors) - _MOST_ERRORS))
        own = [{notice.code: notice.message for notice in p.notices} for p in results.people]
        examples = {code: message for each in reversed(own) for code, message in each.items()}
        for code, count in Counter(code for each in own for code in each).items():
            self.tell(Message("score.form_notice", people=_people(count), text=examples[code]))
        for notice in results.survey.unscored:
            self.tell(Message("score.notice", text=notice), "yellow")
        for notice in results.survey.notices:
            self.tell(Message("score.notice", text=notice))
        self.tell(Message("report.caution"), "dim")

    def urgent(self, results: Results) -> None:
        urgent = results.lists["urgent"]
        flagged = [person for person in urgent if person.flagged]
        for key, people, what in (
            ("flagged", flagged, self._flags),
            ("alerted", [person for person in urgent if person.alerts], self._alerts),
            ("asked", [person for person in urgent if person.admissions], self._admissions),
        ):
            if people:
                self.tell(Message(f"score.{key}", people=_people(len(people))), "bold red")
                self._each(results, people, what)
        if unchecked := [person for person in results.people if person.is_unchecked]:
            about = {"people": _people(len(unchecked)), "rows": _rows(unchecked)}
            self.tell(Message("score.not_all_checked", **about), "yellow")
        elif not flagged:
            wrote = any(person.wrote for person in results.people)
            self.tell(Message("score.no_flags" if wrote else "score.no_words"))

    def _each(
        self, results: Results, people: list[Outcome], what: Callable[[Outcome], Iterable[Message]]
    ) -> None:
        lines = []
        for person in people:
            who = f"{results.name(person)} {results.group(person)}  " if self.file.isatty() else ""
            lines.append(
                self._text(f"  {who}{'; '.join(m.text(self._language) for m in what(person))}")
            )
        self.print(Text("\n").join(lines), soft_wrap=True)

    def _flags(self, person: Outcome) -> Iterable[Message]:
        if self.file.isatty():
            return map(describe_flag, person.flagged)
        return (_place(flagged.answer) for flagged in person.flagged)

    def _admissions(self, person: Outcome) -> Iterable[Message]:
        for answer in person.admissions:
            answered = Message("score.answered", where=_place(answer), label=answer.text[:40])
            yield answered if self.file.isatty() else _place(answer)

    def _alerts(self, person: Outcome) -> Iterable[Message]:
        for instrument, item, answer, row, _, sure in person.alerts:
            where = Message("score.alert", row=row, instrument=instrument.name, item=item)
            label = instrument.items[item].label(answer)
            if self.file.isatty():
                where = Message("score.answered", where=where, label=label)
            yield where if sure else Message("score.possibly", what=where)

    def _distributions(self, results: Results) -> None:
        for bands, measures in groupby(
            results.measures, lambda m: [said(b, self._language) for b in m.bands.values()]
        ):
            table = self._table(["", *bands, Message("report.no_result")], right=True)
            table.columns[0].no_wrap = True
            for measure in measures:
                counts = measure.distribution(results.people).values()
                table.add_row(self._text(measure.title), *(f"{count:,}" for count in counts))
            self.print(table)

    def _since_previous(self, results: Results) -> None:
        for measure in results.measures if results.has_change else ():
            if verdicts := measure.changes(results.people):
                counts = {v: verdicts[v] for v in ("worsened", "improved", "no_reliable_change")}
                self.tell(Message("score.changes", measure=measure.title, **counts))
        if (missing := results.missing) is None:
            return
        new = [person for person in results.people if person.person in results.new]
        at_risk = missing.lists["urgent"] + missing.lists["follow_up"]
        for key, own, people in (
            ("new", results, new),
            ("missing", missing, missing.people),
            ("missing_at_risk", missing, at_risk),
        ):
            if people:
                names = self.file.isatty() and own.naming
                who = (
                    listed(map(own.name, people))
                    if names
                    else Message("score.rows", rows=_rows(people))
                )
                self.tell(Message(f"score.{key}", count=len(people), who=who))

    def _table(self, headings: Iterable[object], *, right: bool = False) -> Table:
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for position, heading in enumerate(headings):
            table.add_column(
                self._text(heading),
                overflow="fold",
                justify="right" if right and position else "left",
            )
        return table

    def _measure(self, measure: Measure, outcome: Outcome) -> Text:
        result, band = measure.of(outcome), measure.band(outcome)
        if result is None or band is None:
            return Text("-", "dim")
        words = said(measure.bands[band], self._language).lower()
        if isinstance(result, TextEstimate):
            interval = f"{result.interval_low:.1f}-{result.interval_high:.1f}"
            words += f"\n{result.estimated_score:.1f} ({interval})"
            if result.screen_positive:
                words += "\n" + Message("report.screen_positive").text(self._language).lower()
        else:
            words = f"{'?' if result.score is None else result.score:>2} {words}"
            basis = Message(f"report.basis.{result.basis}").text(self._language).lower()
            words += f" ({basis})" * (result.basis != "scored")
        return Text(words, _BAND_STYLES[min(measure.rank(band), len(_BAND_STYLES) - 1)])

    def _text(self, message: object, style: str = "") -> Text:
        """Users' text must act neither as markup nor as a terminal's control codes."""
        return Text(
            "".join(c if c.isprintable() else " " for c in said(message, self._language)), style
        )


def _place(answer: TextCell) -> Message:
    return Message("file.place", rows=answer.row, columns=answer.column.letter)


def _rows(people: Iterable[Outcome]) -> Message | str:
    return listed(person.row for person in people)


def _people(count: int) -> Message:
    return Message("score.person" if count == 1 else "score.people", count=count)
