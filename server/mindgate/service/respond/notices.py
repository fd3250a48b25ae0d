"""Cautions about a form's result. None of them changes a score or lowers a priority."""

from functools import cache

from mindgate.core.instruments import BLANK, INSTRUMENTS, SHIPPED, Instrument
from mindgate.core.limits import MAX_AGE
from mindgate.core.messages import Language, Message
from mindgate.service.validate.forms import ValidForm
from mindgate.v1 import screening_pb2 as pb

_BLANK = bytes([BLANK])
_FEWEST_ALIKE = 6  # items. On a shorter form, honest answers are often all the same.


def age_notices(instrument: Instrument, age: int, language: Language) -> list[pb.Notice]:
    """An age of 0 is one that is not known."""
    if instrument.max_age and age > instrument.max_age:
        return [_notice("over_age", language, instrument=instrument.name, age=instrument.max_age)]
    if not 0 < age < instrument.min_age:
        return []
    advice: Message | str = ""
    if youth := INSTRUMENTS.get(instrument.youth_form):
        ages = {"low": youth.min_age, "high": youth.max_age or MAX_AGE}
        advice = Message("notice.youth_form", instrument=youth.name, **ages)
    values = {"instrument": instrument.name, "age": instrument.min_age, "advice": advice}
    return [_notice("under_age", language, **values)]


def form_notices(form: ValidForm, language: Language) -> list[pb.Notice]:
    """Whose rules were used, and signs that a form was filled in without being read."""
    notices, (instrument, row, _, tallies) = [], form
    if instrument.site and instrument.id in SHIPPED:
        about = {"instrument": instrument.name, "site": instrument.site}
        notices.append(_notice("site_rules", language, **about))
    if not tallies and instrument.scales:
        return [_notice("held_by_longer_form", language, instrument=instrument.name)]
    given, items = row.replace(_BLANK, b""), len(instrument.required)
    is_same = 2 * len(given) > items and given.count(given[0]) == len(given)
    if is_same and items >= _FEWEST_ALIKE and _is_symptom(instrument, given[0]):
        notices.append(_notice("same_answer", language))
    if form.seconds is not None:
        least = instrument.min_seconds * len(given) / items
        if form.seconds < least:
            notices.append(_notice("too_fast", language, seconds=form.seconds, least=least))
    return notices


@cache
def _is_symptom(instrument: Instrument, byte: int) -> bool:
    """Whether an answer is more than the mildest, for any item."""
    labels = ((i, i.options.get(instrument.answers[byte])) for i in instrument.items.values())
    return any(label and label.points > item.span[0] for item, label in labels)


def no_model_notice(language: Language) -> pb.Notice:
    return _notice("model_unavailable", language)


def _notice(key: str, language: Language, **values: object) -> pb.Notice:
    words = Message(f"notice.{key}", **values).text(language)
    return pb.Notice(code=pb.NoticeCode.Value(f"NOTICE_CODE_{key.upper()}"), message=words)
