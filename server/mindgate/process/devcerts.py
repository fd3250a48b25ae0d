"""`mindgate certs`: an authority, a server and a client, for trying mutual TLS."""

import ipaddress
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from mindgate.core.errors import UserError

CLIENT = "mindgate-dev-client"
_DAYS = 90


@dataclass(frozen=True)
class Identity:
    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey

    def write(self, folder: Path, name: str, with_key: bool = True) -> None:
        pem = serialization.Encoding.PEM
        (folder / f"{name}.pem").write_bytes(self.certificate.public_bytes(pem))
        if with_key:
            path = folder / f"{name}.key"
            path.touch(mode=0o600)
            pkcs8 = serialization.PrivateFormat.PKCS8
            path.write_bytes(self.key.private_bytes(pem, pkcs8, serialization.NoEncryption()))


def certs(
    folder: Annotated[Path, typer.Argument(help="Where to write them.")],
    name: Annotated[
        list[str] | None, typer.Option(help="A further name or address of the server.")
    ] = None,
) -> None:
    """Make certificates for development. Use your own authority in production."""
    if any(folder.glob("*.pem")) or any(folder.glob("*.key")):
        raise UserError(f"{folder} holds certificates already. Remove them, or name a new folder.")
    # Authorities that share a name are mistaken for one another in a file that trusts both.
    authority = issue([f"Mindgate development authority {secrets.token_hex(6)}"], None)
    try:
        server = issue(["localhost", "127.0.0.1", "::1", *(name or [])], authority)
        folder.mkdir(parents=True, exist_ok=True)
        # The authority's key is thrown away, so nothing else can ever be signed with it.
        authority.write(folder, "ca", with_key=False)
        server.write(folder, "server")
        issue([CLIENT], authority).write(folder, "client")
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot make certificates in {folder}: {error}") from None
    print(
        f"Wrote certificates that last {_DAYS} days. Serve with:\n"
        f"  mindgate serve --tls-cert {folder}/server.pem --tls-key {folder}/server.key "
        f"--tls-client-ca {folder}/ca.pem --allowed-clients {CLIENT}\n"
        f"and call with:\n"
        f"  --ca {folder}/ca.pem --cert {folder}/client.pem --key {folder}/client.key"
    )


def issue(
    names: Sequence[str], authority: Identity | None, days: float = _DAYS, signs: bool = False
) -> Identity:
    """A certificate that ends `days` from now. It is an authority's if it `signs`, or has none.

    It has all that RFC 5280 asks for, since Python verifies strictly from 3.13.
    """
    key = ec.generate_private_key(ec.SECP256R1())
    signs, signer = signs or not authority, authority.key if authority else key
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, names[0])])
    end = datetime.now(UTC) + timedelta(days)
    builder = x509.CertificateBuilder(
        issuer_name=authority.certificate.subject if authority else subject,
        subject_name=subject,
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=end - timedelta(_DAYS + 1),
        not_valid_after=end,
    )
    for critical in (x509.BasicConstraints(ca=signs, path_length=None), _key_usage(signs)):
        builder = builder.add_extension(critical, critical=True)
    extensions: list[x509.ExtensionType] = [
        x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()),
    ]
    if not signs:
        uses = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
        extensions.append(x509.ExtendedKeyUsage(uses))
        extensions.append(x509.SubjectAlternativeName(map(_general_name, names)))
    for extension in extensions:
        builder = builder.add_extension(extension, critical=False)
    return Identity(builder.sign(signer, hashes.SHA256()), key)


def _key_usage(signs: bool) -> x509.KeyUsage:
    return x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=signs,
        crl_sign=signs,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )


def _general_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)
