"""Which answers are taken from a response, with no server."""

import copy
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mindgate.core.errors import Refusal
from mindgate.core.instruments import INSTRUMENTS
from mindgate.core.messages import Language
from mindgate.transport.fhir import identify
from mindgate.transport.fhir.context import Context
from mindgate.transport.fhir.request import Extraction
from mindgate.transport.fhir.resources import read_document
from tests.support import steps
from tests.transport import responses as r

WORDED = {id: each for id, each in INSTRUMENTS.items() if each.items[1].text["en"]}


def read(body):
    reading = Extraction(read_document(json.dumps(body).encode()), Language.ENGLISH)
    reading.faults = [issue for issue in reading.issues if issue.severity == "error"]
    return reading


def forms(body):
    reading = read(body)
    assert not reading.faults
    return {form.instrument: dict(form.answers) for form in reading.request.forms}


def numbered(values):
    return {number: value for number, value in enumerate(values, 1) if value is not None}


@pytest.mark.parametrize("shape", r.SHAPES)
def test_every_shape_gives_the_same_answers_and_nothing_else(shape):
    assert forms(r.SHAPES[shape]) == {"phq9": numbered(r.PHQ)}
    reading = read(r.SHAPES[shape])
    assert not (reading.request.unread or reading.request.questions or reading.request.comments)


@given(data=st.data(), instrument=st.sampled_from([*INSTRUMENTS.values()]))
def test_any_answers_under_any_local_names_in_any_order(data, instrument):
    family = identify.family(instrument)
    first, *rest = (st.sampled_from([*item.options]) for item in instrument.items.values())
    values = [data.draw(first), *(data.draw(st.none() | answer) for answer in rest)]
    names = ["{}", "Q{:02}", "2.{}", family + "{}", instrument.name + ".{}", instrument.id + "_q{}"]
    items = r.series(data.draw(st.sampled_from(names)), values)
    body = r.response(data.draw(st.permutations(items)), f"Questionnaire/x-{instrument.name}")
    assert forms(body) == {instrument.id: numbered(values)}


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("instrument", WORDED.values(), ids=WORDED)
def test_no_item_opens_as_another_of_its_instrument(instrument, language):
    values = [[*item.options][n % len(item.options)] for n, item in instrument.items.items()]
    body = r.response(r.by_wording(values, instrument, language), instrument.name)
    assert forms(body) == {instrument.id: numbered(values)}


@pytest.mark.parametrize(
    ("items", "questionnaire"),
    [
        (r.by_code(r.PHQ) + r.by_code(r.GAD, r.GAD_CODES), "Questionnaire/intake"),
        (r.series("PHQ.{}", r.PHQ) + r.series("GAD.{}", r.GAD), "Questionnaire/phq9-gad7"),
        (r.series("phq9_{}", r.PHQ) + r.series("gad7_{}", r.GAD), None),
        ([r.group("phq9", r.series("a{}", r.PHQ)), r.group("gad7", r.series("b{}", r.GAD))], None),
    ],
)
def test_two_instruments_in_one_response(items, questionnaire):
    found = forms(r.response(items, questionnaire))
    assert found == {"phq9": numbered(r.PHQ), "gad7": numbered(r.GAD)}


@pytest.mark.parametrize(
    ("items", "name", "expected"),
    [
        (r.by_code(r.PHQ[:2]), "phq-9", {"phq9": r.PHQ[:2]}),
        (r.by_wording(r.PHQ[:8]), "phq-9", {"phq9": r.PHQ[:8]}),
        (r.by_code(r.PHQ[:8]), "phq-8", {"phq8": r.PHQ[:8]}),
        (r.series("phq9-{}", r.PHQ[:8]), "phq-8", {"phq8": r.PHQ[:8]}),
        (r.series("phq2_{}", r.PHQ[:2]), "intake", {"phq2": r.PHQ[:2]}),
        (r.series("gad7_{}", [1, 2]) + r.series("phq9_{}", [3, 0]), "phq4", {"phq4": [1, 2, 3, 0]}),
        (r.by_code([3, 0]) + r.by_code([1, 2], r.GAD_CODES), "69724-3", {"phq4": [1, 2, 3, 0]}),
        (r.by_wording(r.PHQ), "phq-a", {"phqa": [1, 2, 3, 0, 2, 1, 2, 1, 0]}),
        (r.by_code(r.PHQ), "phq-2", {"phq9": r.PHQ, "phq2": r.PHQ[:2]}),  # Screen scores the first
        (
            r.series("asq{}", [False, True, False], lambda v: {"valueBoolean": v}),
            "7",
            {"asq": [0, 1, 0]},
        ),
        (r.series("q{}", "NY", lambda v: {"valueCoding": {"code": v}}), "gds15", {"gds15": [0, 1]}),
        (r.by_code(r.PHQ) + r.series("sds{}", [7, 3, 9]), "phq9", {"phq9": r.PHQ}),
    ],
)
def test_which_form_a_response_is(items, name, expected):
    found = forms(r.response(items, f"Questionnaire/{name}"))
    assert found == {id: numbered(values) for id, values in expected.items()}


@pytest.mark.parametrize("weights", [[1, 2, 3, 4], [4, 3, 2, 1]])
def test_a_reversed_item_is_reversed_once_however_its_options_are_weighed(weights):
    options = [r.weighed(weight, code=f"o{n}") for n, weight in enumerate(weights, 1)]
    form = {"id": "f", "name": "SDS", "item": [{"linkId": "q2", "answerOption": options}]}
    body = r.response([r.item("q2", {"valueCoding": {"code": "o4"}})], "#f", contained=[form])
    assert forms(body) == {"sds": {2: 4}}


