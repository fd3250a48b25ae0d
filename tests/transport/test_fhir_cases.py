"""Responses as other systems write them."""

import json
from pathlib import Path

import pytest

from tests.transport import responses as r
from tests.transport.test_fhir import code, filed, reasons

NINE = r.by_code([0] * 8 + [2])
ON_SUICIDE = "Have you thought of killing yourself?"
DECLINED = {
    "system": "http://terminology.hl7.org/CodeSystem/data-absent-reason",
    "code": "asked-declined",
}


def case(name):
    return json.loads((Path(__file__).with_name("cases") / f"{name}.json").read_bytes())


def is_urgent(reply):
    return any(
        code(each["details"]) == "urgent"
        for each in reply.json["issue"]
        if "coding" in each["details"]
    )


@pytest.mark.parametrize(
    ("name", "total", "reason"),
    [
        ("questionnaire-parameter-ignored", 10, "alert_item"),
        ("server-assigned-id-all-nine-wordings", 10, "alert_item"),
        ("traditional-chinese", 10, "alert_item"),
        ("yes-as-string", 2, "risk_question"),
        ("plan-yes-chinese", 2, "risk_question"),
        ("coded-yes", 2, "risk_question"),
        ("phqa", 2, "risk_question"),
    ],
)
def test_scored_and_urgent(server, name, total, reason):
    observations, _ = filed(server, case(name))
    assert observations["phq9-total"]["valueQuantity"]["value"] == total
    priority = observations["priority"]
    assert (code(priority["valueCodeableConcept"]), reasons(priority)[0]) == ("urgent", reason)


def test_a_phq2_is_scored(server):
    observations, _ = filed(server, case("phq2"))
    total, priority = observations.values()
    assert (code(total["code"]), total["valueQuantity"]["value"]) == ("55758-7", 6)
    assert code(priority["valueCodeableConcept"]) == "follow_up"


def test_a_short_form_is_not_filed_beside_its_long_one(server):
    observations, _ = filed(server, r.response(r.by_code(r.PHQ), "Questionnaire/phq-2"))
    assert [*observations] == ["phq9-total", "priority"]


def test_the_questionnaire_parameter_says_which_item_is_which_and_how_answers_count(server):
    assert (
        reasons(filed(server, case("questionnaire-parameter-reordered"))[0]["priority"])[0]
        == "alert_item"
    )
    reply = r.extract(server, case("questionnaire-parameter-counts-from-1"))
    assert reply.status == 422 and "other options" in reply.json["issue"][0]["diagnostics"]
    assert not is_urgent(reply)


@pytest.mark.parametrize("answer", [r.integer, lambda n: r.weighed(n, code=f"o{n}")])
@pytest.mark.parametrize("ninth", [1, 2, 4])
@pytest.mark.parametrize("links", [[f"q{n}" for n in range(1, 10)], "abcdefghi"])
def test_a_form_that_counts_from_1_is_refused_and_urgent_only_above_its_lowest(
    server, answer, ninth, links
):
    options = [answer(n) for n in range(1, 5)]
    items = [{"linkId": link, "answerOption": options} for link in links]
    answers = [r.item(link, answer(n)) for link, n in zip(links, [1] * 8 + [ninth], strict=True)]
    form = {"id": "f", "name": "PHQ9", "item": items}
    reply = r.extract(server, r.response(answers, "#f", contained=[form]))
    assert (reply.status, is_urgent(reply)) == (422, ninth > 1)


@pytest.mark.parametrize(
    ("weights", "status", "urgent"),
    [
        ([1, 2, 3, 4, 9], 422, False),
        ([1, 2, 3, 4, -1], 422, False),
        ([1, 2, 3, 4, 0], 422, True),  # which may count from 0
        ([0, 1, 2, 3, 9], 200, False),
        ([0, 1, 2, 3, -1], 200, False),
    ],
)
def test_a_fifth_option_does_not_hide_how_a_form_counts(server, weights, status, urgent):
    options = [r.weighed(weight, code=f"o{weight}") for weight in weights]
    items = [{"linkId": f"q{n}", "answerOption": options} for n in range(1, 10)]
    answers = r.series("q{}", [weights[0]] * 9, lambda n: {"valueCoding": {"code": f"o{n}"}})
    form = {"id": "f", "name": "PHQ9", "item": items}
    reply = r.extract(server, r.response(answers, "#f", contained=[form]))
    assert (reply.status, '"urgent"' in reply.body.decode()) == (status, urgent)


