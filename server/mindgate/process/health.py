"""What a caller would get from one worker just now, as the worker tells the supervisor."""

import logging
import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import Literal

from pydantic import BaseModel

from mindgate.models.text import TEXT
from mindgate.process.models import Models
from mindgate.process.tls import Tls
from mindgate.process.triton_certificates import TritonCertificates
from mindgate.service.monitor.results import Interviews
from mindgate.service.record.audit import AuditLog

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
    versions: list[tuple[str, str, str]]  # those in use: the model, the version, and its role
    interviews: list[Interviews]  # the blocks that have filled since the last report

    @property
    def text_versions(self) -> set[str]:
        in_use = self.versions
        return {version for model, version, role in in_use if (model, role) == (TEXT.name, "live")}


class Health:
    def __init__(self, models: Models, audit: AuditLog, tls: Tls) -> None:
        self._models = models
        self._tls = tls
        self.tritons = TritonCertificates(tls.triton, next(iter(models.live.values())))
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
        models = self._models
        return HealthReport(
            up={name: len(pool.up()) for name, pool in models.live.items()},
            refused={pool.spec.name: pool.refused() for pool in models.pools},
            faults=sorted(self._faults),
            expiries=self._tls.expiries() | self.tritons.expiries,
            versions=[
                (name, version.label, role)
                for role, pools in (("live", models.live), ("staged", models.staged))
                for name, pool in pools.items()
                for _, version in pool.up()
            ],
            interviews=models.results.take_finished(),
        )


def _check_descriptors() -> None:
    with ExitStack() as stack:
        for _ in range(_SPARE_DESCRIPTORS):
            try:
                stack.callback(os.close, os.open(os.devnull, os.O_RDONLY))
            except OSError as error:
                raise OSError(f"it is out of file descriptors ({error.strerror})") from None
