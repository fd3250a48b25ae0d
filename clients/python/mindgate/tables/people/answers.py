"""Settles what each cell of a questionnaire means: its labels, its coding and its missing codes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from statistics import mode
from typing import NamedTuple

from mindgate.core.errors import UserError
from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.core.matching.labels import is_missing_code, meaning, meanings
from mindgate.core.matching.spelling import fold, squeeze, whole_number
from mindgate.core.messages import Message
from mindgate.tables.cells import has_speech, tick
from mindgate.tables.layout.item_numbers import reversed_items
from mindgate.tables.layout.model import FormColumns, Layout
from mindgate.tables.people.points import holds_points
from mindgate.tables.table import Row, listed, place, span

_PAIR = re.compile(r"\s*(.+?)\s*=\s*(-?\d{1,3})\s*(?:[,;|，；]|$)")
_Codes = Mapping[str, int | None]  # by cell


class Filled(NamedTuple):
    questionnaire: FormColumns
    answers: dict[int, int]  # the form's own codes, by item
    fault: Message | None  # about the cells that are no answers, which count as blank


class AnswerKey:
    """One questionnaire's. It reads labels at once, and numbers when `settle` has their coding."""

    def __init__(self, layout: Layout, form: FormColumns, given: Mapping[str, int]) -> None:
        self._layout, self._table, self.form = layout, layout.table, form
        instrument = form.instrument
        self.coding = own_codes(instrument)  # the file's numbers for those, in their order
        self.about = {"name": instrument.name, "columns": span(form.columns), "id": instrument.id}
        self.values: dict[int, dict[str, int | None]] = {}  # by item and cell. None is no answer.
        self.numbers: Counter[int] = Counter()
        self.stored: range | None = None  # the coding that an SPSS or Stata file states
        self._named = {_same(code) for code in re.split("[,，]", layout.options.missing or "")}
        self._cells: Counter[str] = Counter()
        self._missing: set[str] = set()
        self._numbered: list[tuple[list[int], dict[str, int]]] = []
        alike = defaultdict(list)
        for item in form.items:
            options = instrument.items[item].options.items()
            alike[tuple((code, label.text["en"]) for code, label in options)].append(item)
        for items in alike.values():
            self._read_labels(items, given)
        self._places = [(n, column, self.values[n]) for n, column in form.items.items()]

    @property
    def has_unknown_order(self) -> bool:
        """EPDS prints some options from 3 down to 0, so their places do not give their codes."""
        instrument = self.form.instrument
        return instrument.answers.start == 0 and not instrument.labels[0].text["en"]

    def read(self, row: Row) -> Filled:
        answers, faults, cells = {}, [], row.cells
        for item, column, values in self._places:
            if (value := values.get(cell := cells[column.position])) is not None:
                answers[item] = value
            elif cell in values:
                faults.append(column)
        if not faults:
            return Filled(self.form, answers, None)
        fault = Message("file.no_answer", place=place([row], faults), coding=shown(self.coding))
        return Filled(self.form, answers, fault)

    def is_in_doubt(self, row: Row) -> bool:
        return bool(row.doubts) and any(c.position in row.doubts for c in self.form.items.values())

    def settle(self, stated: range | None, by_size: Mapping[int, range]) -> list[Message]:
        """Gives notices. `by_size` is for items that have more or fewer options than the rest."""
        numbers, own = self.numbers, own_codes(self.form.instrument)
        beyond = sum(count for number, count in numbers.items() if number > own.stop)
        if beyond > max(2, 0.05 * self._cells.total()):
            ends = {"low": min(numbers), "high": max(numbers), "coding": shown(own)}
            raise UserError(Message("file.range", **ends, **self.about))
        if stated is None:
            self._check_own_coding()
        elif _contradicts(numbers, stated):
            raise UserError(Message("file.wrong_coding", coding=shown(stated), **self.about))
        self.coding = stated or own
        codes = dict(zip(self.coding, own, strict=True))
        for items, numbered in self._numbered:
            options = self.form.instrument.items[item := items[0]].options
            if options.keys() != {*own}:  # such as a yes or a no among graded items
                coding = by_size.get(len(options)) or self._plain_coding(items, numbered)
                theirs = dict(zip(coding, options, strict=True))
                self.values[item] |= {cell: theirs.get(n) for cell, n in numbered.items()}
                continue
            for cell, number in numbered.items():
                if number < min(self.coding):
                    self._missing.add(cell)
                else:
                    self.values[item][cell] = codes.get(number)

        notices, cells = self._settle_reversal(), self._cells
        if unasked := sorted(cell for cell in self._missing if _same(cell) not in self._named):
            about = {"codes": listed(unasked), "count": sum(cells[cell] for cell in unasked)}
            notices.append(Message("file.missing_codes", **about, **self.about))
        if odd := sorted({c for each in self.values.values() for c in each if each[c] is None}):
            quoted = _quoted(cell for cell in odd if _may_show(cell, cells))
            labels = Message("file.such_as", labels=quoted) if quoted else ""
            count = sum(cells[cell] for cell in odd)
            notices.append(Message("file.bad_cells", count=count, labels=labels, **self.about))
        return notices

    def _plain_coding(self, items: list[int], numbered: dict[str, int]) -> list[int]:
        """The items' own codes, unless the numbers may as well be 1 for yes and 2 for no."""
        options = [*self.form.instrument.items[items[0]].options]
        columns = [self.form.items[item] for item in items]
        cells, has_zero = self._table.pooled(columns), options[0] == 0 and 0 in numbered.values()
        strays = sum(cells[cell] for cell, number in numbered.items() if number not in options)
        is_own = has_zero or not numbered or self.coding == own_codes(self.form.instrument)
        if is_own and strays <= has_zero * max(1, 0.05 * cells.total()):
            return options
        about = {**self.about, "columns": span(columns), "size": len(options)}
        raise UserError(Message("file.other_options", coding=shown(self.coding), **about))

    def _settle_reversal(self) -> list[Message]:
        """Points are turned back into answers, since the server does the reversing."""
        instrument = self.form.instrument
        turned = [item for item in reversed_items(instrument) if item in self.values]
        numbered = {n: cells for own, cells in self._numbered for n in own if cells and n in turned}
        about = {"items": listed(turned, 50), **self.about}
        if not (numbered and holds_points(self._layout, self.form)):
            key = "file.reversed_numbers" if numbered else "file.reversed"
            return [Message(key, **about)] if turned else []
        for item, cells in numbered.items():
            options, values = [*instrument.items[item].options], self.values[item]
            back: dict[int | None, int] = dict(zip(options, reversed(options), strict=True))
            self.values[item] = values | {c: back.get(values[c]) for c in cells if c in values}
        self._places = [(n, column, self.values[n]) for n, column, _ in self._places]
        return [Message("file.not_reversed", **about)]

    def _mostly_gravest(self) -> bool:
        """Most people deny self-harm, and "never" is the last option of EPDS's item 10."""
        top, form = self.coding[-1], self.form
        alerts = (column for n, column in form.items.items() if n in form.instrument.alert_items)
        cells = self._table.pooled(alerts)
        return 2 * sum(n for c, n in cells.items() if tick(c).code == top) > max(2, cells.total())

    def _check_own_coding(self) -> None:
        """Survey tools number options from 1, and statisticians from 0."""
        numbers, own = self.numbers, own_codes(self.form.instrument)
        shift = -1 if own.start else 1
        rival = range(own.start + shift, own.stop + shift)
        ours, theirs = (own[-1], rival[0]) if own.start else (own[0], rival[-1])
        counts = {"ours": ours, "own": numbers[ours], "theirs": theirs, "other": numbers[theirs]}
        if not numbers[ours] and any(numbers[n] for n in ([theirs] if own.start else rival)):
            cause = "none"
        elif numbers[theirs] >= min(numbers[ours] or 1, max(3, 0.005 * numbers.total())):
            cause = "both_ends"
        elif not own.start and 0 < numbers[0] < 0.02 * numbers.total():
            cause = "few_zeros"
        elif self.has_unknown_order and self._mostly_gravest():
            cause = "gravest"
        else:
            return
        about = {"own": shown(own), "rival": shown(rival), **self.about}
        why = Message(f"file.cause.{cause}", **counts)
        key = "file.yes_or_no" if len(own) == 2 and not own.start else "file.coding"
        key = "file.places" if self.has_unknown_order else key
        raise UserError(Message(key, cause=why, **about))

    def _read_labels(self, items: list[int], given: Mapping[str, int]) -> None:
        """For items that have the same options."""
        instrument, first = self.form.instrument, items[0]
        cells = self._table.pooled(self.form.items[item] for item in items)
        letters = sum(count for cell, count in cells.items() if re.fullmatch("[a-e]", fold(cell)))
        if self.has_unknown_order and 2 * letters > cells.total():
            raise UserError(Message("file.letters", coding=shown(self.coding), **self.about))
        stored = self._stored_labels(items, cells)
        values: dict[str, int | None] = {c: given[_same(c)] for c in cells if _same(c) in given}
        missing = {
            cell
            for cell in {*cells, *stored} - values.keys()
            if _same(cell) in self._named
            or is_missing_code(stored.get(cell, ""))
            or (is_missing_code(cell) and whole_number(cell) not in instrument.answers)
        }
        words = {c: tick(stored.get(c, c)).words for c in cells.keys() - values.keys() - missing}
        known = {c: a for c in words if (a := meaning(words[c], instrument, first)) is not None}
        if unknown := self._unknown_labels(items, words, known, values):
            # Where every label carries its number, the numbers decide for all.
            if any(tick(cell).code is None for cell in [*unknown, *known]):
                raise UserError(self._labels_message(cells, unknown, {**known, **values}))
            known = {}
        values |= known
        numbered, own = {}, own_codes(instrument)
        is_usual = instrument.items[first].options.keys() == {*own}
        for cell in words.keys() - known:
            code = tick(cell).code
            if code is None or len(meanings(words[cell], instrument, first)) > 1:
                values[cell] = None
            else:
                numbered[cell] = code
                self.numbers.update({code: cells[cell]} if is_usual else {})
        # Codes far from the answers are for "refused" and the like.
        size = len(own)
        codes = {whole_number(cell) for cell in stored.keys() - missing} & {*range(size + 2)}
        if is_usual and size > 2 and codes in ({*range(size)}, {*range(1, size + 1)}):
            self.stored = range(size) if 0 in codes else range(1, size + 1)
        self.values |= dict.fromkeys(items, values)
        self._numbered.append((items, numbered))
        self._missing |= missing & cells.keys()
        self._cells += cells

    def _stored_labels(self, items: list[int], cells: Counter[str]) -> Mapping[str, str]:
        """An SPSS or Stata file's, unless the answers were recoded and the labels were not."""
        each = [self.form.items[item].labels for item in items]
        labels, instrument = max(each, key=len), self.form.instrument
        meant = {
            tuple(meaning(tick(own.get(code, "")).words, instrument, items[0]) for code in labels)
            for own in each
            if own
        }
        unlabelled = sum(n for cell, n in cells.items() if cell not in labels and cell in "01234")
        return {} if unlabelled > 0.01 * cells.total() or len(meant) > 1 else labels

    def _unknown_labels(
        self, items: list[int], words: dict[str, str], known: _Codes, given: _Codes
    ) -> list[str]:
        """Those that are part of the form, as a slip of the hand is not."""
        instrument = self.form.instrument
        cells = self._table.pooled(self.form.items[item] for item in items)
        options = instrument.items[items[0]].options.values()
        # The label that nobody seems to have chosen is often the gravest.
        gap = bool(known) and len({*known.values(), *given.values()}) < len(options)
        least = 2 if gap else max(3, 0.02 * cells.total())
        common = (cell for cell, count in cells.items() if count >= least and words.get(cell))
        unknown = [cell for cell in common if not meanings(words[cell], instrument, items[0])]
        # "Often" is 2 beside "Always", but 3 beside "Rarely": two labels for one answer show that.
        own = {squeeze(text) for label in options for text in (*label.text.values(), *label.also)}
        for item in items:
            seen: dict[tuple[int | None, bool], str] = {}
            for cell in self._table.values(self.form.items[item]).keys() & known:
                label = squeeze(words[cell])
                other = seen.setdefault((known[cell], label.isascii()), cell)
                pair = sorted({label, squeeze(words[other])}, key=len)
                is_synonym = pair[0] in pair[-1] or own.issuperset(pair)
                if not is_synonym and min(cells[cell], cells[other]) > 1:
                    unknown += [other, cell]
        taken = [cell for cell in known if known[cell] in given.values() and cells[cell] > 1]
        return list(dict.fromkeys(unknown + (taken if gap else [])))

    def _labels_message(self, cells: Counter[str], unknown: list[str], known: _Codes) -> Message:
        quoted = [cell for cell in unknown if _may_show(cell, cells)]
        in_order = sorted(known.keys() - {*unknown}, key=lambda cell: known[cell] or 0)
        pairs = [*(f"{c}={known[c]}" for c in in_order[:5]), *(f"{c}=N" for c in quoted[:5])]
        about = {"labels": _quoted(quoted), "coding": shown(self.coding), **self.about}
        example = "".join(filter(str.isprintable, ",".join(pairs)))
        return Message("file.unknown_labels", example=example, **about)


