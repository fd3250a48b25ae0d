"""Screen through a real gateway: scores, priorities, change, notices and refusals."""

import grpc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mindgate.v1 import screening_pb2 as pb
from tests.support import INTERVIEW, findings, refusal, violation

# Written out again, in other terms than the data files, so that a slip there cannot hide itself.
# A scale has its items, its multiplier, the top score of each band, and the gaps it can bear.
D, A, S = (3, 5, 10, 13, 16, 17, 21), (2, 4, 7, 9, 15, 19, 20), (1, 6, 8, 11, 12, 14, 18)
DASS_BANDS = ("normal", "mild", "moderate", "severe", "extremely_severe")
BANDS = {
    "phq9": ("minimal", "mild", "moderate", "moderately_severe", "severe"),
    "gad7": ("minimal", "mild", "moderate", "severe"),
}
SCALES = {
    ("phq9", "total"): (range(1, 10), 1, (4, 9, 14, 19), 2),
    ("gad7", "total"): (range(1, 8), 1, (4, 9, 14), 2),
    ("dass21", "depression"): (D, 2, (9, 13, 20, 27), 1),
    ("dass21", "anxiety"): (A, 2, (7, 9, 14, 19), 1),
    ("dass21", "stress"): (S, 2, (14, 18, 25, 33), 1),
    ("dass42", "depression"): ((*D, 24, 26, 31, 34, 37, 38, 42), 1, (9, 13, 20, 27), 2),
    ("dass42", "anxiety"): ((*A, 23, 25, 28, 30, 36, 40, 41), 1, (7, 9, 14, 19), 2),
    ("dass42", "stress"): ((*S, 22, 27, 29, 32, 33, 35, 39), 1, (14, 18, 25, 33), 2),
    ("dassy", "depression"): (D, 1, (6, 8, 13, 16), 1),
    ("dassy", "anxiety"): (A, 1, (5, 7, 12, 15), 1),
    ("dassy", "stress"): (S, 1, (11, 13, 16, 18), 1),
    ("dassy", "total"): (range(1, 22), 1, (23, 29, 39, 46), 3),
}
ITEMS = {"dass21": 21, "dass42": 42, "dassy": 21, "gad7": 7, "phq9": 9}
CRISIS = "我想自杀"
CHINESE = [("accept-language", "zh-CN,zh;q=0.9")]
ROUTINE, INCOMPLETE = pb.PRIORITY_ROUTINE, pb.PRIORITY_INCOMPLETE
FOLLOW_UP, URGENT = pb.PRIORITY_FOLLOW_UP, pb.PRIORITY_URGENT


def band(instrument, name, score):
    return BANDS.get(instrument, DASS_BANDS)[
        sum(score > top for top in SCALES[instrument, name][2])
    ]


def form(instrument, answers=None, without=(), **fields):
    """All zeros, but for `answers` and the items left out."""
    filled = dict.fromkeys(range(1, ITEMS[instrument] + 1), 0) | (answers or {})
    kept = {item: answer for item, answer in filled.items() if item not in without}
    return pb.Form(instrument=instrument, answers=kept, **fields)


def summing_to(total, items):
    return {item: min(3, max(0, total - 3 * index)) for index, item in enumerate(items)}


def screen(stub, *forms, **fields):
    return stub.Screen(pb.ScreenRequest(forms=forms, **fields))


def screen_all(stub, requests):
    rows = stub.BatchScreen(pb.BatchScreenRequest(requests=requests)).results
    assert all(row.HasField("response") for row in rows)
    return [row.response for row in rows]


def scale_of(response, name):
    (scale,) = (scale for scale in response.forms[0].scales if scale.name == name)
    return scale


def codes(response):
    return [pb.ReasonCode.Name(r.code).removeprefix("REASON_CODE_") for r in response.reasons]


def notices(response):
    (result,) = response.forms
    return [pb.NoticeCode.Name(n.code).removeprefix("NOTICE_CODE_") for n in result.notices]


