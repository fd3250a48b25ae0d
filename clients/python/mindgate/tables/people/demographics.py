"""Reads age, gender and education. No score rests on them, so an unclear one counts as absent."""

import re
from collections.abc import Callable, Mapping
from typing import TypeVar

from mindgate.client import Education, Gender
from mindgate.core.errors import UserError
from mindgate.core.limits import MAX_AGE, MIN_AGE
from mindgate.core.matching.spelling import fold
from mindgate.core.messages import Message
from mindgate.tables.cells import code_spelling
from mindgate.tables.layout.model import Layout, Role
from mindgate.tables.table import Row, listed

T = TypeVar("T")
Word = TypeVar("Word", bound=str)

_AGE = re.compile(r"([0-9]{1,3}(\.[0-9]+)?(e\+?0*[0-2])?) ?(周?岁|years?( old)?|yrs?)?")
_GENDERS: dict[Gender, str] = {
    "male": "male|m|man|boy|男[性生]?",
    "female": "female|f|woman|girl|女[性生]?",
    "other": "other|non.?binary|其[他它]",
}
_EDUCATIONS: dict[Education, str] = {
    "less_than_high_school": (
        "less than high school|(primary|elementary|middle)( school)?|(小学|初中)(及以下)?|高中以下"
    ),
    "high_school": "high school( diploma)?|高中|中专|职高|高中[/或、]中专",
    "university": "(university|college|bachelor'?s?)( degree)?|大学|(大学)?[本专]科|大专",
    "graduate": (
        "((post)?graduate|master'?s?|doctoral)( degree)?|phd|doctorate"
        "|(硕士|博士|(硕士|博士)?研究生)(及以上)?"
    ),
}


class Demographics:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._table, options = layout, layout.table, layout.options
        self.notices: list[Message] = []
        advice = Message("file.age_advice", low=MIN_AGE, high=MAX_AGE)
        self._age = self._read(Role.AGE, _age, advice)
        self._gender = self._read_words(Role.GENDER, _GENDERS, options.gender_codes)
        self._education = self._read_words(Role.EDUCATION, _EDUCATIONS, options.education_codes)
        # 女 in GBK is valid UTF-8 too, so no detector can tell if a file has no other Chinese.
        garbled = "女".encode("gbk").decode()
        if any(garbled in self._table.values(column) for column in layout.having(Role.GENDER)):
            raise UserError(Message("file.gbk_or_utf8"))

    def of(self, row: Row) -> tuple[int | None, Gender | None, Education | None]:
        return self._age(row), self._gender(row), self._education(row)

    def _read_words(
        self, role: Role, words: Mapping[Word, str], codes: str | None
    ) -> Callable[[Row], Word | None]:
        option = f"--{role}-codes"
        example = ",".join(f"{code}={word}" for code, word in enumerate(words, 1))
        coded: dict[str, Word] = {}
        for pair in filter(None, (codes or "").split(",")):
            code, _, meaning = pair.partition("=")
            if (word := _word(words, meaning)) is None:
                raise UserError(Message("file.pairs", option=option, example=example, pair=pair))
            coded[code_spelling(code)] = word
        advice = Message("file.code_advice", option=option, example=example)
        return self._read(role, lambda c: coded.get(code_spelling(c)) or _word(words, c), advice)

    def _read(
        self, role: Role, parse: Callable[[str], T | None], advice: Message
    ) -> Callable[[Row], T | None]:
        fact, columns = Message(f"file.fact.{role}"), self._layout.having(role)
        if len(columns) > 1:
            self.notices.append(Message("file.given_twice", columns=listed(columns), fact=fact))
        if len(columns) != 1:
            return lambda _: None
        column, rows = columns[0], self._table.rows
        cells = self._table.values(column)
        values = {cell: parse(cell) or parse(column.labels.get(cell, "")) for cell in cells}
        if unclear := [r.number for r in rows if not values.get(r.cells[column.position], True)]:
            about = {"column": column, "fact": fact, "rows": listed(unclear, 3), "advice": advice}
            self.notices.append(Message("file.unclear", **about))
        return lambda row: values.get(row.cells[column.position])


def _age(cell: str) -> int | None:
    match = _AGE.fullmatch(fold(cell).replace(",", "."))
    years = int(float(match[1])) if match else 0
    return years if MIN_AGE <= years <= MAX_AGE else None


def _word(words: Mapping[Word, str], cell: str) -> Word | None:
    text = re.sub(r"^[a-z\d][.、] ?(?=.)|[.。]$", "", fold(cell)).replace("_", " ")
    return next((word for word, pattern in words.items() if re.fullmatch(pattern, text)), None)
