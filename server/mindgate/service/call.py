"""One call, as a transport describes it and as the audit records it."""

import math
import random
import re
import time
from collections.abc import Mapping, Sequence

from mindgate.core.errors import Fault
from mindgate.core.messages import Language, preferred

REQUEST_ID_HEADER = "x-request-id"
UNKNOWN_METHOD = "Unknown"  # in records, for a call that names none of ours
_PLAIN_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)
# The end of a deadline is kept for saying what is known without a model: a share, up to seconds.
_SHARE_KEPT, _MOST_KEPT = 0.05, 0.25


class Call:
    def __init__(
        self,
        method: str,
        peer: str,
        headers: Mapping[str, object],
        seconds: float | None = None,
        names: Sequence[str] = (),
        transport: str = "http",
    ) -> None:
        """`headers` have lower-case keys, `seconds` is the time left until the caller's deadline,
        and `names` are those in the caller's verified certificate."""
        self.method = method
        self.transport = transport
        self.caller = peer
        self.headers = headers
        self.names = names
        self.started = time.monotonic()
        self.deadline = math.inf if seconds is None else self.started + seconds
        given = headers.get(REQUEST_ID_HEADER)
        if isinstance(given, str) and _PLAIN_ID.fullmatch(given):
            self.request_id = given
        else:
            self.request_id = random.randbytes(16).hex()
        accepted = headers.get("accept-language")
        self.language = preferred(accepted) if isinstance(accepted, str) else Language.ENGLISH
        self.size = 0  # of its request in bytes, unpacked
        self.refusal: Fault | None = None  # if it was not let in
        self.status = "OK"
        self.rows = self.failed_rows = 0
        self.versions: set[str] = set()

    @property
    def give_up_at(self) -> float:
        """When a model's answer stops being worth the wait."""
        return self.deadline - min(_SHARE_KEPT * (self.deadline - self.started), _MOST_KEPT)

    @property
    def is_batch(self) -> bool:
        return self.method.startswith("Batch")