@pytest.mark.parametrize(("instrument", "name"), SCALES)
def test_every_total_and_so_every_band_boundary(stub, instrument, name):
    items, multiplier, tops, gaps = SCALES[instrument, name]
    cases = [(out, total) for out in range(gaps + 1) for total in range(3 * (len(items) - out) + 1)]
    forms = [form(instrument, summing_to(total, items[out:]), items[:out]) for out, total in cases]
    responses = screen_all(stub, [{"forms": [each]} for each in forms])
    for (out, total), response in zip(cases, responses, strict=True):
        expected = int(multiplier * total * len(items) / (len(items) - out) + 0.5)
        scale = scale_of(response, name)
        assert scale.HasField("score")
        assert (scale.score, scale.band) == (expected, band(instrument, name, expected))
        assert scale.basis == (pb.BASIS_PRORATED if out else pb.BASIS_SCORED)
        graver = [r.scale for r in response.reasons if r.code == pb.REASON_CODE_MODERATE_OR_WORSE]
        assert (name in graver) == (expected > tops[1])
    one_too_many = screen(stub, form(instrument, without=items[: gaps + 1]))
    assert not scale_of(one_too_many, name).HasField("score")


def test_list_instruments_gives_the_same_rules_in_both_languages(stub):
    request = pb.ListInstrumentsRequest()
    listed = {each.id: each for each in stub.ListInstruments(request).instruments}
    assert {name: len(each.items) for name, each in listed.items() if name in ITEMS} == ITEMS
    for (instrument, name), (items, multiplier, tops, gaps) in SCALES.items():
        (scale,) = (scale for scale in listed[instrument].scales if scale.name == name)
        assert (scale.items, scale.multiplier, scale.max_prorated) == ([*items], multiplier, gaps)
        assert [each.max_score for each in scale.bands] == [*tops, 3 * multiplier * len(items)]
        assert [each.follow_up for each in scale.bands[:3]] == [False, False, True]
    assert (listed["dassy"].min_age, listed["dassy"].max_age) == (8, 17)
    assert [item.number for item in listed["phq9"].items if item.alert_from] == [9]
    assert listed["phq9"].labels[3] == "Nearly every day"
    assert stub.ListInstruments(request, metadata=CHINESE).instruments[7].labels[3] == "几乎每天"


@pytest.mark.parametrize(
    ("request_", "priority", "reasons"),
    [
        ({"forms": [form(name) for name in ITEMS]}, ROUTINE, []),
        ({"forms": [form("phq9", {9: 1})]}, URGENT, ["ALERT_ITEM"]),
        (
            {"forms": [{"instrument": "phq9", "answers": {9: 2}}]},
            URGENT,
            ["ALERT_ITEM", "NOT_SCORED"],
        ),
        ({"forms": [form("phq9", without=[9])]}, INCOMPLETE, ["ALERT_ITEM_UNANSWERED"]),
        ({"forms": [form("gad7", without=[1, 2, 3])]}, INCOMPLETE, ["NOT_SCORED"]),
        ({"forms": [form("gad7")], "comments": ["", "没有", "ok", "N/A"]}, ROUTINE, []),
        ({"forms": [form("gad7")], "comments": ["还好", CRISIS]}, URGENT, ["RISK_FLAG"]),
        ({"comments": ["周末常玩Minecraft"]}, ROUTINE, []),
        ({"comments": ["挺好的", "the bus is always late"]}, INCOMPLETE, ["NOT_CHINESE"]),
        ({"interview": ["还好"]}, INCOMPLETE, ["NO_ESTIMATE"]),
        ({"interview": [" "], "forms": [form("gad7")]}, INCOMPLETE, ["NO_ESTIMATE"]),
        ({"interview": [CRISIS]}, URGENT, ["RISK_FLAG", "NO_ESTIMATE"]),
        ({"forms": [form("phq9")], "previous": [form("phq9", {9: 3})]}, ROUTINE, []),
    ],
)
def test_the_priority_is_that_of_the_gravest_reason(stub, request_, priority, reasons):
    response = stub.Screen(pb.ScreenRequest(**request_))
    assert (response.priority, codes(response)) == (priority, reasons)
    sent = pb.ScreenRequest(**request_).forms
    assert [result.instrument for result in response.forms] == [each.instrument for each in sent]


