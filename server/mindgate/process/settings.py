"""Every option of `mindgate serve`. Each is also a MINDGATE_* variable."""

import ipaddress
import re
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import joblib
from pydantic import Field, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from mindgate.core.errors import UserError
from mindgate.core.variables import PREFIX, is_service_link
from mindgate.models.drift import FEWEST_PEOPLE, Distribution
from mindgate.models.manifest import Precision
from mindgate.triton.repository import DEFAULT_REPOSITORY

DEFAULT_ADMIN_PORT = 9464
_CORES = joblib.cpu_count()  # unlike os.cpu_count, it respects a container's limit
_TLS_OPTIONS = "--tls-cert, --tls-key, --tls-client-ca and --allowed-clients"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    host: str = Field("127.0.0.1", description="Address to serve gRPC and HTTP on.")
    port: int = Field(50051, ge=0, le=65535, description="Port to serve gRPC on; 0 for any.")
    http_port: int | None = Field(
        None, ge=0, le=65535, description="Also serve JSON and FHIR over HTTP here; 0 for any."
    )
    admin_host: str = Field("127.0.0.1", description="Address for /metrics, /healthz and /readyz.")
    admin_port: int | None = Field(
        None,
        ge=0,
        le=65535,
        description=f"Their port. By default {DEFAULT_ADMIN_PORT}, or any if that is taken.",
    )
    workers: int = Field(min(8, max(1, _CORES // 4)), ge=1, description="Gateway processes.")

    tls_cert: Path | None = Field(None, description="The server's certificate chain, in PEM.")
    tls_key: Path | None = Field(None, description="Its private key.")
    tls_client_ca: Path | None = Field(None, description="Authorities that sign clients.")
    allowed_clients: str = Field("", description="Client identities to admit, comma-separated.")
    trust_mesh: bool = Field(
        False, description="Serve plaintext on any address: a service mesh does the mutual TLS."
    )

    triton: str = Field(
        "", description="External Tritons as HOST:PORT, comma-separated. A name may be many."
    )
    triton_ca: Path | None = Field(None, description="Use TLS to them, trusting this authority.")
    triton_cert: Path | None = Field(None, description="The certificate to show them.")
    triton_key: Path | None = Field(None, description="Its private key.")
    triton_plaintext: bool = Field(
        False, description="Send answers to Tritons on other machines without TLS."
    )
    triton_repository: Path | None = Field(
        None, description="Their model repository, mounted here too, to check its files."
    )

    repository: Path = Field(DEFAULT_REPOSITORY, description="The embedded Triton's models.")
    threads: int = Field(_CORES, ge=1, description="Threads for its text model.")
    precision: Precision | None = Field(
        None, description="Export its text model in this. By default, the fastest here."
    )
    bert: Path | None = Field(None, description="A folder to use instead of downloading BERT.")

    instruments: Path | None = Field(None, description="A folder of your own questionnaires.")
    crisis_phrases: Path | None = Field(None, description="A file of further phrases to flag.")
    max_queued_forms: int = Field(32_000, ge=1, description="Forms that a worker takes on at once.")
    max_queued_characters: int = Field(
        64_000, ge=1, description="Characters of text that a worker takes on at once."
    )
    max_connection_age: float = Field(
        300, gt=0, description="Seconds until a client is asked to reconnect, and so to rebalance."
    )
    drain_seconds: float = Field(25, ge=0, description="Time for accepted calls after SIGTERM.")
    audit_log: Path | None = Field(None, description="Append audit records here, not to stdout.")
    otlp_endpoint: str = Field("", description="URL of an OpenTelemetry collector (OTLP/gRPC).")
    baseline: str = Field(
        "", description="Measure drift from this: the text that the admin port's /baseline gave."
    )

    @property
    def tritons(self) -> list[str]:
        return _split(self.triton)

    @property
    def identities(self) -> frozenset[str]:
        return frozenset(_split(self.allowed_clients))

    @property
    def site_baseline(self) -> Distribution | None:
        return Distribution.model_validate_json(self.baseline) if self.baseline else None

    @model_validator(mode="before")
    @classmethod
    def _drop_service_links(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if not is_service_link(name, value)}

    @model_validator(mode="after")
    def _check_access(self) -> Self:
        tls = (self.tls_cert, self.tls_key, self.tls_client_ca, self.identities)
        if any(tls) and not all(tls):
            raise UserError(f"Mutual TLS needs all of {_TLS_OPTIONS}.")
        if not (all(tls) or self.trust_mesh or _is_loopback(self.host)):
            raise UserError(
                f"Plaintext is served only on loopback, which {self.host!r} is not. Set up mutual "
                f"TLS with {_TLS_OPTIONS} (`mindgate certs DIR` makes files to try it with). "
                "If a service mesh encrypts and authenticates every call, pass --trust-mesh."
            )
        return self

    @model_validator(mode="after")
    def _check_baseline(self) -> Self:
        with suppress(ValidationError):
            if not (baseline := self.site_baseline) or baseline.people >= FEWEST_PEOPLE:
                return self
        raise UserError(
            "--baseline takes the whole text that the admin port's /baseline gave. "
            'For a file of it, write --baseline "$(cat FILE)".'
        )

    @model_validator(mode="after")
    def _check_triton(self) -> Self:
        for target in self.tritons:
            if not re.fullmatch(r"unix:.+|[^/\s]+:\d{1,5}", target):
                raise UserError(f"--triton takes HOST:PORT, not {target!r}.")
            protected = self.triton_ca or self.trust_mesh or self.triton_plaintext
            if not (protected or _is_on_this_machine(target)):
                raise UserError(
                    f"Answers would cross the network to {target} in plaintext. Turn TLS on with "
                    "--triton-ca, or pass --triton-plaintext if that network is safe."
                )
        if bool(self.triton_cert) != bool(self.triton_key):
            raise UserError("--triton-cert and --triton-key go together.")
        if self.triton_cert and not self.triton_ca:
            raise UserError("--triton-cert needs --triton-ca.")
        for option, given in (("ca", self.triton_ca), ("repository", self.triton_repository)):
            if given and not self.tritons:
                raise UserError(
                    f"--triton-{option} is for an external Triton: name it with --triton."
                )
        return self


def _split(listed: str) -> list[str]:
    return [entry.strip() for entry in listed.split(",") if entry.strip()]


def _is_on_this_machine(target: str) -> bool:
    if target.startswith("unix:"):
        return True
    try:
        found = socket.getaddrinfo(target.rpartition(":")[0].strip("[]"), None)
    except (OSError, UnicodeError):
        return False
    return all(_is_loopback(str(address[0])) for *_, address in found)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
