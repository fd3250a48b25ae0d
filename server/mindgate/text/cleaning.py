"""Folds the many ways of typing one text into a single spelling."""

import unicodedata

import regex
from opencc import OpenCC

# Pauses and emotional punctuation are kept; quotes, brackets and symbols are dropped.
_PUNCTUATION = dict(zip(",.!?;:~、。〜", "，。！？；：~、。~", strict=True))
# Variants that OpenCC misses in a lone character. It also wrongly turns 么 into 幺, undone here.
_VARIANTS = str.maketrans("著妳祂牠瞭藉覆彷揹幺", "着你他它了借复仿背么")
_CONVERTERS = {name: OpenCC(name) for name in ("tw2s", "hk2s", "t2s")}
_INVISIBLE_OR_EMOJI = regex.compile(r"[\p{Extended_Pictographic}\p{Default_Ignorable_Code_Point}]")
_HAN = regex.compile(r"\p{Han}")
_STRAY_SPACE = regex.compile(r"(?<![a-z0-9]) ++|(?<=[a-z0-9] ) ++| ++(?![a-z0-9])")
_DECIMAL_POINT = regex.compile(r"。(?<=\d。)(?=\d)")
_MAX_FOLDS = 1 << 15


class _Folds(dict[int, str]):
    """A table for `str.translate` that fills as characters are met."""

    def __missing__(self, code: int) -> str:
        if len(self) >= _MAX_FOLDS:
            self.clear()
        folded = self[code] = _fold(chr(code))
        return folded


_FOLDS = _Folds()


def clean(original: str) -> str:
    """Simplified script, half-width lower-case Latin, no emoji, and spaces only between words."""
    text = original.translate(_FOLDS)
    if " " in text:
        text = _STRAY_SPACE.sub("", text)
    return _DECIMAL_POINT.sub(".", text) if _DECIMAL_POINT.search(text) else text


def origins(original: str) -> list[int]:
    """For each character of `clean(original)`, the index in `original` that it came from."""
    folded = [_FOLDS[ord(character)] for character in original]
    indices = [index for index, piece in enumerate(folded) for _ in piece]
    stray = {i for match in _STRAY_SPACE.finditer("".join(folded)) for i in range(*match.span())}
    return [index for position, index in enumerate(indices) if position not in stray]


def rules() -> object:
    return _PUNCTUATION, _VARIANTS, [*_CONVERTERS], _INVISIBLE_OR_EMOJI.pattern


# One character at a time, so that spans map back and context cannot change a conversion.
def _fold(character: str) -> str:
    if character.isspace():
        return " "
    if _INVISIBLE_OR_EMOJI.match(character):
        return ""
    pieces = unicodedata.normalize("NFKD", character).lower()
    return unicodedata.normalize("NFC", "".join(map(_fold_plain, pieces)))


def _fold_plain(character: str) -> str:
    if _HAN.match(character):
        for converter in _CONVERTERS.values():
            character = converter.convert(character)
        return character.translate(_VARIANTS)
    return character if character.isalnum() else _PUNCTUATION.get(character, "")