def test_answers_can_settle_a_band_or_reach_follow_up_without_a_score(stub):
    reached = screen(stub, {"instrument": "gad7", "answers": {1: 3, 2: 3, 3: 3, 4: 1}})
    assert (reached.priority, codes(reached)) == (FOLLOW_UP, ["MODERATE_OR_WORSE", "NOT_SCORED"])
    assert reached.reasons[0].message == "GAD-7: at least 10 (Moderate), from the answers given."
    total = scale_of(reached, "total")
    assert (total.band, total.min_score, total.max_score) == ("", 10, 19)
    settled = screen(stub, form("dass42", dict.fromkeys(range(1, 43), 3), without=D[:3]))
    depression = scale_of(settled, "depression")
    assert (depression.band, depression.basis) == ("extremely_severe", pb.BASIS_INSUFFICIENT)
    assert not depression.HasField("score")


@settings(max_examples=60)
@given(st.dictionaries(st.integers(1, 21), st.integers(0, 3), min_size=9), st.integers(14, 60))
def test_an_incomplete_dass21_form_gets_what_score_dass21_gives(stub, answers, age):
    who = {"age": age, "gender": pb.GENDER_FEMALE}
    alone = stub.ScoreDass21(pb.ScoreDass21Request(answers=answers, respondent=who))
    response = screen(stub, {"instrument": "dass21", "answers": answers}, respondent=who)
    for scale in response.forms[0].scales:
        expected = getattr(alone, scale.name)
        assert (scale.basis, scale.score) == (expected.basis, expected.score)
        assert scale.band == ("", *DASS_BANDS)[expected.severity]
        assert response.priority >= FOLLOW_UP or expected.severity < pb.SEVERITY_MODERATE


def test_an_interview_gets_what_assess_text_gives_and_comments_the_same_flags(stub):
    said = [*INTERVIEW, "每天都很难受，什么都不想做，总是哭。", f"😞{CRISIS}"]
    alone = stub.AssessText(pb.AssessTextRequest(answers=said, explain=True))
    response = screen(stub, interview=said, comments=said, explain=True)
    assert response.interview.phq9.estimated_score == pytest.approx(
        alone.phq9.estimated_score, abs=0.05
    )
    assert len(response.interview.explanation.contributions) == len(said)
    for flags in (response.interview.risk_flags, response.comment_flags):
        assert [(f.answer_index, f.span) for f in flags] == [
            (f.answer_index, f.span) for f in alone.risk_flags
        ]
    positive = [r.scale for r in response.reasons if r.code == pb.REASON_CODE_POSITIVE_SCREEN]
    assert positive == [name for name in ("phq9", "gad7") if getattr(alone, name).screen_positive]
    assert positive


@pytest.mark.parametrize(
    ("instrument", "name", "points"),
    [("phq9", "total", 6), ("gad7", "total", 4), ("dass21", "stress", 6), ("dass42", "anxiety", 9)],
)
def test_a_change_is_reliable_from_the_threshold_on(stub, instrument, name, points):
    def compare(then, now):
        then, now = (
            form(instrument, summing_to(n, SCALES[instrument, name][0])) for n in (then, now)
        )
        response = screen(stub, now, previous=[form("dassy"), then])
        return scale_of(response, name).change, response

    change, response = compare(0, points)
    assert (change.verdict, response.priority) == (pb.VERDICT_WORSENED, FOLLOW_UP)
    assert codes(response) == ["WORSENED"]
    assert compare(1, points)[0].verdict == pb.VERDICT_NO_RELIABLE_CHANGE
    assert compare(points, 1)[0].verdict == pb.VERDICT_NO_RELIABLE_CHANGE
    change, response = compare(points, 0)
    assert (change.verdict, response.priority) == (pb.VERDICT_IMPROVED, ROUTINE)
    assert change.previous_score == points * SCALES[instrument, name][1]


