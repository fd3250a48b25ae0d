"""The code systems, and the small FHIR types that every resource here is made of."""

from typing import Any, NamedTuple

from mindgate.core.instruments import Code, Instrument
from mindgate.core.messages import Language, Message

Json = dict[str, Any]

LOINC = "http://loinc.org"
HL7 = "http://terminology.hl7.org/CodeSystem"
ORDINAL_VALUE = "http://hl7.org/fhir/StructureDefinition/ordinalValue"
ROOT = "QuestionnaireResponse"
# The parts of a request that hold text. The first two are also linkIds with that meaning.
INTERVIEW, COMMENTS, QUESTIONS = "interview", "comments", "questions"


class Issue(NamedTuple):
    """One entry of an OperationOutcome."""

    severity: str
    code: str  # of FHIR's issue types
    words: Message
    where: tuple[str, ...] = ()  # in FHIRPath
    codes: tuple[Code, ...] = ()

    def text(self, language: Language) -> str:
        return self.words.text(language)


def error(code: str, key: str, /, *where: str, **values: object) -> Issue:
    return Issue("error", code, Message(f"fhir.{key}", **values), where)


def warning(code: str, key: str, /, *where: str, **values: object) -> Issue:
    return error(code, key, *where, **values)._replace(severity="warning")


def outcome(issues: list[Issue], language: Language) -> Json:
    entries = [
        present(
            severity=issue.severity,
            code=issue.code,
            details=concept(*issue.codes, text=issue.text(language)),
            diagnostics=issue.text(language),  # which is all that some clients show
            expression=list(issue.where),
        )
        for issue in issues
    ]
    return {"resourceType": "OperationOutcome", "issue": entries}


def local(system: str, code: str) -> Code:
    return Code(f"urn:mindgate:{system}", code)


def canonical(instrument: Instrument) -> str:
    return f"urn:mindgate:questionnaire:{instrument.id}"


def answer_codes(instrument: Instrument, item: int, answer: int) -> tuple[Code, ...]:
    """The first is the one to write."""
    label = instrument.items[item].options[answer]
    return (*label.codes, local("answer", f"{instrument.id}-{answer}"))


def concept(*codes: Code, text: str = "") -> Json:
    return present(coding=[code._asdict() for code in codes], text=text)


def present(**elements: object) -> Json:
    """FHIR allows no element that is null or empty."""
    return {name: value for name, value in elements.items() if value not in (None, "", [], {})}
