"""The versions in a Triton model repository. The highest number is the one to serve."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pydantic import ValidationError

from mindgate.core.errors import UnfitVersion
from mindgate.models.manifest import Manifest
from mindgate.models.spec import STAGED
from mindgate.triton import digests

DEFAULT_REPOSITORY = Path("model_repository")
CONFIG = "config.pbtxt"
LOCK = ".lock"  # in the repository, held by whichever command changes it
MANIFEST = digests.MANIFEST
# Triton skips a folder whose name does not start with a digit.
_WITHDRAWN = "withdrawn-"


@dataclass(frozen=True)
class ModelFolder:
    path: Path

    @property
    def staged(self) -> "ModelFolder":
        """It exists only while a version is staged."""
        return ModelFolder(self.path.with_name(self.path.name + STAGED))

    def versions(self, prefix: str = "") -> list[int]:
        """Newest first."""
        names = (entry.name.removeprefix(prefix) for entry in self.path.glob(f"{prefix}*/"))
        return sorted((int(name) for name in names if name.isdecimal()), reverse=True)

    def manifests(self, withdrawn: bool = False) -> list[Manifest]:
        """Newest first, leaving out any that cannot be read."""
        return [manifest for _, manifest in self._described(_WITHDRAWN if withdrawn else "")]

    def _described(self, prefix: str) -> Iterator[tuple[Path, Manifest]]:
        for folder in (self.path / f"{prefix}{version}" for version in self.versions(prefix)):
            with suppress(OSError, ValidationError):
                yield folder, Manifest.model_validate_json((folder / MANIFEST).read_bytes())

    def newest(self) -> tuple[Path, Manifest] | None:
        """The folder and the manifest of the newest version that has one."""
        return next(self._described(""), None)

    def find(self, version: int) -> Path:
        """Its folder, even if it is staged or withdrawn."""
        elsewhere = (self.staged.path / str(version), self.path / f"{_WITHDRAWN}{version}")
        return next(filter(Path.is_dir, elsewhere), self.path / str(version))

    def changed_at(self, version: int) -> float:
        """When any of its files or the configuration last changed, or 0 if one has just gone."""
        folder = self.path / str(version)
        try:
            return max(p.stat().st_ctime for p in (self.path / CONFIG, folder, *folder.rglob("*")))
        except FileNotFoundError:
            return 0.0

    def check(self, version: int) -> None:
        """Raises UnfitVersion if its files are damaged. They are read again only after a change."""
        folder = self.path / str(version)
        if not folder.is_dir():
            raise UnfitVersion(f"it is not in {self.path}")
        if damage := _damage(folder, self.changed_at(version)):
            raise UnfitVersion(damage)

    @contextmanager
    def new_version(self, stage: bool = False) -> Iterator[Path]:
        """A hidden folder, which becomes the next version if the block ends well.

        With `stage` it becomes the staged version, and any earlier one is withdrawn.
        """
        self.path.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_name(f".{self.path.name}")
        shutil.rmtree(draft, ignore_errors=True)  # A killed export may have left it.
        draft.mkdir()
        try:
            yield draft
            digests.add_digests(draft)
            for path in draft.rglob("*"):
                descriptor = os.open(path, os.O_RDONLY)
                os.fsync(descriptor)
                os.close(descriptor)
            number = max([self._next_number(), *(n + 1 for n in self.staged.versions())])
            if stage:
                self._withdraw_staged()
            draft.rename((self.staged if stage else self).path / str(number))
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def withdraw(self, version: int) -> Path:
        return (self.path / str(version)).rename(self.path / f"{_WITHDRAWN}{version}")

    def promote(self) -> int:
        """Makes the staged version the newest. It keeps its number, unless a later one has come."""
        staged = self.staged.versions()[0]
        number = max(staged, self._next_number())
        (self.staged.path / str(staged)).rename(self.path / str(number))
        self.unstage()
        return number

    def unstage(self) -> list[Path]:
        """Withdraws what is staged, and gives where that is kept."""
        kept = self._withdraw_staged()
        shutil.rmtree(self.staged.path)
        return kept

    def _withdraw_staged(self) -> list[Path]:
        return [
            (self.staged.path / str(number)).rename(self.path / f"{_WITHDRAWN}{number}")
            for number in self.staged.versions()
        ]

    def _next_number(self) -> int:
        """A withdrawn number is not used again: audit records refer to it."""
        return 1 + max(self.versions() + self.versions(_WITHDRAWN), default=0)


@lru_cache(maxsize=16)
def _damage(folder: Path, _changed_at: float) -> str | None:
    """The time is there to be part of the cache's key."""
    return digests.find_damage(folder)
