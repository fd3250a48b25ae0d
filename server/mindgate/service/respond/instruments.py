"""The instruments, as a ListInstrumentsResponse."""

from functools import cache

from mindgate.core.instruments import INSTRUMENTS, Instrument, Scale
from mindgate.core.messages import Language
from mindgate.v1 import screening_pb2 as pb


@cache
def instrument_list(language: Language) -> pb.ListInstrumentsResponse:
    instruments = [_instrument(instrument, language) for instrument in INSTRUMENTS.values()]
    return pb.ListInstrumentsResponse(instruments=instruments)


def _instrument(instrument: Instrument, language: Language) -> pb.Instrument:
    return pb.Instrument(
        id=instrument.id,
        name=instrument.name,
        title=instrument.title[language],
        prompt=instrument.prompt[language],
        items=[
            pb.Item(number=number, text=item.text[language], alert_from=item.alert_from)
            for number, item in instrument.items.items()
        ],
        labels=[label.text[language] for label in instrument.labels],
        scales=[_scale(instrument, scale, language) for scale in instrument.scales],
        min_age=instrument.min_age,
        max_age=instrument.max_age,
        sources=instrument.sources,
    )


def _scale(instrument: Instrument, scale: Scale, language: Language) -> pb.Scale:
    starts, ends = (0, *scale.cutoffs), (*scale.cutoffs, scale.max_score + 1)
    return pb.Scale(
        name=scale.name,
        title=scale.title[language],
        items=scale.items,
        multiplier=scale.multiplier,
        bands=[
            pb.Band(
                name=band,
                title=instrument.bands[band][language],
                min_score=start,
                max_score=end - 1,
                follow_up=start >= scale.follow_up_from,
            )
            for band, start, end in zip(scale.bands, starts, ends, strict=True)
        ],
        max_prorated=scale.max_prorated,
        reliable_change=scale.reliable_change,
    )
