"""Settles what each cell of a questionnaire means: its labels, its coding and its missing codes."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from mindgate.core.errors import UserError
from mindgate.core.instruments import Instrument
from mindgate.core.matching.labels import is_missing_code, meaning, meanings
from mindgate.core.matching.spelling import fold, squeeze, whole_number
from mindgate.core.messages import Message
from mindgate.tables.cells import has_speech, tick
from mindgate.tables.item_finder import Found
from mindgate.tables.options import Coding, TableOptions
from mindgate.tables.table import Table, listed, span

_PAIR = re.compile(r"\s*(.+?)\s*=\s*(\d)\s*(?:[,;|，；]|$)")
_PAIR_BY_CODE = re.compile(r"(?:^|[,;|，；])\s*(\d)\s*=")


class OtherAnswers(UserError):
    """The cells do not look like this questionnaire's answers."""


class WrongCoding(UserError):
    """The cells plainly contradict `--coding`."""


@dataclass(frozen=True)
class Key:
    values: Mapping[str, int | None]  # by cell, None if it is no answer. Blank cells are absent.
    coding: Coding
    notices: list[Message]
    lowered: set[int]  # the numbers that only `--coding 1-4` says to count from 1


def answer_key(table: Table, found: Found, options: TableOptions, coding: Coding | None) -> Key:
    instrument = found.instrument
    about = {"name": instrument.name, "columns": span(found.columns)}
    cells = sum(map(table.values, found.columns), Counter[str]())
    given = _given_labels(options.labels, instrument)
    named = {_same(code) for code in re.split("[,，]", options.missing)}
    stored = _stored_labels(found, cells)
    values: dict[str, int | None] = {c: given[_same(c)] for c in cells if _same(c) in given}
    missing = {
        cell
        for cell in cells.keys() - values
        if _same(cell) in named or is_missing_code(cell) or is_missing_code(stored.get(cell, ""))
    }
    rest = Counter({c: n for c, n in cells.items() if c not in values and c not in missing})

    words = {cell: tick(stored.get(cell, cell)).words for cell in rest}
    known = {c: value for c in rest if (value := meaning(words[c], instrument)) is not None}
    if unknown := _unknown_labels(table, found, rest, words, known, values):
        # Where every label carries its number, the numbers decide for all.
        if any(tick(cell).code is None for cell in [*unknown, *known]):
            raise OtherAnswers(_labels_message(about, cells, unknown, {**known, **values}))
        known = {}
    values |= known
    coded = {cell: tick(cell).code for cell in rest.keys() - known}
    numbers: Counter[int] = Counter()
    for cell, code in coded.items():
        if code is not None and len(meanings(words[cell], instrument)) < 2:
            numbers[code] += rest[cell]
        else:
            values[cell] = None

    top = len(instrument.answers)
    beyond = sum(count for number, count in numbers.items() if number > top)
    if beyond > max(2, 0.05 * cells.total()):
        raise OtherAnswers(Message("file.range", low=min(numbers), high=max(numbers), **about))
    own = _stored_coding(stored, missing, top)
    stated = own or coding
    if stated is None:
        _check_from_zero(numbers, top, about | {"id": instrument.id})
    elif 0 not in map(whole_number, named):
        _check_stated(numbers, stated, top, about)
    first = int(stated is Coding.FROM_ONE)
    for cell in coded.keys() - values:
        if (answer := (coded[cell] or 0) - first) < 0:
            missing.add(cell)
        else:
            values[cell] = answer if answer in instrument.answers else None

    notices = []
    if unasked := sorted(cell for cell in missing if _same(cell) not in named):
        count = sum(cells[cell] for cell in unasked)
        notices.append(Message("file.missing_codes", codes=listed(unasked), count=count, **about))
    if odd := [cell for cell, value in values.items() if value is None]:
        shown = [cell for cell in odd if _may_show(cell, cells)]
        labels = Message("file.such_as", labels=_quoted(shown)) if shown else ""
        count = sum(cells[cell] for cell in odd)
        notices.append(Message("file.bad_cells", count=count, labels=labels, **about))
    return Key(
        values, stated or Coding.FROM_ZERO, notices, set(numbers if first and not own else ())
    )


def _same(cell: str) -> str:
    """One spelling for `2`, `2.0` and `２`, and for a label in either case."""
    number = whole_number(cell)
    return fold(cell) if number is None else str(number)


def _given_labels(text: str, instrument: Instrument) -> dict[str, int]:
    """`Never=0,Rarely=1`, or `0=Never,1=Rarely`, or all the labels in order."""
    if not text:
        return {}
    if "=" not in text:
        labels = re.split("[;|；]" if re.search("[;|；]", text) else "[,，]", text)
        whole = len(labels) == len(instrument.answers)
        pairs = [(label, str(answer)) for answer, label in enumerate(labels) if whole]
    elif not _PAIR.sub("", text).strip():
        pairs = _PAIR.findall(text)
    else:
        before, *parts = _PAIR_BY_CODE.split(text)
        pairs = [] if before else list(zip(parts[1::2], parts[::2], strict=True))
    if not pairs or any(int(answer) not in instrument.answers for _, answer in pairs):
        raise UserError(Message("file.labels_syntax", top=max(instrument.answers)))
    return {_same(label): int(answer) for label, answer in pairs}


