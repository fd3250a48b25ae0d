"""$extract and the descriptions, on a real server."""

import pytest

from mindgate.core.instruments import INSTRUMENTS
from mindgate.v1 import screening_pb2 as pb
from tests.support import INTERVIEW, running_server
from tests.transport import responses as r
from tests.transport.calls import audited, send
from tests.transport.responses import extract

MEASURED = ("http://loinc.org", "http://snomed.info/sct")


def returned(reply):
    assert reply.status == 200, reply.json
    return {each["name"]: each["resource"] for each in reply.json["parameter"]}


def filed(server, body, headers=None):
    """The Observations by local code, and the warnings."""
    parts = returned(extract(server, body, headers))
    found = [entry["resource"] for entry in parts["return"]["entry"]]
    issues = parts.get("issues", {}).get("issue", [])
    return {each["code"]["coding"][-1]["code"]: each for each in found}, issues


def code(concept):
    return concept["coding"][0]["code"]


def reasons(priority):
    return [code(part["valueCodeableConcept"]) for part in priority.get("component", ())]


def test_a_score_is_filed_with_its_band_and_the_priority_with_its_reasons(server):
    observations, issues = filed(server, r.SHAPES["codes after a slash"], {"X-Request-Id": "f-1"})
    total, priority = observations.values()
    assert total.pop("identifier")[0]["value"].startswith("urn:uuid:")
    assert code(total.pop("category")[0]) == "survey"
    assert total.pop("code")["coding"][0] == {"system": r.LOINC, "code": "44261-6"}
    assert code(total.pop("interpretation")[0]) == "moderate"
    ucum = {"unit": "{score}", "system": "http://unitsofmeasure.org", "code": "{score}"}
    assert total == {
        "resourceType": "Observation",
        "status": "final",
        "subject": {"reference": "Patient/p1"},
        "effectiveDateTime": "2027-03-01T09:30:00+08:00",
        "derivedFrom": [{"reference": "QuestionnaireResponse/r1", "type": "QuestionnaireResponse"}],
        "valueQuantity": {"value": 12, **ucum},
    }
    assert code(priority["valueCodeableConcept"]) == "follow_up"
    assert (reasons(priority), issues) == (["moderate_or_worse"], [])
    assert [(a["method"], a["status"]) for a in audited(server, "f-1")] == [("Screen", "OK")]


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("name", INSTRUMENTS)
def test_a_response_to_each_served_questionnaire_scores_as_screen_does(
    server, stub, name, language
):
    form = send(server, "GET", f"/fhir/Questionnaire/{name}", headers={"Accept-Language": language})
    asked = [item for item in form.json["item"] if item["type"] == "choice"]
    answers, items = {}, []
    for number, question in enumerate(asked, 1):
        place = number * number % 7 % len(question["answerOption"])
        answers[number] = [*INSTRUMENTS[name].items[number].options][place]
        coding = question["answerOption"][place]["valueCoding"]
        text = question.get("text") if language == "zh" else None
        items.append(r.item(question["linkId"], {"valueCoding": coding}, text=text))
    observations, issues = filed(server, r.response(items, form.json["url"]))
    *scales, _ = observations.values()
    (expected,) = stub.Screen(
        pb.ScreenRequest(forms=[{"instrument": name, "answers": answers}])
    ).forms
    assert {scale.basis for scale in expected.scales} <= {pb.BASIS_SCORED}
    got = [(each["valueQuantity"]["value"], code(each["interpretation"][0])) for each in scales]
    assert (got, issues) == ([(scale.score, scale.band) for scale in expected.scales], [])


def test_a_stated_total_that_differs_is_reported_and_not_filed(server):
    observations, (issue,) = filed(server, r.RESULTS["misstated"])
    assert observations["phq9-total"]["valueQuantity"]["value"] == 12
    assert "states 15 for PHQ-9 Total, but its items give 12" in issue["diagnostics"]
    assert issue["expression"] == ["QuestionnaireResponse.item[9]"]
    assert observations["phq9-total"]["note"] == [{"text": issue["diagnostics"]}]


