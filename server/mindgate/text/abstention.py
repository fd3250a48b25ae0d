"""The rules that find, with no model, that a text cannot support an estimate."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import regex

from mindgate.core.messages import Message
from mindgate.text.answer import Answer
from mindgate.text.readability import is_mostly_chinese

# Lengths count Chinese characters, outside stock replies.
MIN_CHARACTERS = 15
MIN_FRESH_SHARE = 0.4  # of runs of characters: those that have not come before
_RUN = 4

_STOCK_REPLIES = """
    不知道 不清楚 不太清楚 不记得 不确定 不晓得 不了解 不懂 不会 不好说 说不上来
    想不起来 想不到 忘记 忘 不想说 不想回答 不告诉你 无可奉告 保密 跳过 同上 略 测试
    没什么 没想过 没意见 没感觉 没事 没啥 没有 没 暂无 无 可说 好说 想说 特别
    无所谓 随便 还好 还行 还可以 可以 都行 一般般 一般 就那样 差不多 正常 挺好
    好像 应该 暂时 好 是 否 有 对 不 我 也 都 真 的 了 吧 啊 呀 呢 嗯 呃 额 哦
"""
# Longest first and atomic, so that no answer makes the match backtrack.
_STOCK = regex.compile(r"(?>\L<replies>)++", replies=_STOCK_REPLIES.split())
_END = regex.compile("[。！？；]+")
_NOT_HAN = regex.compile(r"\P{Han}+")


class AbstentionReason(IntEnum):
    TOO_SHORT = 1
    NOT_CHINESE = 2
    BOILERPLATE = 3
    REPETITIVE = 4
    # These need the model.
    OUT_OF_SCOPE = 5
    RISK_DISCLOSED = 6


@dataclass(frozen=True)
class Abstention:
    reason: AbstentionReason
    message: Message


def abstain(answers: Sequence[Answer]) -> Abstention | None:
    # By sentence, so that one message gives what its sentences give as answers.
    sentences = (sentence for answer in answers for sentence in _END.split(answer.text))
    chinese = [text for sentence in sentences if (text := _NOT_HAN.sub("", sentence))]
    if not is_mostly_chinese("".join([answer.text for answer in answers])):
        return Abstention(AbstentionReason.NOT_CHINESE, Message("abstention.not_chinese"))

    informative = [text for text in chinese if not _STOCK.fullmatch(text)]
    said = "".join(informative)
    if len(said) < MIN_CHARACTERS and 2 * len(informative) < len(chinese):
        return Abstention(AbstentionReason.BOILERPLATE, Message("abstention.boilerplate"))

    if _is_repetitive(said):
        return Abstention(AbstentionReason.REPETITIVE, Message("abstention.repetitive"))

    if len(said) < MIN_CHARACTERS:
        too_short = Message("abstention.too_short", least=MIN_CHARACTERS, said=len(said))
        return Abstention(AbstentionReason.TOO_SHORT, too_short)
    return None


def _is_repetitive(said: str) -> bool:
    runs = len(said) - _RUN + 1
    # In most text, the first half alone has enough fresh runs.
    return all(
        len({said[start : start + _RUN] for start in range(read)}) < MIN_FRESH_SHARE * runs
        for read in (runs // 2, runs)
    )
