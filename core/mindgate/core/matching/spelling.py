"""One spelling for a heading, a question or an answer, however it was typed."""

import re
import unicodedata

# (空) and (跳过) are Wenjuanxing's marks for a question left empty and one skipped.
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "#null!", "<na>", "(空)", "(跳过)"}
_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufeff]")
_WHOLE_NUMBER = re.compile(r"(-?[0-9]{1,9})([.,]0{1,2}|\.0+)?")
# The traditional characters in the headings and labels that are looked for.
_SIMPLIFIED = str.maketrans(
    "難靜來乾暢動開過應顫醜將沒麼鬆讓憂鬱傷喪無礙潰產熱觸緣義時經總從適頗確為幾數會興樂緊張慮煩擔"
    "覺頭暈討厭氣壓懼聲說話專閱讀報電視敗飲眾體勞發現對們這個與於種樣級學號別齡歲間問題週絕極價"
    "驚嚥穩減慾較點爾區組編備註當擾處勁裡並況嗎"
    "劇務勝喫場夠實後復惱擠斷歡殺滿爲瑣積紙細緩繼續腳觀説識變軟運閲離顯"
    "裏嘗試東幫擺脫悶緒費單陣棄許虛寧願鮮記憶著關節髖僅臟祕瀉噁脹輕課還給習認結圖",
    "难静来干畅动开过应颤丑将没么松让忧郁伤丧无碍溃产热触缘义时经总从适颇确为几数会兴乐紧张虑烦担"
    "觉头晕讨厌气压惧声说话专阅读报电视败饮众体劳发现对们这个与于种样级学号别龄岁间问题周绝极价"
    "惊咽稳减欲较点尔区组编备注当扰处劲里并况吗"
    "剧务胜吃场够实后复恼挤断欢杀满为琐积纸细缓继续脚观说识变软运阅离显"
    "里尝试东帮摆脱闷绪费单阵弃许虚宁愿鲜记忆着关节髋仅脏秘泻恶胀轻课还给习认结图",
)


def fold(text: str) -> str:
    """Text without its case, full-width forms, invisible characters and spare spaces."""
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).replace("’", "'")
    return " ".join(text.casefold().split())


def simplify(text: str) -> str:
    text = fold(text)
    return text if text.isascii() else text.translate(_SIMPLIFIED)


def squeeze(text: str) -> str:
    """Only letters and digits, without accents: all that R, SPSS and Stata leave of a heading."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFD", simplify(text))))


def is_blank(cell: str) -> bool:
    return fold(cell) in _BLANKS


def whole_number(text: str) -> int | None:
    match = _WHOLE_NUMBER.fullmatch(fold(text))
    return int(match[1]) if match else None


def whole_characters(text: str) -> str:
    """JSON and Python can hold half of a surrogate pair, as when a sender cuts an emoji in two."""
    return text.encode(errors="replace").decode()
