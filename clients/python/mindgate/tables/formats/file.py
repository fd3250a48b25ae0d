"""Tells a file's format by its first bytes, whatever its name says, and reads its rows."""

import gzip
import io
import re
import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from mindgate.core.errors import UserError
from mindgate.core.messages import Message
from mindgate.tables.formats.delimited import read_delimited
from mindgate.tables.formats.limits import MAX_FILE_BYTES, MAX_UNPACKED_BYTES, check
from mindgate.tables.formats.statistical import read_statistical
from mindgate.tables.formats.workbook import read_workbook
from mindgate.tables.options import TableOptions
from mindgate.tables.table import Column, Row, listed

_ZIP, _GZIP, _OLD_OFFICE = b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0"
_SPSS = re.compile(rb"\$FL[23]")
_STATA = re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01")
_NO_TABLE = re.compile(rb"%PDF|\x89PNG|\xff\xd8\xff|Rar!|7z\xbc\xaf|PAR1|RD[XA][23]\n|X\n\0")
_WORKBOOK_PART = re.compile("mimetype|xl/.*")
_TABLE_NAME = re.compile(r"(?!__MACOSX/).*\.(csv|tsv|xls[xmb]?|ods|z?sav|dta)", re.IGNORECASE)


def read_rows(
    path: Path, options: TableOptions
) -> tuple[list[Row], list[Column] | None, list[Message]]:
    """The rows that hold anything, the columns if the format itself names them, and notices."""
    try:
        check(path.stat().st_size, MAX_FILE_BYTES, "bytes")
        data = path.read_bytes()
    except OSError as error:
        raise UserError(Message("file.cannot_read", path=path, reason=error.strerror)) from None
    data = _unpacked(data)
    if _SPSS.match(data) or _STATA.match(data):
        return *read_statistical(data, "SPSS" if _SPSS.match(data) else "Stata", options), []
    if _NO_TABLE.match(data):
        raise UserError(Message("file.no_table"))
    if data.startswith((_ZIP, _OLD_OFFICE)):
        rows, notices = read_workbook(data, options.sheet)
    else:
        rows, notices = read_delimited(data, options.encoding)
    return rows, None, notices


def _unpacked(data: bytes) -> bytes:
    """The one table in an archive. A workbook is a zip too, and stays as it is."""
    try:
        archive = ZipFile(io.BytesIO(data)) if data.startswith(_ZIP) else None
        if data.startswith(_GZIP):
            data = gzip.open(io.BytesIO(data)).read(MAX_FILE_BYTES + 1)  # noqa: SIM115
        elif archive and not any(map(_WORKBOOK_PART.fullmatch, archive.namelist())):
            names = [name for name in archive.namelist() if _TABLE_NAME.fullmatch(name)]
            if len(names) != 1:
                raise UserError(Message("file.archive", count=len(names), names=listed(names)))
            data = archive.open(names[0]).read(MAX_FILE_BYTES + 1)
        check(len(data), MAX_FILE_BYTES, "bytes")
        if data.startswith(_ZIP):
            size = sum(part.file_size for part in ZipFile(io.BytesIO(data)).infolist())
            check(size, MAX_UNPACKED_BYTES, "unpacked")
    except (BadZipFile, EOFError, OSError, RuntimeError, zlib.error):  # RuntimeError: a password
        raise UserError(Message("file.damaged")) from None
    return data
