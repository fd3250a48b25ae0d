"""The Python client, blocking and asyncio, with the cost of making requests and reading replies."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from itertools import cycle, islice
from typing import Any

from benchmarks.figures import Timing
from benchmarks.interfaces.given import Given, Inputs
from benchmarks.timing import seconds_a_pass
from mindgate.client import AsyncClient, Client, MindgateError, Sitting

_MANY_FORMS, _MANY_INTERVIEWS = 5000, 128


def time_blocking(target: str, given: Inputs, seconds: float) -> Iterator[Timing]:
    def single(name: str, what: Given[Any], call: Callable[[Any], object]) -> Timing:
        people = cycle(what.people)
        call(next(people))
        rate = 1 / seconds_a_pass(lambda: call(next(people)), seconds)
        return Timing(f"Client.{name}", what.name, 1, 1, rate)

    def many(method: Callable[[Any], Iterable[object]], what: Given[Any], count: int) -> Timing:
        people = cycle(what.people)
        taken = seconds_a_pass(lambda: _check(method(islice(people, count))), seconds)
        return Timing(f"Client.{method.__name__}", _of(what, count), 1, count, count / taken)

    with Client(target, retry=False) as client:
        nothing = Given("", [None])
        yield single("list_instruments", nothing, lambda _: client.list_instruments())
        yield single("list_models", nothing, lambda _: client.list_models())
        yield single("instruments", nothing, lambda _: client.instruments())
        yield single("score_dass21", given.gapped, lambda form: client.score_dass21(form.answers))
        yield single("assess_text", given.interview, client.assess_text)
        for what in (given.phq9, given.everything):
            yield single("screen", what, lambda sitting: client.screen(**_fields(sitting)))
        yield many(client.score_dass21_many, given.gapped, _MANY_FORMS)
        yield many(client.assess_text_many, given.interview, _MANY_INTERVIEWS)
        yield many(client.screen_many, given.phq9, _MANY_FORMS)
        yield many(client.screen_many, given.everything, _MANY_INTERVIEWS)


async def time_asyncio(target: str, given: Inputs, seconds: float) -> list[Timing]:
    async def timed(
        name: str, what: Given[Any], callers: int, count: int, call: Callable[[Any], Awaitable[Any]]
    ) -> Timing:
        """`call` takes an iterator over that many people."""
        people, began = cycle(what.people), time.perf_counter()

        async def keep_calling() -> int:
            done = 0
            while not done or time.perf_counter() - began < seconds:
                await call(islice(people, count))
                done += count
            return done

        done = sum(await asyncio.gather(*(keep_calling() for _ in range(callers))))
        rate = done / (time.perf_counter() - began)
        return Timing(f"AsyncClient.{name}", _of(what, count), callers, count, rate)

    async with AsyncClient(target, retry=False) as client:

        async def screen(people: Iterator[Sitting]) -> None:
            await client.screen(**_fields(next(people)))

        async def screen_many(people: Iterator[Sitting]) -> None:
            _check([result async for result in client.screen_many(people)])

        await client.list_models()  # connects
        return [
            await timed("screen", given.phq9, 64, 1, screen),
            await timed("screen", given.everything, 16, 1, screen),
            await timed("screen_many", given.phq9, 1, _MANY_FORMS, screen_many),
            await timed("screen_many", given.everything, 1, _MANY_INTERVIEWS, screen_many),
        ]


def _fields(sitting: Sitting) -> dict[str, Any]:
    """Those that are set, since `screen` lacks the ones for readers of files."""
    return {name: value for name in sitting.__slots__ if (value := getattr(sitting, name))}


def _of(what: Given[Any], count: int) -> str:
    return f"{what.name}, {count:,} a call" if count > 1 else what.name


def _check(results: Iterable[object]) -> None:
    for result in results:
        if isinstance(result, MindgateError):
            raise result
