"""The two things that calamine does not do with an xlsx sheet: read it in parts, and keep text
that Excel took for a formula."""

import html
import io
import re
from collections.abc import Iterator
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile, is_zipfile

from xlsxwriter.utility import xl_cell_to_rowcol

Typed = dict[int, dict[int, str]]  # by row and column, from 0

PART_BYTES = 1 << 25  # of markup, for which calamine takes about twice that in memory
# A formula whose saved result is an error, or that has none.
_UNSOLVED = re.compile(rb"<f>([^<]+)</f>\s*(?:<v>#[^<]*</v>|<v ?/>|<v></v>)?\s*</c>")
_ADDRESS = re.compile(rb'<c [^>]*?r="([A-Z]+\d+)"')


def parts(data: bytes, sheet: str) -> Iterator[tuple[bytes, Typed]]:
    """Workbooks that each hold some of the sheet's rows, in place. Any other format is one part."""
    is_zip = is_zipfile(io.BytesIO(data))
    path = _path(archive := ZipFile(io.BytesIO(data)), sheet) if is_zip else ""
    if not path:
        yield data, {}
        return
    stream, head, rest = archive.open(path), b"", b""
    while piece := stream.read(PART_BYTES):
        rest += piece
        first, last = rest.find(b"<row"), rest.rfind(b'<row r="')
        if len(piece) == PART_BYTES and first < last:
            head = head or rest[:first]
            markup = b"".join((head, rest[first:last], b"</sheetData></worksheet>"))
            rest = rest[last:]
            yield _with(archive, path, markup), _typed(markup)
    yield _with(archive, path, head + rest) if head else data, _typed(rest)


def _path(archive: ZipFile, sheet: str) -> str:
    try:
        sheets = fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        link = {v for s in sheets if s.get("name") == sheet for k, v in s.items() if "}id" in k}
        links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = {each.get("Id") in link: each.get("Target", "") for each in links}[True]
        path = archive.getinfo("xl/" + target.removeprefix("/xl/")).filename
    except KeyError:
        return ""
    return path


def _with(archive: ZipFile, path: str, markup: bytes) -> bytes:
    with ZipFile(copy := io.BytesIO(), "w") as part:
        part.writestr(path, markup)
        for name in dict.fromkeys(archive.namelist()):
            if name != path and not name.startswith(("xl/worksheets/", "xl/media/")):
                part.writestr(name, archive.read(name))
    return copy.getvalue()


def _typed(markup: bytes) -> Typed:
    """Calamine reads `=不想上学` as an empty cell."""
    typed: Typed = {}
    for match in _UNSOLVED.finditer(markup):
        start = markup.rfind(b"<c ", 0, match.start())
        solved_as_empty = b't="str"' in markup[start : match.start()]
        if (address := _ADDRESS.match(markup, start)) and not solved_as_empty:
            row, column = xl_cell_to_rowcol(address[1].decode())
            formula = html.unescape(match[1].decode(errors="replace"))
            typed.setdefault(row, {})[column] = f"={formula}"
    return typed
