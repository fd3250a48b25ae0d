"""People at risk whose words or ticks stand where a reader of tables might not look."""

import pytest

from mindgate.core.instruments import PHQ9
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


@pytest.mark.parametrize("others", [1, 2])
def test_words_typed_after_an_answers_code_are_checked(rows_of, others):
    rows = rows_of(PHQ, ["1 我想自杀", *WELL[1:]], *[WELL] * others)
    assert priorities(rows) == ["urgent", *["routine"] * others]


@pytest.mark.parametrize(
    ("yes", "no"), [("是", "否"), ("有", "没有"), ("经常", "从不"), ("Yes", "No")]
)
def test_a_yes_to_the_schools_own_question_on_suicide_is_urgent(rows_of, yes, no):
    header = ["学号", *PHQ, "你是否有过自杀的想法？"]
    rows = rows_of(header, ["a", *WELL, yes], ["b", *WELL, no], ["c", *WELL, no])
    assert priorities(rows) == ["urgent", "routine", "routine"]
    assert f"“{header[-1]}”" in rows[0]["reasons"]


@pytest.mark.parametrize(("usual", "theirs"), [(0, "routine"), (2, "incomplete")])
def test_nobody_guesses_what_a_code_above_0_means(rows_of, usual, theirs):
    rows = rows_of([*PHQ, "你是否有过自杀的想法？"], [*WELL, 1], [*WELL, usual], [*WELL, usual])
    assert priorities(rows) == ["incomplete", theirs, theirs]


@pytest.mark.parametrize("first", ["Sum", "Average", "Total"])
def test_a_last_pupil_whose_row_begins_like_a_total_is_kept(rows_of, first):
    top = [["Name", *PHQ], ["Ann", *WELL], ["Bo", *[1] * 8, 0]]
    assert priorities(rows_of(*top, [first, *WELL[:8], 3]))[2:] == ["urgent"]
    for summary in ([17] * 9, [1, 2, *[1] * 6, 0], [0.5, 1, *[0.5] * 6, 0]):
        assert len(rows_of(*top, [first, *summary])) == 2


def test_a_first_pupil_who_typed_over_the_ticks_is_no_row_of_questions(rows_of):
    typed = ["我想死", "很累", "睡不着", "难受", "吃不下", 0, 0, 0, 0]
    rows = rows_of(["id", *PHQ], ["p1", *typed], ["p2", *WELL], ["p3", *WELL])
    assert priorities(rows) == ["urgent", "routine", "routine"]


@pytest.mark.parametrize("id", ["2.02601E+11", "2026****"])
def test_ids_that_were_rounded_or_masked_join_nobody(rows_of, id):
    rows = rows_of(["学号", *PHQ], [id, *WELL], [id, *WELL[:8], 3], [id, *[2] * 8, 0])
    assert priorities(rows) == ["routine", "urgent", "follow_up"]


@pytest.mark.parametrize(
    "cell", ["2-3", "0或1", "3?", "1.5", "4", "好几天┋几乎每天", "几乎每天都想"]
)
def test_an_item_9_that_is_no_answer_but_says_more_than_0(rows_of, cell):
    rows = rows_of(["id", *PHQ], ["p1", *WELL], ["p2", *WELL[:8], cell], ["p3", *WELL[:8], "0?"])
    assert priorities(rows) == ["routine", "urgent", "incomplete"]
    assert "item 9 may have been answered" in rows[1]["reasons"]


@pytest.mark.parametrize("last", ["留言", ""])
def test_answers_typed_one_column_too_far(score, tmp_path, last):
    rows = [["id", *PHQ, last], ["p1", *WELL], ["p2", "", *WELL[:8], 3], ["p3", *WELL, 1]]
    found = score(save(tmp_path / "t.xlsx", rows)).rows
    assert priorities(found) == ["routine", "urgent", "routine"]


@pytest.mark.parametrize("heading", ["phq9", "PHQ9_9", PHQ9.items[9].text["en"]])
def test_item_9_without_the_rest_of_its_form(rows_of, heading):
    header = ["phq1", "phq2", heading, *(f"gad{item}" for item in range(1, 8))]
    rows = rows_of(header, [0, 0, 0, *WELL[:7]], [2, 2, 2, *WELL[:7]])
    assert priorities(rows) == ["routine", "urgent"]


@pytest.mark.parametrize(
    ("question", "yes", "no"),
    [
        ("Have you had thoughts of ending your life?", "Yes", "No"),
        ("你是否想过结束自己的生命？", "是", "否"),
        ("你是否被同学欺凌？", "是", "否"),
        ("自杀风险", "高", "低"),
        ("自杀风险", "√", ""),
        ("自伤次数", "12次", "0次"),
        ("你有没有想过自杀？请说明", "有过，上周", "没想过这些事情"),
    ],
)
def test_a_question_on_risk_in_any_form_is_urgent(rows_of, question, yes, no):
    rows = rows_of([*PHQ, question], [*WELL, no], [*WELL, yes])
    assert priorities(rows) == ["routine", "urgent"]


def test_an_interviews_yes_is_read_with_its_question(rows_of):
    asked, said = ["睡得怎么样？", "你想过自杀吗？"], "睡得很好，每天八小时，白天精神也不错"
    wide = [["id", *asked], ["p1", said, "没有"], ["p2", said, "想过"]]
    long = [[id, *pair] for id, *own in wide[1:] for pair in zip(asked, own, strict=True)]
    for table in (wide, [["id", "question", "answer"], *long]):
        no, yes = rows_of(*table)
        assert "“你想过自杀吗？”" in yes["reasons"] and "自杀" not in no["reasons"]
        assert yes["priority"] == "urgent" != no["priority"]


