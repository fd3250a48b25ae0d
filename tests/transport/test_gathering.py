import asyncio
import json
from types import SimpleNamespace

from mindgate.service.methods import Method
from mindgate.service.record.audit import AuditLog
from mindgate.service.service import Service
from mindgate.transport import gathering, grpc
from mindgate.transport.gathering import Gathering, Refusals


def test_a_burst_is_released_together_though_a_caller_has_gone(monkeypatch):
    monkeypatch.setattr(gathering, "_BUSY_WITHIN", 1)

    async def burst():
        calls = Gathering()
        first, gone, *rest = (calls.join() for _ in range(6))
        assert first is None  # an idle server keeps nobody waiting
        gone.cancel()
        assert not any(turn.done() for turn in rest)
        await asyncio.wait_for(rest[0], 5)
        assert all(turn.done() for turn in rest)

    asyncio.run(burst())


def test_a_lone_caller_seldom_waits(monkeypatch):
    monkeypatch.setattr(gathering, "_BUSY_WITHIN", 1)

    async def one_by_one():
        calls, waits = Gathering(), 0
        for _ in range(1000):
            if turn := calls.join():
                waits += 1
                await turn
        return waits

    assert 0 < asyncio.run(one_by_one()) < 50


def test_refusals_go_together_though_a_caller_has_gone():
    async def floods():
        refusals = Refusals()
        for _ in range(2):
            first, *rest = (asyncio.create_task(refusals.gather()) for _ in range(4))
            await asyncio.sleep(0)
            assert not any(call.done() for call in (first, *rest))
            first.cancel()
            await asyncio.wait_for(rest[0], 5)
            assert all(call.done() for call in rest)

    asyncio.run(floods())


def test_a_call_cancelled_while_it_waits_is_audited(monkeypatch, tmp_path):
    monkeypatch.setattr(Gathering, "join", lambda _: asyncio.Future())
    context = SimpleNamespace(invocation_metadata=tuple, peer=str, time_remaining=lambda: None)

    async def cancel():
        audit = AuditLog(tmp_path / "audit", shared=False)
        service = Service({"Screen": Method(None)}, audit, set(), traced=False)
        asked = SimpleNamespace(method=f"/{grpc.SERVICE_NAME}/Screen")
        call = asyncio.create_task(grpc.handlers(service).service(asked).unary_unary(b"", context))
        await asyncio.sleep(0)
        call.cancel()
        await asyncio.wait([call])
        assert call.cancelled()

    asyncio.run(cancel())
    assert json.loads((tmp_path / "audit").read_text())["status"] == "CANCELLED"
