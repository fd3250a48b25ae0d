"""Whether the certificates at one end of a hop are in date."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509

Renewals = list[x509.Certificate]  # of one subject, so that any of them will do


class Dates:
    def __init__(self, ca: Path, authorities: bytes, cert: Path | None, chain: bytes) -> None:
        self._ca, self._cert = ca, cert
        self._subjects = {ca: _by_subject(authorities)}
        if cert:
            self._subjects[cert] = _by_subject(chain)

    def ends(self) -> Iterator[tuple[Path, datetime]]:
        """When each file first lapses. An issuing authority's end is its callers' too."""
        for path, subjects in self._subjects.items():
            yield path, min(max(each.not_valid_after_utc for each in own) for own in subjects)

    def lapses(self) -> list[str]:
        return [lapse for path in self._subjects for lapse in self._lapses(path)]

    def check(self) -> None:
        """Raises ValueError unless every link of the chain is in date, and some authority."""
        if self._cert and (lapses := self._lapses(self._cert)):
            raise ValueError(lapses[0])
        if len(lapses := self._lapses(self._ca)) == len(self._subjects[self._ca]):
            raise ValueError(lapses[0])

    def _lapses(self, path: Path) -> list[str]:
        now, lapses = datetime.now(UTC), []
        for own in self._subjects[path]:
            terms = [(each.not_valid_before_utc, each.not_valid_after_utc) for each in own]
            if not any(start <= now <= end for start, end in terms):
                start, end = max(terms)
                when = f"expired at {end}" if now > end else f"is not valid until {start}"
                name = own[0].subject.rfc4514_string()
                lapses.append(f"the certificate of {name} in {path} {when}")
        return lapses


def _by_subject(pem: bytes) -> list[Renewals]:
    subjects: defaultdict[x509.Name, Renewals] = defaultdict(list)
    for certificate in x509.load_pem_x509_certificates(pem):
        subjects[certificate.subject].append(certificate)
    return list(subjects.values())