def answer_keys(layout: Layout) -> list[AnswerKey]:
    """One for each questionnaire. Their notices go to the layout's."""
    labels, (codings, by_size) = _given_labels(layout), _given_codings(layout)
    keys = [AnswerKey(layout, form, labels[form.instrument.id]) for form in layout.questionnaires]
    bare = codings.pop("", range(0))
    offered = [k for k in keys if k.numbers and len(k.coding) == len(bare) and not k.stored]
    offered = [k for k in offered if not (k.has_unknown_order or k.about["id"] in codings)]
    taking = {key.about["id"]: bare for key in offered}
    for key in offered if len(taking) > 1 else ():
        # It may be meant for another form alone, and would turn item 9's 1 into 0.
        if bare != key.coding and all(number in key.coding for number in key.numbers):
            pairs = ",".join(f"{name}={shown(each)}" for name, each in (taking | codings).items())
            about = {"coding": shown(bare), "own": shown(key.coding), "pairs": pairs}
            raise UserError(Message("file.shared_coding", **about, **key.about))
    for key in keys:
        stored = None if key.has_unknown_order else key.stored
        name = key.form.instrument.id
        layout.notices += key.settle(stored or (taking | codings).get(name), by_size[name])
    return keys


def _contradicts(numbers: Counter[int], coding: range) -> bool:
    """Whether many are past one of its ends, and none is at the other."""
    low, high, many = min(coding), max(coding), max(2, 0.02 * numbers.total())
    ends = (low - 1, high), (high + 1, low)
    return any(numbers[past] > many and not numbers[end] for past, end in ends)


