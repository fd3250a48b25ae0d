"""Turns a file into a table: finds its header, and the rows that are nobody's answers."""

import re
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path
from statistics import median

from mindgate.core.errors import UserError
from mindgate.core.matching.spelling import fold, is_blank, squeeze, whole_number
from mindgate.core.messages import Message
from mindgate.tables.cells import has_letters, is_tick, tick
from mindgate.tables.formats.file import read_rows
from mindgate.tables.formats.ragged import fitted
from mindgate.tables.headings import GROUPS, having, heading_kind
from mindgate.tables.options import DEFAULTS, TableOptions, with_saved
from mindgate.tables.table import Column, Row, Table, listed

_HEADER_WITHIN_ROWS = 30
_CONTENT = re.compile(r"[^\W_]")  # which a rule of dashes lacks
_FRACTION = re.compile(r"\d[.,]\d*[1-9]\d*")
_SUMMARY = re.compile(
    "(grand)?totals?|sum|mean|average|median|std?dev|standarddeviation|count|[合总小]计|总[和分]|平均[值分数]?|均值|标准差"
)
# Qualtrics' statuses, in words and as codes.
_NOT_A_RESPONSE = re.compile(r".*(preview|spam|survey test|预览|預覽|垃圾).*|1|2|8|9|12|17")
_SPAM = re.compile(r"(imported )?spam|.*垃圾.*|8|12")


def read_table(path: Path, options: TableOptions = DEFAULTS, *, keep_spam: bool = False) -> Table:
    """Spam is Qualtrics' guess, from an address that a whole school may share."""
    options = with_saved(options)
    rows, columns, notices = read_rows(path, options)
    if not rows:
        raise UserError(Message("file.empty", path=path))
    if columns is None:
        named = (index for index, row in enumerate(rows) if row.number == options.header_row)
        start = _find_header(rows) if options.header_row is None else next(named, None)
        if start is None:
            raise UserError(Message("file.empty_header_row", row=options.header_row))
        width = len(rows[start].cells)
        if options.header_row is None and 2 * _answers_in(rows[start]) > width:
            raise UserError(Message("file.no_header"))
        if start:
            notices.append(Message("file.title", row=rows[start].number))
        columns, rows = _under_header(rows, start)
        if rows:
            rows, mended = fitted(rows, columns, width)
            notices += mended
    trials = _trials(columns, rows)
    spam = frozenset(n for n, mark in trials.items() if keep_spam and _SPAM.fullmatch(mark))
    if left_out := (trials.keys() - spam) | _summaries(rows):
        notices.append(Message("file.left_out", rows=listed(sorted(left_out))))
        rows = [row for row in rows if row.number not in left_out]
    if not rows:
        raise UserError(notices[-1] if left_out else Message("file.no_rows", path=path))
    for column in having(columns, *GROUPS):
        if filled := _filled_down(rows, column.position):
            rows = filled
            notices.append(Message("file.filled_down", column=column))
    return Table(columns, rows, notices, spam)


def _filled_down(rows: list[Row], position: int) -> list[Row] | None:
    """Merged cells name each class once, in its first row."""
    cells = [row.cells[position].strip() for row in rows]
    named = list(filter(None, cells))
    if not (cells[0] and 1 < len(set(named)) == len(named) <= len(rows) / 2):
        return None
    for index in range(1, len(cells)):
        cells[index] = cells[index] or cells[index - 1]
    return [
        row._replace(cells=(*row.cells[:position], cell, *row.cells[position + 1 :]))
        for row, cell in zip(rows, cells, strict=True)
    ]


def _find_header(rows: list[Row]) -> int:
    """The first row that is over half full, unless the headings that we know are in another."""
    top = rows[:_HEADER_WITHIN_ROWS]
    filled = [sum(bool(cell.strip()) for cell in row.cells) for row in top]
    known = [sum(heading_kind(cell) is not None for cell in row.cells) for row in top]
    first = next(index for index, count in enumerate(filled) if 2 * count > max(filled))
    best = known.index(max(known))
    if best < first:  # a header over rows that unquoted commas have widened
        plain = filled[best] == known[best] or _answers_in(top[first])
        # Under headings that are merged with the cells below them, a second row starts empty.
        return best if plain and top[first].cells[0].strip() else first
    if filled[best] > filled[first]:
        return best if 3 * known[best] >= filled[best] else first
    return best if known[best] == filled[best] > 1 and not known[first] else first


def _answers_in(row: Row) -> int:
    """How many ticks it has, if they are as many and as alike as a form's."""
    ticks = [cell for cell in row.cells if is_tick(cell)]
    return len(ticks) if len(ticks) >= 7 and len(set(ticks)) <= 5 else 0


