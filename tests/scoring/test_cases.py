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
    # The binary files' items are headed Q1 to Q21, which might be any form.
    result = score(path, *([] if path.suffix == ".csv" else ["--kind", "dass21"]))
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
        ("long-format", "--coding", "--coding 0-3", ["34//"]),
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
    assert "may be a questionnaire" in str(score(path).exception)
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


PHQ9_TOTALS, GAD7_TOTALS = "2 14 2 12 4 2", "2 14 2 11 3 1"


@pytest.mark.parametrize(
    ("name", "options", "scale", "scores", "urgent"),
    [
        ("bare-q1-q9-beside-text", "--items=phq9=H:P", "phq9", PHQ9_TOTALS, [1, 4]),
        ("diary-rows-counted-as-people", "", "phq9", "2 14", [1]),
        ("suggested-items-wrong", "--items=gad7=N:T", "gad7", GAD7_TOTALS, []),
        ("harmless-english-urgent", "", "gad7", "2 2 1 2 2 1 2 2 1 2", []),
        ("reused-ids-merged", "", "gad7", "2 14 2 11 3 1 2 3", []),
        ("question-time-pairs", "--items=phq9=C,E,G,I,K,M,O,Q,S", "phq9", PHQ9_TOTALS, [1, 4]),
        ("gad7-reworded-reordered", "", "gad7", GAD7_TOTALS, []),
        ("more-than-half", "", "phq9", f"{PHQ9_TOTALS} 17", [1, 4]),
        ("phq8", "", "phq8", "2 12 2 12 3 2", []),
        ("dass21-by-scale-reworded", "", "anxiety", "28 4 22 6", []),
        ("ids-77-88-97-99", "--person=user_id", "phq9", "3 3", []),
        ("sds", "", "sds", "25 100 72", [1]),
    ],
)
def test_a_published_shape_gives_the_right_people(score, name, options, scale, scores, urgent):
    rows = score(CASES / f"{name}.csv", *options.split()).rows
    assert column(rows, f"{scale}_score") == scores.split()
    assert [n for n, row in enumerate(rows) if row["priority"] == "urgent"] == urgent


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("bare-q1-q9-beside-text", "H:P"),
        ("suggested-items-wrong", "D:K"),
        ("question-time-pairs", "C,E,G,I,K,M,O,Q,S"),
        ("numbered-21-item-form", "B:V"),
    ],
)
def test_numbers_alone_stop_the_run_and_suggest_no_form(score, name, columns):
    stop = str(score(CASES / f"{name}.csv").exception)
    assert f"--items NAME={columns}" in stop and "--write-layout" in stop
    assert "phq9=" not in stop and "dass21=" not in stop


@pytest.mark.parametrize("name", ["likert-labels", "university-name", "stimulus"])
def test_what_nobody_wrote_is_nobodys_words(score, name):
    assert set(column(score(CASES / f"{name}-as-words.csv").rows, "priority")) == {"routine"}


def test_many_undated_rows_for_each_id_stop_the_run(score):
    assert "--person" in str(score(CASES / "ids-77-88-97-99.csv").exception)


def test_time_points_are_known_by_their_values(score):
    verdicts = column(score(CASES / "pre-post-in-type.csv").rows, "phq9_verdict")
    assert verdicts[3:] == ["worsened", "no_reliable_change", "improved"]
