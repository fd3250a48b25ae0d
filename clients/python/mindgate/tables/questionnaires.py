"""The questionnaires in a table, each with its columns, its key to the cells and its time point."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from mindgate.core.errors import UserError
from mindgate.core.instruments import DASS21, INSTRUMENTS, Instrument
from mindgate.core.matching.spelling import squeeze
from mindgate.core.messages import Message
from mindgate.tables.answers import Key, OtherAnswers, WrongCoding, answer_key
from mindgate.tables.column_kinds import Holds
from mindgate.tables.item_finder import Evidence, Finder, Found
from mindgate.tables.item_wording import are_worded, cued_items, worded_item
from mindgate.tables.named_items import with_named
from mindgate.tables.options import Coding, TableOptions
from mindgate.tables.sittings import in_time_order, labels_of
from mindgate.tables.table import Column, Row, Table, listed, place, span
from mindgate.tables.totals import check_totals
from mindgate.tables.unmatched import Doubt, doubt


class Kind(StrEnum):
    """All that is to be read, if not everything."""

    DASS21 = "dass21"
    TEXT = "text"


@dataclass(frozen=True, eq=False)
class Questionnaire:
    instrument: Instrument
    items: dict[int, Column]
    key: Key
    label: str = ""  # of its time point, if the table has this instrument more than once
    ordered: bool = False  # whether those stand in order of time

    def read(self, row: Row) -> "Filled":
        answers, faults, values = {}, [], self.key.values
        for item, column in self.items.items():
            cell = row.cells[column.position]
            if (value := values.get(cell)) is not None:
                answers[item] = value
            elif cell in values:
                faults.append(column)
        if not faults:
            return Filled(self, answers, None)
        where = place([row], faults)
        return Filled(self, answers, Message("file.no_answer", place=where, coding=self.key.coding))

    def is_in_doubt(self, row: Row) -> bool:
        return bool(row.doubts) and any(c.position in row.doubts for c in self.items.values())


class Filled(NamedTuple):
    questionnaire: Questionnaire
    answers: dict[int, int]  # by item, from 0
    fault: Message | None  # about the cells that are no answers, which count as blank


class Questionnaires:
    def __init__(
        self, table: Table, kinds: dict[Column, Holds], options: TableOptions, kind: Kind | None
    ) -> None:
        self.all: list[Questionnaire] = []
        self.columns: set[Column] = set()
        self.notices: list[Message] = []
        self.unscored: list[Message] = []  # what a reader must know was left out
        self.doubt: Message | None = None  # why one of ours may be there unscored
        self.unmatched: list[Doubt] = []
        self._table, self._options = table, options
        if kind is Kind.TEXT:
            return
        finder = Finder(table, kinds)
        found = with_named(table, finder.find(), options)
        if kind is Kind.DASS21:
            found = [each for each in found if each.short_form().instrument is DASS21]
        # Whoever names only the interview asks for that, whatever else the table holds.
        optional = bool(options.answers) and not (options.items or options.coding or kind)
        try:
            keys = self._keys(found)
        except UserError as error:
            if not optional:
                raise
            keys = {}
            self.unscored.append(Message("file.not_scored", why=error.args[0]))
        others = [(run, doubt(finder, run)) for run in finder.other_runs(found)]
        self.unmatched = [each for _, each in others if each]
        if not (keys or optional):
            _refuse_doubts(others, has_words=Holds.WORDS in kinds.values(), needed=bool(kind))
        totals = [c for c in table.columns if squeeze(c.heading) in INSTRUMENTS]
        only_totals = Message("file.only_totals", columns=listed(totals)) if totals else None
        self.doubt = next((each.why for each in self.unmatched), only_totals)
        for run, each in others:
            other = Message("file.other_form", columns=span(run))
            self.unscored.append(Message("file.not_scored", why=each.why) if each else other)
        self.columns = {column for each in keys for column in each.items.values()}
        self._arrange(keys)

    def _keys(self, found: list[Found]) -> dict[Found, Key]:
        table, options = self._table, self._options
        keys, contradicted, codings = {}, {}, _codings(options)
        for each in found:
            coding = codings.get(each.instrument.id) or codings.get("")
            try:
                keys[each] = answer_key(table, each, options, coding)
            except WrongCoding as error:
                contradicted[each] = error
            except OtherAnswers as error:
                if each.evidence > Evidence.COUNT or len(found) == 1:
                    raise
                self.unscored.append(Message("file.not_scored", why=error.args[0]))
        # One file may number two forms differently, and --coding 1-4 was meant for the other.
        for each, refusal in contradicted.items():
            if not keys or options.coding != Coding.FROM_ONE:
                raise refusal
            keys[each] = answer_key(table, each, options, None)
            self.notices.append(
                Message("file.own_coding", name=each.instrument.name, columns=span(each.columns))
            )
        _check_shared_coding(keys, options)
        for each, key in keys.items():
            check_totals(table, each, key)
        return {each: keys[each] for each in found if each in keys}

    def _arrange(self, keys: dict[Found, Key]) -> None:
        by_instrument: defaultdict[Instrument, list[tuple[Found, Key]]] = defaultdict(list)
        for found, key in keys.items():
            each = found.short_form() if self._options.dass42 else found
            by_instrument[each.instrument].append((each, key))
            self.notices += [*_how_found(each), *key.notices]
        for instrument, sets in by_instrument.items():
            labels = labels_of([each for each, _ in sets]) if sets[1:] else [""]
            order = in_time_order(labels) if sets[1:] else None
            labelled = dict(zip(labels, sets, strict=True))
            names = {label: label or ("first" if sets[1:] else "") for label in order or labels}
            for label, name in names.items():
                found, key = labelled[label]
                items = dict(sorted(found.items.items()))
                self.all.append(Questionnaire(instrument, items, key, name, bool(order)))
            if sets[1:]:
                which = "file.time_points" if order else "file.several_sets"
                self.notices.append(
                    Message(which, name=instrument.name, sets=listed(names.values()))
                )


def _refuse_doubts(
    others: list[tuple[list[Column], Doubt | None]], *, has_words: bool, needed: bool
) -> None:
    """With nothing scored. A short run beside open questions may be anything, so it can wait."""
    shortest = len(DASS21.items) * 2 / 3 if has_words else 0
    doubts = [each.why for run, each in others if each and len(run) >= shortest]
    if doubts or needed:
        why = doubts[0] if doubts else Message("file.no_dass21")
        raise UserError(Message("file.or_only_text", why=why) if has_words else why)


def _check_shared_coding(keys: dict[Found, Key], options: TableOptions) -> None:
    """A bare `--coding 1-4` may be meant for another form, and would turn item 9's 1 into 0."""
    named = _codings(options)
    lowered = {each.instrument.id: Coding.FROM_ONE for each, key in keys.items() if key.lowered}
    several = len({each.instrument for each in keys}) > 1
    for each, key in keys.items():
        instrument = each.instrument
        unproven = key.lowered and len(instrument.answers) not in key.lowered
        other = len(lowered) > 1 or (several and 0 in key.lowered)
        if unproven and other and instrument.id not in named:
            pairs = ",".join(f"{name}={c}" for name, c in (lowered | named).items() if name)
            about = {"name": instrument.name, "columns": span(each.columns), "pairs": pairs}
            raise UserError(Message("file.shared_coding", **about))


