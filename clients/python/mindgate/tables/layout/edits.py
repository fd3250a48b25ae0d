"""Applies the options to a layout, and holds `--items` against what the headings say."""

import re
from collections.abc import Iterator
from dataclasses import replace

from mindgate.core.errors import UserError
from mindgate.core.instruments import INSTRUMENTS
from mindgate.core.matching.patterns import twins
from mindgate.core.matching.spelling import squeeze
from mindgate.core.messages import Message
from mindgate.tables.cells import has_speech, is_chinese, is_tick
from mindgate.tables.layout import item_wording as wording
from mindgate.tables.layout.contents import TICKS
from mindgate.tables.layout.item_finder import USUAL
from mindgate.tables.layout.model import DASS, FormColumns, Layout, Origin, Role
from mindgate.tables.layout.time_points import labels_of
from mindgate.tables.options import Only
from mindgate.tables.table import Column, listed


def edit(layout: Layout, only: Only | None) -> set[Column]:
    """Gives the columns that need no more asking about."""
    table, options, marked = layout.table, layout.options, {*layout.having(Role.IN_DOUBT)}
    others = {*table.select(options.not_items)}
    layout.assign(marked if only is Only.TEXT else marked & others, Role.QUESTION, Origin.OPTION)
    free = {*layout.having(Role.NOTHING, Role.QUESTION, Role.IN_DOUBT)}
    layout.assign(free & {*table.select(options.person)}, Role.PERSON, Origin.OPTION)
    forms = _forms(layout, others)
    layout.assign(layout.having(Role.ITEM), Role.QUESTION, Origin.OPTION)
    layout.questionnaires, wanted = [], {None: INSTRUMENTS, Only.DASS21: DASS, Only.TEXT: ()}[only]
    for form in (each for each in forms if each.instrument.id in wanted):
        sets = [each for each in forms if each.instrument is form.instrument]
        is_saved = form.source is Origin.LAYOUT
        label = labels_of(sets)[sets.index(form)] if sets[1:] and not is_saved else form.label
        layout.add_form(replace(form.as_dass21() if options.dass42 else form, label=label))
    answers = table.select(options.answers)
    ticks = [c for c in answers if layout.roles[c] == TICKS or c in layout.items()]
    ticks = [c for c in ticks if not has_speech(filter(is_chinese, table.values(c)))]
    # One answer of an interview may well be "yes" throughout.
    if 2 * len(ticks) > len(answers) or layout.items().keys() & answers:
        raise UserError(Message("file.ticks_as_answers", columns=listed(ticks, 3)))
    if answers:
        layout.assign(layout.having(Role.INTERVIEW), Role.WORDS, Origin.OPTION)
        layout.assign(answers, Role.INTERVIEW, Origin.OPTION)
    return others.union(answers, *(form.columns for form in forms))


def _forms(layout: Layout, not_items: set[Column]) -> list[FormColumns]:
    """What is named replaces what was found of the same instrument, or in the same columns."""
    named = [_named(layout, text) for text in layout.options.items or ()]
    taken = {column for each in named for column in each.columns}
    if len(taken) < sum(len(each.items) for each in named):
        raise UserError(Message("file.items_overlap"))
    replaced = {each.instrument for each in named}
    found = (each for each in layout.questionnaires if each.instrument not in replaced)
    forms = named + [each for each in found if (taken | not_items).isdisjoint(each.columns)]
    if layout.options.dass42 and all(each.instrument.id != "dass42" for each in forms):
        raise UserError(Message("file.no_dass42"))
    return sorted(forms, key=lambda each: each.columns[0].position)


def _named(layout: Layout, text: str) -> FormColumns:
    table, known, found = layout.table, INSTRUMENTS, layout.questionnaires
    name, _, rest = text.partition("=")
    instrument = {squeeze(id): each for id, each in known.items()}.get(squeeze(name))
    if rest and not instrument and not any("=" in column.heading for column in table.columns):
        raise UserError(Message("file.no_such_form", name=name, forms=", ".join(known)))
    names = rest if rest and instrument else text
    parts = names.split(",") if "-" in names.split(",") else [names]
    columns = [c for part in parts for c in ([None] if part == "-" else table.select(part))]
    items = {number: column for number, column in enumerate(columns, 1) if column}
    headings = {column.heading for column in items.values()}
    if len(headings) < min(5, len(items)) and all(map(is_tick, headings)):
        raise UserError(Message("file.no_header"))
    if not (rest and instrument):
        same = [each.instrument for each in found if each.items == items]
        sized = [known[id] for id in USUAL if len(known[id].items) == len(columns)]
        likeliest = [*same, *sized, known["dass21"]][0]
        instrument = known["dass42"] if layout.options.dass42 else likeliest
    fits = max(instrument.required) <= len(columns) <= len(instrument.items)
    if not fits or len(set(items.values())) < len(items) or not items:
        count = len(set(items.values())) + len(columns) - len(items)
        raise UserError(Message("file.items_count", wanted=len(instrument.items), count=count))
    named = FormColumns(instrument, items, Origin.OPTION)
    wrong = wording.contradictions(items, instrument) or [*_disagreement(named, found)]
    # A list gives the order column by column, but a range may overlook that Q10 stands before Q2.
    if ":" in names and not wrong:
        numbers = [(re.findall(r"\d{1,3}", c.heading) or ["0"])[-1] for c in items.values()]
        if sorted(map(int, numbers)) == [*items]:
            wrong = [items[item] for item, n in zip(items, numbers, strict=True) if item != int(n)]
    if wrong:
        about = {"count": len(wrong), "columns": listed(wrong, 3), "text": text}
        raise UserError(Message("file.contradicted", **about))
    return named


def _disagreement(named: FormColumns, found: list[FormColumns]) -> Iterator[Column]:
    """The columns that their headings show to be other items."""
    items = named.items.items()
    for other in (each for each in found if each.source in (Origin.NAME, Origin.WORDING)):
        numbers = {column: number for number, column in other.items.items()}
        by_words = any(wording.worded_item(column, other.instrument) for column in numbers)
        alike = len(other.instrument.items) == len(named.instrument.items) and not by_words
        there = {n: n for n in named.items} if alike else twins(named.instrument, other.instrument)
        yield from (c for n, c in items if c in numbers and numbers[c] != there.get(n))
