"""Invented QuestionnaireResponses, in the shapes that form fillers give them."""

from mindgate.core.instruments import INSTRUMENTS, PHQ9
from tests.support import INTERVIEW
from tests.transport.calls import send

LOINC = "http://loinc.org"
EXTRACT = "/fhir/QuestionnaireResponse/$extract"
EXTENSIONS = "http://hl7.org/fhir/StructureDefinition"
FHIR = {"Content-Type": "application/fhir+json"}
# Written out, so that a slip in the instruments' own files would show.
PHQ_CODES = "44250-9 44255-8 44259-0 44254-1 44251-7 44258-2 44252-5 44253-3 44260-8".split()  # noqa: SIM905
GAD_CODES = "69725-0 68509-9 69733-4 69734-2 69735-9 69689-8 69736-7".split()  # noqa: SIM905
ANSWER_CODES = ["LA6568-5", "LA6569-3", "LA6570-1", "LA6571-9"]
PHQ = [2, 1, 3, 2, 0, 1, 2, 1, 0]  # 12, which is moderate
GAD = [0, 1, 0, 2, 1, 0, 1]  # 5, which is mild
RISKY = "有时候觉得不想活了"


def extract(server, body, headers=None, tls=None):
    return send(server, "POST", EXTRACT, body, FHIR | (headers or {}), tls)


def response(items, questionnaire="http://clinic.example/Questionnaire/phq-9|2", **elements):
    whole = {
        "resourceType": "QuestionnaireResponse",
        "id": "r1",
        "questionnaire": questionnaire,
        "status": "completed",
        "subject": {"reference": "Patient/p1"},
        "authored": "2027-03-01T09:30:00+08:00",
        "item": items,
    }
    return {name: value for name, value in (whole | elements).items() if value is not None}


def item(link_id, *answers, **elements):
    return {"linkId": link_id, "answer": list(answers), **elements}


def group(link_id, items):
    return {"linkId": link_id, "item": items}


def integer(value):
    return {"valueInteger": value}


def said(words):
    return {"valueString": words}


def coded(value):
    return {"valueCoding": {"system": LOINC, "code": ANSWER_CODES[value]}}


def weighed(value, name="ordinalValue", code="x"):
    weight = {"url": f"{EXTENSIONS}/{name}", "valueDecimal": value}
    return {"valueCoding": {"extension": [weight], "code": code}}


def series(pattern, values, answer=integer, first=1):
    """A value of None is an item that is left out."""
    numbered = enumerate(values, first)
    return [item(pattern.format(n), answer(value)) for n, value in numbered if value is not None]


def by_code(values, codes=PHQ_CODES, pattern="/{}", answer=coded):
    pairs = zip(codes, values, strict=False)
    return [item(pattern.format(code), answer(value)) for code, value in pairs if value is not None]


def by_wording(values, instrument=PHQ9, language="en", link_id=lambda n: f"{n * 7919**3}"):
    return [
        item(link_id(n), integer(value), text=f"{n}. {instrument.items[n].text[language]}?")
        for n, value in enumerate(values, 1)
    ]


def dass(name, values):
    return response(series("q{}", values), f"Questionnaire/{name}")


DIFFICULTY = {"valueCoding": {"system": LOINC, "code": "LA6573-5", "display": "Somewhat difficult"}}
_OPTIONS = [weighed(value, code=f"opt{value + 1}") for value in range(4)]
_CONTAINED = {
    "resourceType": "Questionnaire",
    "id": "form",
    "code": [{"system": LOINC, "code": "44249-1"}],
    "item": [
        {"linkId": letter, "code": [{"code": code}], "answerOption": _OPTIONS}
        for letter, code in zip("abcdefghi", PHQ_CODES, strict=True)
    ],
}