def _codings(options: TableOptions) -> dict[str, Coding]:
    """From `dass21=1-4,phq9=0-3`. A bare `1-4` has the empty name."""
    stated = {}
    for part in filter(None, (options.coding or "").split(",")):
        name, _, coding = part.strip().rpartition("=")
        name = squeeze(name)
        if coding not in list(Coding) or (name and name not in INSTRUMENTS):
            raise UserError(Message("file.coding_syntax"))
        stated[name] = Coding(coding)
    return stated


def _how_found(found: Found) -> Iterator[Message]:
    instrument, items = found.instrument, found.items
    about = {"name": instrument.name, "columns": span(found.columns)}
    yield Message("file.by_count" if found.evidence is Evidence.COUNT else "file.read", **about)
    reworded = [column for column in found.columns if not worded_item(column, instrument)]
    if found.evidence is Evidence.WORDS and reworded:
        yield Message("file.reworded", name=instrument.name, columns=listed(reworded, 3))
    confirmed = sum(number in cued_items(column, instrument) for number, column in items.items())
    if (
        found.evidence is not Evidence.WORDS
        and are_worded(found.columns)
        and 3 * confirmed < len(items)
    ):
        yield Message("file.unconfirmed", **about)
    if absent := instrument.items.keys() - items:
        yield Message("file.absent_items", name=instrument.name, items=listed(sorted(absent)))