def test_a_dass_score_says_whether_it_is_doubled(server):
    body = r.dass("dass21", [1] * 21)
    body["item"].append(r.item("stress-score", r.integer(7)))
    observations, (issue,) = filed(server, body)
    stress = observations["dass21-stress-doubled"]
    assert (code(stress["code"]), stress["valueQuantity"]["value"]) == ("416767005", 14)
    assert "plain sum" in issue["diagnostics"]


def test_a_prorated_score_says_so(server):
    total = filed(server, r.RESULTS["prorated"])[0]["phq9-total"]
    assert (total["valueQuantity"]["value"], code(total["method"])) == (11, "prorated")
    assert "8 of 9 items" in total["note"][0]["text"]


def test_too_few_answers_give_no_value_but_the_alert_item_still_counts(server):
    observations, (issue,) = filed(server, r.RESULTS["no score"])
    total, priority = observations.values()
    assert "dataAbsentReason" in total
    assert not total.keys() & {"valueQuantity", "interpretation"}
    assert (reasons(priority), code(priority["interpretation"][0])) == (
        ["alert_item", "not_scored"],
        "AA",
    )
    assert "too few items" in issue["diagnostics"]


@pytest.mark.parametrize(("case", "count"), [("estimated", 3), ("interview", 2)])
def test_an_estimate_never_has_the_code_of_a_measured_score(server, case, count):
    *estimates, priority = filed(server, r.RESULTS[case])[0].values()
    assert len(estimates) == count
    for each in estimates:
        assert not any(system in str(each) for system in MEASURED)
        assert code(each["code"]).endswith("-estimate")
        assert code(each["method"]) == "model-estimate"
        assert each["device"]["display"].startswith("Mindgate model ")
    for each in (*estimates, priority):
        assert [label["code"] for label in each["meta"]["security"]] == ["AIAST"]


def test_a_filed_estimate_is_the_models_own_with_its_notices(server, stub):
    expected = stub.Screen(pb.ScreenRequest(interview=INTERVIEW)).interview
    estimate = filed(server, r.RESULTS["interview"])[0]["gad7-total-estimate"]
    low, high, positive = estimate["component"]
    values = [each["valueQuantity"]["value"] for each in (estimate, low, high)]
    gad7 = expected.gad7
    assert values == [
        round(x, 1) for x in (gad7.estimated_score, gad7.interval_low, gad7.interval_high)
    ]
    assert positive["valueBoolean"] == gad7.screen_positive
    assert [note["text"] for note in estimate["note"][1:]] == [n.message for n in expected.notices]


def test_an_abstention_files_only_its_reason(server):
    observations, _ = filed(server, r.response([r.item("interview", r.said("还行"))], None))
    assert [*observations] == ["priority"]
    assert reasons(observations["priority"]) == ["no_estimate"]


def test_free_text_is_checked_for_risk_and_never_copied(server):
    observations, (issue,) = filed(server, r.RESULTS["risky"])
    assert code(observations["priority"]["valueCodeableConcept"]) == "urgent"
    assert issue["expression"] == ["QuestionnaireResponse.item[9].answer[0]"]
    assert code(issue["details"]) == "suicide_or_self_harm"
    assert "不想活" not in str([observations, issue])


def test_an_answer_that_counts_toward_nothing_is_named_in_the_chart(server):
    observations, (issue,) = filed(server, r.RESULTS["unread"])
    assert issue["expression"] == ["QuestionnaireResponse.item[9].answer[0]"]
    assert {"text": issue["diagnostics"]} in observations["priority"]["note"]