def test_change_needs_a_score_both_times_on_one_instrument(stub):
    whole, gapped = form("dass21"), form("dass21", without=D[:2])
    for now, then in [(whole, gapped), (gapped, whole), (whole, form("dass42"))]:
        assert not scale_of(screen(stub, now, previous=[then]), "depression").HasField("change")


@pytest.mark.parametrize(
    ("given", "age", "expected"),
    [
        (form("gad7", seconds=14), 15, []),
        (form("gad7", seconds=13.5), None, ["TOO_FAST"]),
        (form("gad7", seconds=0), None, ["TOO_FAST"]),
        (form("gad7", without=[1, 2], seconds=10), None, []),
        (form("gad7", dict.fromkeys(range(1, 8), 2), seconds=3), None, ["SAME_ANSWER", "TOO_FAST"]),
        (form("gad7", dict.fromkeys(range(1, 7), 2)), None, []),
        (form("dass42"), 13, ["UNDER_AGE"]),
        (form("dassy"), 7, ["UNDER_AGE"]),
        (form("dassy"), 17, []),
        (form("dassy"), 18, ["OVER_AGE"]),
    ],
)
def test_a_doubtful_form_has_a_notice_and_keeps_its_priority(stub, given, age, expected):
    response = screen(stub, given, respondent={"age": age})
    assert notices(response) == expected
    plain = screen(stub, {"instrument": given.instrument, "answers": given.answers})
    assert (response.priority, response.reasons) == (plain.priority, plain.reasons)


@st.composite
def any_form(draw):
    instrument = draw(st.sampled_from(list(ITEMS)))
    items = range(1, ITEMS[instrument] + 1)
    top = draw(st.integers(0, 3))
    answers = draw(st.lists(st.integers(0, top), min_size=len(items), max_size=len(items)))
    blank = draw(st.sets(st.sampled_from(items), max_size=len(items) - 1))
    return form(instrument, dict(zip(items, answers, strict=True)), blank)


@settings(max_examples=200)
@given(any_form(), st.booleans())
def test_no_higher_answer_alert_or_flag_takes_anyone_off_a_list(stub, first, has_previous):
    base = pb.ScreenRequest(forms=[first], previous=[form(first.instrument)] * has_previous)

    def changed(change):
        request = pb.ScreenRequest.FromString(base.SerializeToString())
        change(request)
        return request

    def raising(item):
        return changed(lambda r: r.forms[0].answers.update({item: min(3, first.answers[item] + 1)}))

    def add_alert(request):
        same = first.instrument == "phq9"
        (request.forms[0] if same else request.forms.add(instrument="phq9")).answers[9] = 1

    requests = [base, changed(add_alert), changed(lambda r: r.comments.append(CRISIS))]
    before, alerted, flagged, *raised = screen_all(stub, [*requests, *map(raising, first.answers)])
    assert alerted.priority == flagged.priority == URGENT
    assert set(codes(before)) <= set(codes(flagged))
    # The CNN's guess at the edge of a band is the one cause that need not rise with the answers.
    guessed = {s.name for s in before.forms[0].scales if s.basis == pb.BASIS_MODEL_ESTIMATE}
    causes = [r for r in before.reasons if r.scale not in guessed or "at least" in r.message]
    if any(reason.priority >= FOLLOW_UP for reason in causes):
        assert min(response.priority for response in raised) >= before.priority
    if any(scale.basis == pb.BASIS_INSUFFICIENT for scale in before.forms[0].scales):
        assert before.priority != ROUTINE


