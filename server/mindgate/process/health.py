"""What a caller would get from one worker just now, as the worker tells the supervisor."""

import logging
import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Literal

from pydantic import BaseModel

from mindgate.process.tls import Tls
from mindgate.process.triton_certificates import TritonCertificates
from mindgate.service.record.audit import AuditLog
from mindgate.triton.pool import Pool

log = logging.getLogger(__name__)
REPORT_EVERY = 0.25
_SPARE_DESCRIPTORS = 4

HealthFault = Literal["audit_log", "certificate", "file_descriptors"]
_DESCRIPTIONS: dict[HealthFault, str] = {
    "audit_log": "the audit log cannot be written",
    "certificate": "TLS cannot succeed",
    "file_descriptors": "no connection can be accepted",
}


class HealthReport(BaseModel, frozen=True):
    up: dict[str, int]  # for each model, the Tritons that answer
    refused: dict[str, int]  # for each model, the newer versions that are not served
    faults: list[HealthFault]  # Each makes calls fail even while the models are up.
    expiries: dict[str, float]  # in Unix time, of each certificate file in use and each Triton's


class Health:
    def __init__(self, pools: Mapping[str, Pool], audit: AuditLog, tls: Tls) -> None:
        self._pools = pools
        self._tls = tls
        self.tritons = TritonCertificates(tls.triton, next(iter(pools.values())))
        self._checks: dict[HealthFault, Callable[[], None]] = {
            "audit_log": audit.check,
            "certificate": tls.check,
            "file_descriptors": _check_descriptors,
        }
        self._faults: set[HealthFault] = set()

    def report(self) -> HealthReport:
        """Logs each fault as it comes and goes."""
        for fault, check in self._checks.items():
            try:
                check()
            except (OSError, ValueError) as error:
                if fault not in self._faults:
                    log.error("Not ready, since %s: %s", _DESCRIPTIONS[fault], error)
                self._faults.add(fault)
            else:
                if fault in self._faults:
                    log.info("This fault has cleared: %s.", _DESCRIPTIONS[fault])
                self._faults.discard(fault)
        return HealthReport(
            up={name: len(pool.up()) for name, pool in self._pools.items()},
            refused={name: pool.refused() for name, pool in self._pools.items()},
            faults=sorted(self._faults),
            expiries=self._tls.expiries() | self.tritons.expiries,
        )


def _check_descriptors() -> None:
    with ExitStack() as stack:
        for _ in range(_SPARE_DESCRIPTORS):
            try:
                stack.callback(os.close, os.open(os.devnull, os.O_RDONLY))
            except OSError as error:
                raise OSError(f"it is out of file descriptors ({error.strerror})") from None
