"""`mindgate export`. The frameworks are imported only if there is something to export."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer
from filelock import FileLock
from rich.console import Console

from mindgate.core.errors import UserError
from mindgate.core.variables import check_variables
from mindgate.models.dass21 import CNN
from mindgate.models.manifest import Precision
from mindgate.models.served import SPECS
from mindgate.models.spec import Spec
from mindgate.training.export.config import write_config, write_staged_config
from mindgate.training.export.conversion import write_version
from mindgate.training.export.sources import Source, TextSource
from mindgate.training.options import Bert
from mindgate.training.results import show
from mindgate.triton.command import Repository
from mindgate.triton.digests import find_damage
from mindgate.triton.repository import DEFAULT_REPOSITORY, LOCK, MANIFEST, ModelFolder

Trained = Annotated[
    Path | None, typer.Option(help="A folder from `mindgate train`.", show_default="shipped")
]
_console = Console(stderr=True, highlight=False, markup=False, soft_wrap=True)


def export(
    repository: Repository = DEFAULT_REPOSITORY,
    dass21_weights: Trained = None,
    text_weights: Trained = None,
    crisis_weights: Trained = None,
    model: Annotated[str | None, typer.Option(help=f"Export only {' or '.join(SPECS)}.")] = None,
    precision: Annotated[
        Precision | None,
        typer.Option(
            envvar="MINDGATE_PRECISION",
            help="The text model's arithmetic. Use fp16 for a GPU on another machine.",
            show_default="the fastest here",
        ),
    ] = None,
    bert: Bert = None,
    if_needed: Annotated[
        bool, typer.Option("--if-needed", help="Skip a model that is up to date.")
    ] = False,
    use_shipped: Annotated[
        bool, typer.Option("--use-shipped", help="Go back to shipped weights for all not named.")
    ] = False,
    stage: Annotated[
        bool, typer.Option("--stage", help="Try it beside the live version, answering nobody.")
    ] = False,
) -> None:
    """Add a new version of each model to a Triton model repository.

    When you name weights of your own, only their model is exported.
    """
    check_variables(["repository", "precision", "bert"])
    if model not in (None, *SPECS):
        raise UserError(f"--model must be {' or '.join(SPECS)}.")
    if stage and if_needed:
        raise UserError("--if-needed keeps the live version current, so it cannot go with --stage.")
    both = [
        Source(CNN, {CNN.name: dass21_weights} if dass21_weights else {}),
        TextSource.of(text_weights, crisis_weights),
    ]
    own = [source for source in both if source.own_parts]
    sources = [source for source in own or both if model in (None, source.spec.name)]
    if len(sources) < len(own):
        raise UserError(f"--model {model} would leave out weights that you named.")
    for source in sources:
        folder = ModelFolder(repository / source.spec.name)
        wanted = precision if source.spec.has_precisions else None
        if if_needed:
            _bring_up_to_date(source, folder, bert, wanted, use_shipped)
        elif not use_shipped and (displaced := source.displaced(folder)):
            raise _would_displace(source, displaced)
        elif stage and not folder.versions():
            raise UserError(f"{folder.path} has no live version yet. Export one without --stage.")
        else:
            live = folder.versions()[:1]
            _export(source, folder, bert, wanted, stage=stage)
            if live and source.own_parts:
                _compare(
                    source.spec, folder, *live, (folder.staged if stage else folder).versions()[0]
                )


def _bring_up_to_date(
    named: Source,
    folder: ModelFolder,
    bert: Path | None,
    wanted: Precision | None,
    use_shipped: bool,
) -> None:
    decided_on = folder.versions()
    source = named if named.own_parts else _unnamed_source(named, folder, wanted, use_shipped)
    if not (source and source.is_needed(folder, wanted)):
        return
    if not use_shipped and (displaced := source.displaced(folder)):
        raise _would_displace(source, displaced)
    newest = folder.newest()
    # A site's estimates must not move unasked, and fp16 may be for a GPU on another machine.
    kept = newest and (source is not named or newest[1].precision is Precision.FP16)
    precision = wanted or (newest[1].precision if newest and kept else None)
    try:
        _export(source, folder, bert, precision, lambda: folder.versions() == decided_on)
    except UserError as error:
        if not newest or named.own_parts or wanted not in (None, newest[1].precision):
            raise
        _console.print(f"{error} Version {newest[0].name} stays the newest.")


def _unnamed_source(
    shipped: Source, folder: ModelFolder, wanted: Precision | None, use_shipped: bool
) -> Source | None:
    """Shipped weights never displace a site's own, which are exported again from their copy."""
    newest, numbers = folder.newest(), folder.versions()
    if numbers and not (use_shipped or (newest and newest[0].name == str(numbers[0]))):
        _console.print(
            f"Version {numbers[0]} of {shipped.spec.name} has no readable {MANIFEST}, and may hold "
            "your own weights. Nothing is exported over it without --use-shipped."
        )
        return None
    if not (newest and newest[1].own_parts):
        return shipped
    version, manifest = newest
    if find_damage(version):
        return None  # A new version would hide the damage, for which the gateway refuses this one.
    kept = shipped.kept_in(version, manifest, shipped.spec)
    if wanted and wanted != manifest.precision and (not kept or kept.fixed_precision):
        raise UserError(
            f"The newest version of {shipped.spec.name} is in {manifest.precision}, and holds "
            f"no copy of your weights. Export them again with --precision {wanted}."
        )
    return kept


def _export(
    source: Source,
    folder: ModelFolder,
    bert: Path | None,
    precision: Precision | None,
    still_needed: Callable[[], bool] = lambda: True,
    stage: bool = False,
) -> None:
    name, repository = source.spec.name, folder.path.parent
    _console.print(f"Exporting {name} to {repository} ...")
    try:
        with FileLock(repository / LOCK), _console.status("Converting and checking"):
            # Another export, or a promotion, may have come while this one waited for the lock.
            if still_needed():
                _add_version(source, folder, bert, precision, stage)
    except OSError as error:
        raise UserError(f"Cannot export to {repository}: {error}.") from None
    added = folder.staged if stage else folder
    number, exported = added.versions()[0], added.manifests()[0].precision
    _console.print(f"Exported {name} as version {number}, in {exported}.")
    if stage:
        _console.print(f"It is staged, and answers nobody until: mindgate promote {name}")


def _compare(spec: Spec, folder: ModelFolder, *numbers: int) -> None:
    from mindgate.training.compare.comparing import compare_versions
    from mindgate.training.compare.running import open_version

    try:
        old, new = (open_version(f"version {n}", folder.find(n), spec) for n in numbers)
        show(compare_versions(old, new).tables())
    except UserError as error:  # The export has succeeded all the same.
        _console.print(f"It was not compared with the live version: {error}")
        return
    _console.print(
        "These people are invented. To see who changes, or to use your own: "
        f"mindgate compare {numbers[0]} {numbers[1]} --model {spec.name} [--data FILE]"
    )


def _would_displace(source: Source, parts: list[str]) -> UserError:
    return UserError(
        f"The newest version of {source.spec.name} has your own weights for {' and '.join(parts)}. "
        "Name their folders again, or pass --use-shipped to replace them."
    )


def _add_version(
    source: Source, folder: ModelFolder, bert: Path | None, precision: Precision | None, stage: bool
) -> None:
    with folder.new_version(stage) as draft:
        write_version(source, draft, bert, precision)
        source.keep_in(draft)
        write_config(folder.path, source.spec)
        if stage:
            write_staged_config(folder)
