import re
import subprocess
import sys
from pathlib import Path

import pytest
import xlsxwriter

from tests.scoring import school
from tests.support import MINDGATE
from tests.tables.exports import CHINESE, CHINESE_LABELS, NUMBERED, form_rows, save

SAMPLE = Path(__file__).parents[2] / "clients/samples/dass21.csv"

# A child's peak memory starts at its parent's, so a small parent does the measuring.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)
"""


def scale(row, name):
    return [row[f"{name}_{field}"] for field in ("score", "severity", "basis")]


def test_the_sample(score):
    result = score(SAMPLE)
    rows = result.rows
    assert result.exit_code == 0
    assert list(rows[0])[:5] == ["id", "age", "gender", "depression_score", "depression_severity"]
    assert [row["id"] for row in rows] == [f"S0{n}" for n in range(1, 9)]
    assert scale(rows[1], "depression") == ["34", "extremely_severe", "scored"]
    assert scale(rows[2], "anxiety") == ["12", "moderate", "prorated"]
    assert scale(rows[4], "depression")[::2] == ["", "model_estimate"]
    assert "14" in rows[5]["notices"]
    assert [*scale(rows[7], "stress"), rows[7]["error"]] == ["", "", "insufficient", ""]


def test_an_export_gives_the_same_result_as_a_clean_file(score, tmp_path):
    clean = save(tmp_path / "clean.csv", form_rows())
    rows = [["筛查"], [], *(row[::-1] for row in form_rows(CHINESE, CHINESE_LABELS))]
    expected = score(clean).rows
    assert len(expected) == 3
    assert score(save(tmp_path / "gbk.csv", rows, "gbk", ";")).rows == expected
    assert score(save(tmp_path / "book.xlsx", rows)).rows == expected


def test_a_bad_cell_costs_that_answer_alone_and_the_exit_status_tells(score, tmp_path):
    rows = [["id", *NUMBERED], ["a", 4, *[0] * 20], ["b", "2.5", *[2] * 20], ["c", *[1] * 21]]
    result = score(save(tmp_path / "t.csv", rows))
    assert result.exit_code == 3
    assert scale(result.rows[1], "stress") == ["28", "severe", "prorated"]
    assert scale(result.rows[1], "depression")[2] == "scored"
    assert [row["priority"] for row in result.rows] == ["incomplete", "follow_up", "follow_up"]
    assert result.rows[1]["error"].startswith("row 3, column B (DASS1)")
    assert result.rows[1]["error"] in result.stderr


def test_every_instrument_in_one_table_has_its_own_columns(score, tmp_path):
    sizes = {"dass42": 42, "dassy": 21, "phq9": 9, "gad7": 7}
    header = [f"{name}_{item}" for name, size in sizes.items() for item in range(1, size + 1)]
    ones, blank = [1] * len(header), [0] * 63 + [""] * 9 + [0] * 7
    first, _, last = score(save(tmp_path / "t.csv", [header, ones, [0] * 79, blank])).rows
    names = ("depression", "dassy_depression", "dassy_total", "phq9", "gad7")
    assert [first[f"{name}_score"] for name in names] == ["14", "7", "21", "9", "7"]
    assert (last["priority"], last["reasons"]) == ("incomplete", "PHQ-9 was not answered.")


def test_input_headings_never_hide_a_result_or_each_other(score, tmp_path):
    rows = [["stress_score", "x", "x", "", *NUMBERED], [99, "a", "b", "c", *[0] * 21]]
    [row] = score(save(tmp_path / "t.csv", rows)).rows
    assert list(row.items())[:4] == [
        ("input_stress_score", "99"),
        ("x", "a"),
        ("x_C", "b"),
        ("column_D", "c"),
    ]
    assert row["stress_score"] == "0"


@pytest.mark.parametrize("heading", ["其他想说的", "Q22", "x", "姓名", "班级", "DASS7"])
def test_a_cry_for_help_is_found_in_any_cell(score, tmp_path, heading):
    rows = form_rows(after={} if heading == "DASS7" else {heading: ""})
    rows[1][rows[0].index(heading)] = "想死"
    result = score(save(tmp_path / "t.csv", rows))
    assert [row["priority"] == "urgent" for row in result.rows] == [True, False, False]
    assert all(row["depression_score"] for row in result.rows)


def test_no_flags_are_reported_only_of_words_that_were_checked(score, tmp_path):
    path = save(tmp_path / "t.csv", form_rows(after={"留言": "希望多开几个社团"}))
    assert "Crisis flags: none" in score(path).stderr
    assert "no words were checked" in score(save(path, form_rows(after={"留言": ""}))).stderr


def test_refusals_and_the_summary_come_in_chinese(score, tmp_path):
    path = save(tmp_path / "t.csv", form_rows(labels=[1, 2, 3, 4]))
    assert "像是按 1-4 编码的" in str(score(path, "--language", "zh").exception)
    result = score(path, "--language", "zh", "--coding", "1-4")
    assert "共 3 人" in result.stderr and not re.search("[a-z]{3}", result.stderr)
    assert "抑郁" in result.rows[0]["reasons"] and result.rows[0]["priority"] == "follow_up"


@pytest.mark.slow
def test_100_000_rows_take_linear_time_and_under_600_mb_and_xlsx_keeps_up(server, tmp_path):
    def cost(count, suffix):
        path, rows = tmp_path / f"t{suffix}", school.survey(range(count))
        if suffix == ".csv":
            save(path, rows)
        else:  # with shared strings, as Excel writes it
            with xlsxwriter.Workbook(path) as book:
                sheet = book.add_worksheet()
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        command = [MINDGATE, "score", path, "--target", server.target]
        outputs = ["--out", tmp_path / "out.csv", "--report", tmp_path / "out.html"]
        measured = subprocess.check_output([sys.executable, "-c", MEASURE, *command, *outputs])
        assert len((tmp_path / "out.csv").read_bytes().splitlines()) == count + 1
        print(count, suffix, "CPU seconds and peak bytes:", measured.decode())
        return [*map(float, measured.split())]

    quarter, whole, book = cost(25_000, ".csv"), cost(100_000, ".csv"), cost(100_000, ".xlsx")
    assert whole[0] < 8 * quarter[0]  # linear is 4 times, and quadratic 16
    assert book[0] < 2 * whole[0]
    assert max(whole[1], book[1]) < 600e6
