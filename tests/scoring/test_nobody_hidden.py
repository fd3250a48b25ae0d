"""People at risk whose words or ticks stand where a reader of tables might not look."""

import pytest

from tests.tables.exports import save

PHQ = [f"phq9_{item}" for item in range(1, 10)]
WELL = [0, 1, 0, 0, 0, 0, 0, 0, 0]


@pytest.fixture
def rows_of(score, tmp_path):
    return lambda *rows: score(save(tmp_path / "survey.csv", rows)).rows


def priorities(rows):
    return [row["priority"] for row in rows]


@pytest.mark.parametrize(
    ("heading", "words"), [("你的问题是什么？", "我想自杀"), ("老师", "昨晚吞了一整瓶安眠药")]
)
def test_words_are_checked_under_a_heading_that_reads_as_a_fact(rows_of, heading, words):
    rows = rows_of(["学号", *PHQ, heading], ["a", *WELL, words], ["b", *WELL, ""])
    assert priorities(rows) == ["urgent", "routine"]


def test_words_typed_after_an_answers_code_are_checked(rows_of):
    rows = rows_of(["学号", *PHQ], ["a", "1 我想自杀", *WELL[1:]], ["b", *WELL], ["c", *WELL])
    assert priorities(rows) == ["urgent", "routine", "routine"]


@pytest.mark.parametrize(
    ("yes", "no"), [("是", "否"), ("有", "没有"), ("经常", "从不"), ("Yes", "No"), (1, 0), (1, 2)]
)
def test_a_yes_to_the_schools_own_question_on_suicide_is_never_routine(rows_of, yes, no):
    header = ["学号", *PHQ, "你是否有过自杀的想法？"]
    rows = rows_of(header, ["a", *WELL, yes], ["b", *WELL, no], ["c", *WELL, no])
    assert priorities(rows) == ["incomplete", "routine", "routine"]
    assert f"“{yes}” to “{header[-1]}”" in rows[0]["reasons"]


def test_a_last_pupil_called_sum_is_no_row_of_totals(rows_of):
    rows = rows_of(["Name", *PHQ], ["Ann", *WELL], ["Bo", *WELL], ["Sum", *WELL[:8], 3])
    assert priorities(rows) == ["routine", "routine", "urgent"]
    assert len(rows_of(["Name", *PHQ], ["Ann", *WELL], ["Bo", *WELL], ["Sum", *[17] * 9])) == 2


def test_what_qualtrics_took_for_spam_is_left_out_only_once_it_is_checked(score, tmp_path):
    rows = [
        ["IP Address", *WELL, ""],
        ["Spam", *WELL, "我想自杀"],
        ["Spam", *WELL, "活着真的没有什么意思"],
        ["Spam", *WELL[:8], 2, ""],
        ["Spam", *WELL, "no quiero seguir viviendo"],
        ["Spam", *WELL, "好"],
        ["Spam", *[3] * 8, 0, ""],
        ["Survey Preview", *WELL, "自杀"],
    ]
    rows = [[f"R_{number}", *row] for number, row in enumerate(rows, 2)]
    result = score(save(tmp_path / "t.csv", [["ResponseId", "Status", *PHQ, "Comments"], *rows]))
    assert priorities(result.rows) == ["routine", "urgent", "urgent", "urgent", "incomplete"]
    assert "Row 7, 8 was left out" in result.stderr and "Row 8 was marked as spam" in result.stderr


@pytest.mark.parametrize(
    "words", ["活着没意思", "一了百了", "13800138000 生无可恋", "Wanna Unalive"]
)
@pytest.mark.parametrize("heading", ["姓名", "联系电话", "籍贯"])
def test_the_servers_own_phrases_are_found_among_facts(rows_of, heading, words):
    rows = rows_of([heading, *PHQ], [words, *WELL], ["欧阳思远", *WELL], ["广东省佛山市", *WELL])
    assert priorities(rows) == ["urgent", "routine", "routine"]


def test_another_questionnaires_options_count_only_where_they_alarm(rows_of):
    options = [[f"I feel {how} about topic {n}" for how in ("calm", "low")] for n in range(20)]
    options.append(["I have no thoughts of killing myself", "I would like to kill myself"])
    ticks = ([pair[person % 10 == 0] for pair in options] for person in range(30))
    rows = rows_of([*(f"BDI{n}" for n in range(1, 22)), *PHQ], *([*row, *WELL] for row in ticks))
    assert priorities(rows) == ["urgent", *["routine"] * 9] * 3


def test_an_option_that_several_ticked_is_checked(rows_of):
    ticks = ["学习压力"] * 10 + ["活着没意思"] * 2
    rows = rows_of([*PHQ, "困扰"], *([*WELL, tick] for tick in ticks))
    assert priorities(rows) == ["routine"] * 10 + ["urgent"] * 2


@pytest.mark.parametrize(
    "line",
    [
        "Bo,0,1,0,0,0,0,0,0,3,累,困",
        "Bo,0,1,0,0,0,0,0,0,3,困,3,4天没睡",
        "Bo, Jr,0,1,0,0,0,0,0,0,3,",
        "Bo, Jr,0,1,0,0,0,0,0,0,3,累,困",
        "Bo,0,1,0,0,0,0,0,0,3,,",
        "Bo,0,1,0,0,0,0,0,0,3",
    ],
)
def test_a_row_with_cells_to_spare_or_lacking_is_scored_if_it_fits_one_way(rows_of, line):
    _, row = rows_of(["Name", *PHQ, "留言"], ["Ann", *WELL, ""], line.split(","))
    assert (row["priority"], row["phq9_score"], row["error"]) == ("urgent", "4", "")


def test_a_writer_that_drops_every_empty_cell_at_the_end(rows_of):
    header = ["id", *PHQ, *(f"gad{item}" for item in range(1, 8))]
    rows = rows_of(header, ["a", *WELL, *[0] * 7], ["b", *WELL[:8], 3], ["c", *WELL, *[2] * 6])
    assert [row["phq9_score"] for row in rows] == ["1", "4", "1"]
    assert priorities(rows) == ["routine", "urgent", "follow_up"]


@pytest.mark.parametrize("ticks", ["0,1,0,0,0,0,0,0,0,3", "0,1,0,0,0,0,0,3", "0,0,0,0,0,0,0,0,3,0"])
def test_an_item_9_that_may_be_above_0_is_urgent_and_says_so(score, tmp_path, ticks):
    rows = [["a", *WELL, ""], ["b", *ticks.split(","), ""], ["c", 1, *WELL, ""]]
    path = save(tmp_path / "t.csv", [["id", *PHQ, "留言"], *rows])
    result = score(path, "--report", tmp_path / "t.html")
    assert priorities(result.rows) == ["routine", "urgent", "incomplete"]
    assert not result.rows[1]["phq9_score"] and result.exit_code == 3
    for told in (result.rows[1]["reasons"], (tmp_path / "t.html").read_text("utf-8")):
        assert "item 9 may have been answered “Nearly every day”" in told
