"""The largest table that is read. All of it is held in memory."""

from collections.abc import Iterable

from mindgate.core.errors import UserError
from mindgate.core.messages import Message
from mindgate.tables.table import Row

MAX_FILE_BYTES = 200_000_000
MAX_UNPACKED_BYTES = 500_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 50_000_000
MAX_LINE = 2_000_000


def check(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise UserError(Message("file.over_limit", limit=limit, unit=Message(f"file.unit.{unit}")))


def check_shape(rows: int, columns: int) -> None:
    check(rows, MAX_ROWS, "rows")
    check(columns, MAX_COLUMNS, "columns")
    check(rows * columns, MAX_CELLS, "cells")


def within_limits(rows: Iterable[Row]) -> list[Row]:
    kept, width = [], 0
    for row in rows:
        kept.append(row)
        width = max(width, len(row.cells))
        check_shape(len(kept), width)
    return kept
