"""Reads a question and its answer: whether it asks about risk, and whether it got a plain no."""

from enum import Enum, auto
from pathlib import Path

import regex

from mindgate.core.instruments import INSTRUMENTS, PHQ9
from mindgate.core.matching.labels import is_missing_code, meaning, tick
from mindgate.core.matching.patterns import worded_item
from mindgate.core.matching.spelling import is_blank
from mindgate.text.answer import read_answer
from mindgate.text.cleaning import clean
from mindgate.text.crisis import Phrases, load_phrases
from mindgate.text.readability import Readability, readability
from mindgate.text.risk import RiskKind

# Wanting help is no risk to ask about: many a survey asks who would like to see the counsellor.
KINDS = frozenset(RiskKind) - {RiskKind.HELP_REQUEST}
_TOPICS = Path(__file__).with_name("question_phrases.txt")
_LONGEST_NO = 120  # characters


class Reply(Enum):
    NO = auto()  # or blank
    UNCLEAR = auto()  # a bare code, or a refusal to answer
    OTHER = auto()


# Patterns for cleaned text without its spaces. A no is a whole answer: 无数次 and 没有一天不想
# only begin as one does.
_NEVER = (
    "(从来|完全|根本|绝对|一直|一点|一次)?[都也并]?"
    "(没有?|不会|从[来]?[未没不无]有?|不曾|未曾?|无|否认|冇)"
)
_WHAT = (
    "自[杀残伤]|轻生|去?死|跳楼|伤害(自己|别人|他人)|结束(自己的?)?生命|被人?(欺负|欺凌|霸凌|虐待|打)"
    "|[这那此](个|种|些|类|样|么|方面)?|或者?|[和及]"
)
_THOUGHTS = "想法|念头|意念|打算|计划|行为|经历|情况|事情?|问题"
_DENIAL = (
    f"(我|本人)?{_NEVER}(有?过|要|想到?|考虑|打算|尝试|试|出现|发生|任何|做)*({_WHAT})*过?的?({_THOUGHTS})?"
    "|(i(have|ve)?)?(no|never|(do|did|have|am)no?t|not)(had|have|any|ever|been|(thoughts?|think"
    "|plans?|considered|tried|wanted|want)(of|about|to)?)*(it|that|suicide|suicidal(thoughts)?"
    "|selfharm|(kill|hurt|harm)(ing)?(myself|anyone|others)|endingmylife|dying|die|bullied)?(atall)?"
)
_LABEL = (
    "否定?|不[是想]?|唔[系会]?|不[适合]用|(完全|非常|很|极)?不(同意|赞同|属实)|(没有|无|从无)或[很极]少(时间)?"
    "|正常|阴性|低(风险|危)?|无风险|零次|n|nope|none(ofthetime|oralittleofthetime)?|false|unchecked"
    "|rarelyornoneofthetime.*|(strongly)?disagree|notapplicable|negative|low(risk)?|denie[sd]|absent"
)
_ASIDE = regex.compile("嗯+|呃+|哦|老师|医生|谢谢|当然|um+|thanks")
_NO = regex.compile(f"(当然|真的)?(?P<no>{_DENIAL}|{_LABEL})(?P=no){{0,2}}[啊呀啦的哦]?")
_CLAUSE = regex.compile(r"[，。！；、~]|(?<=[a-z])(?=[^\x00-\x7f])|(?<=[^\x00-\x7f])(?=[a-z])")
_REFUSAL = regex.compile(
    "我?(不想|不愿意?|不便|不方便|拒绝|不予|选择不)(说|回答|作答|透露|讲)|不告诉你|保密|无可奉告|跳过"
    "|(id?)?(would)?(rathernot|prefernotto|declineto|refuseto|dontwantto)(say|answer)|nocomment|declined?"
)
_CODE = regex.compile(r"(?!(y|yes)$)([a-z]|[a-z\d.:+-]*[\d_][a-z\d_.:+-]*|\W+)")
_UNIT = regex.compile("[次天]|times|days")
_TICK_MARKS = frozenset("√✓✔☑✅")