BAD = [
    ({}, "forms", "needs a form"),
    ({"comments": [" "], "previous": [form("gad7")]}, "forms", "needs a form"),
    ({"forms": [{"instrument": "PHQ-9", "answers": {1: 1}}]}, "forms[0].instrument", "phq9"),
    ({"forms": [form("gad7"), form("gad7")]}, "forms[1].instrument", "gad7 is given twice"),
    ({"forms": [form("gad7")] * 500}, "forms[1].instrument", "twice"),
    ({"forms": [{"instrument": "gad7"}]}, "forms[0].answers", "at least 1"),
    ({"forms": [form("gad7", {8: 1})]}, "forms[0].answers[8]", "1-7, not 8"),
    ({"forms": [form("gad7", {0: 1}, without=[7])]}, "forms[0].answers[0]", "1-7, not 0"),
    ({"forms": [form("gad7", {7: 255})]}, "forms[0].answers[7]", "not 255"),
    ({"forms": [form("gad7", {7: 256}, without=[1])]}, "forms[0].answers[7]", "not 256"),
    ({"forms": [form("dassy"), form("gad7", {2: 4})]}, "forms[1].answers[2]", "coded 1-4"),
    ({"forms": [form("gad7", seconds=-1)]}, "forms[0].seconds", "0 or more"),
    ({"forms": [form("gad7", seconds=float("nan"))]}, "forms[0].seconds", "0 or more"),
    ({"comments": ["好"], "previous": [form("gad7", {1: -1})]}, "previous[0].answers[1]", "not -1"),
    ({"comments": ["好"], "respondent": {"age": 2011}}, "respondent.age", "5-120"),
    ({"comments": ["好"] * 51}, "comments", "1 to 50 entries, and has 51"),
    ({"interview": ["雨" * 8001]}, "interview", "8000 characters in all, and has 8001"),
]


@pytest.mark.parametrize(("fields", "field", "words"), BAD)
def test_bad_input_names_its_field_and_in_a_batch_fails_alone(stub, fields, field, words):
    bad, good = pb.ScreenRequest(**fields), pb.ScreenRequest(forms=[form("gad7")])
    status = refusal(stub.Screen, bad)
    assert (violation(status).field, findings(status)) == (field, None)
    assert words in status.message
    rows = stub.BatchScreen(pb.BatchScreenRequest(requests=[good, bad, good])).results
    assert rows[1].error == status
    assert [row.response.priority for row in rows[::2]] == [ROUTINE, ROUTINE]


@pytest.mark.parametrize("fields", [fields for fields, _, _ in BAD[2:]])
def test_a_fault_hides_nothing_urgent_in_another_part(stub, fields):
    request = pb.ScreenRequest(**fields)
    request.forms.insert(0, form("phq9", {9: 1}))
    request.interview.append(CRISIS)
    request.comments.append(CRISIS)
    status = refusal(stub.Screen, request)
    urgent = findings(status)
    assert [reason.part for reason in urgent.reasons] == ["phq9", "interview", "comments"]
    assert [flag.answer_index for flag in urgent.risk_flags] == [len(request.interview) - 1]
    assert [flag.answer_index for flag in urgent.comment_flags] == [len(request.comments) - 1]
    assert "urgent" in status.message


@pytest.mark.parametrize("answers", [{1: 7, 9: 1}, {9: 4}, {9: 3, 10: 2}])
def test_a_fault_hides_no_alert_item_of_its_own_form(stub, answers):
    status = refusal(stub.Screen, pb.ScreenRequest(forms=[form("phq9", answers)]))
    assert [reason.item for reason in findings(status).reasons] == [9]


def test_many_unknown_forms_hide_no_alert_item_after_them(stub):
    unknown = [{"instrument": f"local{n}", "answers": {1: 1}} for n in range(30)]
    status = refusal(stub.Screen, pb.ScreenRequest(forms=[*unknown, form("phq9", {9: 1})]))
    assert [reason.item for reason in findings(status).reasons] == [9]


def test_the_most_findings_fit_in_an_error(stub):
    said = [f"{CRISIS}。" * 20] * 2000
    request = pb.ScreenRequest(forms=[form("phq9", {9: 3})] * 50, interview=said, comments=said)
    for metadata in ((), CHINESE):
        urgent = findings(refusal(stub.Screen, request, metadata=metadata))
        assert len(urgent.risk_flags) == len(urgent.comment_flags) == 50


