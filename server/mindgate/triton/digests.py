"""Finds damage to a version's files. The backends use it too, so it needs no other package."""

import hashlib
import json
import zipfile
import zlib
from pathlib import Path

MANIFEST = "manifest.json"
_FILES = "files"


def add_digests(version: Path) -> None:
    """Adds to the manifest the SHA-256 of every other file in the folder."""
    manifest = version / MANIFEST
    paths = sorted(path for path in version.rglob("*") if path.is_file() and path != manifest)
    files = {path.relative_to(version).as_posix(): _digest(path) for path in paths}
    described = json.loads(manifest.read_bytes()) | {_FILES: files}
    manifest.write_text(json.dumps(described, indent=2, ensure_ascii=False), "utf-8")


def find_damage(version: Path) -> str | None:
    """What is wrong with the files, if anything. Raises OSError for one that cannot be read."""
    manifest = version / MANIFEST
    try:
        files = dict(json.loads(manifest.read_bytes()).get(_FILES, {})) if manifest.exists() else {}
    except (ValueError, TypeError, AttributeError):
        return f"its {MANIFEST} is damaged"
    for name, digest in files.items():
        if not (version / name).is_file():
            return f"its {name} is missing"
        if _digest(version / name) != digest:
            return f"its {name} is damaged: it is not the file that was exported"
    # Format 1 has no digests, but TorchScript is a zip, whose checksums PyTorch does not read.
    for archive in () if files else version.glob("*.pt"):
        if not _is_intact_zip(archive):
            return f"its {archive.name} is damaged: it fails its own checksums"
    return None


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_intact_zip(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError):
        return False
