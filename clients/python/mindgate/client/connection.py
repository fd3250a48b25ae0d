"""Opens a channel that keeps patient data off the open network unless told otherwise."""

import codecs
import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

import grpc

from mindgate.core.errors import UserError

DEFAULT_TARGET = "127.0.0.1:50051"

ChannelOptions = Mapping[str, int | str]

_OPTIONS: ChannelOptions = {
    # gRPC would otherwise send every call, even to loopback, through the environment's http_proxy.
    "grpc.enable_http_proxy": 0,
    # A name with several addresses, such as a headless Kubernetes Service, uses them all.
    "grpc.lb_policy_name": "round_robin",
    # A full batch of people, each with many forms, reasons and flags, can pass the default 4 MiB.
    "grpc.max_receive_message_length": 64 << 20,
}


@dataclass(frozen=True)
class Connection:
    """Where a server is, and how to reach it.

    Any of `ca`, `cert` and `key` (PEM files) turns TLS on. With none of them the target must be on
    this machine, unless `plaintext` says that something else, such as a service mesh, encrypts.
    """

    target: str = DEFAULT_TARGET
    ca: str | Path | None = None
    cert: str | Path | None = None
    key: str | Path | None = None
    plaintext: bool = False

    def __post_init__(self) -> None:
        if bool(self.cert) != bool(self.key):
            raise UserError("a client certificate and its key go together: give --cert and --key.")
        if self._tls and self.plaintext:
            raise UserError("--plaintext cannot go with --ca, --cert or --key.")
        if not (self._tls or self.plaintext or _is_local(self.target)):
            raise UserError(
                f"{self.target} is not a loopback HOST:PORT, so answers would cross the network "
                "unencrypted. Give --ca, --cert and --key, or --plaintext if a service mesh "
                "encrypts the link. In Python these are ca=, cert=, key= and plaintext=True."
            )

    def channel(self, options: ChannelOptions | None = None) -> grpc.Channel:
        if self._tls:
            return grpc.secure_channel(self.target, self._credentials(), _with_defaults(options))
        return grpc.insecure_channel(self.target, _with_defaults(options))

    def aio_channel(self, options: ChannelOptions | None = None) -> grpc.aio.Channel:
        if self._tls:
            credentials = self._credentials()
            return grpc.aio.secure_channel(self.target, credentials, _with_defaults(options))
        return grpc.aio.insecure_channel(self.target, _with_defaults(options))

    @property
    def _tls(self) -> bool:
        return bool(self.ca or self.cert)

    def ssl_context(self) -> ssl.SSLContext | None:
        """For the server's HTTP port."""
        return self._read_files()[0] if self._tls else None

    def _credentials(self) -> grpc.ChannelCredentials:
        return grpc.ssl_channel_credentials(*self._read_files()[1])

    def _read_files(self) -> tuple[ssl.SSLContext, list[bytes | None]]:
        paths = (self.ca, self.key, self.cert)
        try:
            mark = codecs.BOM_UTF8  # Notepad's, which gRPC does not skip
            pems = [Path(path).read_bytes().replace(mark, b"") if path else None for path in paths]
            # gRPC takes a wrong file without a word, and later reports only a failed connection.
            context = ssl.create_default_context(cafile=self.ca)
            if self.cert:
                context.load_cert_chain(self.cert, self.key, password=b"")
        except ssl.SSLError as error:
            raise UserError(
                "--ca and --cert must be PEM certificates, and --key the certificate's own key "
                f"with no password ({error.reason or 'not PEM'})."
            ) from None
        except OSError as error:
            raise UserError(f"cannot read {error.filename}: {error.strerror}.") from None
        return context, pems


def _with_defaults(options: ChannelOptions | None) -> list[tuple[str, int | str]]:
    return list({**_OPTIONS, **(options or {})}.items())


def _is_local(target: str) -> bool:
    if target.startswith(("unix:", "unix-abstract:")):
        return True
    host = re.sub(r"^dns:///|:\d+$", "", target).strip("[]")
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
