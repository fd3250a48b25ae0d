"""Reads a file of phrases. The head of crisis_phrases.txt describes the format."""

import unicodedata
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

import regex

from mindgate.core.errors import UserError
from mindgate.text.cleaning import clean
from mindgate.text.risk import MAX_GRAVITY, RiskKind

# In a choice, each mark is one character that cleaned text cannot hold.
GAP, LONG_GAP, CLAUSE_END = "*", "_", "$"
NUMBER = 0xF0000  # {N+} is the private-use character N places after this one
_MAX_GAPS = 2
_KINDS = dict(zip(("suicide", "harm", "help", "threat"), RiskKind, strict=True))
_HEADING = regex.compile(rf"[\[【] *({'|'.join(_KINDS)}) *([1-{MAX_GRAVITY}]) *[\]】]", regex.I)
_DEFINITION = regex.compile(r"\{(\w+)\} *= *(.*)")
_LIST = regex.compile(r"\{(\w+)\}")
_PIECE = r"[\p{L}\p{N} '’*$-]|\{[0-9]{1,4}\+\}|\{\w+\}"
_LINE = regex.compile(rf"(?:{_PIECE}|\((?:{_PIECE}|\|)*+\))++")
_SLOT = regex.compile(r"\((.*?)\)|(\{\w+\})")
_MARK = regex.compile(r"(\*\*?|\$|\{[0-9]+\+\})")
_TWO_PHRASES = regex.compile(r"\p{Han} +\p{Han}")
_WELL_FORMED = regex.compile(rf"w(?:\*w){{0,{_MAX_GAPS}}}\$?")


class Role(Enum):
    """What a line does, by the mark at its start."""

    FLAGS = ""
    HARMLESS = "!"
    RAISES = "+"
    LOWERS = "-"


@dataclass(frozen=True, eq=False)
class Phrase:
    slots: tuple[tuple[str, ...], ...]  # one choice from each, in order, spells the phrase
    role: Role
    kind: RiskKind
    gravity: int
    under_heading: bool


def read_phrases(path: Path) -> list[Phrase]:
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except OSError as error:
        raise UserError(f"The phrase file {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(f"The phrase file {path} is not UTF-8. Save it as UTF-8.") from None
    phrases, lists = list[Phrase](), dict[str, tuple[str, ...]]()
    section = RiskKind.SUICIDE_OR_SELF_HARM, 2, False
    for number, typed in enumerate(lines, 1):
        # A Chinese keyboard types the marks full-width.
        line = unicodedata.normalize("NFKC", typed).partition("#")[0].strip()
        try:
            if line.startswith(("[", "【")):
                section = *_section(line), True
            elif defined := _DEFINITION.fullmatch(line):
                name, choices = defined.groups()
                _check_marks(f"({choices})")
                lists[name] = lists.get(name, ()) + _choices(choices, lists)
            elif line:
                role = Role(line[0] if line[0] in "!+-" else "")
                phrases.append(Phrase(_slots(line[len(role.value) :], lists), role, *section))
        except ValueError as error:
            raise UserError(f"{path}, line {number}: {error}") from None
    return phrases


def _section(line: str) -> tuple[RiskKind, int]:
    if not (heading := _HEADING.fullmatch(line)):
        raise ValueError(
            f"a heading is a kind ({', '.join(_KINDS)}) and a gravity from 1 to {MAX_GRAVITY}, "
            "such as [harm 2]."
        )
    return _KINDS[heading[1].lower()], int(heading[2])


def _check_marks(line: str) -> None:
    if not _LINE.fullmatch(line) or _TWO_PHRASES.search(line):
        raise ValueError(
            "write one phrase a line, with no punctuation, emoji or space between Chinese "
            "characters, and choices as (one|other), not nested."
        )


def _slots(line: str, lists: dict[str, tuple[str, ...]]) -> tuple[tuple[str, ...], ...]:
    _check_marks(line)
    slots = tuple(_choices(part, lists) for part in _SLOT.split(line) if part)
    # Checking each spelling could take millions of steps, so only their shapes are checked.
    shapes = {""}
    for slot in slots:
        endings = set(map(_shape, slot))
        shapes = {(shape + end).replace("ww", "w") for shape in shapes for end in endings}
        if not all(_WELL_FORMED.fullmatch(shape, partial=True) for shape in shapes):
            break
    if "" in shapes:
        raise ValueError("the phrase is empty, or all of it is optional.")
    if not all(map(_WELL_FORMED.fullmatch, shapes)):
        raise ValueError(
            f"a phrase may have {_MAX_GAPS} of * or **, each between two words, and $ at its end."
        )
    return slots


def _shape(choice: str) -> str:
    """With w for each stretch of words, and * for either gap."""
    return "w" if choice.isalnum() else regex.sub(r"[^*$]+", "w", choice.replace(LONG_GAP, GAP))


def _choices(typed: str, lists: dict[str, tuple[str, ...]]) -> tuple[str, ...]:
    choices: list[str] = []
    for choice in typed.split("|"):
        if not (named := _LIST.search(choice)):
            choices.append("".join(map(_spell, _MARK.split(choice))))
        elif named[0] != choice.strip():
            raise ValueError(f"in a choice, {named[0]} must stand alone.")
        elif named[1] not in lists:
            raise ValueError(f"no line above says what {named[0]} is.")
        else:
            choices += lists[named[1]]
    return tuple(choices)


def _spell(typed: str) -> str:
    if typed.startswith("{"):
        return chr(NUMBER + int(typed[1:-2]))
    marks = {"*": GAP, "**": LONG_GAP, "$": CLAUSE_END}
    return marks.get(typed) or clean(typed).replace(" ", "")