def test_an_alert_item_that_is_answered_in_other_words_is_still_asked():
    body = r.response(r.by_wording([0] * 4, INSTRUMENTS["asq"]), "Questionnaire/asq")
    body["item"][3]["answer"] = [r.said("twice, last spring")]
    reading = read(body)
    assert reading.faults and reading.request.questions[0].answer == "twice, last spring"


def test_numbers_that_could_be_of_either_instrument_are_refused():
    assert read(r.response(r.series("q{}", r.PHQ + r.GAD), "Questionnaire/phq9-gad7")).faults


def test_an_item_that_is_declined_is_unanswered():
    absent = {"system": "http://terminology.hl7.org/CodeSystem/data-absent-reason", "code": "x"}
    items = [r.item("44250-9", {"valueCoding": absent}), r.item("44255-8"), *r.by_code(r.PHQ)[2:]]
    assert forms(r.response(items)) == {"phq9": numbered([None, None, *r.PHQ[2:]])}


def test_a_numbered_extra_does_not_stand_in_for_a_missing_item():
    reading = read(r.response([*r.by_code([None, *r.PHQ[1:]]), r.item("visit1", r.integer(2))]))
    assert [fault.where for fault in reading.faults] == [("QuestionnaireResponse.item[8]",)]


def test_free_text_is_gathered_from_anywhere_and_an_interview_apart():
    follow_up = r.item("44260-8", r.coded(1) | {"item": [r.item("why", r.said("一"))]})
    talk = r.group("interview", [r.item("q1", r.said("二")), r.item("q2", r.said("三"))])
    extras = [r.item("note1", r.said("四"), r.said(" ")), r.item("age", r.integer(13))]
    request = read(r.response([*r.by_code(r.PHQ[:8]), follow_up, talk, *extras])).request
    assert (request.comments, request.interview) == (["一", "四"], ["二", "三"])
    assert request.respondent.age == 13


def slots(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from slots(value[key])


@settings(max_examples=300)
@given(data=st.data(), body=st.sampled_from([*r.SHAPES.values(), *r.RESULTS.values()]))
def test_a_damaged_response_is_read_or_refused_but_never_a_crash(data, body):
    body = copy.deepcopy(body)
    holder, key = data.draw(st.sampled_from([*slots(body)]))
    odd = st.sampled_from([None, True, [], {}, [{}], [[]], "", "#", "\ud800", 1e300, 10**400, -1])
    holder[key] = data.draw(odd | st.text(max_size=8) | st.integers())
    with suppress(Refusal):
        document = read_document(json.dumps(body).encode())
        json.dumps(Context(document).elements, ensure_ascii=False).encode()
        reading = read(body)
        given = {answer for form in reading.request.forms for answer in form.answers.values()}
        assert reading.faults or given <= {0, 1, 2, 3}


def test_a_translation_may_share_a_wording_with_another_form():
    body = r.dass("dass21", [1] * 21)
    body["item"][11]["text"] = INSTRUMENTS["dassy"].items[12].text["zh"]
    assert forms(body) == {"dass21": numbered([1] * 21)}


def test_a_definition_that_many_items_share_is_gone_through_once():
    option = r.weighed(1, code="c")
    option["valueCoding"]["extension"] *= 1000
    form = {"id": "f", "name": "phq9 gad7", "item": [{"linkId": "a", "answerOption": [option]}]}

    def work():
        items = [r.item("a", {"valueCoding": {"code": "c"}})] * 999
        return steps(lambda: read(r.response(items, "#f", contained=[form])))

    shared = work()
    option["valueCoding"]["extension"][1:] = []
    assert shared < 4 * work()


def test_a_form_that_counts_from_0_is_refused_with_its_first_item_skipped():
    assert read(r.response([r.item("q0"), *r.series("q{}", [0] * 7 + [3])])).faults
    headed = r.response([r.item("q0"), *r.series("q{}", r.PHQ[:8]), r.item("q9")])
    assert forms(headed) == {"phq9": numbered(r.PHQ[:8])}


def test_integers_are_refused_where_the_contained_form_counts_from_1():
    def body(first):
        options = [r.integer(first + step) for step in range(4)]
        items = [{"linkId": f"q{n}", "answerOption": options} for n in range(1, 10)]
        form = {"id": "f", "name": "PHQ9", "item": items}
        return r.response(r.series("q{}", [1] * 9), "#f", contained=[form])

    assert forms(body(0)) == {"phq9": numbered([1] * 9)}
    assert "other options than 0 to 3" in str(read(body(1)).faults[0].words)


def test_an_alert_item_in_another_form_or_an_unknown_one_is_reported_as_doubtful():
    borrowed = r.by_wording([0] * 8 + [2])[8]
    known = r.response([*r.series("q{}", r.GAD), borrowed], "Questionnaire/gad7")
    unknown = r.response([borrowed], "Questionnaire/intake")
    assert forms(known) == {"gad7": numbered(r.GAD)}
    assert read(unknown).faults
    for body in (known, unknown):
        assert [dict(form.answers) for form in read(body).request.doubtful] == [{9: 2}]


def test_words_typed_into_an_open_choice_are_checked_for_risk():
    typed = r.item("worry", {"valueCoding": {"display": r.RISKY}})
    assert read(r.response([*r.by_code(r.PHQ), typed])).request.comments == [r.RISKY]