def own_codes(instrument: Instrument) -> range:
    """Those of most of its items."""
    codes = mode(tuple(item.options) for item in instrument.items.values())
    return range(codes[0], codes[-1] + 1)


def shown(coding: range) -> str:
    return f"{coding[0]}-{coding[-1]}"


def _given_codings(layout: Layout) -> tuple[dict[str, range], dict[str, dict[int, range]]]:
    """From `dass21=1-4,phq9=0-3`. A bare `1-4` has the empty name.

    Second come those for a form's other items, by their number of options: `phqa=2-1`.
    """
    by_size: dict[str, dict[int, range]] = defaultdict(dict)
    known, stated = {squeeze(id): each for id, each in INSTRUMENTS.items()}, {}
    for part in filter(None, (layout.options.coding or "").split(",")):
        name, _, numbers = part.strip().rpartition("=")
        if not (ends := re.fullmatch(r"(\d\d?)-(\d\d?)", numbers)):
            raise UserError(Message("file.coding_syntax"))
        first, last, form = int(ends[1]), int(ends[2]), known.get(squeeze(name))
        coding = range(first, last + 1) or range(first, last - 1, -1)
        if name and not (form and any(len(i.options) == len(coding) for i in form.items.values())):
            raise UserError(Message("file.coding_syntax"))
        if form:
            by_size[form.id][len(coding)] = coding
        if not form or len(own_codes(form)) == len(coding):
            stated[form.id if form else ""] = coding
    return stated, by_size