def test_a_questionnaire_that_was_sent_is_never_passed_over(server):
    whole = case("questionnaire-parameter-counts-from-1")
    response, form = whole["parameter"]
    bundle = {"resourceType": "Bundle", "entry": [{"resource": form["resource"]}]}
    for others in (
        [form, form],
        [form | {"resource": bundle}],
        [{"name": "questionnaire", "valueReference": {"reference": "Questionnaire/f"}}],
    ):
        reply = r.extract(server, whole | {"parameter": [response, *others]})
        assert reply.status == 400 and "once" in reply.json["issue"][0]["diagnostics"]
    by_url = {"questionnaire": form["resource"]["url"] + "|2", "contained": [form["resource"]]}
    reply = r.extract(server, response["resource"] | by_url)
    assert reply.status == 422 and "other options" in reply.json["issue"][0]["diagnostics"]


def test_a_labels_first_clause_is_known_and_a_t_score_is_no_total(server):
    assert (
        "valueQuantity"
        in filed(server, case("dass21-first-clause-labels"))[0]["dass21-stress-doubled"]
    )
    assert filed(server, case("tscore-taken-for-total"))[1] == []


def nested(depth):
    return [r.group("g", nested(depth - 1))] if depth else NINE


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (case("lettered-linkids-item9-positive"), 422),
        (case("stu3-questionnaire-reference"), 400),
        (r.response([*[r.item("x", r.integer(1))] * 1000, *NINE]), 400),
        (r.response(nested(40)), 400),
        (r.response([7, r.item("x", {"valueInteger": []}), *NINE]), 400),
        (r.response([{"linkId": "x", "answer": r.said(r.RISKY + "\ud83d")}]), 400),
        (
            r.response([r.item("x", {"valueBoolean": True}, text=ON_SUICIDE)], "Questionnaire/asq"),
            422,
        ),
    ],
)
def test_a_refusal_says_what_is_urgent(server, body, status):
    reply = r.extract(server, body)
    assert (reply.status, is_urgent(reply)) == (status, True)


def test_unknown_items_whose_ninth_is_the_lowest_are_refused_but_not_urgent(server):
    items = [
        r.item(letter, r.coded(value)) for letter, value in zip("abcdefghi", r.PHQ, strict=True)
    ]
    reply = r.extract(server, r.response(items))
    assert (reply.status, is_urgent(reply)) == (422, False)


@pytest.mark.parametrize(
    ("answer", "priority"),
    [
        ({"valueBoolean": False}, "routine"),
        ({"valueCoding": {"code": "LA32-8"}}, "routine"),
        (r.coded(0), "routine"),
        (r.said("没有"), "routine"),
        ({"valueCoding": {"code": "LA33-6"}}, "urgent"),
        (r.coded(1), "urgent"),
        ({"valueCoding": {"code": "2"}}, "incomplete"),
        ({"valueCoding": DECLINED}, "incomplete"),
        ({"valueAttachment": {"url": "Binary/1"}}, "incomplete"),
    ],
)
def test_other_questions_go_to_the_server_as_they_were_answered(server, answer, priority):
    extras = [r.item(link, answer, text=ON_SUICIDE) for link in "xyz"]
    observations, _ = filed(server, r.response([*r.by_code([None] + [0] * 8), *extras]))
    assert code(observations["priority"]["valueCodeableConcept"]) == priority


OTHER = {"system": "http://terminology.hl7.org/CodeSystem/v3-NullFlavor", "code": "OTH"}
YES = {"valueBoolean": True}


@pytest.mark.parametrize(
    ("extra", "priority"),
    [
        (
            r.group("g", [r.item("a", YES, text="In the past month")])
            | {"text": "Have you had thoughts of suicide:"},
            "urgent",
        ),
        (r.item("x", YES, text="Q2"), "incomplete"),
        (r.item("x", r.integer(3), text="Total number of suicide attempts"), "incomplete"),
        (
            r.item("x", r.said("Very difficult"), text="How hard is it not to kill yourself?"),
            "urgent",
        ),
        (r.item("suicide-plan", r.said("有")), "urgent"),
        (r.item("comments", r.said("有"), text="你有没有想过自杀？"), "urgent"),
        (r.item("x", {"valueCoding": OTHER | {"display": r.RISKY}}), "urgent"),
    ],
)
def test_a_question_on_risk_is_lost_nowhere(server, extra, priority):
    observations, _ = filed(server, r.response([*r.by_code([0] * 9), extra]))
    assert code(observations["priority"]["valueCodeableConcept"]) == priority


def test_an_unread_answer_keeps_the_identifier_that_it_was_filed_under(server):
    priority = filed(server, r.RESULTS["unread"])[0]["priority"]
    assert priority["identifier"][0]["value"] == "urn:uuid:3293a477-40ee-56fd-b031-b257ac76749a"
