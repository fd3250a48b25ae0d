import asyncio
import math
import pickle
import re
from pathlib import Path

import pytest

from mindgate.client import AsyncClient, Client, Connection, InvalidArgument, Sitting
from mindgate.client.requests import screen_request
from mindgate.core.instruments import INSTRUMENTS
from mindgate.v1 import screening_pb2 as pb
from mindgate.v1.screening_pb2_grpc import ScreeningServiceStub
from tests.support import INTERVIEW

CRISIS = "😞我真的不想活了"


def test_screen_gives_plain_results(client):
    result = client.screen(
        {"phq9": [2, 2, 2, 2, 2, 1, 1, None, 1], "gad7": {1: 0}},
        previous={"phq9": [0] * 9},
        seconds={"phq9": 5},
        interview=INTERVIEW,
        comments=["没有", CRISIS],
        age=15,
    )
    assert result.priority == "urgent"
    alert = result.reasons[0]
    assert (alert.code, alert.part, alert.scale, alert.item) == ("alert_item", "phq9", None, 9)
    total = result.scale("phq9")
    assert (total.score, total.band, total.basis) == (15, "moderately_severe", "prorated")
    assert (total.change.previous_score, total.change.verdict) == (0, "worsened")
    assert (result.scale("gad7").score, result.scale("gad7").band) == (None, None)
    assert [notice.code for notice in result.forms[0].notices] == ["too_fast"]
    assert result.interview.phq9
    (flag,) = result.comment_flags
    start, end = flag.span
    assert "不想活" in CRISIS[flag.span.start : flag.span.end] == CRISIS[start:end]


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"previous": {"gad7": {1: 9}}}, "previous[0].answers[1]"),
        ({"previous": {"gad7": {1: math.nan}}}, "previous[0].answers[1]"),
        ({"previous": {"gad7": [0] * 8}}, "previous[0].answers"),
        ({"previous": {"bdi": [0] * 21}}, "previous[0].instrument"),
        ({"seconds": {"phq9": "40秒"}}, "forms[0].seconds"),
        ({"previous": {"gad7": None}}, "previous[0].answers"),
        ({"previous": {7: {1: 0}}}, "previous[0].instrument"),
        ({"previous": [[0] * 7]}, "previous"),
        ({"seconds": 40}, "seconds"),
        ({"forms": {"phq9": [0] * 8 + [2, 1]}}, "forms[0].answers"),
        ({"interview": math.nan}, "interview"),
        ({"gender": "女"}, "respondent.gender"),
        ({"interview": ["好", None]}, "interview[1]"),
        ({"interview": ["雨" * 9000]}, "interview"),
        ({"interview": ["雨" * 2_000_000]}, "interview"),
    ],
)
def test_an_error_names_its_field_and_carries_what_is_urgent(client, fields, field):
    given = {"forms": {"phq9": {9: 2}}, "comments": [CRISIS], **fields}
    with pytest.raises(InvalidArgument) as raised:
        client.screen(**given)
    calm = Sitting({"gad7": [0] * 7})
    first, in_a_list, last = client.screen_many([calm, Sitting(**given), calm])
    assert first.priority == last.priority == "routine"
    for error in (raised.value, in_a_list, pickle.loads(pickle.dumps(in_a_list))):
        assert (error.field, error.is_urgent) == (field, True)
        assert [reason.code for reason in error.reasons] == ["alert_item", "risk_flag"]
        assert [flag.answer_index for flag in error.comment_flags] == [0]


def test_none_is_a_part_that_was_not_given(client):
    absent = dict.fromkeys(("interview", "comments", "previous", "seconds"))
    (result,) = client.screen_many([Sitting({"gad7": [0] * 7}, **absent)])
    assert result == client.screen({"gad7": [0] * 7}, **absent) == client.screen({"gad7": [0] * 7})


@pytest.mark.parametrize("size", [9000, 2_000_000])
def test_too_much_text_for_assess_text_still_gives_its_flags(client, size):
    answers = ["雨" * size, CRISIS, "还好"]
    with pytest.raises(InvalidArgument) as raised:
        client.assess_text(answers)
    for error in (raised.value, *client.assess_text_many([answers])):
        assert (error.field, [flag.answer_index for flag in error.risk_flags]) == ("answers", [1])


def test_many_people_are_split_into_batches_and_keep_their_order(client):
    people = (Sitting({"gad7": [n % 4] * 7}, comments=["雨" * 3000] * (n < 4)) for n in range(1100))
    scores = [result.scale("gad7").score for result in client.screen_many(people)]
    assert scores == [7 * (n % 4) for n in range(1100)]


def test_a_batch_of_results_past_grpcs_default_limit_arrives(server):
    names = "dass21", "dass42", "dassy", "gad7", "phq9"
    now, then = ({name: [n] * len(INSTRUMENTS[name].items) for name in names} for n in (3, 0))
    worst = Sitting(now, ["想自杀"] * 3, ["想自杀"] * 3, then, dict.fromkeys(now, 1.23456), age=7)
    batch = pb.BatchScreenRequest(requests=[screen_request(worst, explain=True).request] * 1000)
    with Connection(server.target).channel() as channel:
        stub = ScreeningServiceStub(channel)
        assert stub.BatchScreen(batch, metadata=[("accept-language", "zh")]).ByteSize() > 4 << 20


def test_the_asyncio_client_and_the_language(server):
    async def run():
        async with AsyncClient(server.target, language="zh") as aio:
            many = [each async for each in aio.screen_many([Sitting({"gad7": [3] * 7})])]
            return many, await aio.screen({"gad7": [3] * 7}), await aio.list_instruments()

    many, one, instruments = asyncio.run(run())
    assert many == [one]
    assert one.reasons[0].message == "GAD-7：21 分（重度）。"
    with Client(server.target, language="zh") as client:
        assert instruments == client.list_instruments()
    assert {each.id: each for each in instruments}["phq9"].items[8].alert_from == 1


@pytest.mark.parametrize("page", ["README.md", "docs/python-client.md"])
def test_the_first_program_in_the_docs_prints_what_they_say(server, capsys, page):
    text = (Path(__file__).parents[2] / page).read_text("utf-8")
    program, shown = re.search(
        r"```python\n(.*?)```(?:\n\n```text\n(.*?)```)?", text, re.S
    ).groups()
    exec(program.replace("127.0.0.1:50051", server.target))
    assert (shown or "10 moderate worsened") in capsys.readouterr().out
