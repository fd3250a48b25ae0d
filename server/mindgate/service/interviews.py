"""Assesses people's text: prepare, infer, interpret."""

import asyncio
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from mindgate.core.errors import InvalidInput, ModelDown, Refusal, TooLate
from mindgate.core.limits import MAX_CHARACTERS
from mindgate.core.messages import Message
from mindgate.models import text
from mindgate.models.flags import phrase_flags
from mindgate.service import metrics
from mindgate.service.admission import Admission
from mindgate.service.batcher import Batcher
from mindgate.service.call import Call
from mindgate.service.validation import Text
from mindgate.text.answer import Answer, read_answer
from mindgate.text.crisis import Phrases
from mindgate.triton.pool import Pool

_SHARE_FOR_ONE_CALL = 1 / 8  # of the queue, so that other callers' people get their turn
_READ_AT_ONCE = 1000  # characters that take less time than handing them to a thread is worth


class Assessed(NamedTuple):
    assessment: text.Assessment
    version: str = ""
    refusal: Refusal | None = None  # why the model did not read it, which leaves the phrase flags


class TextAssessor:
    def __init__(self, pool: Pool, capacity: int, phrases: Phrases) -> None:
        self._batcher = Batcher(pool, pool.spec.join)
        self.admission = Admission(self._batcher, capacity)
        self._share = capacity * _SHARE_FOR_ONE_CALL
        self._phrases = phrases
        # Long text would hold up the event loop. More threads would only contend for the GIL.
        self._reader = ThreadPoolExecutor(1, "reader")
        self._prepare_seconds = metrics.STAGE_SECONDS.labels(pool.spec.name, "prepare")
        self._interpret_seconds = metrics.STAGE_SECONDS.labels(pool.spec.name, "interpret")
        self._unread = metrics.UNREAD.labels(pool.spec.name)

    async def assess(self, people: Sequence[Text], call: Call) -> list[Assessed]:
        # Text past the limits never reaches the model, and counts as the most that could.
        cleaned = [[] if each.fault else [*map(read_answer, each.answers)] for each in people]
        work = sum(text.work(answers) if answers else MAX_CHARACTERS for answers in cleaned)
        outcomes: dict[int, Assessed] = {}
        waiting = iter(range(len(people)))

        async def work_through() -> None:
            for row in waiting:
                outcomes[row] = await self._assess_one(people[row], cleaned[row], call)

        count = max(1, int(len(people) * min(1, self._share / work)))  # in hand at once
        with self.admission.hold(work * count // len(people)):
            tasks = [asyncio.create_task(work_through()) for _ in range(count)]
            try:
                await asyncio.gather(*tasks)
            finally:
                for task in tasks:
                    task.cancel()
        return [outcomes[row] for row in range(len(people))]

    def scan(self, answers: Iterable[str]) -> text.Assessment:
        """The phrase flags alone."""
        return text.Assessment(phrase_flags([*map(read_answer, answers)], self._phrases))

    async def _assess_one(self, person: Text, answers: list[Answer], call: Call) -> Assessed:
        loop = asyncio.get_running_loop()
        if person.fault:
            flagged = await loop.run_in_executor(self._reader, self.scan, person.answers)
            return Assessed(flagged, refusal=person.fault)
        somatic = any(version.calibration.somatic for _, version in self._batcher.pool.up())
        prepare = partial(text.prepare, answers, self._phrases, person.explain, somatic)
        work = text.work(answers)
        with self._prepare_seconds.time():
            short = work <= _READ_AT_ONCE
            reading = prepare() if short else await loop.run_in_executor(self._reader, prepare)
        try:
            assessed = await self._consult(person, reading, work, call)
        except (ModelDown, TooLate) as error:
            self._unread.inc()
            assessed = Assessed(reading.known, refusal=error)
        _count(person, assessed)
        return assessed

    async def _consult(
        self, person: Text, reading: text.PreparedText, work: int, call: Call
    ) -> Assessed:
        version = self._batcher.pool.newest()
        assessment, rows = reading.known, len(reading.features.answer_indices)
        if rows > text.TEXT.max_rows:
            # Only text made of ligatures can: ㍿ is one character, and four once cleaned.
            too_long = Message("refusal.windows", most=text.TEXT.max_rows, count=rows)
            return Assessed(assessment, refusal=InvalidInput(person.field, too_long))
        # The model reads text that gets an abstention too, for crisis language.
        if rows:
            outputs, version = await self._batcher.infer(reading.features, rows, work, call)
            if version.calibration.somatic and not reading.somatic:  # it has only just gone live
                again = text.prepare(reading.answers, self._phrases, person.explain)
                return await self._consult(person, again, work, call)
            with self._interpret_seconds.time():
                assessment = text.interpret(reading, outputs, version.calibration)
        call.versions.add(version.label)
        return Assessed(assessment, version.label)


def _count(person: Text, assessed: Assessed) -> None:
    assessment = assessed.assessment
    if not assessed.refusal and person.field != "comments":  # which are given no estimate
        metrics.ASSESSMENTS.inc()
        if assessment.abstention:
            metrics.ABSTENTIONS.labels(assessment.abstention.reason.name.lower()).inc()
    for flag in assessment.flags:
        metrics.RISK_FLAGS.labels(flag.source.name.lower()).inc()
