"""TLS towards callers and towards Triton. Files are read again when they change."""

import codecs
import logging
import ssl
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import grpc

from mindgate.core.errors import UserError
from mindgate.process.certificate_dates import CertificateDates
from mindgate.process.settings import Settings

log = logging.getLogger(__name__)


class Pem(NamedTuple):
    """The contents of the files for one side of a connection. Those not given are empty."""

    ca: bytes
    key: bytes
    cert: bytes


class TlsFiles:
    def __init__(self, ca: Path, key: Path | None, cert: Path | None) -> None:
        self.ca, self.key, self.cert = ca, key, cert
        self._last_error = ""
        try:
            self._load(self._read())
        except (OSError, ValueError) as error:
            files = ", ".join(str(path) for path in (cert, key, ca) if path)
            raise UserError(f"Cannot use {files} as PEM files for TLS: {error}") from None

    def current(self) -> Pem:
        """The newest files that fit together and were in date when they came."""
        try:
            if (pem := self._read()) != self._pem:
                self._load(pem)
                log.info("Loaded new TLS files from %s.", (self.cert or self.ca).parent)
            self._last_error = ""
        except (OSError, ValueError) as error:  # such as a certificate whose key has yet to arrive
            if str(error) != self._last_error:
                log.warning("The TLS files in use stay in use: %s", error)
            self._last_error = str(error)
        return self._pem

    def _read(self) -> Pem:
        stored = (path.read_bytes() if path else b"" for path in (self.ca, self.key, self.cert))
        # Notepad adds a byte order mark. OpenSSL skips it, but gRPC would ignore the whole file.
        return Pem(*(each.replace(codecs.BOM_UTF8, b"") for each in stored))

    def _load(self, pem: Pem) -> None:
        # gRPC would take a mismatched pair, and then fail every handshake.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.verify_mode = ssl.CERT_REQUIRED
        # As gRPC does, trust an intermediate authority that is listed without its root.
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        context.load_verify_locations(self.ca)
        if self.cert:
            context.load_cert_chain(self.cert, self.key, password="")
        dates = CertificateDates(self.ca, pem.ca, self.cert, pem.cert)
        dates.check()
        self._pem, self.dates, self.server_context = pem, dates, context


class Tls:
    """Raises UserError if the files that the settings name cannot be used."""

    def __init__(self, settings: Settings) -> None:
        self._warned: set[str] = set()
        self.server = self.triton = None
        if settings.tls_client_ca:
            self.server = TlsFiles(settings.tls_client_ca, settings.tls_key, settings.tls_cert)
        if settings.triton_ca:
            self.triton = TlsFiles(settings.triton_ca, settings.triton_key, settings.triton_cert)

    def server_credentials(self) -> grpc.ServerCredentials | None:
        if not (files := self.server):
            return None
        return grpc.dynamic_ssl_server_credentials(
            _for_server(files.current()),
            lambda: _for_server(files.current()),
            require_client_authentication=True,
        )

    def http_context(self) -> ssl.SSLContext | None:
        if not self.server:
            return None
        self.server.current()
        return self.server.server_context

    def triton_credentials(self) -> grpc.ChannelCredentials | None:
        """The same object for as long as the files are the same."""
        return _for_channel(self.triton.current()) if self.triton else None

    def expiries(self) -> dict[str, float]:
        """By file, in Unix time."""
        both = filter(None, (self.server, self.triton))
        return {str(path): at.timestamp() for files in both for path, at in files.dates.expiries()}

    def check(self) -> None:
        """Loads renewed files, and raises ValueError if no caller's handshake can succeed.

        Any other problem is logged. The models' own probes tell whether Triton is still reached.
        """
        for files in filter(None, (self.server, self.triton)):
            files.current()
            for problem in set(files.dates.problems()) - self._warned:
                log.warning("Connections that rely on it will fail: %s", problem)
                self._warned.add(problem)
        if self.server:
            self.server.dates.check()


@lru_cache(maxsize=1)
def _for_server(pem: Pem) -> grpc.ServerCertificateConfiguration:
    return grpc.ssl_server_certificate_configuration([(pem.key, pem.cert)], pem.ca)


@lru_cache(maxsize=1)
def _for_channel(pem: Pem) -> grpc.ChannelCredentials:
    return grpc.ssl_channel_credentials(pem.ca, pem.key or None, pem.cert or None)
