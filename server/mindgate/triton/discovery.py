"""Keeps the pools in step with the Tritons that a list of addresses and DNS names stands for."""

import asyncio
import logging
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress

import grpc

from mindgate.triton.client import TritonClient
from mindgate.triton.pool import Pool
from mindgate.triton.replica import Replica

log = logging.getLogger(__name__)
_RESOLVE_EVERY = 5.0
_DRAIN_TIMEOUT = 60.0  # for calls in flight to a Triton that has left DNS

Credentials = Callable[[], grpc.ChannelCredentials | None]


async def discover(targets: Sequence[str], credentials: Credentials, pools: Sequence[Pool]) -> None:
    """Runs until cancelled. New credentials make new connections, so certificates can rotate."""
    await asyncio.gather(*(_follow_target(target, credentials, pools) for target in targets))


async def _follow_target(target: str, credentials: Credentials, pools: Sequence[Pool]) -> None:
    # A connection to each address, because one channel to a name would use only the first.
    members: dict[tuple[str, grpc.ChannelCredentials | None], asyncio.Task[None]] = {}
    addresses: set[str] = set()
    async with asyncio.TaskGroup() as group:
        while True:
            try:
                addresses = await _resolve(target)
            except socket.gaierror as error:
                log.warning("%s does not resolve, so it keeps its addresses: %s", target, error)
            wanted = {(address, credentials()) for address in addresses}
            for member in wanted - members.keys():
                authority = "localhost" if target.startswith("unix:") else target
                client = TritonClient(*member, authority)
                replicas = [Replica(client, pool.spec, pool.folder) for pool in pools]
                members[member] = group.create_task(_keep_in_pools(replicas, pools))
                if members.keys() - wanted:  # It must be up before those that it replaces leave.
                    await asyncio.gather(*(r.check() for r in replicas if not r.spec.is_staged))
            for member in members.keys() - wanted:
                members.pop(member).cancel()
            await asyncio.sleep(_RESOLVE_EVERY)


async def _keep_in_pools(replicas: Sequence[Replica], pools: Sequence[Pool]) -> None:
    for pool, replica in zip(pools, replicas, strict=True):
        pool.replicas.add(replica)
    try:
        await asyncio.gather(*(replica.watch() for replica in replicas))
    finally:
        for pool, replica in zip(pools, replicas, strict=True):
            pool.replicas.remove(replica)
        with suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_TIMEOUT):
                while any(replica.in_flight for replica in replicas):  # noqa: ASYNC110
                    await asyncio.sleep(0.1)
        await replicas[0].client.close()


async def _resolve(target: str) -> set[str]:
    if target.startswith("unix:"):
        return {target}
    host, _, port = target.rpartition(":")
    loop = asyncio.get_running_loop()
    found = await loop.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    return {join_address(str(address[0]), int(port)) for *_, address in found}


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