# Each of these is the PHQ-9 above.
SHAPES = {
    "codes after a slash": response([*by_code(PHQ), item("/69722-7", DIFFICULTY)]),
    "bare codes, in any order": response(by_code(PHQ, pattern="{}")[::-1], None),
    "a path of codes": response(by_code(PHQ, pattern="/44249-1/{}"), "Questionnaire/7"),
    "the panel's code": response(series("{}", PHQ), "http://loinc.org/q/44249-1"),
    "codings with no system": response(
        series("PHQ.{}", PHQ, lambda value: {"valueCoding": {"code": ANSWER_CODES[value]}})
    ),
    "local names": response(series("phq9-q{:02}", [*PHQ, 3]), "Questionnaire/7"),
    "names that end as the form's does": response(series("phq{}", PHQ)),
    "a PHQ-2 first": response(series("phq2-{}", PHQ[:2]) + series("phq9-{}", PHQ[2:], first=3)),
    "a PHQ-2, and then all nine": response(series("phq2-{}", PHQ[:2]) + series("phq9-{}", PHQ)),
    "titled PHQ-2, and going on": response(by_code(PHQ), "Questionnaire/phq2-phq9"),
    "numbers and topics": response(by_wording(PHQ, link_id="phq{}_topic".format)),
    "letters": response(by_wording(PHQ, link_id=lambda n: f"phq_{'abcdefghi'[n - 1]}")),
    "a wording of PHQ-15": response(
        [
            each | {"text": "Trouble sleeping"} if n == 2 else each
            for n, each in enumerate(by_code(PHQ))
        ]
    ),
    "ordinal values": response(series("q{}", PHQ, weighed) + [item("q10", DIFFICULTY)]),  # noqa: RUF005
    "difficulty in Chinese": response(
        [*series("q{}", PHQ), item("q10", {"valueCoding": {"code": "b", "display": "有点困难"}})]
    ),
    "item weights": response(series("q{}", PHQ, lambda value: weighed(value, "itemWeight"))),
    "decimals": response(series("q{}", PHQ, lambda value: {"valueDecimal": float(value)})),
    "labels in Chinese": response(series("q{}", PHQ, lambda v: said(PHQ9.labels[v].text["zh"]))),
    "labels on codes that count from 1": response(
        series(
            "q{}",
            PHQ,
            lambda v: {"valueCoding": {"code": str(v + 1), "display": PHQ9.labels[v].text["en"]}},
        )
    ),
    "groups": response([group("page", [group("PHQ-9", series("1.{}", PHQ))])], None),
    "items under an answer": response(
        [item("/44250-9", coded(PHQ[0]) | {"item": by_code(PHQ)[1:]})]
    ),
    "wording": response(by_wording(PHQ)),
    "wording in Chinese": response(by_wording(PHQ, language="zh")),
    "wording, numbered after a heading": response(by_wording(PHQ, link_id=lambda n: f"q{n + 1}")),
    "definitions": response(
        [
            item(letter, coded(value), definition=f"{LOINC}/{code}")
            for letter, code, value in zip("abcdefghi", PHQ_CODES, PHQ, strict=True)
        ],
        None,
    ),
    "a contained Questionnaire": response(
        [
            item(letter, {"valueCoding": {"code": f"opt{value + 1}"}})
            for letter, value in zip("abcdefghi", PHQ, strict=True)
        ],
        "#form",
        contained=[_CONTAINED],
    ),
    "a form that is not in FHIR": response(
        series("{}", PHQ),
        None,
        _questionnaire={"extension": [{"url": f"{EXTENSIONS}/display", "valueString": "PHQ-9"}]},
    ),
    "a total that agrees": response([*series("q{}", PHQ), item("score-phq9", integer(12))]),
    "nulls": response([each | {"text": None, "item": None} for each in by_code(PHQ)]),
    "Parameters": {
        "resourceType": "Parameters",
        "parameter": [{"name": "questionnaire-response", "resource": response(by_code(PHQ))}],
    },
}


def _with_third(*answers, **elements):
    items = series("q{}", PHQ)
    return response([*items[:2], item("q3", *answers, **elements), *items[3:]])


def _nested(depth):
    return [group("g", _nested(depth - 1))] if depth else by_code(PHQ)


