"""Stands in for a Triton whose models answer at once, so that the gateway alone is timed.

Every interview is given an estimate, which is the gateway's longest path.
"""

import json
from pathlib import Path
from typing import Any

import grpc
import numpy as np
import typer
import uvloop
from tritonclient.grpc import service_pb2 as kserve
from tritonclient.grpc import service_pb2_grpc

from mindgate.models import findings
from mindgate.models.served import SPECS
from mindgate.models.spec import Arrays, Spec
from mindgate.models.text import TEXT
from mindgate.triton.repository import ModelFolder


def _one_row(spec: Spec) -> Arrays:
    if spec is not TEXT:
        return tuple(np.full((1, *each.shape), 0.2, each.dtype) for each in spec.outputs)
    found = np.zeros((1, findings.TAGS.stop), np.float32)
    found[:, findings.RISKS], found[:, findings.OWN_TOKENS] = -10, 100
    return (*(np.full((1, *each.shape), 5, each.dtype) for each in spec.outputs[:-1]), found)


def _answers(spec: Spec, repository: Path) -> dict[str, bytes]:
    """A row of each output. The manifest is the real one, made to vouch for these rows."""
    row = _one_row(spec)
    probed = spec.steady(tuple(each.repeat(len(spec.probe[0]), 0) for each in row))
    manifest = ModelFolder(repository / spec.name).manifests()[0].model_dump()
    manifest |= {"probe_output": probed.tolist(), "device": "gpu"}
    rows = {tensor.name: each.tobytes() for tensor, each in zip(spec.outputs, row, strict=True)}
    return rows | {spec.manifest.name: json.dumps(manifest).encode()}


class InstantTriton(service_pb2_grpc.GRPCInferenceServiceServicer):  # type: ignore[misc]
    def __init__(self, repository: Path) -> None:
        self._answers = {name: _answers(spec, repository) for name, spec in SPECS.items()}

    async def ModelInfer(self, request: Any, context: object) -> Any:
        response, answers = kserve.ModelInferResponse(), self._answers[request.model_name]
        for output in request.outputs:
            response.outputs.add(name=output.name)
            response.raw_output_contents.append(answers[output.name] * request.inputs[0].shape[0])
        return response

    async def ModelMetadata(self, request: Any, context: object) -> Any:
        versions = ["1"] if request.name in self._answers else []  # Nothing is staged.
        return kserve.ModelMetadataResponse(name=request.name, versions=versions)

    async def ModelStatistics(self, request: Any, context: object) -> Any:
        return kserve.ModelStatisticsResponse()

    async def RepositoryIndex(self, request: Any, context: object) -> Any:
        return kserve.RepositoryIndexResponse()


async def _serve(repository: Path, port: int) -> None:
    server = grpc.aio.server()
    service_pb2_grpc.add_GRPCInferenceServiceServicer_to_server(InstantTriton(repository), server)
    server.add_insecure_port(f"127.0.0.1:{port}")
    await server.start()
    await server.wait_for_termination()


def main(repository: Path, port: int = typer.Option()) -> None:
    uvloop.run(_serve(repository, port))


if __name__ == "__main__":
    typer.run(main)
