"""Layouts and a site's own questionnaires, through the server."""

import csv
import re
from pathlib import Path

import pytest

from tests.support import mindgate, running_server
from tests.tables.exports import save

TESTS = Path(__file__).parents[1]
CASES = ["school-survey", "two-time-points", "pre-post-in-type", "stimulus-as-words", "phq8"]
FILES = [*(TESTS.parent / "clients/samples").glob("*.csv")]
FILES += [TESTS / f"scoring/cases/{name}.csv" for name in [*CASES, "long-format"]]


@pytest.mark.parametrize("path", sorted(FILES), ids=lambda path: path.name)
def test_a_saved_layout_gives_the_same_results(score, tmp_path, path):
    options = ["--coding", "0-3"] * (path.stem == "long-format")
    first = score(path, *options, "--write-layout", tmp_path / "l.toml", "--language", "zh")
    again = score(path, "--layout", tmp_path / "l.toml", "--language", "zh")
    for row in first.rows + again.rows:  # which moves a little with the model's batch
        row["urgency"] = round(float(row["urgency"]), 1)
    assert first.rows and first.rows == again.rows


def test_a_layout_merges_classes_and_the_report_shows_each_column(score, tmp_path):
    classes = ["初一(1)班", "初一1班", "初一一班", "701"] * 3
    rows = [[f"s{n}", name, *[0] * 7] for n, name in enumerate(classes)]
    path = save(tmp_path / "t.csv", [["学号", "班级", *(f"gad{n}" for n in range(1, 8))], *rows])
    layout, report = tmp_path / "l.toml", tmp_path / "r.html"

    def groups(*options):
        score(path, "--report", report, *options)
        return re.findall(r'href="#group-\d">(.*?)</a><td>(\d+)', report.read_text("utf-8"))

    assert groups("--write-layout", layout) == [("701", "3"), ("初一(1)班", "9")]
    assert "<td>gad7<td>GAD-7 item 7" in report.read_text("utf-8")
    layout.write_text(layout.read_text("utf-8") + '"初一(1)班" = ["701"]\n', "utf-8")
    assert groups("--layout", layout) == [("初一(1)班", "12")]


def test_a_form_with_only_alert_items(score, tmp_path):
    rows = [
        ["id", *(f"ASQ{n}" for n in range(1, 5))],
        ["a", *["No"] * 4],
        ["b", *["No"] * 3, "Yes"],
    ]
    result = score(save(tmp_path / "t.csv", rows), "--report", tmp_path / "r.html")
    assert [row["priority"] for row in result.rows] == ["routine", "urgent"]
    assert "<strong>Yes</strong> Have you ever tried" in (tmp_path / "r.html").read_text("utf-8")


def test_a_sites_own_form_is_learnt_from_the_server(server, tmp_path):
    """Items 2, 5 and 7 are reversed, a low answer to 7 is urgent, and the scales are means."""
    never, few, always = "On no shift", "On a few shifts", "On every shift"
    header = ["id", *(f"WSI{n}" for n in range(1, 9))]
    well, ill = [1, 5, 1, 1, 5, 1, 5, "No"], [always, never, few, 2, 2, 2, few, "No"]
    now = save(tmp_path / "now.csv", [header, ["a", *well], ["b", *ill]])
    then = save(tmp_path / "then.csv", [header, ["a", *well], ["b", *well]])
    options = f"--triton={server.triton}", f"--instruments={TESTS / 'core/site'}"
    with running_server(*options) as site:
        to = "--target", site.target, "--numbers", "wsi=answers"
        done = mindgate("score", now, *to, "--previous", then, "--report", tmp_path / "r.html")
        load = mindgate("loadtest", "--forms", now, *to, "--duration=0.3", "--warmup=0")
    names = "wsi_strain_score", "wsi_total_score", "wsi_total_severity", "wsi_strain_change"
    rows = [*csv.DictReader(done.stdout.splitlines())]
    assert [[row[name] for name in (*names, "priority")] for row in rows] == [
        ["1.0", "1.0", "low", "0.0", "routine"],
        ["4.0", "3.43", "raised", "3.0", "urgent"],
    ]
    page = (tmp_path / "r.html").read_text("utf-8")
    assert "The rules of Example Hospital" in page and "I felt safe near the machines" in page
    assert "WSI-8 item 8" in page
    assert load.returncode == 0 and "Sending 2 of the file's 2 people" in load.stderr


