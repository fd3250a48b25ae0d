"""Has the embedded Triton serve the newest fit version of one model, and only that."""

import asyncio
import logging
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import grpc
from google.protobuf import text_format
from tritonclient.grpc import model_config_pb2

from mindgate.core.errors import UnfitVersion
from mindgate.models.spec import Spec
from mindgate.triton.client import TritonClient
from mindgate.triton.repository import CONFIG, ModelFolder
from mindgate.triton.stubs import Stubs
from mindgate.triton.vetting import vet

log = logging.getLogger(__name__)
_LOAD_SECONDS = 180.0
_FIRST_WAIT, _LONGEST_WAIT = 60.0, 1800.0  # before another try: twice as long each time
_LOAD_ERRORS = (grpc.aio.AioRpcError, OSError, ValueError, text_format.ParseError)


class _TooSlow(UnfitVersion):
    pass


class _Refusal(NamedTuple):
    why: str
    kind: type[Exception]  # Unless it is UnfitVersion, the machine may be at fault.
    changed_at: float
    at: float
    wait: float


class Rollout:
    def __init__(self, client: TritonClient, triton_pid: int, repository: Path, spec: Spec) -> None:
        self._client = client
        self._spec = spec
        self._folder = ModelFolder(repository / spec.name)
        self._numbers: list[int] = []
        self._refusals: dict[int, _Refusal] = {}
        self.live: int | None = None
        self._live_is_slow = False
        self.stubs = Stubs(triton_pid, self._folder.path)

    @property
    def refused(self) -> int:
        """The versions that would be served instead, if they could be."""
        least = self.live if self.live and self.live in self._numbers else 0
        return sum(number > least for number in list(self._refusals))

    @property
    def blames_the_files(self) -> bool:
        """Whether every refusal is of the version itself, which no new Triton would mend."""
        return all(was.kind is UnfitVersion for was in self._refusals.values())

    async def advance(self) -> None:
        """Move to the newest version that loads and passes vetting, beside the one that serves."""
        self._numbers = numbers = self._folder.versions()
        self._refusals = {n: was for n, was in self._refusals.items() if n in numbers}
        slow = []
        for number in numbers:
            if number == self.live:
                return
            if self._is_due(number):
                if await self._try(number, self._live_is_slow):
                    return
                if self._refusals[number].kind is _TooSlow:
                    slow.append(number)
        if slow and self.live is None:
            await self._try(slow[0], however_slow=True)

    async def restart(self) -> None:
        """Load this model anew, while the others serve."""
        self.stubs.kill()
        self.live = None
        await self._client.unload(self._spec)
        await self.advance()

    def why_not_live(self) -> str:
        causes = "".join(f" Version {n}: {was.why}." for n, was in self._refusals.items())
        advice = " Make one with `mindgate export`." if self.blames_the_files else ""
        return f"{self._folder.path} has no version that can be served.{causes}{advice}"

    def _is_due(self, number: int) -> bool:
        # A version that was still being copied in deserves another try once it has changed.
        if not (was := self._refusals.get(number)):
            return True
        changed = was.changed_at != self._folder.changed_at(number)
        return changed or time.monotonic() > was.at + was.wait

    async def _try(self, number: int, however_slow: bool) -> bool:
        changed_at = self._folder.changed_at(number)
        try:
            await self._move_to(number, however_slow)
        except (UnfitVersion, *_LOAD_ERRORS) as error:
            self._refuse(number, error, changed_at)
            return False
        self._refusals.pop(number, None)
        return True

    async def _move_to(self, number: int, however_slow: bool) -> None:
        await asyncio.to_thread(self._folder.check, number)
        beside = await asyncio.to_thread(self._live_if_sound)
        try:
            await self._load([*beside, number])
            if not beside:
                self.live = None
            version = await vet(self._client, self._spec, number)
            if version.slowness and not however_slow:
                raise _TooSlow(version.slowness)
        except (UnfitVersion, *_LOAD_ERRORS) as error:
            if isinstance(error, grpc.aio.AioRpcError):
                self.stubs.kill(number)  # It may have hung, and Triton would wait for it.
            await self._unload_others()
            raise
        self.live, self._live_is_slow = number, bool(version.slowness)
        await self._unload_others()

    def _live_if_sound(self) -> list[int]:
        """Triton would load it again if its files had changed, and fail the new version with it."""
        with suppress(UnfitVersion, OSError):
            if self.live is not None:
                self._folder.check(self.live)
                return [self.live]
        return []

    def _refuse(self, number: int, error: Exception, changed_at: float) -> None:
        why = str(error.details() if isinstance(error, grpc.aio.AioRpcError) else error).strip()
        was = self._refusals.get(number)
        if not was or was.why != why:
            log.error("%s version %d is refused: %s", self._spec.name, number, why)
        wait = _FIRST_WAIT
        if was and was.changed_at == changed_at:
            wait = min(2 * was.wait, _LONGEST_WAIT)
        self._refusals[number] = _Refusal(why, type(error), changed_at, time.monotonic(), wait)

    async def _unload_others(self) -> None:
        try:
            await (
                self._client.unload(self._spec) if self.live is None else self._load([self.live])
            )
        except _LOAD_ERRORS:
            log.warning("An unused version of %s stays in memory.", self._spec.name)
        self.stubs.follow(self.live)

    async def _load(self, versions: list[int]) -> None:
        stored = (self._folder.path / CONFIG).read_text("utf-8")
        config = text_format.Parse(stored, model_config_pb2.ModelConfig())
        config.version_policy.specific.versions[:] = versions
        await self._client.load(config, _LOAD_SECONDS)
