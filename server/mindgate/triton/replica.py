"""One model on one Triton, as a worker sees it: whether it is up, and which version to call."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import grpc

from mindgate.core.errors import UnfitVersion
from mindgate.models.spec import Arrays, Spec
from mindgate.triton.client import Metadata, TritonClient
from mindgate.triton.repository import ModelFolder
from mindgate.triton.selection import VersionSelector
from mindgate.triton.vetting import Version, vet

log = logging.getLogger(__name__)
_CHECK_EVERY = 1.0
_PROBE_WHEN_IDLE_FOR = 3.0
_VET_AGAIN_AFTER = 15.0  # even under traffic: other files can arrive under the same number
# Seconds after which a network share counts as out of reach. A new version's files are read whole.
_LISTING_TIMEOUT, _READING_TIMEOUT = 1.0, 30.0


class Replica(VersionSelector):
    def __init__(self, client: TritonClient, spec: Spec, folder: ModelFolder | None) -> None:
        """`folder` holds the files that this Triton loads, where they can be read from here."""
        super().__init__(spec, first_wait=_VET_AGAIN_AFTER, longest_wait=_VET_AGAIN_AFTER)
        self.client = client
        self.version: Version | None = None  # None while it is down
        self.in_flight = 0
        self._folder = folder
        self._disk = ThreadPoolExecutor(1)  # so that a share that hangs blocks only this thread
        self._loaded: list[int] = []
        self._load_failures: dict[int, str] = {}
        self._answered_at = self._vetted_at = 0.0
        self._logged_state = "down" if spec.is_staged else ""  # Usually nothing is staged.
        self._checking: asyncio.Task[None] | None = None

    async def watch(self) -> None:
        while True:
            await self.check()
            await self._ask_for_load_failures()
            await asyncio.sleep(_CHECK_EVERY)

    async def infer(self, version: Version, inputs: Arrays, metadata: Metadata) -> Arrays:
        timeout = version.hang_timeout(self.spec)
        self.in_flight += 1
        try:
            outputs = await self.client.infer(
                self.spec, version.number, inputs, self.spec.outputs, timeout, metadata
            )
        except grpc.aio.AioRpcError as error:
            self._answered_at = 0.0
            if error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
                self._set_version(None, str(error.details()))
            else:
                await self.check()  # Perhaps only this version has gone, or the queue was full.
            raise
        finally:
            self.in_flight -= 1
        self._answered_at = time.monotonic()
        return outputs

    async def check(self) -> None:
        """Finds the newest fit version. Callers that come together share one check."""
        if self._checking is None or self._checking.done():
            self._checking = asyncio.create_task(self._check())
        await asyncio.shield(self._checking)

    async def _check(self) -> None:
        tried, outage = None, ""
        # After a failure Triton is asked again, since it may have swapped versions meanwhile.
        while not outage:
            try:
                self._loaded = await self.client.versions(self.spec)
            except grpc.aio.AioRpcError as error:
                self._loaded, outage = [], str(error.details())
            if self._loaded == tried:
                break
            tried = self._loaded
            if version := await self._choose({*tried, *self._load_failures}):
                return self._set_version(version)
        return self._set_version(None, outage or self._causes() or "no version is loaded")

    def _stamp(self, number: int) -> list[int]:
        return self._loaded

    async def _try(self, number: int, allow_slow: bool) -> Version:
        if number not in self._loaded:
            raise UnfitVersion(f"it fails to load: {self._load_failures.get(number)}")
        known = self._chosen if self._chosen and self._chosen.number == number else None
        if folder := self._folder:
            with suppress(OSError):  # A share that is out of reach says nothing of what is loaded.
                if not known:
                    await self._read(lambda: folder.check(number), _READING_TIMEOUT)
                elif await self._read(folder.versions):  # An unmounted share looks empty.
                    await self._read(lambda: folder.check(number))
        is_fresh = time.monotonic() - self._vetted_at < _VET_AGAIN_AFTER
        if known and is_fresh and self._is_answering():
            return known
        try:
            version = await vet(self.client, self.spec, number, allow_slow, known)
        except grpc.aio.AioRpcError:
            if known and self._is_answering():
                return known  # Only the probe was turned away, by a full queue perhaps.
            raise
        self._answered_at = self._vetted_at = time.monotonic()
        return version

    async def _read(self, read: Callable[[], Any], seconds: float = _LISTING_TIMEOUT) -> Any:
        return await asyncio.wait_for(asyncio.wrap_future(self._disk.submit(read)), seconds)

    def _is_answering(self) -> bool:
        """By real inference, since Triton reports ready even when its backend has died."""
        if not (self.version and self._answered_at):
            return False
        # A call in flight needs no probe beside it: it has its own time limit.
        return self.in_flight > 0 or time.monotonic() - self._answered_at < _PROBE_WHEN_IDLE_FOR

    async def _ask_for_load_failures(self) -> None:
        with suppress(grpc.aio.AioRpcError):
            index = await self.client.load_failures(self.spec)
            # While a polling Triton tries a version again, it gives no reason.
            failures = {n: why or self._load_failures.get(n) for n, why in index.items()}
            if self._folder:  # Triton remembers a failure after the version is withdrawn.
                with suppress(OSError):
                    stored = await self._read(self._folder.versions)
                    failures = {n: why for n, why in failures.items() if n in stored}
            self._load_failures = {n: why for n, why in failures.items() if why}

    def _set_version(self, version: Version | None, why: str = "") -> None:
        self.version = version
        doing = "shadowing with" if self.spec.is_staged else "serving"
        if (state := f"{doing} {version}" if version else "down") != self._logged_state:
            self._logged_state = state
            level, news = (logging.INFO, state) if version else (logging.WARNING, f"down: {why}")
            if self.spec.is_staged and not (version or self._loaded):
                level, news = logging.INFO, "no longer loaded"
            log.log(level, "%s at %s is %s", self.spec.name, self.client.address, news)