def _stored_labels(found: Found, cells: Counter[str]) -> Mapping[str, str]:
    """An SPSS or Stata file's labels, unless the answers were recoded and the labels were not."""
    labels = max((column.labels for column in found.columns), key=len)
    meant = {
        tuple(meaning(tick(c.labels.get(code, "")).words, found.instrument) for code in labels)
        for c in found.columns
        if c.labels
    }
    unlabelled = sum(n for cell, n in cells.items() if cell not in labels and cell in "01234")
    return {} if unlabelled > 0.01 * cells.total() or len(meant) > 1 else labels


def _stored_coding(stored: Mapping[str, str], missing: set[str], top: int) -> Coding | None:
    # Codes far from the answers are for "refused" and the like.
    codes = (stored.keys() - missing) & {str(code) for code in range(top + 2)}
    for first, coding in enumerate(Coding):
        if codes == {str(first + answer) for answer in range(top)}:
            return coding
    return None


def _unknown_labels(
    table: Table,
    found: Found,
    cells: Counter[str],
    words: dict[str, str],
    known: dict[str, int],
    given: Mapping[str, int | None],
) -> list[str]:
    """Those that are part of the form, as a slip of the hand is not."""
    instrument = found.instrument
    strange = {
        cell: count
        for cell, count in cells.items()
        if words[cell] and not meanings(words[cell], instrument)
    }
    # The label that nobody seems to have chosen is often the gravest.
    gap = bool(known) and len({*known.values(), *given.values()}) < len(instrument.answers)
    least = 2 if gap else max(3, 0.02 * cells.total())
    unknown = [cell for cell, count in strange.items() if count >= least]
    # "Often" is 2 beside "Always", but 3 beside "Rarely": two labels for one answer show that.
    own = {
        squeeze(text) for label in instrument.labels for text in (*label.text.values(), *label.also)
    }
    for column in found.columns:
        seen: dict[tuple[int, bool], str] = {}
        for cell in table.values(column).keys() & known:
            label = squeeze(words[cell])
            other = seen.setdefault((known[cell], label.isascii()), cell)
            pair = sorted({label, squeeze(words[other])}, key=len)
            if (
                pair[0] not in pair[-1]
                and not own.issuperset(pair)
                and min(cells[cell], cells[other]) > 1
            ):
                unknown += [other, cell]
    taken = [cell for cell, value in known.items() if value in given.values() and cells[cell] > 1]
    return list(dict.fromkeys(unknown + (taken if gap else [])))


def _labels_message(
    about: dict[str, str], cells: Counter[str], unknown: list[str], known: Mapping[str, int | None]
) -> Message:
    shown = [cell for cell in unknown if _may_show(cell, cells)]
    in_order = sorted((cell for cell in known if cell not in unknown), key=lambda c: known[c] or 0)
    example = ",".join([*(f"{c}={known[c]}" for c in in_order[:4]), *(f"{c}=N" for c in shown[:4])])
    example = "".join(filter(str.isprintable, example))
    return Message("file.unknown_labels", labels=_quoted(shown), example=example, **about)


def _may_show(cell: str, cells: Counter[str]) -> bool:
    """A label may go to a log, and what one person wrote may not."""
    return not tick(cell).words or (
        cells[cell] > (5 if has_speech([cell]) else 1) and len(cell) < 120
    )


def _quoted(cells: Iterable[str]) -> Message | str:
    return listed(repr(cell.strip()) for cell in cells)


def _check_from_zero(numbers: Counter[int], top: int, about: dict[str, str]) -> None:
    zeros, tops = numbers[0], numbers[top]
    if not zeros and any(numbers[number] for number in range(1, top + 1)):
        raise UserError(Message("file.coding", cause=Message("file.cause.no_zero"), **about))
    if zeros and (tops >= zeros or (tops >= 3 and tops > 0.005 * numbers.total())):
        cause = Message("file.cause.both_ends", zeros=zeros, fours=tops)
        raise UserError(Message("file.coding", cause=cause, **about))
    if 0 < zeros < 0.02 * numbers.total():
        cause = Message("file.cause.few_zeros", zeros=zeros)
        raise UserError(Message("file.coding", cause=cause, **about))


def _check_stated(numbers: Counter[int], coding: Coding, top: int, about: dict[str, str]) -> None:
    impossible, needed = (0, top) if coding is Coding.FROM_ONE else (top, 0)
    if numbers[impossible] > max(2, 0.02 * numbers.total()) and not numbers[needed]:
        values = {"coding": coding, "impossible": impossible, "needed": needed}
        raise WrongCoding(Message("file.wrong_coding", **values, **about))
