"""A server whose backends were frozen and then killed, and which cannot replace them."""

import signal
from contextlib import contextmanager

from mindgate.v1 import screening_pb2 as pb
from tests.support import FORM, running_server


@contextmanager
def server_without_models():
    """`frozen` has a Screen call and a ScoreDass21 call that were made while the backends hung."""
    with running_server("--http-port=0") as server:
        stub, crisis = server.stub(), pb.ScreenRequest(comments=["我想自杀"])
        backends = server.processes("/model.savedmodel") + server.processes("/model.pt")
        assert len(backends) == 2
        server.process.send_signal(signal.SIGSTOP)  # the supervisor would start new ones
        try:
            for backend in backends:
                backend.suspend()
            server.frozen = []
            for method, request in ((stub.Screen, crisis), (stub.ScoreDass21, FORM)):
                server.frozen.append(call := method.future(request, timeout=5))
                call.code()
            for backend in backends:
                backend.kill()
            stub.Screen(crisis)
            stub.ScoreDass21(FORM)
            yield server
        finally:
            server.process.send_signal(signal.SIGCONT)
