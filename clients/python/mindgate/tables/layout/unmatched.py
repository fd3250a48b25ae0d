"""Tick boxes that look like a questionnaire and were not taken for one, and what to ask."""

from collections import Counter
from collections.abc import Iterator
from itertools import dropwhile
from operator import itemgetter

from mindgate.core.errors import UserError
from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.core.matching.labels import is_missing_code, meanings
from mindgate.core.matching.patterns import twins
from mindgate.core.matching.spelling import squeeze
from mindgate.core.messages import Message
from mindgate.tables.cells import tick
from mindgate.tables.headings import Heading, having
from mindgate.tables.layout import item_wording as wording
from mindgate.tables.layout.contents import SHORTEST_RUN, TICKS
from mindgate.tables.layout.item_finder import USUAL, Finder
from mindgate.tables.layout.item_numbers import (
    Series,
    is_other_edition,
    numbered_series,
    stated_size,
)
from mindgate.tables.layout.model import Doubt, FormColumns, Layout, Origin
from mindgate.tables.table import Column, adjacent, listed, share, span

_MOST_ITEMS = 300
_FEWEST_UNKNOWN = 9  # of EPDS's ten items, since one may have been taken for a question


def ask_about_others(layout: Layout, finder: Finder, settled: set[Column], *, all_: bool) -> None:
    """Those that may be a form of ours are in doubt, and with `all_` so are the others."""
    for short in layout.answered():
        for doubt in _rest_of_form(layout, finder, short, settled):
            layout.doubts.append(doubt)
            settled = {*settled, *doubt.columns}
    for run, series in () if finder.only_dass and layout.questionnaires else _runs(finder, settled):
        if instrument := _hinted(run, series):
            layout.doubts.append(_as_items_of(layout, instrument, run, series))
        elif all_ or _may_be_ours(layout, run, series):
            in_order = [c for _, c in sorted(series.numbered, key=itemgetter(0))] if series else run
            why = Message("file.unnamed", columns=span(in_order), ids=", ".join(INSTRUMENTS))
            layout.doubts.append(Doubt(run, why))
        else:
            layout.unscored.append(Message("file.other_form", columns=span(run)))


def _rest_of_form(
    layout: Layout, finder: Finder, short: FormColumns, settled: set[Column]
) -> Iterator[Doubt]:
    """Reworded items, wherever they stand, must not leave a PHQ-9 as a PHQ-8, or with gaps."""
    table, instrument, own = layout.table, short.instrument, {*short.columns}
    is_named = all(instrument.id in squeeze(column.heading) for column in own)
    codes = {*instrument.answers, instrument.answers.stop}  # counted from 0 or from 1

    def is_answer(cell: str) -> bool:
        code, words = tick(cell)
        return code in codes or is_missing_code(cell) or bool(meanings(words, instrument))

    # `ISI1` to `ISI7` have a name and a numbering of their own, as `phq8_9` has.
    apart = (s for s in finder.series if not s.neutral and s.numbered[0][0] == 1)
    others = {c for s in apart if is_named or own.isdisjoint(s.columns) for c in s.columns}
    free = table.without(settled | others)
    like = {c for c in finder.ticked.intersection(free) if share(table.values(c), is_answer) > 0.8}
    present = {each.instrument.id for each in layout.answered()}
    wholes = [INSTRUMENTS[name] for name in instrument.long_forms if name not in present]
    is_most = short.source is Origin.WORDING and 2 * len(own) > len(instrument.required)
    for longer in [*wholes, instrument] if is_most else wholes:
        items = {there: short.items.get(n) for n, there in twins(instrument, longer).items()}
        absent = [number for number in longer.required if not items.get(number)]
        is_sure = short.source is Origin.OPTION or (is_named and absent[1:])
        near = [c for c in free if c in like or (longer.id in squeeze(c.heading) and not is_named)]
        if absent and not is_sure and len(near) >= len(absent):
            letters = ",".join(c.letter if (c := items.get(n)) else "?" for n in longer.items)
            cause = Message("file.cause.short", items=listed(absent, 20))
            about = {"columns": span(near), "run": span(near), "name": longer.name, "cause": cause}
            yield Doubt(near, Message("file.unmatched", option=f"{longer.id}={letters}", **about))


def _runs(finder: Finder, settled: set[Column]) -> Iterator[tuple[list[Column], Series | None]]:
    """Those that are numbered alike, and then those that stand side by side."""
    left = dict.fromkeys(column for column in finder.possible if column not in settled)
    for series in sorted(finder.series, key=lambda each: not each.named):
        run = [column for column in left if column in series.columns]
        if len(finder.ticked.intersection(run)) >= SHORTEST_RUN - bool(series.named):
            left = dict.fromkeys(column for column in left if column not in run)
            yield run, series._replace(numbered=[p for p in series.numbered if p[1] in run])
    runs = ([*dropwhile(lambda c: c not in finder.ticked, run)] for run in adjacent(left))
    yield from ((run, None) for run in runs if len(run) >= SHORTEST_RUN)


