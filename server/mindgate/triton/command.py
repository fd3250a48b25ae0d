"""`mindgate rollback`."""

from pathlib import Path
from typing import Annotated

import typer

from mindgate.core.errors import UserError
from mindgate.core.variables import check_variables
from mindgate.models.served import SPECS
from mindgate.triton.digests import find_damage
from mindgate.triton.repository import DEFAULT_REPOSITORY, ModelFolder

Repository = Annotated[Path, typer.Option(envvar="MINDGATE_REPOSITORY", help="Model repository.")]


def rollback(
    model: Annotated[str, typer.Argument(help=" or ".join(SPECS))],
    repository: Repository = DEFAULT_REPOSITORY,
) -> None:
    """Withdraw a model's newest version. Running servers go back to the one before it."""
    check_variables(["repository"])
    if model not in SPECS:
        raise UserError(f"The model must be {' or '.join(SPECS)}.")
    folder = ModelFolder(repository / model)
    versions = folder.versions()
    earlier = next((n for n in versions[1:] if not find_damage(folder.path / str(n))), None)
    if earlier is None:
        raise UserError(f"{folder.path} has no earlier version to go back to that is undamaged.")
    kept = folder.withdraw(versions[0])
    print(f"{model} goes back to version {earlier}. Version {versions[0]} is kept as {kept}.")
