"""Reads CSV and its kin."""

import csv
import io
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import chardet

from mindgate.core.errors import UserError
from mindgate.core.messages import Message
from mindgate.tables.formats.limits import MAX_COLUMNS, MAX_LINE, check, within_limits
from mindgate.tables.table import Row

_NARROW = ["utf-8", "utf-8-sig", "gb18030", "big5", "cp1252"]
_WIDE = ["utf-16", "utf-16-le", "utf-16-be"]
_WORD = re.compile(rb"[A-Za-z]{0,9}[\x80-\xff][0-9\x40-\xff]*")  # that is not all ASCII
_SAMPLE_WORDS = 100_000
_DELIMITERS = "\t;,|"
_SAMPLE_ROWS = 200


def read_delimited(data: bytes, encoding: str | None) -> tuple[list[Row], list[Message]]:
    """The rows that hold anything, and notices."""
    used = encoding or _encoding(data)
    # An overlong cell should fail its own row later, not the whole file here.
    csv.field_size_limit(max(csv.field_size_limit(), len(data)))
    try:
        delimiter = max(_DELIMITERS, key=lambda d: _regularity(_lines(data, used), d))
        rows = within_limits(_rows(_lines(data, used), delimiter, strict=True))
    except (LookupError, UnicodeError):
        raise UserError(Message("file.wrong_encoding", encoding=used)) from None
    guessed = not encoding and not used.startswith("utf")
    return rows, [Message("file.encoding", encoding=used)] if guessed else []


def _encoding(data: bytes) -> str:
    wide = b"\n\0" in data or b"\0\n" in data
    # A survey is mostly digits, which would drown the few words that tell.
    words = dict.fromkeys(word[0] for word in islice(_WORD.finditer(data), _SAMPLE_WORDS))
    sample = data if wide else b" ".join([*words, b""])
    if not wide and set(re.findall(rb"[\x80-\xff]+", sample)) == {b"\xa0"}:
        return "cp1252"  # plain English, but for no-break spaces
    best, *others = chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=_WIDE if wide else _NARROW,
        compat_names=False,
        no_match_encoding=None,
    )
    # The fewer the bytes, the clearer the lead must be: 跳樓 in Big5 is fair GBK too.
    rival = others[0]["confidence"] * (1 + 340 / len(sample) ** 2) if others else 0
    if not best["encoding"] or best["confidence"] < rival + 0.005:
        raise UserError(Message("file.unknown_encoding"))
    return best["encoding"]


def _lines(data: bytes, encoding: str) -> Iterator[str]:
    stream = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    while line := stream.readline(MAX_LINE + 1):
        if len(line) > MAX_LINE:
            check(max(map(line.count, _DELIMITERS)), MAX_COLUMNS, "columns")
            check(len(line), MAX_LINE, "line")
        yield line.removeprefix("\ufeff")


def _rows(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 0
    try:
        for number, cells in enumerate(reader, 1):
            line = reader.line_num
            if any(map(str.strip, cells)):
                # Interned, the millions of answer labels in a large file are a few strings.
                yield Row(number, tuple(map(sys.intern, cells)))
    except csv.Error:
        raise UserError(Message("file.open_quote", line=line + 1)) from None


def _regularity(lines: Iterable[str], delimiter: str) -> tuple[int, int]:
    """A point for each row that a delimiter splits, and another if it has the usual width."""
    rows = islice(_rows(lines, delimiter), _SAMPLE_ROWS)
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return widths.total() + max(widths.values(), default=0), max(widths, default=0)
