"""Whether the certificates that one side of a TLS connection uses are in date."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from cryptography import x509

Renewals = list[x509.Certificate]  # of one subject, which is in date if any of them is


class CertificateDates:
    def __init__(self, ca: Path, authorities: bytes, cert: Path | None, chain: bytes) -> None:
        self._ca, self._cert = ca, cert
        self._subjects = {ca: _by_subject(authorities)}
        if cert:
            self._subjects[cert] = _by_subject(chain)

    def expiries(self) -> Iterator[tuple[Path, datetime]]:
        """When the first subject in each file expires. Its renewals put that off."""
        for path, subjects in self._subjects.items():
            yield path, min(max(each.not_valid_after_utc for each in own) for own in subjects)

    def problems(self) -> list[str]:
        return [problem for path in self._subjects for problem in self._problems(path)]

    def check(self) -> None:
        """Raises ValueError unless every link of the chain is in date, and some authority."""
        if self._cert and (problems := self._problems(self._cert)):
            raise ValueError(problems[0])
        if len(problems := self._problems(self._ca)) == len(self._subjects[self._ca]):
            raise ValueError(problems[0])

    def _problems(self, path: Path) -> list[str]:
        now, problems = datetime.now(UTC), []
        for own in self._subjects[path]:
            periods = [(each.not_valid_before_utc, each.not_valid_after_utc) for each in own]
            if not any(start <= now <= end for start, end in periods):
                start, end = max(periods)
                when = f"expired at {end}" if now > end else f"is not valid until {start}"
                name = own[0].subject.rfc4514_string()
                problems.append(f"the certificate of {name} in {path} {when}")
        return problems


def _by_subject(pem: bytes) -> list[Renewals]:
    subjects: defaultdict[x509.Name, Renewals] = defaultdict(list)
    for certificate in x509.load_pem_x509_certificates(pem):
        subjects[certificate.subject].append(certificate)
    return list(subjects.values())
