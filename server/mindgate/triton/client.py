"""One connection to one Triton, through tritonclient's generated gRPC stubs."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import grpc
import numpy as np
from google.protobuf import json_format
from tritonclient.grpc import model_config_pb2, service_pb2, service_pb2_grpc
from tritonclient.utils import np_to_triton_dtype

from mindgate.models.spec import Arrays, Spec, Tensor
from mindgate.triton.patience import patience

Metadata = Sequence[tuple[str, str]]
TIMEOUT = 4.0  # seconds for a call that runs no model, and the least for one that does
_LONGEST_QUEUE = 60.0  # even if other batches finish, since one instance of several can hang
_ASK_FOR_PROGRESS_EVERY = 0.5


class InferenceTotals(NamedTuple):
    """What one version has run since it was loaded, for all gateways."""

    rows: int
    seconds: float  # not counting time in the queue


class TritonClient:
    def __init__(
        self,
        address: str,
        credentials: grpc.ChannelCredentials | None = None,
        authority: str = "localhost",
    ) -> None:
        self.address = address
        options = [
            ("grpc.enable_http_proxy", 0),
            ("grpc.default_authority", authority),  # the name that its certificate must bear
            ("grpc.max_receive_message_length", -1),
            # The default backs off for up to two minutes, long after a restart is over.
            ("grpc.initial_reconnect_backoff_ms", 200),
            ("grpc.max_reconnect_backoff_ms", 1000),
        ]
        self._channel = (
            grpc.aio.secure_channel(address, credentials, options)
            if credentials
            else grpc.aio.insecure_channel(address, options)
        )
        self._stub = service_pb2_grpc.GRPCInferenceServiceStub(self._channel)

    async def infer(
        self,
        spec: Spec,
        version: int,
        inputs: Arrays,
        outputs: Sequence[Tensor],
        hang_timeout: float,
        metadata: Metadata = (),
    ) -> Arrays:
        """Gives up once the version has finished nobody's batch for `hang_timeout` seconds."""
        request = service_pb2.ModelInferRequest(model_name=spec.name, model_version=str(version))
        for tensor, array in zip(spec.inputs, inputs, strict=True):
            datatype = np_to_triton_dtype(array.dtype)
            request.inputs.add(name=tensor.name, datatype=datatype, shape=array.shape)
            request.raw_input_contents.append(array.tobytes())
        for tensor in outputs:
            request.outputs.add(name=tensor.name)
        timeout = hang_timeout + _LONGEST_QUEUE
        call = self._stub.ModelInfer(request, timeout=timeout, metadata=metadata)
        response = await self._await_while_busy(call, spec, version, hang_timeout)
        names = (output.name for output in response.outputs)
        raw = dict(zip(names, response.raw_output_contents, strict=True))
        rows = len(inputs[0])
        return tuple(np.frombuffer(raw[t.name], t.dtype).reshape(rows, *t.shape) for t in outputs)

    async def _await_while_busy(self, call: Any, spec: Spec, version: int, seconds: float) -> Any:
        """Extends the time limit whenever Triton's totals show that it has finished a batch."""

        async def follow_progress() -> None:
            seen = None
            while True:
                await asyncio.sleep(_ASK_FOR_PROGRESS_EVERY)
                with suppress(grpc.aio.AioRpcError):
                    earlier, seen = seen, await self.totals(spec, version)
                    if earlier and earlier != seen:
                        start_again()

        following = asyncio.create_task(follow_progress())
        try:
            async with patience(seconds) as start_again:
                return await call
        except TimeoutError:
            raise _late(f"it finished nothing for {seconds:.0f} s") from None
        finally:
            following.cancel()

    async def totals(self, spec: Spec, version: int) -> InferenceTotals:
        request = service_pb2.ModelStatisticsRequest(name=spec.name, version=str(version))
        response = await _promptly(self._stub.ModelStatistics(request))
        sizes = [size for model in response.model_stats for size in model.batch_stats]
        rows = sum(size.batch_size * size.compute_infer.count for size in sizes)
        return InferenceTotals(rows, sum(size.compute_infer.ns for size in sizes) / 1e9)

    async def load_failures(self, spec: Spec) -> dict[int, str]:
        """Why each version that Triton tried is not loaded. It is empty for one that is loading."""
        request = service_pb2.RepositoryIndexRequest()
        response = await _promptly(self._stub.RepositoryIndex(request))
        return {
            int(entry.version): entry.reason
            for entry in response.models
            if entry.name == spec.name and entry.version
            if entry.state != "READY" and entry.reason != "unloaded"
        }

    async def versions(self, spec: Spec) -> list[int]:
        """The loaded versions, newest first."""
        request = service_pb2.ModelMetadataRequest(name=spec.name)
        response = await _promptly(self._stub.ModelMetadata(request))
        return sorted(map(int, response.versions), reverse=True)

    async def device(self, spec: Spec) -> str:
        """Where Triton has asked for the model to be: "gpu" or "cpu"."""
        request = service_pb2.ModelConfigRequest(name=spec.name)
        response = await _promptly(self._stub.ModelConfig(request))
        kinds = {group.kind for group in response.config.instance_group}
        return "gpu" if model_config_pb2.ModelInstanceGroup.KIND_GPU in kinds else "cpu"

    async def is_live(self) -> bool:
        try:
            await _promptly(self._stub.ServerLive(service_pb2.ServerLiveRequest()))
        except grpc.aio.AioRpcError:
            return False
        return True

    async def load(self, config: model_config_pb2.ModelConfig, seconds: float) -> None:
        """Makes a Triton in explicit control mode serve a model as `config` says."""
        request = service_pb2.RepositoryModelLoadRequest(model_name=config.name)
        as_json = json_format.MessageToJson(config, preserving_proto_field_name=True)
        request.parameters["config"].string_param = as_json
        await self._stub.RepositoryModelLoad(request, timeout=seconds)

    async def unload(self, spec: Spec) -> None:
        request = service_pb2.RepositoryModelUnloadRequest(model_name=spec.name)
        await _promptly(self._stub.RepositoryModelUnload(request))

    async def close(self) -> None:
        await self._channel.close()


async def _promptly(call: Any) -> Any:
    try:
        async with patience(TIMEOUT):
            return await call
    except TimeoutError:
        raise _late(f"it gave no answer in {TIMEOUT:.0f} s") from None


def _late(why: str) -> grpc.aio.AioRpcError:
    none = grpc.aio.Metadata()
    return grpc.aio.AioRpcError(grpc.StatusCode.DEADLINE_EXCEEDED, none, none, why, None)
