"""The worker's one queue, in which every call waits for its turn, whatever its transport.

The event loop reads its sockets between any two turns, so Triton's replies and the health probes
wait for one turn at most. Calls of like size from one transport share a lane and keep their order,
and busy lanes share the worker's time equally. So a small call passes large ones, and a flood
holds up only its own kind.
"""

import asyncio
from collections import defaultdict, deque
from dataclasses import dataclass, field
from operator import attrgetter
from time import monotonic

from mindgate.service.admit.admission import Admission, Pace
from mindgate.service.call import Call

_CAPACITY = 4 << 20  # bytes: about half a second of work
_CALL_BYTES = 1 << 10  # that take as long to answer as a call does to make
_TURN_SECONDS = 0.0005  # after which a call lets others in, at its next pause
_REFUSAL_SECONDS = 0.001  # that one counts as: about ten times what it takes


@dataclass(slots=True, eq=False)
class _Lane:
    waiting: deque[asyncio.Future[None]] = field(default_factory=deque)
    held: int = 0  # the bytes of those that wait to begin
    seconds: float = 0  # that it has had, on a clock that the lanes share


class Turns:
    name = "gateway"
    budget = _CALL_BYTES

    def __init__(self) -> None:
        self.pace = Pace(1e-7)
        self.admission = Admission(self, _CAPACITY)
        self._lanes: defaultdict[tuple[str, int], _Lane] = defaultdict(_Lane)
        self._busy: dict[_Lane, None] = {}  # those in which a call waits. The first wins a tie.
        self._lane: _Lane | None = None  # whose turn it is
        self._call: Call | None = None
        self._began = self._clock = 0.0

    def check(self, call: Call) -> None:
        """If the queue is too long, refuses a call whose lane holds its equal share or more."""
        share = min(self.admission.held, _CAPACITY) / (len(self._busy) or 1)
        if self._busy and self._lane_of(call).held >= share:
            self.admission.check(call)

    async def begin(self, call: Call) -> None:
        """Waits for a call's first turn, which lasts until the call awaits anything."""
        lane, work, queued_at = self._lane_of(call), call.size + _CALL_BYTES, monotonic()
        if call.refusal:  # These share a lane and get little time, so a flood cannot take it all.
            await self._wait(lane, call)
            lane.seconds += _REFUSAL_SECONDS
            return
        if self._lane is None:
            await self._wait(lane, call)
            return
        lane.held += work
        try:
            with self.admission.hold(work):
                await self._wait(lane, call)
        finally:
            lane.held -= work
        self.pace.note(work, queued_at, self._began)

    async def pause(self, call: Call) -> None:
        """Goes before each piece of a long job, which waits here unless its turn has time left."""
        if call is not self._call or monotonic() > self._began + _TURN_SECONDS:
            await self._wait(self._lane_of(call), call, has_begun=True)

    async def _wait(self, lane: _Lane, call: Call, has_begun: bool = False) -> None:
        lane.seconds = max(lane.seconds, self._clock)  # An idle lane saves up no time.
        if self._lane is None:
            self._give_turn(lane)
        else:
            turn: asyncio.Future[None] = asyncio.Future()
            (lane.waiting.appendleft if has_begun else lane.waiting.append)(turn)
            self._busy[lane] = None
            await turn
        self._call, self._began = call, monotonic()

    def _lane_of(self, call: Call) -> _Lane:
        size = (call.size + _CALL_BYTES).bit_length() // 2  # within a factor of four
        return self._lanes[call.transport, 0 if call.refusal else size]

    def _give_turn(self, lane: _Lane) -> None:
        self._lane, self._clock = lane, lane.seconds
        asyncio.get_running_loop().call_soon(self._end_turn, lane)

    def _end_turn(self, lane: _Lane) -> None:
        if self._call:  # or else its caller had gone
            lane.seconds += monotonic() - self._began
        self._lane = self._call = None
        while self._busy and self._lane is None:
            lane = min(self._busy, key=attrgetter("seconds"))
            turn = lane.waiting.popleft()
            if not lane.waiting:
                del self._busy[lane]
            if not turn.done():
                turn.set_result(None)
                self._give_turn(lane)
