"""Proposes a layout from a table's headings and cells."""

import re
from collections.abc import Iterator
from itertools import pairwise

from mindgate.core.errors import UserError
from mindgate.core.instruments import INSTRUMENTS
from mindgate.core.matching.spelling import squeeze
from mindgate.core.messages import Message
from mindgate.tables.cells import has_sentences, has_speech
from mindgate.tables.headings import Heading, having, heading_of, is_question
from mindgate.tables.layout.contents import EMPTY, SAME, WRITTEN, Contents, column_contents
from mindgate.tables.layout.edits import edit
from mindgate.tables.layout.identity import find_id_and_time
from mindgate.tables.layout.item_finder import Finder
from mindgate.tables.layout.long_format import widened
from mindgate.tables.layout.model import Doubt, Layout, Origin, Role
from mindgate.tables.layout.totals import out_of_order
from mindgate.tables.layout.unmatched import ask_about_others, check_not_transposed
from mindgate.tables.options import Only, TableOptions
from mindgate.tables.table import Column, Table, listed

_FEWEST_BESIDE_FORMS = 3  # answers that make an interview
_DIGIT = re.compile(r"[\d一二三四五六七八九十]")


def propose(table: Table, options: TableOptions, only: Only | None) -> Layout:
    wide = None if only is Only.TEXT or options.answers else widened(table, options)
    layout = _propose(Layout(wide or table, options, bool(wide)), only)
    cells = (cell for column in table.columns for cell in table.values(column))
    if wide and not layout.questionnaires and has_speech(cells):  # an interview, after all
        return _propose(Layout(table, options), only)
    return layout


def _propose(layout: Layout, only: Only | None) -> Layout:
    table, options, contents = layout.table, layout.options, column_contents(layout.table)
    layout.roles, finder = dict(contents), None
    if only is not Only.TEXT:
        check_not_transposed(layout)
        finder = Finder(layout, only is Only.DASS21)
        layout.questionnaires = finder.find()
    settled = edit(layout, only)
    forms = list(layout.questionnaires)
    if finder:
        # Words alone would make everybody routine, whatever their form says.
        spoken = options.answers or table.pooled(_interview(layout, contents, True))
        ask_about_others(layout, finder, settled, all_=not (layout.answered() or spoken))
    for each in (form for form in forms if form.source in (Origin.NUMBERS, Origin.NAME)):
        layout.doubts += [*out_of_order(table, each)][:1]
    if not options.answers:
        beside = bool(forms or layout.doubts or layout.unscored)
        layout.assign(_interview(layout, contents, beside), Role.INTERVIEW, Origin.CELLS)
    free = table.without(layout.having(Role.ITEM, Role.INTERVIEW))
    layout.assign({*_paired_prompts(table)} & {*free}, Role.PROMPT, Origin.HEADING)
    find_id_and_time(layout)
    totals = [c for c in table.without(settled) if squeeze(c.heading) in INSTRUMENTS]
    is_scored = forms or layout.filled(Role.INTERVIEW)
    if totals and not (is_scored or only or layout.doubts or options.reads_totals):
        layout.doubts.append(Doubt(totals, Message("file.only_totals", columns=listed(totals))))
    for doubt in layout.doubts:
        layout.assign(doubt.columns, Role.IN_DOUBT, Origin.CELLS)
    return layout


def _interview(layout: Layout, contents: Contents, beside_forms: bool) -> list[Column]:
    """The number of answers moves the estimates, so a column in doubt is left for a comment."""
    table, keys = layout.table, layout.table.select(layout.options.person)
    free = table.without([*keys, *_paired_prompts(table), *layout.items()])
    # Most people may answer "yes" or "no". Whoever says more shows that it is no tick box.
    spoken = [c for c in having(free, Heading.ANSWER) if has_speech(table.values(c))]
    written = [c for c in free if contents[c] == WRITTEN or c in spoken]
    if beside_forms:
        answers = [c for c in having(free, Heading.ANSWER) if c in written or contents[c] == EMPTY]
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