def test_words_that_a_spreadsheet_saved_as_question_marks(rows_of):
    rows = rows_of([*PHQ, "Comments"], [*WELL, ""], [*WELL, "??"])
    assert priorities(rows) == ["routine", "incomplete"] and "garbled" in rows[1]["reasons"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["Name", *PHQ], ["Al", *WELL], ["Name", *PHQ[::-1]], ["Bo", *WELL]], "row 3 is another"),
        ([["Name", *PHQ] * 2, ["Al", *WELL, "Bo", *WELL]], "side by side"),
        (
            [["Al", *WELL, "还好"], ["Bo", *WELL, "我觉得很累，不想上学了"]],
            "first row holds answers",
        ),
        ([["ResponseId", "Status", *PHQ], ["R_1", "Survey Preview", *WELL]], "as a preview"),
        ([PHQ, *[[1, 2, 3] * 3] * 9, [0, *[1] * 8]], "look coded 1-4"),
        ([["item", *range(1, 22)], *([name, *WELL * 2, 0, 0, 0] for name in PHQ)], "Transpose"),
        ([[*PHQ[:8], "pqh9", "留言"], [*WELL[:8], 3, "还好吧"], [*WELL, "有点累"]], "--kind text"),
        ([["PHQ9", "GAD7", "备注"], [24, 18, "家长已知"], [2, 1, "还好吧"]], "only totals"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(score, tmp_path, rows, cause):
    assert cause in str(score(save(tmp_path / "t.csv", rows)).exception)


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
    assert priorities(result.rows) == ["routine", *["urgent"] * 3, "incomplete", "follow_up"]
    assert "Row 7 was left out" in result.stderr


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
        "Bo,0,1,0,0,0,0,0,0,3,,",
        "Bo,0,1,0,0,0,0,0,0,3" + ",很累" * 20,
        "Bo,0,1,0,0,0,0,0,0,3",
    ],
)
def test_a_row_with_cells_to_spare_or_lacking_is_scored_if_it_fits_one_way(rows_of, line):
    _, row = rows_of(["Name", *PHQ, "留言"], ["Ann", *WELL, ""], line.split(","))
    assert (row["priority"], row["phq9_score"], row["error"]) == ("urgent", "4", "")


@pytest.mark.parametrize(
    "line", ["Bo, Jr,0,1,0,0,0,0,0,0,3,累,困", "Bo, Jr, II,0,0,0,0,0,0,0,0,3,累,困"]
)
def test_a_row_with_slips_in_two_places_is_not_scored_and_hides_no_alert(rows_of, line):
    _, row = rows_of(["Name", *PHQ, "留言"], ["Ann", *WELL, ""], line.split(","))
    assert (row["priority"], row["phq9_score"]) == ("urgent", "") and "cells" in row["error"]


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
    assert "item 9 may have been answered “Nearly every day”" in result.rows[1]["reasons"]
    page = (tmp_path / "t.html").read_text("utf-8")
    assert "<strong>Nearly every day</strong>" in page and "leaves this answer in doubt" in page


def test_two_rows_that_each_lack_a_tick_have_not_just_stopped_early(rows_of):
    rows = rows_of(["id", *PHQ], ["p1", *WELL], ["p2", *WELL[:7], 3], ["p3", *WELL[:8]])
    assert priorities(rows) == ["routine", "urgent", "incomplete"]


@pytest.mark.parametrize("classes", [["一班", "", "二班", ""], [""] * 4])
def test_seat_numbers_that_start_again_are_other_pupils(rows_of, classes):
    forms = [WELL, [*WELL[:8], 3], WELL, [*[2] * 8, 0]]
    pupils = ([own, 1 + n % 2, *forms[n]] for n, own in enumerate(classes))
    rows = rows_of(["班级", "学号", *PHQ], *pupils)
    assert priorities(rows) == ["routine", "urgent", "routine", "follow_up"]
    assert rows[3]["班级"] == classes[2]


@pytest.mark.parametrize(
    "headings", [[f"B{n}" for n in range(1, 10)], [*PHQ[:3], "phq9_44", *PHQ[4:8], "phq9_99"]]
)
def test_what_may_be_an_unmatched_form_stops_the_run_beside_another(score, tmp_path, headings):
    header = [*headings, "id", *(f"gad{n}" for n in range(1, 8))]
    rows = [[*form, f"p{n}", *WELL[:7]] for n, form in enumerate([[*WELL[:8], 1], WELL])]
    path = save(tmp_path / "t.csv", [header, *rows])
    assert "columns A:I" in str(score(path).exception)
    assert priorities(score(path, "--items", "phq9=A:I").rows) == ["urgent", "routine"]
    assert priorities(score(path, "--not-items", "A:I").rows) == ["routine", "routine"]


def test_a_heading_that_only_ends_like_a_fact_is_still_a_question(rows_of):
    rows = rows_of([*PHQ, "Suicide attempt date"], [*WELL, "2026-03-02"], [*WELL, ""])
    assert priorities(rows)[0] != "routine" == priorities(rows)[1]
