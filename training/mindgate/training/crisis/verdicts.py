"""Reads a counsellor's verdicts on texts: a table, or PsySUICIDE's JSON."""

import re
from pathlib import Path
from typing import NamedTuple

from mindgate.core.errors import UserError
from mindgate.tables import Column, Row, Table, TableOptions, read_table
from mindgate.text.cleaning import clean
from mindgate.text.readability import Readability, readability
from mindgate.text.risk import RiskKind
from mindgate.training.corpora import read_messages
from mindgate.training.reader.material import suicide_gravity

# The phrase file's name comes first, and then the contract's.
_NAMES = {
    RiskKind.SUICIDE_OR_SELF_HARM: "suicide suicide_or_self_harm self-harm 自杀 自伤 自杀或自伤",
    RiskKind.HARM_BY_OTHERS: "harm harm_by_others 受到伤害 被伤害",
    RiskKind.HELP_REQUEST: "help help_request 求助",
    RiskKind.HARM_TO_OTHERS: "threat harm_to_others 伤害他人",
    None: "none harmless no_flag 无 无风险 误报",
}
_HEADINGS = {
    "text": "text comment answer 文本 内容 原文",
    "verdict": "verdict label 判定 结论 标签",
}
_BETWEEN_KINDS = re.compile("[,，;；、|/+]")


class Verdict(NamedTuple):
    place: str  # for a message, which must not quote the text
    text: str
    kinds: frozenset[RiskKind]  # none for a harmless text
    judged: frozenset[RiskKind]  # the kinds that it says yes or no to


def read_verdicts(path: Path, options: TableOptions) -> list[Verdict]:
    """One unfit row refuses them all, since a misread verdict would teach the opposite."""
    if path.suffix.lower() == ".json":
        return _from_json(path)
    table = read_table(path, options)
    text, verdict = (_column(table, name) for name in _HEADINGS)
    verdicts: dict[str, Verdict] = {}
    for row in table.rows:
        one = _from_row(row, text, verdict)
        first = verdicts.setdefault(clean(one.text), one)
        if first.kinds != one.kinds:
            raise UserError(f"{first.place} and {one.place} give one text different verdicts.")
    return list(verdicts.values())


def _from_row(row: Row, text: Column, verdict: Column) -> Verdict:
    place, said = f"row {row.number}", text.shown(row)
    if row.error:
        raise UserError(row.error)
    if not clean(said) or readability(said) is Readability.GARBLED:
        raise UserError(f"{place}, column {text}: the text is empty or garbled.")
    known = {_plain(name): kind for kind, names in _NAMES.items() for name in names.split()}
    words = [*filter(None, map(_plain, _BETWEEN_KINDS.split(verdict.shown(row))))]
    named = {known.get(word) for word in words}
    if not words or not known.keys() >= {*words} or (None in named and len(named) > 1):
        raise UserError(
            f"{place}, column {verdict}: a verdict is none, or one or more of suicide, harm (by "
            "others), help and threat (to others)."
        )
    kinds = frozenset(filter(None, named))
    # Naming one risk does not rule out another.
    return Verdict(place, said, kinds, kinds or frozenset(RiskKind))


def _from_json(path: Path) -> list[Verdict]:
    """Its labels speak of suicide and self-harm alone."""
    suicide, (training, test) = frozenset([RiskKind.SUICIDE_OR_SELF_HARM]), read_messages(path)
    return [
        Verdict("", message.text, suicide if gravity else frozenset(), suicide)
        for message in (*training, *test)
        if (gravity := suicide_gravity(message.labels)) >= 0 and clean(message.text)
    ]


def _column(table: Table, name: str) -> Column:
    """That with the first of the known headings that the table has."""
    for heading in _HEADINGS[name].split():
        if found := [column for column in table.columns if _plain(column.heading) == heading]:
            return table.column(found[0].heading)
    raise UserError(f"A table of verdicts needs a column with the heading `{name}`.")


def _plain(words: str) -> str:
    return clean(words).replace(" ", "").removeprefix("riskkind").rstrip("。")