def _under_header(rows: list[Row], start: int) -> tuple[list[Column], list[Row]]:
    header = rows[start]
    headings = [cell.strip() for cell in header.cells]
    if start and sum(map(bool, above := rows[start - 1].cells)) > 1:
        # SurveyMonkey and merged cells leave some headings in the row above.
        for position, cell in enumerate(above[: len(headings)]):
            if headings[position] in ("", "Response", "Open-Ended Response"):
                headings[position] = cell.strip()
    extra = _extra_header_rows(headings, rows[start + 1 : start + 52])
    questions = dict(enumerate(extra[0].cells)) if extra and not _is_import_row(extra[0]) else {}
    # Exports that were joined end to end repeat their header.
    repeats = {tuple(row.cells) for row in (header, *extra)}
    body = [row for row in rows[start + 1 :] if tuple(row.cells) not in repeats]
    body = [row for row in body if any(map(_CONTENT.search, row.cells))]
    named = {heading for heading in headings if has_letters(heading) and not is_tick(heading)}
    again = {r.number: r for r in body if len(named.intersection(r.cells)) > max(4, len(named) / 2)}
    for row in again.values():
        if any(squeeze(a) != squeeze(b) for a, b in zip_longest(row.cells, headings, fillvalue="")):
            raise UserError(Message("file.another_header", row=row.number))
    body = [row for row in body if row.number not in again]
    columns = [
        Column(position, heading, questions.get(position, "").strip())
        for position, heading in enumerate(headings)
        if heading or any("".join(row.cells[position : position + 1]) for row in body)
    ]
    return columns, body


def _extra_header_rows(headings: list[str], body: list[Row]) -> list[Row]:
    """Qualtrics puts the questions under the header and then, in CSV only, its import codes."""
    for index, row in enumerate(body[:2]):
        if _is_import_row(row):
            return body[: index + 1]
    if not body:
        return []
    first = dict(zip(map(squeeze, headings), body[0].cells, strict=False))
    # In any language, the words for "Start Date" and "Response ID" have no digit.
    stamps = [first[name] for name in ("startdate", "responseid") if first.get(name, "").strip()]
    if stamps and not any(re.search(r"\d|^R_", cell) or is_blank(cell) for cell in stamps):
        return body[:1]
    return body[:1] if _holds_questions(body[0], body[1:]) else []


def _is_import_row(row: Row) -> bool:
    return any(cell.startswith(('{"ImportId"', "{'ImportId'")) for cell in row.cells)


def _holds_questions(row: Row, below: list[Row]) -> bool:
    """Whether it has different words over five columns or more whose other cells are ticks."""
    if sum(whole_number(cell) in range(5) for cell in row.cells) > 1:  # somebody's answers
        return False
    words = set()
    for position, cell in enumerate(row.cells):
        if has_letters(cell) and not (is_blank(cell) or is_tick(cell)):
            others = {"".join(other.cells[position : position + 1]) for other in below}
            filled = [each for each in others if not is_blank(each)]
            if filled and all(map(is_tick, filled)):
                words.add(cell)
    return len(words) >= 5


def _trials(columns: list[Column], rows: list[Row]) -> dict[int, str]:
    """The rows that Qualtrics marks as previews, tests or spam, and their marks."""
    named = {squeeze(column.heading): column for column in columns}
    if "status" not in named or not named.keys() & {"responseid", "recordeddate", "startdate"}:
        return {}
    status = named["status"]
    # Other programs' statuses are numbered otherwise.
    coded = named.keys() >= {"responseid", "startdate"}
    marks = {cell for cell in {status.shown(row) for row in rows} if coded or has_letters(cell)}
    marks = {cell for cell in marks if _NOT_A_RESPONSE.fullmatch(fold(cell))}
    return {row.number: fold(mark) for row in rows if (mark := status.shown(row)) in marks}


def _summaries(rows: list[Row]) -> set[int]:
    """Closing rows of totals or means."""
    end = len(rows)
    while end > max(1, len(rows) - 6) and _is_summary(rows[end - 1], rows[: end - 1]):
        end -= 1
    return {row.number for row in rows[end:]}


def _is_summary(row: Row, above: list[Row]) -> bool:
    """Sum and SD may be names, and Average a mark. A person has labels or small whole numbers."""
    numbers = [(p, n) for p, cell in enumerate(row.cells) if (n := whole_number(cell)) is not None]

    def summarises(own: list[tuple[int, int]], summary: Callable[[list[int]], float]) -> bool:
        columns = ([whole_number("".join(r.cells[p : p + 1])) or 0 for r in above] for p, _ in own)
        return all(n == summary(column) for (_, n), column in zip(own, columns, strict=True))

    label = squeeze(next((cell for cell in row.cells if cell.strip()), ""))
    has_means = any(map(_FRACTION.fullmatch, row.cells[-7:]))
    if not (
        _SUMMARY.fullmatch(label) or (label == "sd" and re.search(r"\d[.,]\d\d", row.cells[-1]))
    ):
        large = [(position, number) for position, number in numbers if number > 4]
        return len(above) > 1 and len(large) >= 3 and summarises(large[-3:], sum)
    ticks = [tick(cell).code or 0 for cell in row.cells if is_tick(cell) or whole_number(cell)]
    if has_means or 3 * sum(code <= 4 for code in ticks) <= 2 * len(ticks):
        return True
    return bool(numbers) and any(summarises(numbers[-7:], each) for each in (sum, median, len))