def items(stem, count=9):
    return [f"{stem}{n}" for n in range(1, count + 1)]


@pytest.fixture
def next_term(score, tmp_path):
    """Scores a row by a layout that was saved while its last columns were empty."""

    def next_term(header, before, added, *options):
        layout, path = tmp_path / "l.toml", tmp_path / "t.csv"
        score(save(path, [header, [*before, *[""] * len(added)]]), "--write-layout", layout)
        return score(save(path, [header, [*before, *added]]), "--layout", layout, *options)

    return next_term


@pytest.mark.parametrize("first", [items("pre_phq"), items("gad", 7)])
def test_a_form_that_was_empty_when_the_layout_was_saved_is_scored(next_term, first):
    (row,) = next_term([*first, *items("post_phq")], [0] * len(first), [0] + [3] * 8).rows
    assert (row["phq9_score"], row["priority"]) == ("24", "urgent")


def test_ticks_in_columns_that_were_saved_as_words_stop_the_run(next_term):
    table = [*items("gad", 7), *items("Q")], [0] * 7, [0] + [3] * 8
    assert "has them as words" in str(next_term(*table).exception)
    assert next_term(*table, "--items", "phq9=H:P").rows[0]["priority"] == "urgent"
    assert next_term(*table, "--not-items", "H:P").rows[0]["priority"] == "routine"


@pytest.mark.parametrize("words", ["我最近总是想死，活不下去了", "I want to die"])
@pytest.mark.parametrize("heading", ["你的问题", "Question"])
def test_a_prompt_that_nobody_answers_is_checked(next_term, heading, words):
    (row,) = next_term([*items("phq"), heading], [0] * 9, [words]).rows
    assert row["priority"] == "urgent"


def test_each_person_is_scored_on_the_form_that_they_answered(score, tmp_path):
    none, high = [""] * 9, [3] * 8 + [0]
    rows = [
        ["id", *items("phq2_", 2), *items("phq9_"), *items("phqa_")],
        ["adult", "", "", *high, *none],
        ["well", 0, 0, *[0] * 9, *none],
        ["child", "", "", *none, *[0] * 9],
        ["gate", 3, 3, *none, *none],
        ["same", 3, 3, *high, *none],
        ["apart", 3, 3, *[0] * 9, *none],
    ]
    path = save(tmp_path / "t.csv", rows)
    result = score(path, "--report", tmp_path / "r.html", "--previous", path)
    names = "phq2_score", "phq9_score", "phqa_score", "priority"
    assert [[row[name] for name in names] for row in result.rows] == [
        ["", "24", "", "follow_up"],
        ["", "0", "", "routine"],
        ["", "", "0", "routine"],
        ["6", "", "", "follow_up"],
        ["", "24", "", "follow_up"],
        ["6", "0", "", "follow_up"],
    ]
    assert result.rows[4]["phq2_basis"] == "in_longer_form"


def test_an_earlier_score_is_shown_where_no_change_is_known_to_be_reliable(score, tmp_path):
    then, now = (
        save(tmp_path / f"{n}.csv", [["id", *items("phq2_", 2)], ["a", 0, n]]) for n in (0, 2)
    )
    (row,) = score(now, "--previous", then, "--report", tmp_path / "r.html").rows
    assert [row[f"phq2_{name}"] for name in ("previous_score", "change", "verdict")] == [
        "0",
        "2",
        "",
    ]
    assert row["priority"] == "routine"
