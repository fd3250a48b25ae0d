"""Small invented files, each saved or worded in a way that real ones are."""

from pathlib import Path

import pytest

CASES = Path(__file__).with_name("cases")
USUAL = ["2/2/6", "34/8/16", "10/20/26"]
PLAIN = [
    *CASES.glob("labels-*"),
    *CASES.glob("limesurvey*"),
    *CASES.glob("cp1252-*"),
    *CASES.glob("disclosure-*"),
    *(
        CASES / name
        for name in (
            *("plain.csv", "old-excel.xls", "spss.sav", "stata.dta", "suffix-1.csv"),
            *("one-item-reworded.csv", "r-dotted-headings.csv", "worded-by-scale.csv"),
            "two-numbered-questionnaires.csv",
        )
    ),
]


def dass(rows, prefix=""):
    scales = ("depression", "anxiety", "stress")
    return ["/".join(row[f"{prefix}{scale}_score"] for scale in scales) for row in rows]


def column(rows, name):
    return [row[name] for row in rows]


@pytest.mark.parametrize("path", sorted(PLAIN), ids=lambda path: path.name)
def test_the_usual_three_people_need_no_option(score, path):
    result = score(path)
    assert (result.exit_code, dass(result.rows)) == (0, USUAL)
    first = "urgent" if "disclosure" in path.name else "routine"
    assert column(result.rows, "priority") == [first, "follow_up", "follow_up"]
    assert "Crisis flags: none" not in result.stderr


@pytest.mark.parametrize(
    ("name", "cause", "options", "expected"),
    [
        ("coded-1-4-no-four", "--coding", "--coding 1-4", ["2/2/6", "0/0/0", "10/20/26"]),
        ("coded-1-4-zero-for-skipped", "--coding", "--coding 1-4", [*USUAL[:2], "10/21/26"]),
        (
            "coded-1-4-zero-for-skipped",
            "--missing 0",
            "--coding 1-4 --missing 0",
            [*USUAL[:2], "10/21/26"],
        ),
        ("gbk-one-character", "--encoding gbk", "--encoding gbk", USUAL),
        ("long-format", "a row for each item", "--coding 0-3", ["34//"]),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(score, name, cause, options, expected):
    assert cause in str(score(CASES / f"{name}.csv").exception)
    result = score(CASES / f"{name}.csv", *options.split())
    assert (result.exit_code, dass(result.rows)) == (0, expected)


def test_a_school_survey_hides_nobody(score):
    rows = score(CASES / "school-survey.csv").rows
    assert column(rows, "1、姓名") == [f"学生0{number}" for number in range(1, 7)]
    assert column(rows, "priority") == ["urgent"] * 5 + ["routine"]
    assert column(rows, "submissions") == ["2"] + ["1"] * 5
    assert "same answer" in rows[0]["notices"] and "21 seconds" in rows[0]["notices"]
    assert "item 9" in rows[1]["reasons"] and "harm by others" in rows[4]["reasons"]


def test_big5_gives_what_utf_8_does(score, tmp_path):
    path = CASES / "big5-disclosure.csv"
    (clean := tmp_path / "clean.csv").write_text(path.read_text("big5"), "utf-8")
    rows = score(path).rows
    assert rows == score(clean).rows and "不想活" in rows[1]["risk_flags"]


def test_accents_stay_whole(score):
    assert score(CASES / "cp1252-accents.csv").rows[1]["site"] == "Münster Köln"
    assert score(CASES / "cp1252-final-accent.csv").rows[0]["site"] == "Bogotá"


@pytest.mark.parametrize("path", sorted(CASES.glob("phq9-*")), ids=lambda path: path.name)
def test_phq9_is_scored_and_is_never_an_interview(score, path):
    result = score(path)
    assert column(result.rows, "phq9_score") == ["2", "22", "9"]
    assert column(result.rows, "phq9_severity") == ["minimal", "severe", "mild"]
    assert column(result.rows, "priority") == ["routine", "urgent", "urgent"]
    assert "abstention" not in result.rows[0] and "Crisis flags: none" not in result.stderr
    assert "holds tick-box answers" in str(score(path, "--answers", "B:J").exception)
    if "gad7" in path.name:
        assert column(result.rows, "gad7_score") == ["1", "14", "5"]


def test_headings_that_contradict_the_option_stop_the_run(score):
    refusal = str(score(CASES / "worded-by-scale.csv", "--items", "B:V").exception)
    assert "of the headings contradict --items B:V" in refusal


def test_another_questionnaire_is_not_taken_for_ours(score):
    path = CASES / "other-21-item-form.csv"
    assert "may be another questionnaire" in str(score(path).exception)
    assert "do not have DASS-21's words" in score(path, "--items", "B:V").stderr


def test_codes_that_cannot_be_answers_are_blanks(score):
    result = score(CASES / "missing-codes.csv")
    assert (result.exit_code, dass(result.rows)) == (0, ["34/9/16"] * 9)
    assert "counts as missing" in result.stderr


@pytest.mark.parametrize(
    ("name", "labels"),
    [("follow-up-ignored", ("first_", "fu_")), ("two-time-points", ("pre_", "post_"))],
)
def test_both_time_points_are_scored_and_compared(score, name, labels):
    rows, later = score(CASES / f"{name}.csv").rows, [*USUAL[1:], USUAL[0]]
    assert [dass(rows, label) for label in (*labels, "")] == [USUAL, later, later]
    assert column(rows, "depression_change") == ["32", "-24", "-8"]
    assert column(rows, "depression_verdict") == ["worsened", "improved", "no_reliable_change"]
    assert column(rows, "priority") == ["follow_up", "follow_up", "routine"]


@pytest.mark.parametrize(
    ("name", "urgent"),
    [
        ("death-wish-item", ["s0"]),
        ("better-off-item", ["s0"]),
        ("plan-yes", ["s4", "s1"]),
        ("countless-times", [str(id) for id in range(1000, 1006)]),
        ("confidential", ["1000", "1001"]),
        ("jumping", ["1000", "1001"]),
    ],
)
def test_a_schools_own_question_on_suicide(score, tmp_path, name, urgent):
    result = score(CASES / f"{name}.csv", "--report", tmp_path / "r.html")
    listed = {
        row["学号"]: float(row["urgency"]) for row in result.rows if row["priority"] != "routine"
    }
    assert listed.keys() == set(urgent) and min(listed.values()) >= 0.75
    assert name != "plan-yes" or listed["s4"] > listed["s1"]
    assert f"Questions on risk: {len(urgent)} " in result.stderr
    assert (tmp_path / "r.html").read_text("utf-8").count('<p class="alert">') >= len(urgent)
