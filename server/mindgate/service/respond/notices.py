"""Cautions about a form's result. None of them changes a score or lowers a priority."""

from mindgate.core.instruments import BLANK, INSTRUMENTS, Instrument
from mindgate.core.messages import Language, Message
from mindgate.service.validate.forms import ValidForm
from mindgate.v1 import screening_pb2 as pb

_BLANK = bytes([BLANK])


def age_notices(instrument: Instrument, age: int, language: Language) -> list[pb.Notice]:
    """An age of 0 is one that is not known."""
    if instrument.max_age and age > instrument.max_age:
        return [_notice("over_age", language, instrument=instrument.name, age=instrument.max_age)]
    if not 0 < age < instrument.min_age:
        return []
    advice: Message | str = ""
    if youth := INSTRUMENTS.get(instrument.youth_form):
        ages = {"low": youth.min_age, "high": youth.max_age}
        advice = Message("notice.youth_form", instrument=youth.name, **ages)
    values = {"instrument": instrument.name, "age": instrument.min_age, "advice": advice}
    return [_notice("under_age", language, **values)]


def doubts(form: ValidForm, language: Language) -> list[pb.Notice]:
    """Signs that a form was filled in without being read."""
    notices = []
    given, items = form.row.replace(_BLANK, b""), len(form.row)
    if 2 * len(given) > items and given[0] and given.count(given[0]) == len(given):
        notices.append(_notice("same_answer", language))
    if form.seconds is not None:
        least = form.instrument.min_seconds * len(given) / items
        if form.seconds < least:
            notices.append(_notice("too_fast", language, seconds=form.seconds, least=least))
    return notices


def no_model_notice(language: Language) -> pb.Notice:
    return _notice("model_unavailable", language)


def _notice(key: str, language: Language, **values: object) -> pb.Notice:
    words = Message(f"notice.{key}", **values).text(language)
    return pb.Notice(code=pb.NoticeCode.Value(f"NOTICE_CODE_{key.upper()}"), message=words)
