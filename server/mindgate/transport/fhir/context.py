"""What every Observation takes from its response: whose it is, when, and how far it is final."""

import re
import uuid
from contextlib import suppress
from datetime import date, datetime

from mindgate.transport.fhir.resources import Document, Identified, Reference
from mindgate.transport.fhir.terms import ROOT, Issue, Json, error, present, warning

_STATUSES = {
    "completed": ("final", ""),
    "amended": ("final", "amended"),
    "in-progress": ("preliminary", "unfinished"),
    "stopped": ("preliminary", "unfinished"),
}
_DATE_TIME = re.compile(
    r"(?P<date>(\d{4})(?:-(\d\d)(?:-(\d\d))?)?)"
    r"(?(4)(?P<time>T([01]\d|2[0-3]):[0-5]\d:([0-5]\d|60)(\.\d{1,9})?"
    r"(?P<zone>Z|[+-]((0\d|1[0-3]):[0-5]\d|14:00))?)?)",
    re.ASCII,
)
_PERFORMERS = re.compile(r"\b(Patient|Practitioner|PractitionerRole|RelatedPerson|Organization)/")


class Context:
    def __init__(self, document: Document) -> None:
        self.issues: list[Issue] = []
        self._response = response = document.response
        self._faults = document.faults
        author = self._reference(response.author)
        origin = Reference(
            reference=response.id and f"{ROOT}/{response.id}",
            type=ROOT,
            identifier=response.identifier,
            display="" if response.id or response.identifier else "A response that has no id",
        )
        self.elements = present(
            status=self._status(),
            subject=self._subject(),
            encounter=self._reference(response.encounter),
            effectiveDateTime=self._time(),
            performer=[author] if _PERFORMERS.search(author.get("reference", "")) else None,
            derivedFrom=[self._reference(origin)],
        )
        # A restriction on the answers holds for what is made of them.
        labels = response.meta.security if response.meta else []
        self.security = [present(**label.model_dump()) for label in labels if label.code]

    def identity(self) -> list[object]:
        """What tells one sitting from another, less what a server may write in another way."""
        elements = self.elements
        time = elements.get("effectiveDateTime", "")
        if "T" in time:
            with suppress(ValueError):  # a leap second
                time = datetime.fromisoformat(time).timestamp()
        elif not _resolves(elements["derivedFrom"][0]):
            # Only the time tells such a response from the next, or else the day and the person.
            # Without them it counts as new: a sitting filed twice does less harm than one lost.
            time = self._response.authored
            is_ones_day = time.count("-") == 2 and _resolves(elements.get("subject", {}))
            time = time if "T" in time or is_ones_day else uuid.uuid4().hex
        links = elements.get("subject", {}), elements.get("encounter", {}), *elements["derivedFrom"]
        targets = [link.get("reference") or link.get("identifier") or link for link in links]
        return [*targets, time, elements["status"]]

    def _status(self) -> str:
        status, caution = _STATUSES.get(self._response.status, ("", ""))
        if not status:
            self.issues.append(error("value", "status", f"{ROOT}.status"))
        elif caution:
            self.issues.append(warning("business-rule", caution, f"{ROOT}.status"))
        return status

    def _subject(self) -> Json:
        subject = self._reference(self._response.subject)
        if not _resolves(subject):
            self.issues.append(warning("required", "no_subject", f"{ROOT}.subject"))
        return subject

    def _time(self) -> str:
        where = f"{ROOT}.authored"
        if not self._response.authored:
            self.issues.append(warning("required", "no_time", where))
            return ""
        if not (given := _DATE_TIME.fullmatch(self._response.authored)) or not _exists(given):
            self.issues.append(error("value", "authored", where))
            return ""
        if given["time"] and not given["zone"]:
            self.issues.append(warning("value", "no_zone", where))
            return given["date"]
        return given[0]

    def _reference(self, given: Reference | None) -> Json:
        if given is None:
            return {}
        target, identifier = given.reference, given.identifier
        if target.startswith("#"):  # Outside the response, only its identifier can point to it.
            contained = self._response.resolve(target, Identified, self._faults)
            target, identifier = "", identifier or next(iter(contained.identifier), None)
        known = present(**identifier.model_dump()) if identifier and identifier.value else None
        return present(reference=target, type=given.type, identifier=known, display=given.display)


def _resolves(reference: Json) -> bool:
    return bool(reference.keys() & {"reference", "identifier"})


def _exists(given: re.Match[str]) -> bool:
    try:
        date(*(int(part or 1) for part in given.group(2, 3, 4)))
    except ValueError:
        return False
    return True
