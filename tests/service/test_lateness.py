"""Who is named when a call's time runs out while it waits for a model."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from mindgate.core.messages import Language
from mindgate.models.dass21 import CNN
from mindgate.service.call import Call
from mindgate.service.infer import batcher
from mindgate.service.infer.batcher import Batcher


@pytest.mark.parametrize(
    ("computing", "queued_for", "named"),
    [(False, 0, "dass21_cnn"), (True, 0, "gateway"), (False, 1000, "gateway")],
)
def test_a_model_is_not_blamed_for_time_that_the_gateway_took(
    monkeypatch, computing, queued_for, named
):
    cpu_time = time.monotonic if computing else float
    monkeypatch.setattr(
        batcher, "time", SimpleNamespace(monotonic=time.monotonic, thread_time=cpu_time)
    )
    silent = SimpleNamespace(spec=CNN, up=list, infer=lambda *_: asyncio.Future())

    async def ask():
        call = Call("ScoreDass21", "", {}, seconds=0.5)
        call.started -= queued_for
        return await Batcher(silent, lambda inputs: [inputs]).infer(b"", 1, 1, call)

    fault = asyncio.run(ask())
    assert fault.code == "DEADLINE_EXCEEDED"
    assert fault.message.text(Language.ENGLISH).startswith(named)
