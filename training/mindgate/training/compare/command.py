"""`mindgate compare`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from mindgate.core.errors import UserError
from mindgate.models.served import SPECS
from mindgate.models.spec import Spec
from mindgate.models.text import TEXT
from mindgate.tables.options import Panel, with_table_options
from mindgate.training.compare.comparing import compare_versions
from mindgate.training.compare.page import write_page
from mindgate.training.compare.running import Exported, open_version
from mindgate.training.export.conversion import write_version
from mindgate.training.export.sources import Source, TextSource
from mindgate.training.options import Bert
from mindgate.training.preflight import check_writable
from mindgate.training.results import show
from mindgate.training.text.data import NO_OPTIONS, LabelledOptions, Person, read_people
from mindgate.training.workspace import say
from mindgate.triton.command import Repository
from mindgate.triton.repository import DEFAULT_REPOSITORY, MANIFEST, ModelFolder

_CHOICES = "live, staged, shipped, a version's number, or a folder of weights or of a version"
Side = Annotated[str, typer.Argument(help=f"One of: {_CHOICES}.")]


@with_table_options(Panel.FORMS, Panel.TEXT)
def compare(
    old: Side = "live",
    new: Side = "staged",
    data: Annotated[
        Path | None, typer.Option(help="A table of people.", show_default="invented people")
    ] = None,
    out: Annotated[Path, typer.Option(help="The page to write.")] = Path("comparison.html"),
    model: Annotated[str, typer.Option(help=" or ".join(SPECS))] = TEXT.name,
    repository: Repository = DEFAULT_REPOSITORY,
    crisis_phrases: Annotated[
        Path | None,
        typer.Option(envvar="MINDGATE_CRISIS_PHRASES", help="The server's further phrases."),
    ] = None,
    bert: Bert = None,
    table: LabelledOptions = NO_OPTIONS,
) -> None:
    """Run two versions of a model on the same people, and write a page of what differs.

    If the table has PHQ-9 or GAD-7 scores, it also says which version is nearer to them.
    """
    if model not in SPECS:
        raise UserError(f"--model must be {' or '.join(SPECS)}.")
    if out.is_dir() or (data and out.resolve() == data.resolve()):
        raise UserError(f"--out must name a page to write, and {out} is a folder or the table.")
    check_writable(out.parent)
    spec, folder = SPECS[model], ModelFolder(repository / model)
    with tempfile.TemporaryDirectory() as scratch:
        before = _find(old, spec, folder, Path(scratch, "old"), bert)
        after = _find(new, spec, folder, Path(scratch, "new"), bert)
        comparison = compare_versions(before, after, data, table, crisis_phrases)
    tables = comparison.tables()
    notes = [f"The people are from {data.name}." if data else "The people are invented."]
    if data and spec is TEXT and (labelled := _labelled(data, table)):
        from mindgate.training.compare.accuracy import against_truth  # needs the train extra

        tables["truth"] = against_truth(comparison, labelled)
        if not tables["truth"].rows:
            say("No true scores are used: nobody has an interview that both versions estimate.")
        notes.append("A version that was trained on these people is flattered by their scores.")
    show(tables)
    write_page(out, comparison, tables.values(), notes)
    say(f"{len(comparison.changed()):,} people get another result. {out} lists them.")


def _find(
    given: str, spec: Spec, folder: ModelFolder, scratch: Path, bert: Path | None
) -> Exported:
    """Weights are exported to `scratch`, so that what is compared is what would be served."""
    if given in ("live", "staged") or given.isdecimal():
        newest = (folder.staged if given == "staged" else folder).versions()
        number = int(given) if given.isdecimal() else max(newest, default=0)
        if not folder.find(number).is_dir():
            raise UserError(f"{folder.path} has no such version: {given}.")
        return open_version(f"version {number}", folder.find(number), spec)
    if given != "shipped" and not Path(given).is_dir():
        raise UserError(f"{given} is none of these: {_CHOICES}.")
    if Path(given, MANIFEST).exists():
        return open_version(given, Path(given), spec)
    own = {} if given == "shipped" else {spec.name: Path(given)}
    scratch.mkdir()
    write_version(TextSource(own=own) if spec is TEXT else Source(spec, own), scratch, bert, None)
    return open_version(given, scratch, spec)


def _labelled(data: Path, options: LabelledOptions) -> list[Person]:
    try:
        return read_people(data, options, needs_both=False)
    except UserError as error:
        if options.phq9 or options.gad7:
            raise
        say(f"No true scores are used: {error}")
        return []