@pytest.mark.parametrize("link_id", ["ever-attempted", "q10"])
@pytest.mark.parametrize(("answers", "expected"), [([0] * 9, "incomplete"), (r.PHQ, "follow_up")])
def test_an_answer_that_is_not_read_is_never_routine(server, link_id, answers, expected):
    items = [*r.series("q{}", answers), r.item(link_id, {"valueBoolean": True})]
    priority = filed(server, r.response(items))[0]["priority"]
    assert (code(priority["valueCodeableConcept"]), reasons(priority)[-1]) == (expected, "unread")


def test_what_a_response_lacks_is_warned_of(server):
    observations, issues = filed(server, r.RESULTS["bare"])
    assert {each["status"] for each in observations.values()} == {"preliminary"}
    assert [i["expression"][0].split(".")[1] for i in issues] == ["status", "subject", "authored"]


def test_the_responses_context_and_restrictions_are_carried_over(server):
    total = filed(server, r.RESULTS["everything copied"])[0]["phq9-total"]
    assert total["subject"]["identifier"] == {"system": "urn:oid:1.2.3", "value": "77"}
    assert "reference" not in total["subject"]
    assert total["encounter"] == {"reference": "Encounter/e1"}
    assert total["performer"] == [{"reference": "Practitioner/n1"}]
    assert (total["meta"]["security"][0]["code"], total["effectiveDateTime"]) == ("R", "2027-03-01")


def test_one_sitting_is_filed_once_and_any_other_is_not_lost(server):
    chart = []

    def file(body, headers=None):
        """As a server does a conditional create. Gives how many were new."""
        before = len(chart)
        for entry in returned(extract(server, body, headers))["return"]["entry"]:
            assert (entry["request"]["method"], entry["request"]["url"]) == ("POST", "Observation")
            system, value = entry["request"]["ifNoneExist"].removeprefix("identifier=").split("|")
            if not any({"system": system, "value": value} in each["identifier"] for each in chart):
                chart.append(entry["resource"])
        return len(chart) - before

    items = r.by_code(r.PHQ)
    assert file(r.response(items)) == 2
    assert file(r.response(items)) == file(r.response(items[::-1]), {"Accept-Language": "zh"}) == 0
    named = {"reference": "Patient/p1", "display": "某某"}
    assert file(r.response(items, subject=named, authored="2027-03-01T01:30:00.000Z")) == 0
    assert file(r.response(items, subject={"reference": "Patient/p2"})) == 2
    assert file(r.response(items, authored="2027-04-01")) == 2
    assert file(r.response(r.by_code([3] * 9), status="amended")) == 2
    assert [file(r.response(items, authored=None)) for _ in range(2)] == [2, 0]
    assert [file(r.response(items, authored=None, id=None)) for _ in range(2)] == [2, 2]
    times = ["2027-05-01T09:00:00", "2027-05-01T15:00:00", "2027-05-01T09:00:00"]
    assert [file(r.response(items, authored=time, id=None)) for time in times] == [2, 2, 0]
    for elements, again in (
        ({"authored": "2027-06-01"}, 0),
        ({"authored": "2027-06"}, 2),
        ({"authored": "2027-06-01", "subject": None}, 2),
    ):
        assert [file(r.response(items, id=None, **elements)) for _ in range(2)] == [2, again]


@pytest.mark.parametrize("case", [*r.REFUSED, *r.MALFORMED])
def test_what_cannot_be_identified_is_refused(server, case):
    body, words = (r.REFUSED | r.MALFORMED)[case]
    reply = extract(server, body)
    assert reply.status == (422 if case in r.REFUSED else 400)
    assert reply.json["resourceType"] == "OperationOutcome"
    assert any(i["severity"] == "error" and words in i["diagnostics"] for i in reply.json["issue"])
    (record,) = audited(server, reply.headers["X-Request-Id"])
    assert record["status"] == "INVALID_ARGUMENT"


