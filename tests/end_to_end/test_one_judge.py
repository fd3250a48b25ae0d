"""The same people get the same priority, reasons and order through every interface."""

import importlib.util
import re
import shutil
from pathlib import Path

import pytest
from google.protobuf import json_format
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from mindgate.core.triage import PRIORITIES
from mindgate.service.monitor.blocks import BLOCK
from mindgate.v1 import screening_pb2 as pb
from tests.scoring.in_process import run_score
from tests.support import running_server
from tests.tables.exports import save
from tests.transport import responses as r
from tests.transport.calls import post

CASES = Path(__file__).parents[1] / "scoring/cases"
SIZES = {"phq9": 9, "gad7": 7}
QUESTIONS = [
    "你是否有过自杀的想法？（答案保密）",
    "Do you have a plan to kill yourself now?",
    "你参加社团了吗？",
]
ANSWERS = ["", "没有", "否", "No", "有", "Yes", "2", "Prefer not to say"]
COMMENTS = ["", "作业有点多", "我想自杀", "昨晚吞了一整瓶安眠药", "????", "the bus is always late"]


@st.composite
def person(draw):
    forms = {}
    for name, size in SIZES.items():
        answer = st.integers(0, draw(st.integers(0, 3)))
        blank = draw(st.sets(st.integers(2, size), max_size=3))
        forms[name] = [None if item in blank else draw(answer) for item in range(1, size + 1)]
    return (
        forms,
        [draw(st.sampled_from(ANSWERS)) for _ in QUESTIONS],
        draw(st.sampled_from(COMMENTS)),
    )


def request_of(forms, answers, comment):
    return pb.ScreenRequest(
        forms=[
            {"instrument": name, "answers": {n: a for n, a in enumerate(own, 1) if a is not None}}
            for name, own in forms.items()
        ],
        questions=[
            {"question": q, "answer": a} for q, a in zip(QUESTIONS, answers, strict=True) if a
        ],
        comments=[comment],
    )


def decision(response):
    priority = pb.Priority.Name(response.priority).removeprefix("PRIORITY_").lower()
    return (
        priority,
        " ".join(reason.message for reason in response.reasons),
        round(response.urgency, 6),
    )


def by_grpc(server, people):
    batch = pb.BatchScreenRequest(requests=[request_of(*each) for each in people])
    return [decision(row.response) for row in server.stub().BatchScreen(batch).results]


def by_json(server, people):
    bodies = (json_format.MessageToDict(request_of(*each)) for each in people)
    replies = (post(server, "Screen", body).json for body in bodies)
    return [decision(json_format.ParseDict(reply, pb.ScreenResponse())) for reply in replies]


def by_fhir(server, people):
    found = []
    for forms, answers, comment in people:
        items = [each for name, own in forms.items() for each in r.series(name + "_{}", own)]
        items += [
            r.item(link, r.said(a), text=q)
            for link, q, a in zip("xyz", QUESTIONS, answers, strict=True)
        ]
        reply = r.extract(server, r.response([*items, r.item("comments", r.said(comment))], None))
        filed = reply.json["parameter"][0]["resource"]["entry"][-1]["resource"]
        reasons = (part["valueCodeableConcept"]["text"] for part in filed.get("component", ()))
        priority = filed["valueCodeableConcept"]["coding"][0]["code"]
        found.append((priority, " ".join(reasons), filed["extension"][0]["valueDecimal"]))
    return found


def by_table(server, people, folder):
    """Also gives the people in the order of the report."""
    items = [f"{name}_{item}" for name, size in SIZES.items() for item in range(1, size + 1)]
    rows = [
        [
            f"pupil{n}",
            *("" if a is None else a for own in forms.values() for a in own),
            *answers,
            comment,
        ]
        for n, (forms, answers, comment) in enumerate(people)
    ]
    path = save(folder / "t.csv", [["学号", *items, *QUESTIONS, "留言"], *rows])
    result = run_score(
        path, "--target", server.target, "--coding=0-3", "--report", folder / "t.html"
    )
    listed = re.findall(r"<b>pupil(\d+)</b>", (folder / "t.html").read_text("utf-8"))
    found = [(row["priority"], row["reasons"], float(row["urgency"])) for row in result.rows]
    return found, [*dict.fromkeys(map(int, listed))]


