"""Chooses which version of a model serves: the newest that is fit.

The same rule picks what the embedded Triton loads (rollout.py), and which of any Triton's loaded
versions a worker calls (replica.py). They differ only in how they try a version. A staged version
is chosen likewise, as a model of its own that no call is routed to.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Collection
from time import monotonic
from typing import NamedTuple

import grpc

from mindgate.core.errors import UnfitVersion
from mindgate.models.spec import Spec
from mindgate.triton.vetting import TooSlow, Version

log = logging.getLogger(__name__)


class Rejection(NamedTuple):
    why: str
    kind: type[Exception]  # Unless it is UnfitVersion, the machine may be at fault.
    stamp: object = None
    wait: float = 0
    at: float = 0


class VersionSelector(ABC):
    def __init__(self, spec: Spec, first_wait: float, longest_wait: float) -> None:
        """The wait before an unfit version is tried again doubles each time, between these."""
        self.spec = spec
        self._first_wait, self._longest_wait = first_wait, longest_wait
        self.refused: set[int] = set()  # the versions that would serve instead, if they were fit
        self._chosen: Version | None = None  # the last to have been, even if it has since failed
        self._rejections: dict[int, Rejection] = {}

    @abstractmethod
    async def _try(self, number: int, allow_slow: bool) -> Version:
        """Raises UnfitVersion, or AioRpcError if Triton did not answer."""

    @abstractmethod
    def _stamp(self, number: int) -> object:
        """A value whose change earns a rejected version another try at once."""

    async def _choose(self, numbers: Collection[int]) -> Version | None:
        """A slow version may replace a slow one, and otherwise serves only if no other can."""
        self._rejections = {n: was for n, was in self._rejections.items() if n in numbers}
        last, version, slow = self._chosen, None, []
        for number in filter(self._is_due, sorted(numbers, reverse=True)):
            allow_slow = bool(last and (last.slowness or last.number == number))
            if version := await self._try_or_reject(number, allow_slow):
                break
            if self._rejections[number].kind is TooSlow:
                slow.append(number)
        if slow and not version and (version := await self._try_or_reject(slow[0], True)):
            log.warning("%s has only %s, and %s.", self.spec.name, version, version.slowness)
        # A live version that fails is reported as down. Nothing else would tell of a staged one.
        kept = version if self.spec.is_staged else self._chosen
        serving = kept.number if kept and kept.number in numbers else 0
        self.refused = {number for number in self._rejections if number > serving}
        return version

    def _causes(self) -> str:
        return "; ".join(f"version {n}: {was.why}" for n, was in self._rejections.items())

    def _is_due(self, number: int) -> bool:
        was = self._rejections.get(number)
        return not was or was.stamp != self._stamp(number) or monotonic() >= was.at + was.wait

    async def _try_or_reject(self, number: int, allow_slow: bool) -> Version | None:
        stamp, was = self._stamp(number), self._rejections.get(number)
        try:
            self._chosen = await self._try(number, allow_slow)
            self._rejections.pop(number, None)
            return self._chosen
        except grpc.aio.AioRpcError as error:  # Triton is at fault, so there is no wait.
            self._rejections[number] = Rejection(str(error.details()), type(error))
        except UnfitVersion as error:
            if not was or was.why != str(error):
                log.error("%s version %d is refused: %s", self.spec.name, number, error)
            doubled = 2 * was.wait if was and was.stamp == stamp else 0
            wait = min(doubled or self._first_wait, self._longest_wait)
            self._rejections[number] = Rejection(str(error), type(error), stamp, wait, monotonic())
        return None
