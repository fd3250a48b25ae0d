"""Describes the rules that turn text into the model's input, for the digest in stored weights.

Weights trained under other rules are refused. Tables and patterns go into the digest as they are.
Code goes in as its output for sample text, so that rewriting it changes nothing unless it behaves
differently.
"""

import json
from itertools import product

from mindgate.text import cleaning, somatic, windows, words
from mindgate.text.answer import read_answer
from mindgate.text.rows import VOCABULARY

_ODD_CHARACTERS = "\t\n\xa0\u3000\u200b\u3164\ufe0f😀ℹ‼ÉéİＡ㍿…㎎⑩〜\uf900⼀𠮷"
_SPELT = ["insomnia", "unwell at 3.5", "t恤", "한국", "あ〇龘", "a" * 100, "a" * 101]
_HARD_TO_CUT = "研究生命起源结婚的和尚未结婚的杭研大厦"
_LONG = [
    "雨" * 95,
    "雨" * 200,
    _HARD_TO_CUT * 12,
    *(
        "雨" * 40 + first + "雨" * 20 + last + "雨" * 60
        for first, last in product("。，雨", repeat=2)
    ),
    "雨" * 54 + "。" + "雨" * 9 + "。" + "雨" * 55,  # two cuts as good as each other
]
_COMPLAINTS = ["镜头很晕", "没有失眠，头疼", "有没有失眠"]


def fingerprint() -> bytes:
    vocabulary = VOCABULARY.read_text("utf-8")
    # The vocabulary's single characters cover the common ones, in both scripts.
    characters = [*(token for token in vocabulary.split() if len(token) == 1), *_ODD_CHARACTERS]
    neighbours = map("".join, product("a1 .雨", repeat=4))
    described = [
        vocabulary,
        cleaning.rules(),
        windows.rules(),
        somatic.rules(),
        words.rules(),
        [*words.cut(_HARD_TO_CUT)],
        [*map(cleaning.clean, [*characters, *neighbours])],
        [windows.windows(read_answer(text)) for text in _SPELT + _LONG],
        [[found.kind for found in somatic.complaints(read_answer(text))] for text in _COMPLAINTS],
    ]
    return json.dumps(described, sort_keys=True).encode()
