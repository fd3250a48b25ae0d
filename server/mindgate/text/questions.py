"""Reads a question and its answer: whether it asks about risk, and whether it got a plain no."""

import tomllib
from enum import Enum, auto
from pathlib import Path

import regex

from mindgate.core.instruments import DASS21, INSTRUMENTS, PHQ9
from mindgate.core.matching.labels import is_missing_code, meaning, tick
from mindgate.core.matching.patterns import patterns, worded_item
from mindgate.core.matching.spelling import is_blank
from mindgate.text.answer import read_answer
from mindgate.text.cleaning import clean
from mindgate.text.crisis import Phrases, load_phrases
from mindgate.text.readability import Readability, readability
from mindgate.text.risk import RiskKind

# Wanting help is no risk to ask about: many a survey asks who would like to see the counsellor.
KINDS = frozenset(RiskKind) - {RiskKind.HELP_REQUEST}
_LONGEST_NO, _LONGEST_NOTICE = 120, 400  # characters


class Reply(Enum):
    NO = auto()  # or blank
    UNCLEAR = auto()  # a bare code, or a refusal to answer
    OTHER = auto()


def _read_patterns() -> dict[str, regex.Pattern[str]]:
    found: dict[str, str] = {}
    text = Path(__file__).with_name("question_patterns.toml").read_text("utf-8")
    for name, choices in (pair for each in tomllib.loads(text).values() for pair in each.items()):
        found[name] = regex.sub(r"\{([a-z_]+)\}", lambda m: found[m[1]], f"({'|'.join(choices)})")
    return {name: regex.compile(pattern) for name, pattern in found.items()}


_PATTERNS = _read_patterns()
_NO = regex.compile(f"(?P<no>{_PATTERNS['no'].pattern})(?P=no){{0,2}}[啊呀啦的哦呢哈]?")
_CODE = regex.compile(r"(?![ny]$)([a-z]{0,8}[-_.]?\d[\d_.:tz+-]*|([a-z]+_)?[a-z]|[^\w√✓✔☑✅👍☐]+)")
# A label may stand beside its translation, as in 否/No.
_CLAUSE = regex.compile(r"[,.。!;:、~()/]|(?<=[a-z])(?=\p{Han})|(?<=\p{Han}) ?(?=[a-z])")
_SENTENCE = regex.compile(r"[^。！？!?；;（）()\n]+?(?:[？?]|(?=[。！!；;（）()\n]|\. [A-Z]|$))")
# Cleaning would drop these and join the words, as in self-harm/suicide or a variable's name.
_JOINT = regex.compile(r"[^\w\s'’，,、？?]|_|(?<=[a-z])(?=[A-Z])")
_PERSONS = {"yourself": "myself", "your": "my", "you": "i", "你": "我", "您": "我"}
_SECOND_PERSON = regex.compile(r"\b(yourself|your|you)\b|[你您]")
_HAN, _OTHER_SCRIPT = regex.compile(r"\p{Han}"), regex.compile(r"[^\P{L}\p{Han}\p{Latin}]{2}")


def reply_of(answer: str) -> Reply:
    if len(answer) > _LONGEST_NO:
        return Reply.OTHER
    if is_blank(answer):
        return Reply.NO
    code, words = tick(answer)
    if not words:  # Forms count from 0 or from 1, and from yes or from no.
        return Reply.NO if code == 0 else Reply.UNCLEAR
    if is_missing_code(answer) or _CODE.fullmatch(words):
        return Reply.UNCLEAR
    said = [clean(each).replace(" ", "") for each in _CLAUSE.split(words)]
    said = [each for each in said if not _PATTERNS["aside"].fullmatch(each)]
    if said and all(map(_PATTERNS["refusal"].fullmatch, said)):
        return Reply.UNCLEAR
    is_no = words == "☐" or (said and all(map(_is_no, said))) or (code == 0 and _is_no(f"0{words}"))
    return Reply.NO if is_no else Reply.OTHER


def _is_no(clause: str) -> bool:
    lowest = (patterns(instrument).labels[1][0] for instrument in (PHQ9, DASS21))
    return bool(_NO.fullmatch(clause)) or (
        len(clause) > 1 and any(p.fullmatch(clause) for p in lowest)
    )


def is_most_days(answer: str) -> bool:
    return (meaning(tick(answer).words, PHQ9) or 0) > 1


def statement(wording: str) -> str:
    """What a yes would say, in the first person that the phrases and the model know."""
    asked = [clean(_JOINT.sub(" ", each)) for each in _SENTENCE.findall(wording)]
    if _PATTERNS["preamble"].search(" ".join(asked)):
        return ""
    kept = (s for s in asked if len(s) > _LONGEST_NOTICE or not _PATTERNS["notice"].search(s))
    said = _PATTERNS["prevention"].sub(" ", "。".join(each.rstrip("？") for each in kept))
    return _SECOND_PERSON.sub(lambda you: _PERSONS[you[0]], said)


def needs_model(wording: str) -> bool:
    """Wording in Latin letters is judged by the phrases alone."""
    return bool(_HAN.search(wording))


def wording_readability(wording: str) -> Readability:
    found = readability(wording)
    is_english = found is Readability.FOREIGN and not _OTHER_SCRIPT.search(wording)
    return Readability.READABLE if is_english else found


class Topics:
    """Finds a risk in a question by the phrases that raise a flag, and by a question's own."""

    def __init__(self, phrases: Phrases) -> None:
        self._phrases = phrases, load_phrases(Path(__file__).with_name("question_phrases.txt"))

    def gravity(self, said: str) -> int:
        """That of the gravest phrase in a `statement`, or 0."""
        answer = read_answer(said)
        hits = [hit for phrases in self._phrases for hit in phrases.find(answer)]
        if gravity := max((hit.gravity for hit in hits if hit.kind in KINDS), default=0):
            return gravity
        alerting = (each for each in INSTRUMENTS.values() if each.alert_items)
        return int(any(worded_item(said, each) in each.alert_items for each in alerting))
