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
from mindgate.triton import digests

DEFAULT_REPOSITORY = Path("model_repository")
CONFIG = "config.pbtxt"
MANIFEST = digests.MANIFEST
# Triton skips a folder whose name does not start with a digit.
_WITHDRAWN = "withdrawn-"


@dataclass(frozen=True)
class ModelFolder:
    path: Path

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
    def new_version(self) -> Iterator[Path]:
        """A hidden folder, which becomes the next version if the block ends well."""
        self.path.mkdir(parents=True, exist_ok=True)
        staging = self.path.with_name(f".{self.path.name}")
        shutil.rmtree(staging, ignore_errors=True)  # A killed export may have left it.
        staging.mkdir()
        try:
            yield staging
            digests.add_digests(staging)
            for path in staging.rglob("*"):
                descriptor = os.open(path, os.O_RDONLY)
                os.fsync(descriptor)
                os.close(descriptor)
            # A withdrawn number is not used again: audit records refer to it.
            number = 1 + max(self.versions() + self.versions(_WITHDRAWN), default=0)
            staging.rename(self.path / str(number))
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def withdraw(self, version: int) -> Path:
        return (self.path / str(version)).rename(self.path / f"{_WITHDRAWN}{version}")


@lru_cache(maxsize=16)
def _damage(folder: Path, _changed_at: float) -> str | None:
    """The time is there to be part of the cache's key."""
    return digests.find_damage(folder)
