"""Settles what each cell of a questionnaire means: its labels, its coding and its missing codes."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from statistics import mode
from typing import NamedTuple

from mindgate.core.errors import UserError
from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.core.matching.labels import is_missing_code, meaning, meanings
from mindgate.core.matching.spelling import squeeze, whole_number
from mindgate.core.messages import Message
from mindgate.tables.cells import code_spelling, has_speech, tick
from mindgate.tables.layout.model import FormColumns, Layout
from mindgate.tables.people.points import are_turned, turnable
from mindgate.tables.table import Row, listed, place, span

_PAIR = re.compile(r"\s*(.+?)\s*=\s*(-?\d{1,3})\s*(?:[,;|，；]|$)")
_BARE = re.compile(r"[a-e]?|ao?\d+")  # a number or a letter, with no words that give its answer
_Codes = Mapping[str, int | None]  # by cell


class Filled(NamedTuple):
    questionnaire: FormColumns
    answers: dict[int, int]  # the form's own codes, by item
    fault: Message | None  # about the cells that are no answers, which count as blank


class AnswerKey:
    """One questionnaire's. It reads labels at once, and numbers when `settle` has their coding."""

    def __init__(self, layout: Layout, form: FormColumns, given: Mapping[str, int]) -> None:
        self._layout, self._table, self.form = layout, layout.table, form
        instrument, self.id = form.instrument, form.instrument.id
        self.coding = own_codes(instrument)  # the file's numbers for those, in their order
        self.about = {"name": instrument.name, "columns": span(form.columns), "id": instrument.id}
        self.values: dict[int, dict[str, int | None]] = {}  # by item and cell. None is no answer.
        self.numbers: Counter[int] = Counter()
        self.stored: range | None = None  # the coding that an SPSS or Stata file states
        self._named = {
            code_spelling(code) for code in re.split("[,，]", layout.options.missing or "")
        }
        self._cells: Counter[str] = Counter()
        self._missing: set[str] = set()
        self._worded: set[str] = set()  # the cells whose words give their answer
        self._numbered: list[tuple[list[int], dict[str, int]]] = []
        alike = defaultdict(list)
        for item in form.items:
            options = instrument.items[item].options.items()
            alike[tuple((code, label.text["en"]) for code, label in options)].append(item)
        for items in alike.values():
            self._read_labels(items, given)
        self._places = [(n, column, self.values[n]) for n, column in form.items.items()]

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

    def settle(self, codings: Mapping[int, range]) -> list[Message]:
        """Gives notices. `codings` are those that were stated, by the items' number of options."""
        numbers, own = self.numbers, self.coding
        stated = self.stored or codings.get(len(own))
        beyond = sum(count for number, count in numbers.items() if number > own.stop)
        if beyond > max(2, 0.05 * self._cells.total()):
            ends = {"low": min(numbers), "high": max(numbers), "coding": shown(own)}
            raise UserError(Message("file.range", **ends, **self.about))
        if stated is None:
            self._check_own_coding()
        # Many are past one of its ends, and none is at the other.
        elif any(
            numbers[past] > max(2, 0.02 * numbers.total()) and not numbers[end]
            for past, end in ((min(stated) - 1, max(stated)), (max(stated) + 1, min(stated)))
        ):
            raise UserError(Message("file.wrong_coding", coding=shown(stated), **self.about))
        self.coding = stated or own
        for items, numbered in self._numbered:
            options, coding = self.form.instrument.items[items[0]].options, [*self.coding]
            below = {cell for cell, number in numbered.items() if number < min(coding)}
            if options.keys() != {*own}:  # such as a yes or a no among graded items
                coding = [*codings.get(len(options), ())] or self._plain_coding(items, numbered)
                below = set()
            self._missing |= below
            codes = dict(zip(coding, options, strict=True))
            for item in items:
                self.values[item] |= {c: codes.get(numbered[c]) for c in numbered.keys() - below}

        notices, cells = self._settle_direction(), self._cells
        if unasked := sorted(
            cell for cell in self._missing if code_spelling(cell) not in self._named
        ):
            about = {"codes": listed(unasked), "count": sum(cells[cell] for cell in unasked)}
            notices.append(Message("file.missing_codes", **about, **self.about))
        if odd := sorted({c for each in self.values.values() for c in each if each[c] is None}):
            quoted = listed(map(repr, _showable(odd, cells)))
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

    def _settle_direction(self) -> list[Message]:
        """Numbers that run the other way are turned into the form's own codes."""
        turned, kind = turnable(self.form.instrument)
        items = [item for item in turned if item in self.values]
        cells = self._table.pooled(self.form.items[item] for item in items).keys() - self._worded
        numbers = {c for c in cells if any(self.values[n].get(c) is not None for n in items)}
        about = {"items": listed(items, 50), **self.about}
        if not (numbers and are_turned(self._layout, self.form, items, lambda r: self.read(r)[1])):
            return [Message("file.reversed", **about)] if items and kind == "points" else []
        for item in items:
            options, values = [*self.form.instrument.items[item].options], self.values[item]
            back: dict[int | None, int] = dict(zip(options, reversed(options), strict=True))
            values |= {cell: back.get(values[cell]) for cell in numbers & values.keys()}
        return [Message(f"file.taken_as_{kind}", **about)]

    def _check_own_coding(self) -> None:
        """Survey tools number options from 1, and statisticians from 0."""
        numbers, own = self.numbers, self.coding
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
        else:
            return
        about = {"own": shown(own), "rival": shown(rival), **self.about}
        why = Message(f"file.cause.{cause}", **counts)
        key = "file.yes_or_no" if len(own) == 2 and not own.start else "file.coding"
        raise UserError(Message(key, cause=why, **about))

    def _read_labels(self, items: list[int], given: Mapping[str, int]) -> None:
        """For items that have the same options."""
        instrument, first = self.form.instrument, items[0]
        cells = self._table.pooled(self.form.items[item] for item in items)
        stored = self._stored_labels(items, cells)
        values: dict[str, int | None] = {
            c: given[code_spelling(c)] for c in cells if code_spelling(c) in given
        }
        missing = {
            cell
            for cell in {*cells, *stored} - values.keys()
            if code_spelling(cell) in self._named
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
        self._worded |= {c for c in (*known, *values) if not _BARE.fullmatch(tick(c).words)}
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
        self.values |= {item: dict(values) for item in items}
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
        quoted = _showable(unknown, cells)
        in_order = sorted(known.keys() - {*unknown}, key=lambda cell: known[cell] or 0)
        pairs = [*(f"{c}={known[c]}" for c in in_order[:5]), *(f"{c}=N" for c in quoted[:5])]
        about = {"labels": listed(map(repr, quoted)), "coding": shown(self.coding), **self.about}
        example = "".join(filter(str.isprintable, ",".join(pairs)))
        return Message("file.unknown_labels", example=example, **about)


def answer_keys(layout: Layout) -> list[AnswerKey]:
    """One for each questionnaire. Their notices go to the layout's."""
    labels, codings = _given_labels(layout), _given_codings(layout)
    keys = [AnswerKey(layout, form, labels[form.instrument.id]) for form in layout.questionnaires]
    bare = next((coding for (id, _), coding in codings.items() if not id), range(0))
    offered = [k for k in keys if k.numbers and len(k.coding) == len(bare) and not k.stored]
    offered = [key for key in offered if (key.id, len(bare)) not in codings]
    codings |= {(key.id, len(bare)): bare for key in offered}
    for key in offered if len({key.id for key in offered}) > 1 else ():
        # It may be meant for another form alone, and would turn item 9's 1 into 0.
        if bare != key.coding and all(number in key.coding for number in key.numbers):
            pairs = ",".join(f"{id}={shown(each)}" for (id, _), each in codings.items() if id)
            about = {"coding": shown(bare), "own": shown(key.coding), "pairs": pairs}
            raise UserError(Message("file.shared_coding", **about, **key.about))
    for key in keys:
        layout.notices += key.settle({n: own for (id, n), own in codings.items() if id == key.id})
    return keys


def own_codes(instrument: Instrument) -> range:
    """Those of most of its items."""
    codes = mode(tuple(item.options) for item in instrument.items.values())
    return range(codes[0], codes[-1] + 1)


def shown(coding: range) -> str:
    return f"{coding[0]}-{coding[-1]}"


def _given_codings(layout: Layout) -> dict[tuple[str, int], range]:
    """By form and number of options, from `phqa=1-4,phqa=2-1`. A bare `1-4` has the empty name."""
    known, stated = {squeeze(id): each for id, each in INSTRUMENTS.items()}, {}
    for part in filter(None, (layout.options.coding or "").split(",")):
        name, _, numbers = part.strip().rpartition("=")
        if not (ends := re.fullmatch(r"(\d\d?)-(\d\d?)", numbers)):
            raise UserError(Message("file.coding_syntax"))
        first, last, form = int(ends[1]), int(ends[2]), known.get(squeeze(name))
        coding = range(first, last + 1) or range(first, last - 1, -1)
        if name and not (form and any(len(i.options) == len(coding) for i in form.items.values())):
            raise UserError(Message("file.coding_syntax"))
        stated[form.id if form else "", len(coding)] = coding
    return stated


def _given_labels(layout: Layout) -> dict[str, dict[str, int]]:
    """By instrument, from `Never=0,Rarely=1`. After `sds:`, the pairs are for that form alone."""
    forms = {each.instrument.id: each.instrument for each in layout.questionnaires}
    given: dict[str, dict[str, int]] = {name: {} for name in forms}
    ids = "|".join(map(re.escape, INSTRUMENTS))
    parts = ["", *re.split(rf"(?:^|[,;|，；] ?)({ids}):", layout.options.labels or "")]
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        pairs = {code_spelling(label): int(answer) for label, answer in _PAIR.findall(text)}
        meant = [form for form in forms.values() if name in ("", form.id)]
        fitting = [form for form in meant if {*pairs.values()} <= {*form.answers}]
        if _PAIR.sub("", text).strip() or (meant and not fitting):
            raise UserError(Message("file.labels_syntax"))
        for form in fitting:
            given[form.id] |= pairs
    return given


def _showable(odd: list[str], cells: Counter[str]) -> list[str]:
    """A label may go to a log, and what one person wrote may not."""
    shared = {cell for cell in odd if cells[cell] > (5 if has_speech([cell]) else 1)}
    return [c.strip() for c in odd if not tick(c).words or (c in shared and len(c) < 120)]