def _hinted(run: list[Column], series: Series | None) -> Instrument | None:
    """The form whose name or whose items' words the headings have."""

    def hints(each: Instrument) -> tuple[int, bool, bool, int]:
        # Three letters name many forms: Sheehan's SDS has 5 items, and Zung's 20.
        is_namesake = len(each.id) <= 3 and 2 * len(run) <= len(each.items)
        named = series is not None and each in series.named and not is_namesake
        stated = series is not None and stated_size(series, each) == len(each.items)
        worded = len({wording.worded_item(column, each) for column in run} - {None})
        worded = max(worded, _best_start(run, each)[1])
        return worded + len(run) * named, stated, each.id in USUAL, -abs(len(each.items) - len(run))

    likeliest = max(INSTRUMENTS.values(), key=hints)
    return likeliest if hints(likeliest)[0] >= 3 else None


def _best_start(run: list[Column], instrument: Instrument) -> tuple[int, int]:
    """Where the form starts by its cues, and how many agree, if that is too many for chance."""
    [(start, cues)] = wording.placed_cues(run, instrument).most_common(1) or [(0, 0)]
    return start, cues * (cues >= max(min(6, len(instrument.items) - 2), 4))


def _may_be_ours(layout: Layout, run: list[Column], series: Series | None) -> bool:
    """Headings that name nothing, as many as a form's items, and answers in its range."""
    if series and not series.neutral and sum(map(str.isalpha, series.stem)) > 1:
        return False
    cells = layout.table.pooled(run)
    if wording.are_worded(run):  # SDS, SAS and EPDS have four options, in words that we lack
        graded = [own for own in map(layout.table.values, run) if len(_usual(own)) <= 4]
        return len(graded) >= _FEWEST_UNKNOWN and len(_usual(sum(graded, Counter()))) > 2
    labels = {tick(cell).words for cell in _usual(cells) if tick(cell).code is None and cell[1:]}
    # A question that allows several ticks gives columns of 0 and 1, as no graded form does.
    is_binary = len(cells) == 2 and cells.total() >= 100
    return any(
        0 <= len(run) - len(each.required) <= (2 if len(run) > 20 else len(each.unscored))
        and len(_usual(cells)) <= len(each.answers)
        and (len(each.answers) == 2 or not is_binary)
        and (not labels or any(meanings(label, each) for label in labels))
        for each in INSTRUMENTS.values()
    )


def _usual(cells: Counter[str]) -> list[str]:
    return [c for c, n in cells.items() if 50 * n > cells.total() and not is_missing_code(c)]


def _as_items_of(
    layout: Layout, instrument: Instrument, run: list[Column], series: Series | None
) -> Doubt:
    worded = [(n, column) for column in run if (n := wording.worded_item(column, instrument))]
    numbered = series.numbered if series and len(worded) < 3 else worded
    counts, size = Counter(number for number, _ in numbered), len(instrument.items)
    marked, columns = run, "COLUMNS"
    start, cues = _best_start(run, instrument)
    if series and is_other_edition(series, instrument):
        cause = Message("file.cause.edition")
    elif cues > len(worded) and 0 <= start <= len(run) - size:
        cause, columns = Message("file.cause.cues", count=cues), span(run[start : start + size])
    elif odd := [c for n, c in numbered if counts[n] > 1 or n not in instrument.items]:
        cause = Message("file.cause.repeated", columns=listed(odd), size=size)
    elif counts and (absent := sorted(set(instrument.required) - counts.keys())):
        cause = Message("file.cause.absent", items=listed(absent))
        if numbered is worded:  # which leaves only the other columns to be placed
            items = dict(worded)
            columns = ",".join(items[n].letter if n in items else "?" for n in instrument.items)
            if spare := [column for column in run if column not in items.values()]:
                layout.add_form(FormColumns(instrument, items, Origin.WORDING))
                marked = spare
    else:
        cause = Message("file.cause.unclear")
    about = {"columns": span(marked), "run": span(run), "name": instrument.name, "cause": cause}
    return Doubt(marked, Message("file.unmatched", option=f"{instrument.id}={columns}", **about))


def check_not_transposed(layout: Layout) -> None:
    """With people across the top, they could pass for a form's items."""
    table, known = layout.table, INSTRUMENTS.values()
    if [*layout.roles.values()].count(TICKS) < 2 or len(table.rows) > _MOST_ITEMS:
        return
    for column in having(table.columns[:2], None, Heading.PROMPT):
        once = (cell for cell, count in table.values(column).items() if count == 1)
        cells = [Column(place, cell) for place, cell in enumerate(once)]
        series = [own for own in numbered_series(cells, set(cells)) if own.columns[4:]]
        for each in sorted(known, key=lambda each: each.id not in USUAL):
            worded = {wording.worded_item(cell, each) for cell in cells} - {None}
            if len(worded) >= 5 or any(each in own.named for own in series):
                raise UserError(Message("file.transposed", column=column, name=each.name))
