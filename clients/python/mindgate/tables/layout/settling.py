"""Gives a table its layout: the saved one or a proposed one, as the options then edit it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from mindgate.core.errors import UserError
from mindgate.core.messages import Language, Message
from mindgate.tables.layout.item_wording import are_worded, cued_items, worded_item
from mindgate.tables.layout.model import FormColumns, Layout, Origin, Role
from mindgate.tables.layout.proposal import propose
from mindgate.tables.layout.saved import reuse, write_layout
from mindgate.tables.layout.time_points import in_time_order
from mindgate.tables.options import Only, TableOptions, with_saved
from mindgate.tables.table import Table, listed, span


def lay_out(table: Table, options: TableOptions, only: Only | None, language: Language) -> Layout:
    """Stops if any column is in doubt, once the layout that marks it has been written."""
    options = with_saved(options)
    if options.layout:
        layout = reuse(options.layout, table, options, only)
    else:
        layout = propose(table, options, only)
    if options.write_layout:
        write_layout(layout, options.write_layout, language)
    if layout.doubts:
        raise UserError(_stop(layout, options.write_layout or options.layout))
    _keep_answered_forms(layout)
    if not layout.filled(Role.INTERVIEW) and not options.answers:
        layout.assign(layout.having(Role.INTERVIEW), Role.WORDS, Origin.EMPTY)
    return layout


def _stop(layout: Layout, path: Path | None) -> Message:
    parts = [doubt.why for doubt in layout.doubts[:3]]
    parts += layout.table.notices[-1:] if layout.row_per_item else []
    parts += [Message("file.only_text")] if layout.filled(Role.WORDS, Role.INTERVIEW) else []
    why = Message("file.layout.edit", path=path) if path else Message("file.layout.offer")
    for part in reversed(parts):
        why = Message("file.lines", first=part, rest=why)
    return why


def _keep_answered_forms(layout: Layout) -> None:
    """Each one's time points in order. Those that nobody has sat yet are only for the next file."""
    forms, layout.questionnaires = layout.answered() or layout.questionnaires[:1], []
    for instrument in dict.fromkeys(form.instrument for form in forms):
        own = {form.label or "first": form for form in forms if form.instrument is instrument}
        order = in_time_order([*own]) if len(own) > 1 else None
        if len(own) > 1:
            key = "file.time_points" if order else "file.several_sets"
            layout.notices.append(Message(key, name=instrument.name, sets=listed(order or own)))
        for label in order or own:
            form = replace(own[label], label=label if len(own) > 1 else "", ordered=bool(order))
            layout.questionnaires.append(form)
            layout.notices += _how_found(form)
    layout.assign({*layout.having(Role.ITEM)} - layout.items().keys(), Role.NOTHING, Origin.EMPTY)


def _how_found(form: FormColumns) -> Iterator[Message]:
    instrument, items = form.instrument, form.items
    about = {"name": instrument.name, "columns": span(form.columns)}
    yield Message("file.by_count" if form.source is Origin.NUMBERS else "file.read", **about)
    confirmed = sum(number in cued_items(column, instrument) for number, column in items.items())
    if form.source is Origin.WORDING:
        if reworded := [column for column in form.columns if not worded_item(column, instrument)]:
            yield Message("file.reworded", name=instrument.name, columns=listed(reworded))
    elif instrument.items[1].text["en"] and are_worded(form.columns) and 3 * confirmed < len(items):
        yield Message("file.unconfirmed", **about)
    if absent := set(instrument.required) - items.keys():
        yield Message("file.absent_items", name=instrument.name, items=listed(sorted(absent)))