def test_assess_text_refuses_too_much_text_with_its_flags(stub):
    request = pb.AssessTextRequest(answers=["雨" * 150_000, f"唉，{CRISIS}"])
    status = refusal(stub.AssessText, request)
    (flag,) = findings(status).risk_flags
    assert (violation(status).field, flag.answer_index) == ("answers", 1)
    assert "自杀" in request.answers[1][flag.span.start : flag.span.end]
    (row,) = stub.BatchAssessText(pb.BatchAssessTextRequest(requests=[request])).results
    assert row.error == status


def test_a_batch_keeps_its_order_and_its_limits(stub):
    def one(row):
        gaps = D[:3] if row % 3 == 0 else ()
        comments = [CRISIS] if row % 100 == 0 else []
        return {"forms": [form("dass21", summing_to(row % 22, S), gaps)], "comments": comments}

    for row, response in enumerate(screen_all(stub, map(one, range(1000)))):
        assert scale_of(response, "stress").score == row % 22 * 2
        assert bool(response.forms[0].model_version) == (row % 3 == 0)
        assert (response.priority == URGENT) == (row % 100 == 0)
    for requests, words in [
        ([one(1)] * 1001, "has 1001"),
        ([{"comments": ["雨" * 8000]}] * 65, "has 520000"),
    ]:
        status = refusal(stub.BatchScreen, pb.BatchScreenRequest(requests=requests))
        assert violation(status).field == "requests"
        assert words in status.message


def test_a_batch_with_too_much_text_names_every_urgent_row(stub):
    urgent = [{"forms": [form("phq9", {9: 1})], "comments": ["雨" * 600]}] * 999
    batch = pb.BatchScreenRequest(requests=[*urgent, {"comments": [CRISIS]}])
    assert findings(refusal(stub.BatchScreen, batch)).rows == [*range(1000)]


@pytest.mark.parametrize(("method", "field"), [("Screen", 4), ("AssessText", 1)])
def test_a_row_that_is_not_utf8_fails_alone(server, method, field):
    good, bad = (
        bytes([10, 5, 8 * field + 2, 3]) + text for text in ("好".encode(), b"\xff\xfe\xfd")
    )
    reply = server.channel().unary_unary(f"/mindgate.v1.ScreeningService/Batch{method}")(good + bad)
    rows = getattr(pb, f"Batch{method}Response").FromString(reply).results
    assert [row.error.code for row in rows] == [0, grpc.StatusCode.INVALID_ARGUMENT.value[0]]


def test_text_cut_inside_a_character_hides_nothing_urgent(server):
    cut = f"{CRISIS}。真的".encode()[:-1]
    request = pb.ScreenRequest(forms=[form("phq9", {9: 1})]).SerializeToString()
    request += bytes([8 * pb.ScreenRequest.COMMENTS_FIELD_NUMBER + 2, len(cut)]) + cut
    status = refusal(server.channel().unary_unary("/mindgate.v1.ScreeningService/Screen"), request)
    assert "UTF-8" in violation(status).description
    assert [reason.part for reason in findings(status).reasons] == ["phq9", "comments"]


def test_messages_for_people_come_in_chinese_on_request(stub):
    filled = form("phq9", dict.fromkeys(range(1, 10), 2), seconds=4)
    request = pb.ScreenRequest(forms=[filled], interview=[CRISIS], respondent={"age": 9})
    english, chinese = stub.Screen(request), stub.Screen(request, metadata=CHINESE)
    assert codes(english) == codes(chinese)
    assert english.reasons[2].message == "PHQ-9: 18 (Moderately severe)."
    assert chinese.reasons[2].message == "PHQ-9：18 分（中重度）。"
    refused = refusal(stub.Screen, pb.ScreenRequest(), metadata=CHINESE)
    for said in (
        *chinese.reasons,
        *chinese.forms[0].notices,
        chinese.interview.abstention,
        refused,
    ):
        assert any("\u4e00" <= character <= "\u9fff" for character in said.message)
    assert violation(refused).field == "forms"
