"""Reads one sheet of an xlsx, xls or ods workbook."""

import io
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import python_calamine as calamine

from mindgate.core.errors import UserError
from mindgate.core.messages import Message
from mindgate.tables.cells import as_text
from mindgate.tables.formats.limits import MAX_CELLS, check, check_shape, within_limits
from mindgate.tables.formats.xlsx_markup import Typed, parts
from mindgate.tables.table import Row, listed


def read_workbook(data: bytes, sheet: str | None) -> tuple[list[Row], list[Message]]:
    """The rows that hold anything, all of one width, and notices."""
    try:
        name, notices = _choose_sheet(data, sheet)
        rows = within_limits(_rows(data, name))
    except (calamine.CalamineError, BadZipFile, ParseError, zlib.error) as error:
        if "limit exceeded" in str(error):
            check(MAX_CELLS + 1, MAX_CELLS, "cells")
        locked = isinstance(error, calamine.PasswordError)
        raise UserError(Message("file.password" if locked else "file.damaged")) from None
    width = max((len(row.cells) for row in rows), default=0)
    for index, row in enumerate(rows):
        if len(row.cells) < width:
            rows[index] = Row(row.number, (*row.cells, *[""] * (width - len(row.cells))))
    return rows, notices


def _open(data: bytes) -> calamine.CalamineWorkbook:
    return calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))


def _choose_sheet(data: bytes, wanted: str | None) -> tuple[str, list[Message]]:
    sheets = [s for s in _open(data).sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if not names:
        raise UserError(Message("file.damaged"))
    if wanted is not None:
        if wanted not in names:
            raise UserError(Message("file.no_such_sheet", name=wanted, sheets=listed(names)))
        return wanted, []
    starts = {name: list(islice(_rows(data, name), 30)) for name in names if names[1:]}
    used = [name for name, rows in starts.items() if rows]
    tables = [name for name in used if sum(any(r.cells[1:]) for r in starts[name]) > 1] or used
    if len(tables) > 1:
        raise UserError(Message("file.several_sheets", sheets=listed(tables)))
    name = (tables or names)[0]
    others = [other for other in used if other != name]
    return name, [Message("file.one_sheet", name=name, others=listed(others))] if others else []


def _rows(data: bytes, name: str) -> Iterator[Row]:
    for part, typed in parts(data, name):
        yield from _part_rows(_open(part).get_sheet_by_name(name, load_merged_cells=False), typed)


def _part_rows(sheet: calamine.CalamineSheet, typed: Typed) -> Iterator[Row]:
    if sheet.start is None or sheet.end is None:
        return
    width = 1 + max([sheet.end[1], *map(max, typed.values())])
    check_shape(max([sheet.height, *typed]), width)
    before, after = [""] * sheet.start[1], [""] * (width - 1 - sheet.end[1])
    below: Iterator[Sequence[object]] = repeat(
        [""] * sheet.width, max(typed, default=0) - sheet.end[0]
    )
    for index, values in enumerate(chain(sheet.iter_rows(), below)):
        if index < sheet.start[0] and index not in typed:
            continue
        cells = [*before, *map(as_text, values), *after]
        for position, text in typed.get(index, {}).items():
            cells[position] = text
        if any(map(str.strip, cells)):
            yield Row(index + 1, tuple(cells))
