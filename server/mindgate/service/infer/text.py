"""Has text read by the phrases and the model, or by the phrases alone."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mindgate.core import limits
from mindgate.core.errors import Fault, ModelDown
from mindgate.core.messages import Message
from mindgate.models import text
from mindgate.models.flags import Flag, phrase_flags
from mindgate.service.admit.admission import Admission
from mindgate.service.admit.turns import Turns
from mindgate.service.call import Call
from mindgate.service.infer.batcher import Batcher, Reply
from mindgate.service.record import metrics
from mindgate.service.validate.intake import Text
from mindgate.text.answer import Answer, read_answer
from mindgate.text.crisis import Phrases
from mindgate.text.questions import Topics, statement
from mindgate.triton.pool import Pool

_SHARE_FOR_ONE_CALL = 1 / 8  # of the queue, so that other callers' people get their turn


class Assessed(NamedTuple):
    assessment: text.Assessment
    version: str = ""
    fault: Fault | None = None  # why the model did not read it, which leaves the phrase flags


class Scan(NamedTuple):
    """What the phrases find in a call's texts, each of which is searched once."""

    flags: dict[str, list[Flag]]  # by answer
    gravities: dict[str, int]  # by question's wording: 0 if no phrase says that it is about risk

    def flags_of(self, index: int, answer: str) -> list[Flag]:
        return [replace(flag, answer_index=index) for flag in self.flags.get(answer, ())]


class TextAssessor:
    def __init__(self, pool: Pool, capacity: int, phrases: Phrases, turns: Turns) -> None:
        self._batcher = Batcher(pool, pool.spec.join)
        self.admission = Admission(self._batcher, capacity)
        self._share = capacity * _SHARE_FOR_ONE_CALL
        self._phrases, self._topics = phrases, Topics(phrases)
        self._turns = turns
        self._prepare_seconds = metrics.STAGE_SECONDS.labels(pool.spec.name, "prepare")
        self._interpret_seconds = metrics.STAGE_SECONDS.labels(pool.spec.name, "interpret")

    async def assess(self, texts: Sequence[Text], call: Call) -> list[Assessed]:
        cleaned = []
        for each in texts:
            await self._turns.pause(call)
            cleaned.append([*map(read_answer, each.answers)])
        work = sum(map(text.work, cleaned))
        outcomes: dict[int, Assessed] = {}
        waiting = iter(range(len(texts)))

        async def work_through() -> None:
            for row in waiting:
                await self._turns.pause(call)
                outcomes[row] = await self._assess_one(texts[row], cleaned[row], call)

        count = max(1, int(len(texts) * min(1, self._share / work)))  # in hand at once
        with self.admission.hold(work * count // len(texts)):
            others = [asyncio.create_task(work_through()) for _ in range(count - 1)]
            try:
                await work_through()
                for task in others:
                    await task
            finally:
                for task in others:
                    task.cancel()
        return [outcomes[row] for row in range(len(texts))]

    async def scan(
        self, wordings: list[str], answers: list[str], call: Call, most: int | None = None
    ) -> Scan:
        """With `most`, only so many characters in all are read."""
        whole, found = [*wordings, *answers], Scan({}, {})
        read = limits.within(whole[: limits.MAX_SCANNED_ANSWERS], most) if most else whole
        for place, (original, part) in enumerate(zip(whole, read, strict=False)):
            await self._turns.pause(call)
            if place < len(wordings):
                found.gravities[original] = self._topics.gravity(statement(part))
            elif part:
                found.flags[original] = phrase_flags([read_answer(part)], self._phrases)
        return found

    async def _assess_one(self, given: Text, answers: list[Answer], call: Call) -> Assessed:
        somatic = any(version.calibration.somatic for _, version in self._batcher.pool.up())
        with self._prepare_seconds.time():
            prepared = text.prepare(answers, self._phrases, given.explain, somatic)
        return await self._consult(given, prepared, text.work(answers), call)

    async def _consult(
        self, given: Text, prepared: text.PreparedText, work: int, call: Call
    ) -> Assessed:
        assessment, rows = prepared.known, len(prepared.features.answer_indices)
        if rows > text.TEXT.max_rows:
            # Only text made of ligatures can: ㍿ is one character, and four once cleaned.
            too_long = Message("refusal.windows", most=text.TEXT.max_rows, count=rows)
            return Assessed(assessment, fault=Fault(too_long, given.field))
        pool = self._batcher.pool
        reply: Reply
        if not pool.up():
            reply = ModelDown(pool.spec.name).fault
        elif rows:  # It reads text that gets an abstention too, for crisis language.
            reply = await self._batcher.infer(prepared.features, rows, work, call)
        else:
            reply = (), pool.newest()
        if isinstance(reply, Fault):
            self._batcher.count_unread(reply)
            return Assessed(assessment, fault=reply)
        outputs, version = reply
        if version.calibration.somatic and not prepared.somatic:  # it has only just gone live
            again = text.prepare(prepared.answers, self._phrases, given.explain)
            return await self._consult(given, again, work, call)
        if rows:
            with self._interpret_seconds.time():
                assessment = text.interpret(prepared, outputs, version.calibration)
        call.versions.add(version.label)
        return Assessed(assessment, version.label)