def test_a_refusal_still_says_what_is_urgent(server):
    fault, *urgent, flag = extract(server, r.RESULTS["refused but urgent"]).json["issue"]
    assert fault["expression"] == ["QuestionnaireResponse.status"]
    codes = sorted([coding["code"] for coding in each["details"]["coding"]] for each in urgent)
    assert codes == [["urgent", "alert_item"], ["urgent", "risk_flag"]]
    assert flag["expression"] == ["QuestionnaireResponse.item[9].answer[0]"]


@pytest.mark.parametrize(
    ("body", "where"),
    [
        (r.response(r.series("q{}", ["3"] * 9)), "item[0].answer[0].valueInteger"),
        (r.response(r.series("q{}", [3] * 9), subject="Patient/p1"), "subject"),
    ],
)
def test_a_malformed_response_still_says_what_is_urgent(server, body, where):
    reply = extract(server, body)
    fault, urgent = reply.json["issue"]
    assert (reply.status, fault["expression"]) == (400, [f"QuestionnaireResponse.{where}"])
    assert code(urgent["details"]) == "urgent"


def test_the_capability_statement_names_what_is_served(server):
    reply = send(server, "GET", "/fhir/metadata")
    assert reply.headers.get_content_type() == "application/fhir+json"
    assert reply.json["rest"][0]["resource"][1]["operation"][0]["name"] == "extract"
    assert send(server, "GET", "/fhir/Questionnaire").json["total"] == len(INSTRUMENTS)
    (entry,) = send(server, "GET", "/fhir/Questionnaire?url=urn:mindgate:questionnaire:gad7").json[
        "entry"
    ]
    assert "LOINC" in entry["resource"]["copyright"]
    missing = send(server, "GET", "/fhir/Questionnaire/hads")
    assert (missing.status, missing.json["issue"][0]["code"]) == (404, "not-found")


def test_a_questionnaire_is_found_by_its_url_and_version(server):
    form = send(server, "GET", "/fhir/Questionnaire/gad7").json
    for version, total in ((form["version"], 1), ("0", 0)):
        found = send(server, "GET", f"/fhir/Questionnaire?url={form['url']}|{version}")
        assert found.json["total"] == total


@pytest.mark.parametrize(
    ("query", "accept", "status"),
    [
        ("", "application/fhir+xml", 406),
        ("", "application/xml, application/fhir+json;q=0", 406),
        ("?_format=xml", "*/*", 406),
        ("?_format=application/fhir+json", "application/fhir+xml", 200),
        ("", "application/fhir+xml;q=1.0, application/fhir+json;q=0.9", 200),
        ("", "text/html,application/xml;q=0.9,*/*;q=0.8", 200),
    ],
)
def test_only_json_is_offered(server, query, accept, status):
    for call in (
        ("GET", f"/fhir/metadata{query}", None),
        ("POST", r.EXTRACT + query, r.RESULTS["risky"]),
    ):
        reply = send(server, *call, {"Accept": accept})
        assert reply.status == status
        assert len(audited(server, reply.headers["X-Request-Id"])) == 1


def test_a_response_keeps_its_identifier_from_release_to_release(server):
    total = filed(server, r.SHAPES["codes after a slash"])[0]["phq9-total"]
    assert total["identifier"][0]["value"] == "urn:uuid:69ff7eff-665a-54c2-a5dd-94a879ddf054"


@pytest.mark.slow
def test_what_a_model_finds_after_an_outage_is_filed_beside_the_same_score(server):
    body = r.response([*r.by_code(r.PHQ), r.item("notes", r.said("最近作业有点多"))])
    with running_server("--http-port=0") as victim:
        (triton,) = victim.processes("bin/tritonserver")
        triton.suspend()
        during, _ = filed(victim, body, {"Connect-Timeout-Ms": "3000"})
        triton.resume()
    after, _ = filed(server, body)
    assert "model_unavailable" in reasons(during["priority"])
    assert during["phq9-total"] == after["phq9-total"]
    assert during["priority"]["identifier"] != after["priority"]["identifier"]
