from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindgate.core.limits import MAX_ANSWERS, MAX_CHARACTERS
from mindgate.scoring.pieces import parts as cut
from mindgate.tables import Column, TextCell
from tests.support import INTERVIEW
from tests.tables.exports import save

SAMPLE = Path(__file__).parents[2] / "clients/samples/interviews.csv"
CRISIS = "我真的不想活了"


def test_the_sample_puts_crisis_flags_first_and_keeps_words_out_of_the_log(score):
    result = score(SAMPLE)
    calm, flagged, _, brief = result.rows
    assert result.exit_code == 0
    assert (calm["risk_flags"], calm["abstention"]) == ("", "")
    assert "row 3, column F: 不想活" in flagged["risk_flags"]
    assert float(flagged["phq9_estimated_score"]) > float(calm["phq9_estimated_score"])
    assert brief["abstention"] and not brief["phq9_level"]
    assert result.stderr.startswith("Crisis flags: ")
    assert "row 3, column F" in result.stderr
    assert "不想活" not in result.stderr and "S02" not in result.stderr


def test_both_layouts_give_the_same_result(score, tmp_path):
    wide = [["id", *(f"answer{n}" for n in range(len(INTERVIEW)))], ["a", *INTERVIEW]]
    long = [["id", "answer"], *(["a", answer] for answer in INTERVIEW)]
    [one], [other] = (score(save(tmp_path / "t.csv", rows)).rows for rows in (wide, long))
    assert one == other and one["phq9_level"]


@pytest.mark.parametrize(
    ("rows", "error"),
    [
        ([["a", CRISIS]], ""),  # too short for an estimate
        ([["", CRISIS]], "no person is named"),
        ([["a", "还好", CRISIS]], ""),
        ([["a", "还好"]] * MAX_ANSWERS + [["a", CRISIS]], "51 answers; the limit is 50"),
        ([["a", " " * (MAX_CHARACTERS - 4) + CRISIS + "啊" * 9]], "characters; the limit is 8,000"),
    ],
)
def test_a_flag_survives_whatever_withholds_the_estimate(score, tmp_path, rows, error):
    rows = [[person, *("好" + cell for cell in cells)] for person, *cells in rows]
    table = [["person", "text"], ["b", "还好"], ["b", "没有"], *rows]
    result = score(save(tmp_path / "t.csv", table))
    other, person = result.rows
    assert "不想活" in person["risk_flags"] and not person["phq9_level"]
    assert error in person["error"] and not other["error"]
    assert result.exit_code == (3 if error else 0)


def test_a_person_with_no_answers_is_kept(score, tmp_path):
    rows = score(save(tmp_path / "t.csv", [["id", "answer"], ["a", "(空)"], ["b", "还好"]])).rows
    assert (rows[0]["abstention"], rows[0]["error"], len(rows)) == ("no_answers", "", 2)


@given(st.lists(st.sampled_from([1, 150, 7_801, 8_000, 8_001, 20_000]), max_size=60))
def test_parts_keep_within_the_limits_and_leave_nothing_out(lengths):
    answers = [TextCell("字" * length, row, Column(0, "")) for row, length in enumerate(lengths)]
    parts, reached = cut(answers), dict.fromkeys(answers, 0)
    for part in parts:
        assert len(part) <= MAX_ANSWERS and sum(len(p.text) for p in part) <= MAX_CHARACTERS
        for piece in part:
            assert piece.start == 0 or piece.start < reached[piece.answer]
            reached[piece.answer] = piece.start + len(piece.text)
    assert list(reached.values()) == lengths
    if 0 < len(lengths) <= MAX_ANSWERS and sum(lengths) <= MAX_CHARACTERS:
        assert [[piece.answer for piece in part] for part in parts] == [answers]
