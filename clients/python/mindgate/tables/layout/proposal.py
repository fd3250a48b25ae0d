"""Gives a table its layout: the saved one or a proposed one, as the options then edit it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from mindgate.core.errors import UserError
from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.core.matching.patterns import twins
from mindgate.core.matching.spelling import fold, squeeze
from mindgate.core.messages import Language, Message
from mindgate.tables.cells import has_sentences, has_speech, is_chinese
from mindgate.tables.headings import Heading, having, heading_of, is_question, plain
from mindgate.tables.layout.contents import EMPTY, SAME, TICKS, WRITTEN, Contents, column_contents
from mindgate.tables.layout.item_finder import Finder
from mindgate.tables.layout.item_wording import are_worded, cued_items, worded_item
from mindgate.tables.layout.long_format import widened
from mindgate.tables.layout.model import DASS, Doubt, FormColumns, Layout, Origin, Role
from mindgate.tables.layout.named_items import name_items
from mindgate.tables.layout.saved import apply_saved, write_layout
from mindgate.tables.layout.time_points import in_time_order, labels_of, time_column
from mindgate.tables.layout.totals import out_of_order
from mindgate.tables.layout.unmatched import ask_about_others, check_not_transposed
from mindgate.tables.options import Only, TableOptions, load_layout, with_saved
from mindgate.tables.table import Column, Table, listed, span

_FEWEST_BESIDE_FORMS = 3  # answers that make an interview
_MOST_SUBMISSIONS = 4  # of one person, on average, before a vague heading is no id's
_PLAINLY_ID = re.compile(".*(id|no|number|code|mrn|号)")
_DATE = re.compile(r"\d{1,4}[-/.年]\d\d?[-/.月]\d")
_DIGIT = re.compile(r"[\d一二三四五六七八九十]")
_YES_OR_NO = re.compile("yes|no|true|false|是|否")


def lay_out(table: Table, options: TableOptions, only: Only | None, language: Language) -> Layout:
    """Stops if any column is in doubt, once the layout that marks it has been written."""
    options, marked_in = with_saved(options), None
    if options.layout:
        saved = load_layout(options.layout)
        wide = widened(table, options) if saved.get("row_per_item") else None
        layout = Layout(wide or table, options, bool(wide))
        apply_saved(layout, saved)
        marked_in = options.layout if layout.having(Role.IN_DOUBT) else None
        ticks = set() if only is Only.TEXT else _find_new_forms(layout, only)
        _edit(layout, only)
        _free_prompts(layout)
        for key, is_new in ("file.layout.marked", False), ("file.layout.now_ticks", True):
            if marked := [c for c in layout.having(Role.IN_DOUBT) if (c in ticks) is is_new]:
                layout.doubts.append(Doubt(marked, Message(key, columns=span(marked))))
    else:
        wide = None if only is Only.TEXT or options.answers else widened(table, options)
        layout = _propose(Layout(wide or table, options, bool(wide)), only)
        cells = (cell for column in table.columns for cell in table.values(column))
        if wide and not layout.questionnaires and has_speech(cells):  # an interview, after all
            layout = _propose(Layout(table, options), only)
    if options.write_layout:
        write_layout(_for_next_time(layout), options.write_layout, language)
    if layout.doubts:
        raise UserError(_stop(layout, options.write_layout or marked_in))
    return layout


def _for_next_time(layout: Layout) -> Layout:
    """An interview that nobody has given yet must give its estimates once somebody has."""
    answers = having(layout.having(Role.WORDS, Role.INTERVIEW), Heading.ANSWER)
    rest = [column for column in answers if layout.roles[column][0] is Role.WORDS]
    is_waiting = all(layout.roles[column] == EMPTY for column in rest)
    if len(answers) < _FEWEST_BESIDE_FORMS or not is_waiting:
        return layout
    return replace(layout, roles=layout.roles | dict.fromkeys(rest, (Role.INTERVIEW, Origin.EMPTY)))


def _find_new_forms(layout: Layout, only: Only | None) -> set[Column]:
    """Columns that were empty are saved as words, and may since have been filled with a form's
    answers. Adds the forms that are sure, and gives the columns that it leaves in doubt."""
    table, words = layout.table, {*layout.having(Role.WORDS, Role.INTERVIEW)}
    fresh = Layout(table, layout.options, roles=column_contents(table))
    finder = Finder(fresh, DASS if only or layout.options.dass42 else ())
    forms, ticks = finder.find(), finder.ticked & words
    settled = {column for each in forms for column in each.columns}
    unscored = not (forms or layout.questionnaires or layout.having(Role.INTERVIEW))
    ask_about_others(fresh, finder, settled, all_=unscored)
    doubtful = ticks & settled.union(*(doubt.columns for doubt in fresh.doubts))
    for each in forms:
        is_new = words >= {*each.columns} and not ticks.isdisjoint(each.columns)
        if is_new and not any(out_of_order(table, each)):
            layout.questionnaires.append(each)
            layout.assign(each.columns, Role.ITEM, each.source)
            doubtful -= {*each.columns}
    layout.assign(doubtful, Role.IN_DOUBT, Origin.CELLS)
    return doubtful


def _stop(layout: Layout, path: Path | None) -> Message:
    """`path` is a layout that marks the columns in doubt."""
    parts = [doubt.why for doubt in layout.doubts[:3]]
    parts += layout.table.notices[-1:] if layout.row_per_item else []
    parts += [Message("file.only_text")] if layout.filled(Role.WORDS, Role.INTERVIEW) else []
    why = Message("file.layout.edit", path=path) if path else Message("file.layout.offer")
    for part in reversed(parts):
        why = Message("file.lines", first=part, rest=why)
    return why


def _propose(layout: Layout, only: Only | None) -> Layout:
    table, options = layout.table, layout.options
    layout.roles = column_contents(table)
    finder = None
    if only is not Only.TEXT:
        check_not_transposed(layout)
        finder = Finder(layout, DASS if only or options.dass42 else ())
        layout.questionnaires = finder.find()
    contents = dict(layout.roles)
    settled = _edit(layout, only)
    forms = list(layout.questionnaires)
    if finder and not (only and forms):
        # Words alone would make everybody routine, whatever their form says.
        unscored = not (forms or options.answers or _interview(layout, contents, True))
        ask_about_others(layout, finder, settled, all_=unscored)
    for each in forms:
        if each.source in (Origin.LABELS, Origin.NAME):
            layout.doubts += [*out_of_order(table, each)][:1]
    if not options.answers:
        beside = bool(forms or layout.doubts or layout.unscored)
        layout.assign(_interview(layout, contents, beside), Role.INTERVIEW, Origin.CELLS)
    _free_prompts(layout)
    free = table.without(layout.having(Role.ITEM, Role.INTERVIEW))
    layout.assign({*_paired_prompts(table)} & {*free}, Role.PROMPT, Origin.HEADING)
    _find_people(layout)
    totals = [c for c in table.without(settled) if squeeze(c.heading) in INSTRUMENTS]
    if totals and not (forms or only or layout.doubts or layout.having(Role.INTERVIEW)):
        layout.doubts.append(Doubt(totals, Message("file.only_totals", columns=listed(totals))))
    for each in layout.questionnaires:
        layout.assign(each.columns, Role.ITEM, each.source)
    for doubt in layout.doubts:
        layout.assign(doubt.columns, Role.IN_DOUBT, Origin.CELLS)
    return layout


def _edit(layout: Layout, only: Only | None) -> set[Column]:
    """Applies the options, and gives the columns of tick boxes that need no more asking about."""
    table, options = layout.table, layout.options
    layout.assign(layout.having(Role.ITEM), Role.QUESTION, Origin.OPTION)
    name_items(layout)
    others = table.select(options.not_items) if options.not_items else []
    others += layout.having(Role.IN_DOUBT) if only is Only.TEXT else []
    layout.assign({*others} & {*layout.having(Role.IN_DOUBT)}, Role.QUESTION, Origin.OPTION)
    if options.person:
        free = {*layout.having(Role.NOTHING, Role.QUESTION, Role.IN_DOUBT)}
        layout.assign(free & {*table.select(options.person)}, Role.PERSON, Origin.OPTION)
    settled = {*others, *layout.items()}
    if options.dass42 and all(each.instrument.id != "dass42" for each in layout.questionnaires):
        raise UserError(Message("file.no_dass42"))
    _arrange(layout, only)
    for each in layout.questionnaires:
        layout.assign(each.columns, Role.ITEM, each.source)
        layout.notices += _how_found(each)
    if options.answers:
        named = table.select(options.answers)
        ticks = [c for c in named if layout.roles[c] == TICKS or c in layout.items()]
        ticks = [c for c in ticks if not has_speech(filter(is_chinese, table.values(c)))]
        # One answer of an interview may well be "yes" throughout.
        if 2 * len(ticks) > len(named) or layout.items().keys() & named:
            raise UserError(Message("file.ticks_as_answers", columns=listed(ticks, 3)))
        layout.assign(layout.having(Role.INTERVIEW), Role.WORDS, Origin.OPTION)
        layout.assign(named, Role.INTERVIEW, Origin.OPTION)
        settled.update(named)
    return settled


def _arrange(layout: Layout, only: Only | None) -> None:
    """Keeps the forms that are to be scored, and puts each one's time points in order."""
    forms = sorted(layout.questionnaires, key=lambda each: each.columns[0].position)
    wanted = {None: INSTRUMENTS, Only.DASS21: DASS, Only.TEXT: ()}[only]
    sets: defaultdict[Instrument, list[FormColumns]] = defaultdict(list)
    for each in (each for each in forms if each.instrument.id in wanted):
        form = short_dass(each) if layout.options.dass42 else each
        sets[form.instrument].append(form)
    layout.questionnaires = []
    for instrument, own in sets.items():
        labels, order = [""], None
        if own[1:]:
            is_saved = all(each.source is Origin.LAYOUT for each in own)
            labels = [each.label or "first" for each in own] if is_saved else labels_of(own)
            order = in_time_order(labels)
            key = "file.time_points" if order else "file.several_sets"
            layout.notices.append(Message(key, name=instrument.name, sets=listed(order or labels)))
        for label in order or labels:
            form = own[labels.index(label)]
            items = dict(sorted(form.items.items()))
            form = replace(form, items=items, label=label, ordered=bool(order))
            layout.questionnaires.append(form)


