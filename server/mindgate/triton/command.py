"""`mindgate promote` and `mindgate rollback`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from filelock import FileLock

from mindgate.core.errors import UserError
from mindgate.core.variables import check_variables
from mindgate.models.served import SPECS
from mindgate.triton.digests import find_damage
from mindgate.triton.repository import DEFAULT_REPOSITORY, LOCK, MANIFEST, ModelFolder

Repository = Annotated[Path, typer.Option(envvar="MINDGATE_REPOSITORY", help="Model repository.")]
Model = Annotated[str, typer.Argument(help=" or ".join(SPECS))]


def promote(model: Model, repository: Repository = DEFAULT_REPOSITORY) -> None:
    """Make a model's staged version live. Running servers vet it again, and then swap to it."""
    with _changing(model, repository) as folder:
        if not (staged := folder.staged.versions()):
            raise UserError(
                f"{repository} has no staged version of {model}. "
                "Add one with `mindgate export --stage`."
            )
        if objection := _objection(folder, staged[0]):
            raise UserError(f"Version {staged[0]} of {model} is not promoted, since {objection}.")
        number = folder.promote()
    print(
        f"{model} goes live as version {number}, once servers have vetted it. If "
        f"mindgate_refused_versions rises, undo this at once: mindgate rollback {model}"
    )


def rollback(model: Model, repository: Repository = DEFAULT_REPOSITORY) -> None:
    """Drop a model's staged version or, if none is staged, withdraw its newest.

    Running servers then go back to the one before it.
    """
    with _changing(model, repository) as folder:
        if staged := folder.staged.versions():
            print(
                f"Version {staged[0]} of {model} is no longer staged, and is kept as "
                f"{folder.unstage()[0]}. The live version is unchanged: to withdraw that too, "
                "run this again."
            )
            return
        versions = folder.versions()
        earlier = next((n for n in versions[1:] if not find_damage(folder.path / str(n))), None)
        if earlier is None:
            raise UserError(
                f"{folder.path} has no earlier version to go back to that is undamaged."
            )
        kept = folder.withdraw(versions[0])
    print(f"{model} goes back to version {earlier}. Version {versions[0]} is kept as {kept}.")


def _objection(folder: ModelFolder, staged: int) -> str | None:
    """What can be told from the files alone."""
    if damage := find_damage(folder.find(staged)):
        return damage
    if not (described := folder.staged.newest()):
        return f"its {MANIFEST} cannot be read"
    manifest, live = described[1], folder.newest()
    if not SPECS[folder.path.name].reads_as_today(manifest.preprocessing):
        return "it was exported for other preprocessing than this Mindgate's"
    # Staging has already asked about the parts of the version that was live then.
    later_parts = live[1].own_parts if live and int(live[0].name) > staged else []
    if lost := [part for part in later_parts if part not in manifest.own_parts]:
        return f"it lacks your own {' and '.join(lost)}, exported since. Stage it again"
    return None


@contextmanager
def _changing(model: str, repository: Path) -> Iterator[ModelFolder]:
    check_variables(["repository"])
    if model not in SPECS:
        raise UserError(f"The model must be {' or '.join(SPECS)}.")
    if not repository.is_dir():
        raise UserError(f"There is no model repository at {repository}. See --repository.")
    try:
        with FileLock(repository / LOCK):  # An export that is under way finishes first.
            yield ModelFolder(repository / model)
    except OSError as error:
        raise UserError(f"Cannot change {repository}: {error}.") from None