def _given_labels(layout: Layout) -> dict[str, dict[str, int]]:
    """By instrument, from `Never=0,Rarely=1`. After `sds:`, the pairs are for that form alone."""
    forms = {each.instrument.id: each.instrument for each in layout.questionnaires}
    given: dict[str, dict[str, int]] = {name: {} for name in forms}
    ids = "|".join(map(re.escape, INSTRUMENTS))
    parts = ["", *re.split(rf"(?:^|[,;|，；] ?)({ids}):", layout.options.labels or "")]
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        pairs = {_same(label): int(answer) for label, answer in _PAIR.findall(text)}
        meant = [form for form in forms.values() if name in ("", form.id)]
        fitting = [form for form in meant if {*pairs.values()} <= {*form.answers}]
        if _PAIR.sub("", text).strip() or (meant and not fitting):
            raise UserError(Message("file.labels_syntax"))
        for form in fitting:
            given[form.id] |= pairs
    return given


def _same(cell: str) -> str:
    """One spelling for `2`, `2.0` and `２`, and for a label in either case."""
    number = whole_number(cell)
    return fold(cell) if number is None else str(number)


def _may_show(cell: str, cells: Counter[str]) -> bool:
    """A label may go to a log, and what one person wrote may not."""
    is_shared = cells[cell] > (5 if has_speech([cell]) else 1)
    return not tick(cell).words or (is_shared and len(cell) < 120)


def _quoted(cells: Iterable[str]) -> Message | str:
    return listed(repr(cell.strip()) for cell in cells)
