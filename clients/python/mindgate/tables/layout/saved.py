"""A layout as a TOML file, for its owner to read, edit and use again."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from mindgate.core.errors import UserError
from mindgate.core.instruments import INSTRUMENTS
from mindgate.core.matching.spelling import fold
from mindgate.core.messages import Language, Message
from mindgate.tables.cells import has_speech
from mindgate.tables.headings import invites_words
from mindgate.tables.layout.contents import SHORTEST_RUN, TICKS, column_contents
from mindgate.tables.layout.edits import edit
from mindgate.tables.layout.long_format import widened
from mindgate.tables.layout.model import Doubt, FormColumns, Layout, Origin, Role
from mindgate.tables.options import LAYOUT_FORMAT, SAVED, Only, TableOptions, load_layout
from mindgate.tables.table import Column, Table, span

_KEYS = dict.fromkeys(("column", "heading", "question", "role", "form", "time"), str)


def write_layout(layout: Layout, path: Path, language: Language) -> None:
    """It holds headings, and nobody's answers."""

    def comment(message: Message) -> list[str]:
        lines = message.text(language).splitlines()
        return ["# " + "".join(filter(str.isprintable, line)) for line in lines]

    settings = {name: getattr(layout.options, name) for name in SAVED}
    lines = comment(Message("file.layout.about"))
    lines += _pairs({"format": LAYOUT_FORMAT, **settings, "row_per_item": layout.row_per_item})
    lines += ["", "columns = ["]
    items, doubts = layout.items(), {each.columns[0]: each.why for each in layout.doubts}
    for column in layout.table.columns:
        role, source = layout.roles[column]
        entry: dict[str, object] = {"column": column.letter, "role": role}
        if column in items:
            form, item = items[column]
            entry |= {"form": form.instrument.id, "item": item, "time": form.label}
        entry |= {"heading": column.heading, "question": column.question}
        lines += [f"  {line}" for line in comment(doubts[column])] if column in doubts else []
        why = "file.layout.settle" if role is Role.IN_DOUBT else f"report.source.{source}"
        lines.append(f"  {{ {', '.join(_pairs(entry))} }},  {comment(Message(why))[0]}")
    lines += ["]", "", *comment(Message("file.layout.merge")), "[merge]"]
    lines += [f"{_toml(name)} = {_toml(others)}" for name, others in layout.merge.items()]
    if path.suffix.lower() != ".toml":
        raise UserError(Message("file.layout.suffix"))
    try:
        path.write_text("\n".join([*lines, ""]), "utf-8", errors="replace")
    except OSError as error:
        raise UserError(Message("score.cannot_write", path=path, reason=error.strerror)) from None


def _pairs(values: dict[str, Any]) -> list[str]:
    return [f"{key} = {_toml(value)}" for key, value in values.items() if value]


def _toml(value: object) -> str:
    """JSON's strings, numbers and lists are TOML's, but for one character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def reuse(path: Path, table: Table, options: TableOptions, only: Only | None) -> Layout:
    saved = load_layout(path)
    wide = widened(table, options) if saved.get("row_per_item") else None
    layout = Layout(table := wide or table, options, bool(wide))
    _apply(layout, saved)
    # An empty column is saved as words, and may since have been filled with a form's answers.
    contents, words = column_contents(table), layout.having(Role.WORDS, Role.INTERVIEW)
    ticks = [c for c in words if contents[c] == TICKS and not has_speech(table.values(c))]
    if len(ticks) < SHORTEST_RUN:  # as in a few answers of an interview, or a box for comments
        ticks = [c for c in ticks if layout.roles[c][0] is Role.WORDS and not invites_words(c)]
    layout.assign(ticks, Role.IN_DOUBT, Origin.CELLS)
    edit(layout, only)
    if marked := layout.having(Role.IN_DOUBT):
        layout.doubts.append(Doubt(marked, Message("file.layout.marked", columns=span(marked))))
    return layout


def _apply(layout: Layout, saved: dict[str, Any]) -> None:
    path, columns, entries = layout.options.layout, layout.table.columns, saved["columns"]

    def refusal(key: str, /, **values: object) -> UserError:
        return UserError(Message(f"file.layout.{key}", path=path, **values))

    forms: defaultdict[tuple[str, str], dict[int, Column]] = defaultdict(dict)
    for column, entry in zip(columns, entries, strict=False):
        for key, value in entry.items() if isinstance(entry, dict) else [("columns", None)]:
            if type(value) is not (int if key == "item" else _KEYS.get(key)):
                raise refusal("key", key=f"{key} ({column.letter})")
        now = fold(column.heading), fold(column.question)
        if (then := (fold(entry.get("heading", "")), fold(entry.get("question", "")))) != now:
            raise refusal("other_heading", column=column, heading=then[then[0] == now[0]])
        if entry.get("role") not in list(Role):
            raise refusal("role", column=column, roles=", ".join(Role))
        layout.assign([column], Role(entry["role"]), Origin.LAYOUT)
        if entry["role"] == Role.ITEM:
            if (instrument := INSTRUMENTS.get(entry.get("form"))) is None:
                raise refusal("form", column=column, forms=", ".join(INSTRUMENTS))
            items = forms[instrument.id, entry.get("time", "")]
            if entry.get("item") not in instrument.items.keys() - items:
                raise refusal("item", column=column, size=len(instrument.items))
            items[entry["item"]] = column
    if len(columns) != len(entries):
        raise refusal("other_width", now=len(columns), then=len(entries))
    layout.questionnaires = [
        FormColumns(INSTRUMENTS[name], items, Origin.LAYOUT, label)
        for (name, label), items in forms.items()
    ]
    for name, others in saved.get("merge", {}).items():
        if not (isinstance(others, list) and all(isinstance(each, str) for each in others)):
            raise refusal("key", key=f"merge.{name}")
        layout.merge[name] = others