_SLEEP = {"code": "LA6568-5", "display": "Nearly every day"}
_UNKNOWN = "questionnaire cannot be identified"
# With words of the refusal that each must get.
REFUSED = {
    "another questionnaire": (response(series("q{}", PHQ), "Questionnaire/hads"), _UNKNOWN),
    "no questionnaire": (response(series("q{}", PHQ), None), _UNKNOWN),
    "only a host of that name": (response(series("q{}", PHQ), "http://phq9.example/q"), _UNKNOWN),
    "a DASS of no stated length": (dass("dass", [1] * 21), _UNKNOWN),
    "PHQ-8 by its codes": (response(by_code(PHQ[:8]), None), _UNKNOWN),
    "a relative": (response(series("phq9-{}", PHQ[:8]), "Questionnaire/phq-12"), _UNKNOWN),
    "a name within a word": (response(series("q{}", [1] * 20), "Questionnaire/kansas"), _UNKNOWN),
    "Ages and Stages": (response(series("q{}", [1] * 4), "Questionnaire/ASQ-3"), _UNKNOWN),
    "a shorter CES-D": (response(series("q{}", [1] * 10), "Questionnaire/ces-d-10"), _UNKNOWN),
    "a revised CES-D": (response(series("q{}", [1] * 20), "Questionnaire/CESD-R"), _UNKNOWN),
    "an SDS from 0": (dass("sds", [0] + [1] * 19), "outside 1-4."),
    "a weight alone on a reversed item": (
        response(series("q{}", [1] * 20, weighed), "Questionnaire/sds"),
        "a weight alone could be either",
    ),
    "another form's items": (response(by_code(GAD, GAD_CODES)), "names PHQ-9, but answers no"),
    "no answers": (response([item(code) for code in PHQ_CODES]), "names PHQ-9, but answers no"),
    "42 items as DASS-21": (dass("dass-21", [1] * 42), "may belong to DASS-21"),
    "another form's wording": (
        response(by_wording([1] * 21, INSTRUMENTS["dassy"], link_id=str), "Questionnaire/dass21"),
        "may belong to DASS-21",
    ),
    "numbers from 0": (response(series("q{}", PHQ, first=0)), "may belong to PHQ-9"),
    "numbers from 2": (response(series("q{}", PHQ, first=2)), "may belong to PHQ-9"),
    "numbers within one scale": (
        response(series("depression-{}", [3] * 7), "Questionnaire/dass21"),
        "may belong to DASS-21",
    ),
    "an item that speaks of a score": (
        response([*series("q{}", PHQ[:8]), item("q9", integer(3), text="自伤的想法（得分）")]),
        "may belong to PHQ-9",
    ),
    "a tenth item": (response(series("q{}", [*PHQ, 1], coded)), "may belong to PHQ-9"),
    "two series": (response(series("pre{}", PHQ) + series("post{}", PHQ)), "may belong to PHQ-9"),
    "an unknown item for a missing one": (
        response([*by_code(PHQ[:8]), item("last", coded(3))]),
        "may belong to PHQ-9",
    ),
    "an unknown code for a missing one": (
        response([*by_code(PHQ[:8]), item("/99999-9", coded(3))]),
        "may belong to PHQ-9",
    ),
    "a code against its wording": (
        response([*by_code(PHQ[:8]), item("44260-8", coded(0), text=PHQ9.items[1].text["en"])]),
        "point to different questions",
    ),
    "an item twice": (response(by_code(PHQ) + by_code(PHQ[:1])), "item 1 has more than one"),
    "two answers": (_with_third(integer(1), integer(2)), "item 3 has more than one"),
    "an answer of 4": (_with_third(integer(4)), "subtract 1"),
    "a fraction": (_with_third({"valueDecimal": 1.5}), "outside 0-3"),
    "a local digit": (_with_third({"valueCoding": {"code": "2"}}), "item 3 cannot be identified"),
    "another LOINC answer": (
        _with_third({"valueCoding": weighed(1, code="LA33-6")["valueCoding"]}),
        "item 3 cannot be identified",
    ),
    "a yes": (_with_third({"valueBoolean": True}), "item 3 cannot be identified"),
    "unknown words": (_with_third(said("now and then")), "item 3 cannot be identified"),
    "a code against its label": (_with_third({"valueCoding": _SLEEP}), "disagree"),
    "a code against its weight": (_with_third(weighed(1, code="LA6568-5")), "disagree"),
    "a modifier": (_with_third(integer(1), modifierExtension=[{"url": "u"}]), "modifier"),
    "entered in error": (response(by_code(PHQ), status="entered-in-error"), "Only a response"),
    "no such day": (response(by_code(PHQ), authored="2027-02-30"), "not a FHIR dateTime"),
    "too much text": (response([*by_code(PHQ), item("c", said("好" * 8001))]), "8000 characters"),
}
MALFORMED = {
    "another resource": ({"resourceType": "Patient"}, "must be a QuestionnaireResponse"),
    "empty Parameters": ({"resourceType": "Parameters"}, "must be a QuestionnaireResponse"),
    "a wrong type": (_with_third(integer("2")), "item[2].answer[0].valueInteger"),
    "half a character": (_with_third(said("\ud83d")), "item[2].answer[0].valueString"),
    "deep groups": (response(_nested(20)), "nested 16 deep"),
    "far deeper groups": (response(_nested(200)), "nested 16 deep"),
    "many items": (response([group("g", series("{}", [0] * 600))] * 2), "1000 items"),
    "a key twice": (b'{"resourceType": "a", "resourceType": "b"}', "same key twice"),
}
# Results of every kind.
RESULTS = {
    "prorated": response(by_code([None, *PHQ[1:]])),
    "no score": response([*by_code([None] * 8 + [2]), item("/44261-6", integer(2))]),
    "estimated": dass("dass21", [2, 1, 2, 1, 2, 1, 1, 2, 1, 2, 1, 2] + [None] * 9),
    "misstated": response([*by_code(PHQ), item("/44261-6", {"valueDecimal": 15})]),
    "risky": response([*by_code([0] * 9), item("notes", said(RISKY))]),
    "interview": response([item("interview", *map(said, INTERVIEW))], None),
    "unread": response([*by_code(PHQ), item("ever-attempted", {"valueBoolean": True})]),
    "bare": response(by_code(PHQ), id=None, subject=None, authored=None, status="in-progress"),
    "everything copied": response(
        by_code(PHQ),
        meta={"security": [{"system": "http://clinic.example/labels", "code": "R"}]},
        contained=[{"id": "p", "identifier": [{"system": "urn:oid:1.2.3", "value": "77"}]}],
        identifier={"system": "http://clinic.example/responses", "value": "a|b&c"},
        subject={"reference": "#p", "display": "某\u3000某"},
        encounter={"reference": "Encounter/e1"},
        author={"reference": "Practitioner/n1"},
        authored="2027-03-01T09:30:00",
    ),
    "refused but urgent": response([*by_code([0] * 8 + [3]), item("q", said(RISKY))], status="x"),
}
