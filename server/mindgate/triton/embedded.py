"""Keeps the embedded Triton on the newest fit versions, and restarts as little of it as it can."""

import asyncio
import logging
import time
from collections.abc import Callable
from pathlib import Path

from mindgate.core.children import describe_exit
from mindgate.core.errors import UserError
from mindgate.models.served import SPECS
from mindgate.triton.client import TritonClient
from mindgate.triton.rollout import Rollout
from mindgate.triton.tritonserver import running_triton, socket_address

log = logging.getLogger(__name__)
_CHECK_EVERY = 0.5
# Long enough for a gateway's next probe to clear a model that was only slow.
_RESTART_WHEN_DOWN_FOR = 6.0

ModelsDown = Callable[[], list[str]]


class EmbeddedTriton:
    def __init__(self, repository: Path, home: Path, threads: int) -> None:
        self._repository = repository
        self._home = home
        self._threads = threads
        self.address = socket_address(home)
        self.loaded = asyncio.Event()
        self.restarts = 0
        self.model_restarts = dict.fromkeys(SPECS, 0)
        self.rollouts: dict[str, Rollout] = {}

    async def run(self, models_down: ModelsDown) -> None:
        """Runs until cancelled. `models_down` names those where real inference gets no answer."""
        while True:
            try:
                cause = await self._serve(models_down)
            except (UserError, OSError) as error:
                if not self.loaded.is_set():
                    raise
                cause = str(error)
            log.error("Restarting the embedded Triton: %s", cause)
            self.restarts += 1
            await asyncio.sleep(_CHECK_EVERY)

    async def _serve(self, models_down: ModelsDown) -> str:
        """Gives the reason that all of Triton must restart."""
        options = ["--model-control-mode=explicit"]
        async with running_triton(self._repository, self._home, self._threads, options) as started:
            process, client = started
            self.rollouts = {
                name: Rollout(client, process.pid, self._repository, spec)
                for name, spec in SPECS.items()
            }
            if not self.loaded.is_set():
                await self._load_all()
            keepers = [asyncio.create_task(self._keep(n, client, models_down)) for n in SPECS]
            try:
                # Not process.wait(), which also waits for the stubs, since they hold its pipe.
                while process.returncode is None:
                    for keeper in (await asyncio.wait(keepers, timeout=0.1))[0]:
                        return repr(keeper.exception()) if keeper.exception() else keeper.result()
                return f"it {describe_exit(process.returncode)}"
            finally:
                for keeper in keepers:
                    keeper.cancel()

    async def _load_all(self) -> None:
        await asyncio.gather(*(rollout.advance() for rollout in self.rollouts.values()))
        for rollout in self.rollouts.values():
            if rollout.live is None:
                raise UserError(rollout.why_not_live())
        self.loaded.set()

    async def _keep(self, name: str, client: TritonClient, models_down: ModelsDown) -> str:
        """Returns only if all of Triton must restart."""
        rollout, well_at = self.rollouts[name], time.monotonic()
        while True:
            was_live = rollout.live
            await rollout.advance()
            if rollout.live != was_live or name not in models_down():
                well_at = time.monotonic()
            died = rollout.stubs.has_died()
            if died or time.monotonic() - well_at > _RESTART_WHEN_DOWN_FOR:
                if not await client.is_live():
                    return "it has stopped answering"
                if rollout.live is not None:  # or else it has no version to restart
                    fate = "its process has died" if died else "it has stopped answering"
                    log.error("Restarting %s: %s.", name, fate)
                    self.model_restarts[name] += 1
                    await rollout.restart()
                    # A new Triton also gets its backends' files anew.
                    if rollout.live is None and not rollout.blames_the_files:
                        return f"{name} did not load again"
                well_at = time.monotonic()
            await asyncio.sleep(_CHECK_EVERY)
