"""When the certificates that external Tritons present will expire.

Triton reads its files only as it starts, so a handshake is the only way to see what it uses.
"""

import asyncio
import ssl
from contextlib import suppress

from cryptography import x509

from mindgate.process.tls import TlsFiles
from mindgate.triton.pool import Pool

_CHECK_EVERY = 10.0
_TIMEOUT = 4.0


class TritonCertificates:
    def __init__(self, files: TlsFiles | None, pool: Pool) -> None:
        self._files = files
        self._pool = pool
        self.expiries: dict[str, float] = {}  # in Unix time, by the Triton's address

    async def watch(self) -> None:
        while self._files:
            addresses = [replica.client.address for replica in self._pool.replicas]
            ends = await asyncio.gather(*(_expiry(each, self._files) for each in addresses))
            self.expiries = {each: end for each, end in zip(addresses, ends, strict=True) if end}
            await asyncio.sleep(_CHECK_EVERY if addresses else 1)


async def _expiry(address: str, files: TlsFiles) -> float | None:
    # Unverified, since an expired certificate must be reported too. No data is sent.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_alpn_protocols(["h2"])
    host, _, port = address.rpartition(":")
    with suppress(OSError, ValueError):  # A Triton out of reach has an alert of its own.
        if files.cert:
            context.load_cert_chain(files.cert, files.key, password="")
        connecting = asyncio.open_connection(host.strip("[]"), port, ssl=context)
        _, writer = await asyncio.wait_for(connecting, _TIMEOUT)
        presented = writer.get_extra_info("ssl_object").getpeercert(binary_form=True)
        writer.close()
        return x509.load_der_x509_certificate(presented).not_valid_after_utc.timestamp()
    return None
