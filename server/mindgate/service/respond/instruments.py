"""The instruments, as a ListInstrumentsResponse."""

from bisect import bisect_left
from functools import cache
from math import ceil

from mindgate.core.instruments import INSTRUMENTS, Instrument, Item, Scale
from mindgate.core.messages import Language
from mindgate.v1 import screening_pb2 as pb


@cache
def instrument_list(language: Language, definitions: bool) -> pb.ListInstrumentsResponse:
    listed = [_instrument(INSTRUMENTS[id], language, definitions) for id in sorted(INSTRUMENTS)]
    return pb.ListInstrumentsResponse(instruments=listed)


def whole(scale: Scale, score: float) -> int:
    """For the contract's whole-number fields, where a mean stands as the sum that it implies."""
    return round(score * len(scale.items)) if scale.is_mean else int(score)


def _instrument(instrument: Instrument, language: Language, definition: bool) -> pb.Instrument:
    return pb.Instrument(
        id=instrument.id,
        name=instrument.name,
        title=instrument.title[language],
        prompt=instrument.prompt[language],
        items=[_item(number, item, language) for number, item in instrument.items.items()],
        labels=[label.text[language] for label in instrument.labels],
        scales=[_scale(instrument, scale, language) for scale in instrument.scales],
        min_age=instrument.min_age,
        max_age=instrument.max_age,
        sources=instrument.sources,
        site=instrument.site,
        definition=instrument.definition if definition else "",
    )


def _item(number: int, item: Item, language: Language) -> pb.Item:
    return pb.Item(
        number=number,
        text=item.text[language],
        alert_from=item.alert_from,
        options=[
            pb.Option(answer=a, label=o.text[language], points=o.points, urgent=a in item.alerts)
            for a, o in item.options.items()
        ],
        optional=item.optional,
    )


def _scale(instrument: Instrument, scale: Scale, language: Language) -> pb.Scale:
    # The scores that can be given are whole numbers, or hundredths for a mean.
    steps, reliable = 100 if scale.is_mean else 1, scale.reliable_change or 0
    edges = [ceil(round(cutoff * steps, 6)) for cutoff in scale.cutoffs]
    starts = scale.min_score, *(edge / steps for edge in edges)
    ends = *((edge - 1) / steps for edge in edges), scale.max_score
    count = len(scale.items)
    sums = range(whole(scale, scale.min_score), whole(scale, scale.max_score) + 1)

    def first(rank: int) -> int:
        """The lowest whole-number score that is in this band or a later one."""
        as_score = (lambda total: scale.score(total, count, count)) if scale.is_mean else float
        return sums.start + bisect_left(sums, rank, key=lambda total: scale.rank(as_score(total)))

    return pb.Scale(
        name=scale.name,
        title=scale.title[language],
        items=scale.items,
        multiplier=0 if scale.multiplier % 1 else int(scale.multiplier),
        factor=scale.multiplier,
        rounds_down=scale.rounds_down,
        bands=[
            pb.Band(
                name=band,
                title=instrument.bands[band][language],
                min_score=first(rank),
                max_score=first(rank + 1) - 1,
                mean=pb.Mean(min_score=start, max_score=end) if scale.is_mean else None,
                follow_up=start >= scale.follow_up_from,
            )
            for rank, (band, start, end) in enumerate(zip(scale.bands, starts, ends, strict=True))
        ],
        max_prorated=scale.max_prorated,
        reliable_change=ceil(round(reliable * count, 6) if scale.is_mean else reliable),
        mean_reliable_change=reliable if scale.is_mean else None,
    )
