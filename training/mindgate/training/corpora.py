"""Reads text in bulk, and PsySUICIDE's labelled messages. It reads no questionnaire score."""

import gzip
import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

from pydantic import BaseModel, TypeAdapter, ValidationError

from mindgate.core.errors import UserError

HELD_OUT_SHARE = 0.4
FORMATS = "a passage a line, JSON lines of {\"texts\": [...]}, or MMPsy's or PsySUICIDE's JSON"


class Speaker(BaseModel, frozen=True):
    source: str = ""
    texts: tuple[str, ...]


class Message(BaseModel, frozen=True):
    text: str
    labels: tuple[str, ...]
    data_source: str = ""

    @property
    def real(self) -> bool:
        return self.data_source != "synthetic"

    @property
    def held_out(self) -> bool:
        return self.real and is_held_out((self.text,))


class _Student(BaseModel):
    audios: dict[str, str]


class Messages(NamedTuple):
    training: list[Message]
    test: list[Message]


def is_held_out(texts: tuple[str, ...], share: float = HELD_OUT_SHARE) -> bool:
    """The text decides its part, so the split holds whatever the seed or the order of rows."""
    return hashlib.sha256("".join(texts).encode()).digest()[0] < share * 256


def read_messages(path: Path) -> Messages:
    with _opened(path, 'PsySUICIDE\'s format: a JSON list of {"text", "labels"}') as file:
        rows = TypeAdapter(list[Message]).validate_json(file.read())
    return Messages(
        [row for row in rows if not row.held_out], [row for row in rows if row.held_out]
    )


def read_speakers(path: Path) -> Iterator[Speaker]:
    """Lines are streamed. PsySUICIDE's held-out texts are left out, since they test the flags."""
    suffix = Path(path.name.removesuffix(".gz")).suffix.lower()
    with _opened(path, f"one of these formats: {FORMATS}") as file:
        lines = filter(None, map(str.strip, file))
        if suffix == ".jsonl":
            yield from map(Speaker.model_validate_json, lines)
        elif suffix != ".json":
            yield from (Speaker(texts=(line,)) for line in lines)
        else:
            for row in TypeAdapter(list[_Student | Message]).validate_json(file.read()):
                if isinstance(row, _Student):
                    yield Speaker(texts=tuple(row.audios.values()))
                elif not row.held_out:
                    yield Speaker(texts=(row.text,))


def read_sources(paths: Iterable[Path]) -> list[Speaker]:
    return [speaker for path in paths for speaker in read_speakers(path)]


def digest_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:12]
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}.") from None


@contextmanager
def _opened(path: Path, expected: str) -> Iterator[TextIO]:
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except (OSError, EOFError) as error:
        raise UserError(f"cannot read {path}: {error}") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except ValidationError:  # its message may quote a person
        raise UserError(f"{path} is not in {expected}.") from None
