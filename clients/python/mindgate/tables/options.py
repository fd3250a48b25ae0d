"""What a user can say about a table, declared once for every command that reads one."""

# ruff: noqa: RUF009 - `option` gives a dataclass field

import inspect
import tomllib
from collections.abc import Callable
from dataclasses import Field, dataclass, field, fields, replace
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, ClassVar

import typer

from mindgate.core.errors import UserError
from mindgate.core.messages import Message

LAYOUT_FORMAT = 1
# The options that a layout keeps. The others only give columns their roles, which it holds.
_TEXTS = "sheet encoding coding numbers labels missing gender_codes education_codes person group"
SAVED = dict.fromkeys(_TEXTS.split(), str) | {
    "header_row": int,
    "dass42": bool,
    "row_per_person": bool,
}
_LAYOUT_KEYS = SAVED | {"format": int, "row_per_item": bool, "columns": list, "merge": dict}


class Only(StrEnum):
    """All that is to be read, if not everything."""

    DASS21 = "dass21"
    TEXT = "text"


class Panel(StrEnum):
    """The headings in `--help`."""

    ANY = "Any table"
    FORMS = "Questionnaires"
    TEXT = "Free text"
    LAYOUT = "Layout"
    REPORT = "Report"


def option(panel: Panel, text: str, metavar: str | None = None) -> Any:
    """A field that is also an option of the same name. One that takes no value is a flag."""
    about = {"help": text, "metavar": metavar, "rich_help_panel": panel, "show_default": False}
    return field(default=None if metavar else False, metadata=about)


@dataclass(frozen=True)
class TableOptions:
    reads_totals: ClassVar[bool] = False  # as training does, and scoring cannot
    sheet: str | None = option(Panel.ANY, "The sheet of a workbook to read.", "NAME")
    header_row: int | None = option(Panel.ANY, "The row of headings.", "N")
    encoding: str | None = option(Panel.ANY, "The text's encoding: gbk, big5.", "NAME")
    items: list[str] | None = option(Panel.FORMS, "A form's, in order: phq9=B:J.", "COLUMNS")
    not_items: str | None = option(Panel.FORMS, "Tick boxes that are not to be scored.", "COLUMNS")
    dass42: bool = option(Panel.FORMS, "Score only the 21 items of DASS-21 in a DASS-42.")
    coding: str | None = option(Panel.FORMS, "How answers are numbered, or phq9=1-4.", "0-3|1-4")
    numbers: str | None = option(Panel.FORMS, "Which way they run: sds=points.", "PAIRS")
    labels: str | None = option(Panel.FORMS, "What labels mean: Rarely=1,Mostly=3.", "PAIRS")
    missing: str | None = option(Panel.FORMS, "What else means no answer: 0,7,Unsure.", "CODES")
    gender_codes: str | None = option(Panel.FORMS, "What codes mean: 1=male,2=female.", "PAIRS")
    education_codes: str | None = option(Panel.FORMS, "Likewise: 1=high_school.", "PAIRS")
    answers: str | None = option(Panel.TEXT, "The interview, by heading or letter: C:H.", "COLUMNS")
    person: str | None = option(Panel.TEXT, "What one person's rows have in common.", "COLUMNS")
    row_per_person: bool = option(Panel.TEXT, "Never gather rows.")
    group: str | None = option(Panel.REPORT, "The class or ward, if not obvious.", "COLUMNS")
    layout: Path | None = option(Panel.LAYOUT, "Read the columns' roles from this file.", "FILE")
    write_layout: Path | None = option(Panel.LAYOUT, "Save the columns' roles as .toml.", "FILE")


DEFAULTS = TableOptions()


def load_layout(path: Path) -> dict[str, Any]:
    try:
        saved = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise UserError(Message("file.cannot_read", path=path, reason=error.strerror)) from None
    except ValueError as error:
        raise UserError(Message("file.layout.syntax", path=path, reason=error)) from None
    if saved.get("format") != LAYOUT_FORMAT:
        raise UserError(Message("file.layout.format", path=path, format=LAYOUT_FORMAT))
    for key, value in {"columns": None, **saved}.items():
        if type(value) is not _LAYOUT_KEYS.get(key):
            raise UserError(Message("file.layout.key", path=path, key=key))
    return saved


def with_saved(options: TableOptions) -> TableOptions:
    """With the layout's own, where the command line has none."""
    saved = load_layout(options.layout) if options.layout else {}
    if options.person or options.row_per_person:  # either one overrules both
        saved |= {"person": None, "row_per_person": False}
    return replace(options, **{k: getattr(options, k) or saved[k] for k in saved.keys() & SAVED})


def with_table_options(*panels: Panel) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Show a command's `table` parameter, a `TableOptions` or a subclass, as one option a field.

    Those of `Panel.ANY` are always offered, and a layout beside any other.
    Python callers still pass `table` itself.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        parameters = dict(inspect.signature(command).parameters)
        kind = parameters.pop("table").annotation
        shown_panels = (Panel.ANY, *panels, Panel.LAYOUT if panels else None)
        offered = [_offer(f) for f in fields(kind) if f.metadata["rich_help_panel"] in shown_panels]

        @wraps(command)
        def run(*arguments: Any, **keywords: Any) -> None:
            given = {p.name: keywords.pop(p.name) for p in offered if p.name in keywords}
            command(*arguments, **{"table": kind(**given), **keywords})

        shown = [*parameters.values(), *offered]
        run.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in shown}
        return run

    return decorate


def _offer(each: Field[Any]) -> inspect.Parameter:
    flag = typer.Option(f"--{each.name.replace('_', '-')}", **each.metadata)
    declared = Annotated[each.type, flag]  # type: ignore[name-defined]
    keyword = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(each.name, keyword, default=each.default, annotation=declared)
