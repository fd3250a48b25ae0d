"""What the server says of itself: its CapabilityStatement, and a Questionnaire an instrument."""

import json
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from urllib.parse import urlencode

from mindgate.core.instruments import INSTRUMENTS, Instrument
from mindgate.core.messages import Language, Message
from mindgate.transport.fhir.terms import (
    COMMENTS,
    LOINC,
    ORDINAL_VALUE,
    ROOT,
    Json,
    answer_codes,
    canonical,
    present,
)

_EXTRACT = "http://hl7.org/fhir/uv/sdc/OperationDefinition/QuestionnaireResponse-extract"
_LOINC_NOTICE = (
    "This material contains content from LOINC (http://loinc.org). LOINC is copyright © "
    "Regenstrief Institute, Inc. and the Logical Observation Identifiers Names and Codes (LOINC) "
    "Committee and is available at no cost under the license at http://loinc.org/license. LOINC® "
    "is a registered United States trademark of Regenstrief Institute, Inc."
)
_STARTED = datetime.now(UTC).date().isoformat()
_VERSION = version("mindgate")


def capability_statement() -> Json:
    questionnaires = {
        "type": "Questionnaire",
        "interaction": [{"code": "read"}, {"code": "search-type"}],
        "searchParam": [{"name": "url", "type": "uri"}],
    }
    responses = {"type": ROOT, "operation": [{"name": "extract", "definition": _EXTRACT}]}
    return {
        "resourceType": "CapabilityStatement",
        "status": "active",
        "date": _STARTED,
        "kind": "instance",
        "software": {"name": "Mindgate", "version": _VERSION},
        "implementation": {"description": "Scores screening questionnaires, and stores nothing."},
        "fhirVersion": "4.0.1",
        "format": ["json"],
        "rest": [{"mode": "server", "resource": [questionnaires, responses]}],
    }


def search(urls: Sequence[str], language: Language) -> Json:
    """Other parameters are ignored, and so are not in the link, as FHIR has it."""
    found = [
        questionnaire(instrument, language)
        for instrument in INSTRUMENTS.values()
        if all(_urls(instrument).intersection(url.split(",")) for url in urls)
    ]
    query = urlencode({"url": urls}, doseq=True)
    return present(
        resourceType="Bundle",
        type="searchset",
        total=len(found),
        link=[{"relation": "self", "url": f"Questionnaire?{query}".removesuffix("?")}],
        entry=[
            {
                "fullUrl": uuid.uuid5(uuid.NAMESPACE_URL, each["url"]).urn,
                "resource": each,
                "search": {"mode": "match"},
            }
            for each in found
        ],
    )


def _urls(instrument: Instrument) -> set[str]:
    return {canonical(instrument), f"{canonical(instrument)}|{_VERSION}"}


def questionnaire(instrument: Instrument, language: Language) -> Json:
    is_coded = all(item.codes for item in instrument.items.values())
    items = [
        present(
            linkId=item.codes[0].code if is_coded else f"item-{number}",
            code=[code._asdict() for code in item.codes],
            prefix=f"{number}.",
            text=item.text[language],
            type="choice",
            answerOption=[
                {
                    "extension": [{"url": ORDINAL_VALUE, "valueDecimal": label.points}],
                    "valueCoding": answer_codes(instrument, number, answer)[0]._asdict()
                    | present(display=label.text[language]),
                }
                for answer, label in item.options.items()
            ],
        )
        for number, item in instrument.items.items()
    ]
    has_loinc = LOINC in json.dumps([instrument.codes, items])
    prompt = {"linkId": "prompt", "text": instrument.prompt[language], "type": "display"}
    return present(
        resourceType="Questionnaire",
        id=instrument.id,
        language=language.value,
        url=canonical(instrument),
        version=_VERSION,
        name=instrument.id.upper().replace("-", "_"),
        title=f"{instrument.title[language]} ({instrument.name})",
        status="active",
        publisher=instrument.site,
        subjectType=["Patient"],
        description=" ".join(instrument.sources.get(k, "") for k in ("scoring", "wording")).strip(),
        copyright=_LOINC_NOTICE if has_loinc else None,
        code=[code._asdict() for code in instrument.codes],
        item=[
            *([prompt] if prompt["text"] else ()),
            *items,
            {"linkId": COMMENTS, "text": Message("fhir.comments").text(language), "type": "text"},
        ],
    )