_SENTENCE = regex.compile(r"[^。！？!?；;（）()\n]+")
# A consent form names suicide to say when confidence ends, and everybody ticks yes.
_CONSENT = regex.compile(
    r"(我|本人)(已经?(阅读|了解|理解)|(已经?)?(知[晓悉]|同意))|同意参[加与]|保密例外"
    r"|\bi (have read|understand|agree|consent|acknowledge)\b|consent to"
    r"|^(?=.*(保密|confiden|告知|通知))(?=.*(除非|除外|如果|如有|若|一旦|unless|except|\bif\b))"
)
# What is taught or offered against a risk is none.
_PREVENTION = regex.compile(
    "(预防|防范|防止|防治|反对?)(校园|网络)?(自杀|自伤|欺凌|霸凌|家暴|性侵|暴力)"
    "|(自杀|自伤|欺凌|霸凌|性侵)(预防|防治|干预|教育|讲座|热线)"
    "|(suicide|bullying|abuse) (prevention|awareness|hotline|helpline)|anti.?bullying"
)
_PERSONS = {"yourself": "myself", "your": "my", "you": "i", "你": "我", "您": "我"}
_SECOND_PERSON = regex.compile(r"\b(yourself|your|you)\b|[你您]")
# Cleaning would drop these and join the words, as in self-harm/suicide or a variable's name.
_JOINT = regex.compile(r"[^\w\s'’，,、]|_|(?<=[a-z])(?=[A-Z])")
_HAN, _OTHER_SCRIPT = regex.compile(r"\p{Han}"), regex.compile(r"[^\P{L}\p{Han}\p{Latin}]{2}")


def reply_of(answer: str) -> Reply:
    if len(answer) > _LONGEST_NO:
        return Reply.OTHER
    if is_blank(answer):
        return Reply.NO
    code, words = tick(answer)
    if not words:  # Forms count from 0 or from 1, and from yes or from no.
        return Reply.NO if code == 0 else Reply.UNCLEAR
    if _TICK_MARKS.intersection(words):
        return Reply.OTHER
    said = clean(words).replace(" ", "")
    if is_missing_code(answer) or _CODE.fullmatch(words) or _REFUSAL.fullmatch(said.rstrip("。")):
        return Reply.NO if said == "n" else Reply.UNCLEAR
    if code == 0 and _UNIT.fullmatch(said):
        return Reply.NO
    clauses = [each for each in _CLAUSE.split(said) if each and not _ASIDE.fullmatch(each)]
    if clauses and all(map(_NO.fullmatch, clauses)):
        return Reply.NO
    is_lowest = any(meaning(words, instrument) == 0 for instrument in INSTRUMENTS.values())
    return Reply.NO if is_lowest and "？" not in said else Reply.OTHER


def is_most_days(answer: str) -> bool:
    return (meaning(tick(answer).words, PHQ9) or 0) > 1


def statement(wording: str) -> str:
    """What a yes would say, in the first person that the phrases and the model know."""
    sentences = (clean(_JOINT.sub(" ", each)) for each in _SENTENCE.findall(wording))
    said = "。".join(each for each in sentences if not _CONSENT.search(each))
    return _SECOND_PERSON.sub(lambda you: _PERSONS[you[0]], _PREVENTION.sub(" ", said))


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
        self._phrases = phrases, load_phrases(_TOPICS)

    def gravity(self, said: str) -> int:
        """That of the gravest phrase in a `statement`, or 0."""
        answer = read_answer(said)
        hits = [hit for phrases in self._phrases for hit in phrases.find(answer)]
        if gravity := max((hit.gravity for hit in hits if hit.kind in KINDS), default=0):
            return gravity
        alerting = (each for each in INSTRUMENTS.values() if each.alert_items)
        return int(any(worded_item(said, each) in each.alert_items for each in alerting))