def short_dass(form: FormColumns) -> FormColumns:
    """The DASS-21 within a DASS-42."""
    if form.instrument.id != "dass42":
        return form
    places = twins(INSTRUMENTS["dass21"], form.instrument).items()
    items = {item: form.items[there] for item, there in places if there in form.items}
    return replace(form, instrument=INSTRUMENTS["dass21"], items=items)


def _how_found(form: FormColumns) -> Iterator[Message]:
    instrument, items = form.instrument, form.items
    about = {"name": instrument.name, "columns": span(form.columns)}
    yield Message("file.by_count" if form.source is Origin.LABELS else "file.read", **about)
    confirmed = sum(number in cued_items(column, instrument) for number, column in items.items())
    if form.source is Origin.WORDING:
        if reworded := [column for column in form.columns if not worded_item(column, instrument)]:
            yield Message("file.reworded", name=instrument.name, columns=listed(reworded))
    elif instrument.items[1].text["en"] and are_worded(form.columns) and 3 * confirmed < len(items):
        yield Message("file.unconfirmed", **about)
    if absent := set(instrument.required) - items.keys():
        yield Message("file.absent_items", name=instrument.name, items=listed(sorted(absent)))


def _interview(layout: Layout, contents: Contents, beside_forms: bool) -> list[Column]:
    """The number of answers moves the estimates, so a column in doubt is left for a comment."""
    table, options = layout.table, layout.options
    keys = table.select(options.person) if options.person else []
    free = table.without([*keys, *_paired_prompts(table), *layout.items()])
    # Most people may answer "yes" or "no". Whoever says more shows that it is no tick box.
    spoken = [c for c in having(free, Heading.ANSWER) if has_speech(table.values(c))]
    written = [c for c in free if contents[c] == WRITTEN or c in spoken]
    if beside_forms:
        answers = having(written, Heading.ANSWER)
        return answers if len(answers) >= _FEWEST_BESIDE_FORMS else []
    written += [column for column in free if contents[column] == SAME and is_question(column)]
    asked = [c for c in free if heading_of(c) is Heading.ANSWER or is_question(c)]
    asked = [column for column in asked if column in written or contents[column] == EMPTY]
    if set(asked) & set(written):
        return asked
    prose = [column for column in written if has_sentences(table.values(column))]
    if prose and not any(map(heading_of, table.columns)) and has_speech(c.heading for c in prose):
        raise UserError(Message("file.no_header"))
    return [column for column in prose if heading_of(column) is not Heading.NOTE]


