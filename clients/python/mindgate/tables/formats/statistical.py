"""Reads SPSS and Stata files, with the labels of their variables and values."""

import io
from functools import partial
from importlib.util import find_spec

from mindgate.core.errors import UserError
from mindgate.core.messages import Message
from mindgate.tables.cells import as_text
from mindgate.tables.formats.limits import MAX_CELLS, MAX_ROWS, check_shape
from mindgate.tables.options import TableOptions
from mindgate.tables.table import Column, Row


def read_statistical(
    data: bytes, program: str, options: TableOptions
) -> tuple[list[Row], list[Column]]:
    """Rows are numbered as that program numbers its cases. Values declared missing are blank."""
    if not find_spec("pyreadstat"):  # it brings NumPy, which the bare client does without
        raise UserError(Message("file.needs_pyreadstat", program=program))
    import pyreadstat

    reader = pyreadstat.read_sav if program == "SPSS" else pyreadstat.read_dta
    read = partial(reader, output_format="dict", encoding=options.encoding)
    try:
        _, about = read(io.BytesIO(data), metadataonly=True)
        width = len(about.column_names)
        check_shape(about.number_rows or 0, width)
        most = min(MAX_ROWS, MAX_CELLS // max(width, 1)) + 1  # a file need not state its length
        values, _ = read(io.BytesIO(data), row_limit=most)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError):
        raise UserError(Message("file.bad_statistical", program=program)) from None
    columns = []
    for position, name in enumerate(about.column_names):
        named = about.variable_value_labels.get(name, {})
        labels = {as_text(code): label for code, label in named.items()}
        columns.append(Column(position, name, about.column_labels[position] or "", labels))
    cells = zip(*(map(as_text, values[column.heading]) for column in columns), strict=True)
    rows = [Row(number, row) for number, row in enumerate(cells, 1)]
    check_shape(len(rows), width)
    return [row for row in rows if any(row.cells)], columns
