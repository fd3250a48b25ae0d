"""The `score` command."""

import gc
import io
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import track

from mindgate.client import DEFAULT_TARGET, Client, MindgateError
from mindgate.client.options import Ca, Cert, Key, Plaintext, Target
from mindgate.core.errors import UserError
from mindgate.core.instruments import INSTRUMENTS
from mindgate.core.messages import Language, Message, said
from mindgate.scoring.columns import Output
from mindgate.scoring.previous import Previous, read_previous
from mindgate.scoring.replies import Replies
from mindgate.scoring.report import write_report
from mindgate.scoring.results import Results
from mindgate.scoring.screening import Screening
from mindgate.scoring.terminal import Terminal
from mindgate.scoring.writers import WRITERS, check_destination, draft_of, print_csv
from mindgate.tables import Survey, read_table
from mindgate.tables.options import DEFAULTS, Only, Panel, TableOptions, with_table_options
from mindgate.tables.table import listed

SOME_ROWS_FAILED = 3


@with_table_options(Panel.FORMS, Panel.TEXT, Panel.REPORT)
def score(
    file: Annotated[
        Path, typer.Argument(help="A CSV, Excel, ods, SPSS or Stata file.", metavar="FILE")
    ],
    out: Annotated[Path | None, typer.Option(help="Write .csv, .xlsx or .jsonl.")] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write a page for a counsellor: .html.")
    ] = None,
    language: Annotated[
        Language, typer.Option(help="Of the report, the messages and the workbook.")
    ] = Language.ENGLISH,
    previous: Annotated[
        Path | None, typer.Option(help="The same people's earlier answers.", metavar="FILE")
    ] = None,
    kind: Annotated[Only | None, typer.Option(help="Read no other questionnaire, or none.")] = None,
    table: TableOptions = DEFAULTS,
    target: Target = DEFAULT_TARGET,
    ca: Ca = None,
    cert: Cert = None,
    key: Key = None,
    plaintext: Plaintext = False,
) -> None:
    """Score every questionnaire in a table and check all its free text, through a running server.

    Exits with 0 if every row was read, 3 if some have an error, and 1 if it could not finish.
    """
    log = Terminal(language, stderr=True)
    gc.set_threshold(50_000)  # A table's rows live to the end, so collections find nothing.
    try:
        _check_outputs([file, *filter(None, [previous])], out, report)
        with Client(
            target, ca=ca, cert=cert, key=key, plaintext=plaintext, language=language
        ) as client:
            with log.status(Message("score.reading").text(language)):
                unlisted = _learn_instruments(client)
                survey = Survey(read_table(file, table, keep_spam=True), table, kind, language)
                survey.unscored += unlisted
                results = Results(survey)
                earlier = read_previous(previous, survey, table, kind) if previous else None
            replies = Replies(client, cache(lambda: log.tell(Message("score.waiting"), "yellow")))
            _screen(results, earlier, replies, log, language)
        about = {"target": target, "why": str(replies.failure)}
        if replies.failure and not replies.answered:
            raise UserError(Message("score.no_server", **about))
        if replies.failure:  # What was found goes beside an earlier run's whole results.
            out, report = (p and p.with_stem(f"{p.stem}.partial") for p in (out, report))
            survey.unscored.insert(0, Message("score.cut_short"))
        _deliver(results, out, report, [path.name for path in (file, previous) if path], language)
        if replies.failure:
            done, total = sum(not person.errors for person in results.people), len(results.people)
            files = listed(filter(None, (out, report))) or Message("score.above")
            raise UserError(Message("score.lost", done=done, total=total, files=files, **about))
    except UserError as error:
        raise UserError(said(error.args[0], language)) from None
    if any(outcome.errors for outcome in results.outcomes):
        raise typer.Exit(SOME_ROWS_FAILED)


def _learn_instruments(client: Client) -> list[Message]:
    """A site's own, and its rules for ours. Without a server, a layout can still be written."""
    try:
        INSTRUMENTS.update(client.instruments())
    except MindgateError as error:
        return [Message("score.no_instruments", why=str(error))]
    return []


def _check_outputs(inputs: list[Path], out: Path | None, report: Path | None) -> None:
    """A folder that cannot be written is found out now, and not after an hour's scoring."""
    if out and out.suffix.lower() not in WRITERS:
        raise UserError(Message("score.out_suffix", suffixes=listed(WRITERS)))
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise UserError(Message("score.report_suffix"))
    for path in filter(None, (out, report)):
        for file in inputs:
            if path.exists() and file.exists() and path.samefile(file):
                raise UserError(Message("score.would_replace", path=file))
        check_destination(path)


def _screen(
    results: Results, earlier: Previous | None, replies: Replies, log: Terminal, language: Language
) -> None:
    people = results.survey.roster.people
    outcomes = Screening(results.survey, replies, language).outcomes(
        people, earlier.answers if earlier else {}
    )
    title = Message("score.scoring").text(language)
    try:
        for each in track(
            outcomes, title, len(people), console=log, transient=True, disable=not log.is_terminal
        ):
            results.add(each, known=bool(earlier and each[0].person in earlier.answers))
    except KeyboardInterrupt:
        if results.lists["urgent"]:
            log.urgent(results)
        raise
    results.describe_spam()
    if earlier:
        # Somebody who was at risk then and is absent now must not simply drop off the lists.
        results.new = earlier.new
        results.missing = Results(earlier.survey)
        for each in Screening(earlier.survey, replies, language).outcomes(earlier.missing, {}):
            results.missing.add(each)


def _deliver(
    results: Results, out: Path | None, report: Path | None, sources: list[str], language: Language
) -> None:
    terminal = Terminal(language, stderr=not sys.stdout.isatty())
    try:
        with ExitStack() as stack:
            if out:
                for_people = out.suffix.lower() == ".xlsx" and language is not Language.ENGLISH
                output = Output(results, language, for_people=for_people)
                WRITERS[out.suffix.lower()](stack.enter_context(draft_of(out)), output)
            if report:
                write_report(stack.enter_context(draft_of(report)), results, sources, language)
    finally:  # so that a full disk cannot hide who is urgent
        if sys.stdout.isatty() and not out:
            terminal.table(results)
        terminal.summary(results)
    if not (out or sys.stdout.isatty()):
        if isinstance(sys.stdout, io.TextIOWrapper):  # whatever the locale, and with no doubled \r
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        print_csv(sys.stdout, Output(results, language))
