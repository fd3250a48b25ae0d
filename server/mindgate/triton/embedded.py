"""Keeps the embedded Triton on the newest fit versions, and restarts as little of it as it can."""

import asyncio
import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from mindgate.core.children import describe_exit
from mindgate.core.errors import UserError
from mindgate.models.served import SPECS
from mindgate.triton.client import TritonClient
from mindgate.triton.rollout import Rollout, StagedRollout
from mindgate.triton.tritonserver import running_triton, socket_address

log = logging.getLogger(__name__)
_CHECK_EVERY = 0.5
_PROBE_STAGED_EVERY = 2.0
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
        """Runs Triton until all of it must restart, and gives the reason."""
        options = ["--model-control-mode=explicit"]
        async with running_triton(self._repository, self._home, self._threads, options) as started:
            process, client = started
            self.rollouts = {
                name: Rollout(client, process.pid, self._repository, spec)
                for name, spec in SPECS.items()
            }
            if not self.loaded.is_set():
                await self._load_all()
            tasks = [asyncio.create_task(self._watch(name, client, models_down)) for name in SPECS]
            for spec in (each.staged for each in SPECS.values()):
                staged = StagedRollout(client, process.pid, self._repository, spec)
                self.rollouts[spec.name] = staged
                tasks.append(asyncio.create_task(_follow_staged(staged)))
            try:
                # process.wait() would also wait for the backends, since they hold its pipe open.
                while process.returncode is None:
                    for task in (await asyncio.wait(tasks, timeout=0.1))[0]:
                        return repr(task.exception()) if task.exception() else task.result()
                return f"it {describe_exit(process.returncode)}"
            finally:
                for task in tasks:
                    task.cancel()

    async def _load_all(self) -> None:
        await asyncio.gather(*(rollout.advance() for rollout in self.rollouts.values()))
        for rollout in self.rollouts.values():
            if rollout.live is None:
                raise UserError(rollout.why_not_live())
        self.loaded.set()

    async def _watch(self, name: str, client: TritonClient, models_down: ModelsDown) -> str:
        """Swaps and restarts one model. Returns, with the reason, if Triton must restart."""
        rollout, up_at = self.rollouts[name], time.monotonic()
        while True:
            was_live = rollout.live
            await rollout.advance()
            if rollout.live is not was_live or name not in models_down():
                up_at = time.monotonic()
            died = rollout.processes.has_died()
            if died or time.monotonic() - up_at > _RESTART_WHEN_DOWN_FOR:
                if not await client.is_live():
                    return "it has stopped answering"
                if rollout.live:  # With no fit version, there is nothing to restart.
                    cause = "its process has died" if died else "it has stopped answering"
                    log.error("Restarting %s: %s.", name, cause)
                    self.model_restarts[name] += 1
                    await rollout.restart()
                    # Restarting all of Triton also restores its backends' files.
                    if rollout.live is None and not rollout.has_only_unfit_versions:
                        return f"{name} did not load again"
                up_at = time.monotonic()
            await asyncio.sleep(_CHECK_EVERY)


async def _follow_staged(rollout: StagedRollout) -> NoReturn:
    """Nothing that a staged version does restarts Triton."""
    while True:
        await rollout.advance()
        await asyncio.sleep(_PROBE_STAGED_EVERY)
