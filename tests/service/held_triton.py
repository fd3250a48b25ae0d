"""A proxy to a real Triton that holds text batches back, so that a test says when queues move."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from threading import Condition

import grpc
from tritonclient.grpc import service_pb2

from mindgate.models.text import TEXT


class HeldTriton(grpc.GenericRpcHandler):
    def __init__(self, triton):
        self._channel = grpc.insecure_channel(triton, [("grpc.enable_http_proxy", 0)])
        self._changed = Condition()
        self._allowed = None  # rows that may yet pass, or None for any number
        self._progress = count(1)
        self.address = ""
        self.waiting = 0  # batches

    def allow(self, rows):
        with self._changed:
            self._allowed = rows
            self._changed.notify_all()

    @contextmanager
    def holding(self):
        self.allow(0)
        try:
            yield
        finally:
            self.allow(None)

    def service(self, details):
        def forward(request, context):
            if details.method.endswith("/ModelInfer"):
                self._wait(service_pb2.ModelInferRequest.FromString(request))
            try:
                response = self._channel.unary_unary(details.method)(request, timeout=60)
            except grpc.RpcError as error:
                context.abort(error.code(), error.details())
            return self._busy(response) if details.method.endswith("/ModelStatistics") else response

        return grpc.unary_unary_rpc_method_handler(forward)

    def _wait(self, request):
        is_probe = TEXT.manifest.name in [output.name for output in request.outputs]
        if request.model_name != TEXT.name or is_probe:
            return
        rows = request.inputs[0].shape[0]
        with self._changed:
            self.waiting += 1
            self._changed.wait_for(lambda: self._allowed is None or self._allowed >= rows)
            self.waiting -= 1
            if self._allowed:
                self._allowed -= rows

    def _busy(self, encoded):
        """As if it were serving other gateways. One that finishes nothing is taken to have hung."""
        response = service_pb2.ModelStatisticsResponse.FromString(encoded)
        response.model_stats.add().batch_stats.add(compute_infer={"ns": next(self._progress)})
        return response.SerializeToString()


@contextmanager
def held_triton(triton):
    proxy = HeldTriton(triton)
    server = grpc.server(ThreadPoolExecutor(32), [proxy])
    proxy.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    try:
        yield proxy
    finally:
        server.stop(None)
