"""Has the embedded Triton load the newest fit version of one model, and only that."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

import grpc
from google.protobuf import text_format
from tritonclient.grpc import model_config_pb2

from mindgate.core.errors import UnfitVersion
from mindgate.models.spec import Spec
from mindgate.triton.backend_processes import BackendProcesses
from mindgate.triton.client import TritonClient
from mindgate.triton.repository import CONFIG, ModelFolder
from mindgate.triton.selection import VersionSelector
from mindgate.triton.vetting import Version, vet

log = logging.getLogger(__name__)
_LOAD_TIMEOUT = 180.0
_LOAD_ERRORS = (grpc.aio.AioRpcError, OSError, ValueError, text_format.ParseError)


class _LoadFailure(UnfitVersion):
    """The machine may be at fault, and not the version."""


class Rollout(VersionSelector):
    def __init__(self, client: TritonClient, triton_pid: int, repository: Path, spec: Spec) -> None:
        super().__init__(spec, first_wait=60, longest_wait=1800)
        self._client = client
        self._folder = ModelFolder(repository / spec.name)
        self._asked_for: list[int] = []
        self.live: Version | None = None
        self.processes = BackendProcesses(triton_pid, self._folder.path)

    @property
    def has_only_unfit_versions(self) -> bool:
        """Whether each rejection is the version's own fault, which no new Triton would mend."""
        return all(was.kind is UnfitVersion for was in self._rejections.values())

    async def advance(self) -> None:
        await self._choose(self._folder.versions())
        if self._asked_for != (wanted := [self.live.number] if self.live else []):
            try:
                await self._load(wanted)
            except _LOAD_ERRORS:
                log.warning("An unused version of %s stays in memory.", self.spec.name)

    async def restart(self) -> None:
        """Loads this model anew, while the others serve."""
        self.processes.kill()
        self.live = None
        await self._load([])
        await self.advance()

    def why_not_live(self) -> str:
        causes = self._causes() or "it is empty"
        advice = " Make one with `mindgate export`." if self.has_only_unfit_versions else ""
        return f"{self._folder.path} has no version that can be served: {causes}.{advice}"

    def _stamp(self, number: int) -> float:
        """So that a version that was still being copied in is tried again when it is whole."""
        return 0 if self.live and self.live.number == number else self._folder.changed_at(number)

    async def _try(self, number: int, allow_slow: bool) -> Version:
        if self.live and self.live.number == number:
            return self.live
        with suppress(OSError):  # The backend reads the files too, and will give the cause.
            await asyncio.to_thread(self._folder.check, number)
        # The live version goes on serving until the new one has been vetted beside it.
        beside = await asyncio.to_thread(self._live_if_undamaged)
        try:
            await self._load([*beside, number])
            if not beside:
                self.live = None
            self.live = await vet(self._client, self.spec, number, allow_slow)
            self.processes.watch(number)
            return self.live
        except _LOAD_ERRORS as error:
            self.processes.kill(number)  # It may have hung, and Triton would wait for it.
            why = error.details() if isinstance(error, grpc.aio.AioRpcError) else error
            raise _LoadFailure(str(why).strip()) from None

    def _live_if_undamaged(self) -> list[int]:
        """Triton reloads a version whose files have changed, and if that fails, so do the rest."""
        with suppress(UnfitVersion, OSError):
            if self.live:
                self._folder.check(self.live.number)
                return [self.live.number]
        return []

    async def _load(self, versions: list[int]) -> None:
        """Has Triton hold these versions and no others."""
        self._asked_for = versions
        if not versions:
            return await self._client.unload(self.spec)
        stored = (self._folder.path / CONFIG).read_text("utf-8")
        config = text_format.Parse(stored, model_config_pb2.ModelConfig())
        config.version_policy.specific.versions[:] = versions
        return await self._client.load(config, _LOAD_TIMEOUT)


class StagedRollout(Rollout):
    """No caller waits for a staged version, so one that fails is refused and not restarted."""

    async def advance(self) -> None:
        if self.live and self.live.number not in self._folder.versions():
            self._stop()
        await super().advance()

    def _stamp(self, number: int) -> float:
        return self._folder.changed_at(number)

    async def _try(self, number: int, allow_slow: bool) -> Version:
        if not (self.live and self.live.number == number):
            return await super()._try(number, allow_slow)
        try:
            return await vet(self._client, self.spec, number, allow_slow, self.live)
        except (grpc.aio.AioRpcError, UnfitVersion):
            self._stop()
            raise UnfitVersion("it has died, hung or stopped giving its recorded result") from None

    def _stop(self) -> None:
        self.processes.kill()  # Triton would wait for one that hangs, while it uses a core.
        self.live = None