def _paired_prompts(table: Table) -> Iterator[Column]:
    """In question1, answer1, question2, answer2, every other column is the interviewer's."""
    for column, answer in pairwise(table.columns):
        ours, theirs = (_DIGIT.findall(each.heading) for each in (column, answer))
        asks = heading_of(column) is None and is_question(column) and ours == theirs != []
        if asks and heading_of(answer) is Heading.ANSWER and not is_question(answer):
            yield column


def _free_prompts(layout: Layout) -> None:
    """With no interviewer, 你的问题 is their own, even if it was empty when a layout was saved."""
    if layout.questionnaires and not layout.having(Role.INTERVIEW):
        for column in having(layout.having(Role.PROMPT), Heading.PROMPT):
            if has_sentences(cells := layout.table.values(column)) or any(map(is_chinese, cells)):
                layout.assign([column], *WRITTEN)


def _find_people(layout: Layout) -> None:
    """The id and the time point."""
    table, names = layout.table, layout.filled(Role.NAME)
    facts = layout.filled(Role.NOTHING)
    emails = [c for c in facts if re.fullmatch("e ?mail( address)?|邮箱", plain(c.heading))]
    # Survey tools number their rows under "id" too.
    serial = [str(number + 1) for number in range(len(table.rows))] if names else []
    ids = [column for column in having(facts, Heading.ID) if [*table.values(column)] != serial]
    ids = [*having(facts, Heading.PERSON), *ids, *emails]
    if layout.options.person:
        ids = table.select(layout.options.person)
    elif ids := [column for column in ids if _tells_apart(layout, column)][:1]:
        layout.assign(ids, Role.PERSON, Origin.HEADING)
    time = time_column(table, ids or names) if ids or names else None
    if time and time not in (*ids, *layout.having(Role.ITEM, Role.INTERVIEW)):
        layout.assign([time], Role.TIME, Origin.HEADING if heading_of(time) else Origin.CELLS)


def _tells_apart(layout: Layout, column: Column) -> bool:
    """A column headed "student" may hold yes or no, "child" how many, and "code" a group's."""
    table, values = layout.table, layout.table.values(column)
    if all(map(_YES_OR_NO.fullmatch, map(fold, values))):
        return False
    if len(layout.having(Role.INTERVIEW)) == 1:
        return True
    others = (time_column(table), *layout.having(Role.NAME, Role.GROUP))
    places = [each.position for each in (column, *others) if each]
    rows = (row for row in table.rows if row.cells[column.position] in values)
    keys = {hash(tuple(row.cells[place] for place in places)) for row in rows}
    few = values.total() / _MOST_SUBMISSIONS
    if few <= len(keys) and len(values) >= min(5, few):
        return True
    is_plain = heading_of(column) is Heading.PERSON and _PLAINLY_ID.fullmatch(plain(column.heading))
    if not is_plain or len(values) == 1 or layout.options.row_per_person:
        return False
    # So many rows for each id are a diary's only if they are dated.
    if not any(_DATE.match(cell) for cell in table.rows[0].cells):
        cause = Message("file.cause.repeating", columns=column)
        layout.doubts.append(Doubt([column], Message("file.whose", cause=cause)))
    return True