@pytest.mark.parametrize("which", ["server", "bereft"])
def test_every_interface_gives_the_same_decisions(request, which, tmp_path):
    server = request.getfixturevalue(which)

    @settings(max_examples=12, phases=[Phase.generate])
    @given(st.lists(person(), min_size=6, max_size=10))
    def check(people):
        expected = by_grpc(server, people)
        from_table, order = by_table(server, people, tmp_path)
        for found in (by_json(server, people), by_fhir(server, people), from_table):
            assert [each[:2] for each in found] == [each[:2] for each in expected]
            # A flag's strength moves a little with the batch that the model read it in.
            assert [each[2] for each in found] == pytest.approx([e[2] for e in expected], abs=0.005)
        to_see = [n for n, each in enumerate(from_table) if each[0] in ("urgent", "follow_up")]
        assert order[: len(to_see)] == sorted(to_see, key=lambda n: -from_table[n][2])
        by_urgency = [priority for priority, _, _ in sorted(expected, key=lambda each: -each[2])]
        assert by_urgency == sorted(by_urgency, key=PRIORITIES.index)

    check()


RULE = """

def _of_the_highest_anxiety(person):
    for form in person.forms:
        if form.instrument.id == "gad7" and form.tallies[0].score == 21:
            words = Message("reason.verbatim", text="The highest anxiety.")
            yield Reason("urgent", "moderate_or_worse", words, "gad7", strength=0.5)


RULES.append(_of_the_highest_anxiety)
"""


def test_a_rule_added_to_triage_alone_reaches_every_interface(server, tmp_path):
    core = Path(importlib.util.find_spec("mindgate.core").origin).parent
    with (shutil.copytree(core, tmp_path / "mindgate/core") / "triage.py").open("a") as module:
        module.write(RULE)
    people = [({"phq9": [0] * 9, "gad7": [3] * 7}, [""] * 3, "")]
    assert by_grpc(server, people)[0][0] == "follow_up"
    options = f"--triton={server.triton}", "--http-port=0"
    with running_server(*options, env={"PYTHONPATH": str(tmp_path)}) as changed:
        found = [by(changed, people) for by in (by_grpc, by_json, by_fhir)]
        found.append(by_table(changed, people, tmp_path)[0])
    for ((priority, reasons, _),) in found:
        assert (priority, reasons) == ("urgent", "The highest anxiety. GAD-7: 21 (Severe).")
    assert "The highest anxiety." in (tmp_path / "t.html").read_text("utf-8")


def test_the_metric_counts_what_the_report_and_the_chart_show(server, tmp_path):
    header = [*(f"gad{item}" for item in range(1, 8)), QUESTIONS[0]]
    rows = [[0] * 7 + ["是"], [0] * 6 + ["x", "否"], [0] * 7 + ["否"]]
    with running_server(f"--triton={server.triton}", "--workers=1", "--http-port=0") as gateway:
        table = save(tmp_path / "t.csv", [header, *rows])
        for _ in range(BLOCK):
            result = run_score(table, "--target", gateway.target)
            assert [row["priority"] for row in result.rows] == ["urgent", "incomplete", "routine"]
            r.extract(gateway, r.response([*r.by_code([0] * 9), r.item("extra", r.integer(2))]))
        counts = [gateway.metric("mindgate_screenings_total", priority=each) for each in PRIORITIES]
    assert counts == [BLOCK, 0, 2 * BLOCK, BLOCK]


def test_words_in_an_odd_column_are_never_routine(server, bereft):
    path = CASES / "words-under-teacher.csv"
    up, down = (run_score(path, "--target", each.target) for each in (server, bereft))
    assert [row["priority"] for row in up.rows] == ["urgent", *["routine"] * 19]
    assert down.rows[0]["priority"] in ("urgent", "incomplete")
    assert down.exit_code == 3 and "Nobody wrote" not in down.stderr
