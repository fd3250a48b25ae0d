"""The questionnaires. Each is one TOML file, in this folder or a site's, named for its id."""

import json
from pathlib import Path

from mindgate.core.errors import UserError
from mindgate.core.instruments.files import OURS, build, read
from mindgate.core.instruments.instrument import (
    Code,
    Instrument,
    Item,
    Label,
    Scale,
    Wording,
    is_held,
)
from mindgate.core.instruments.schema import Invalid
from mindgate.core.instruments.scoring import (
    BLANK,
    Basis,
    Tally,
    Verdict,
    as_answers,
    as_row,
    change,
    prorate,
    score,
    score_row,
    tally,
)

SHIPPED = {id: read(path) for id, path in OURS.items()}
INSTRUMENTS = dict(SHIPPED)  # A server's worker adds its site's as it starts.

# Those that a model was trained on.
DASS21, PHQ9, GAD7 = SHIPPED["dass21"], SHIPPED["phq9"], SHIPPED["gad7"]


def load(folder: Path | None) -> dict[str, Instrument]:
    """Ours, and those of a site's folder, which may take their place."""
    return SHIPPED | {path.stem: read(path) for path in (site_files(folder) if folder else ())}


def site_files(folder: Path) -> list[Path]:
    if not (paths := sorted(folder.glob("[!.]*.[tT][oO][mM][lL]"))):
        raise UserError(f"{folder} is no folder with an instrument's file, ID.toml.")
    return paths


def defined(id: str, definition: str) -> Instrument:
    """The instrument that a server describes."""
    if id in SHIPPED and definition in ("", SHIPPED[id].definition):  # An older server sends none.
        return SHIPPED[id]
    try:
        return build(id, json.loads(definition))
    except (Invalid, ValueError) as error:
        raise UserError(f"Upgrade this client to read the server's {id}: {error}") from None


__all__ = [
    "BLANK",
    "DASS21",
    "GAD7",
    "INSTRUMENTS",
    "PHQ9",
    "SHIPPED",
    "Basis",
    "Code",
    "Instrument",
    "Item",
    "Label",
    "Scale",
    "Tally",
    "Verdict",
    "Wording",
    "as_answers",
    "as_row",
    "change",
    "defined",
    "is_held",
    "load",
    "prorate",
    "read",
    "score",
    "score_row",
    "site_files",
    "tally",
]
