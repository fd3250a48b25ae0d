import pytest

from mindgate.core.errors import UserError
from mindgate.tables import Survey, TableOptions, read_table
from mindgate.tables.table import joined
from tests.tables.exports import form_rows

A = ["这个星期我晚上总是睡不着。", "和同学相处得还可以，没有吵架。"]
B = ["最近我的心情一直挺不错的。", "还好"]


def texts(table, **options):
    survey = Survey(table, TableOptions(**options))
    return [[cell.text for cell in survey.said(rows).interview] for rows in survey.submissions]


@pytest.mark.parametrize("name", ["table.csv", "table.xlsx"])
@pytest.mark.parametrize(
    "headings",
    [
        ["answer1", "answer_2"],
        ["回答1", "回答2"],
        ["Q1", "Q2"],
        ["第1题", "第2题"],
        ["3.最近睡得怎么样？", "4.你在学校和同学相处得如何"],
        ["How do you sleep?", "And school?"],
        ["睡眠", "学校"],
        ["How do you sleep?", "Tell us about school"],
        ["最近睡得怎么样", "请描述你和同学的关系"],
        ["Q1", "Q1_TEXT"],
    ],
)
def test_one_column_an_answer(table_of, headings, name):
    rows = [["id", *headings, "phq9"], [1, *A, 7], [2, *B, 3]]
    assert texts(table_of(rows, name)) == [A, B]


def test_what_wenjuanxing_adds_is_kept_and_is_no_answer(table_of):
    added = {
        "序号": 1,
        "提交答卷时间": "2026/3/2 9:05:11",
        "所用时间": "95秒",
        "来源": "微信",
        "来源详情": "N/A",
        "来自IP": "192.0.2.7(内蒙古自治区-呼和浩特)",
        "1、您的姓名：": "学生甲",
        "2、你所在的学校是？": "某某市第一实验中学",
        "3、你是哪个班的？": "初二三班",
        "4、你每天睡几个小时？": 7,
    }
    table = table_of([[*added, "5、睡眠怎么样？", "6、其他"], [*added.values(), A[0], "(空)"]])
    assert texts(table) == [A[:1]]
    assert [column.heading for column in Survey(table).kept] == list(added)


def test_an_open_question_to_which_nobody_had_anything_to_add(table_of):
    assert texts(table_of([["Q1", "Q2"], *[[A[0], "没有了"]] * 12])) == [[A[0], "没有了"]] * 12


def test_many_numbered_answers_are_not_taken_for_items(table_of):
    assert texts(table_of([[f"Q{n}" for n in range(1, 22)], A[:1] * 21])) == [A[:1] * 21]


@pytest.mark.parametrize(
    "header",
    [
        ["person", "question", "text"],
        ["学号", "问题", "回答"],
        ["id", "q", "answer"],
        ["学号", "问题内容", "回答内容"],
        ["姓名", "题号", "内容"],
    ],
)
def test_one_row_an_answer_with_people_interleaved(table_of, header):
    sleep, school = "你最近睡得怎么样？", "你在学校过得怎么样？"
    rows = [["b", sleep, B[0]], ["a", sleep, A[0]], ["a ", school, A[1]], ["b", school, B[1]]]
    assert texts(table_of([header, *rows])) == [B, A]


@pytest.mark.parametrize("names", [("question", "answer"), ("Q", "A"), ("问题", "回答")])
def test_the_question_beside_each_answer_is_not_the_persons_words(table_of, names):
    header = [f"{name}{number}" for number in (1, 2) for name in names]
    assert texts(table_of([header, ["你想过自杀吗？", A[0], "和同学相处得怎么样？", A[1]]])) == [A]


def test_consent_class_and_short_answers_in_a_file_of_one_row(table_of):
    header = ["Do you agree to take part?", "Which class are you in?", "Q1", "Q2", "Q3"]
    assert texts(table_of([header, ["Yes", "7B", "想死", *B]])) == [["想死", *B]]


def test_a_person_named_only_in_their_first_row_is_not_split(table_of):
    table = table_of([["学号", "回答"], [1, A[0]], ["", A[1]], [2, B[0]], ["", B[1]]], "t.xlsx")
    with pytest.raises(UserError, match=r"A \(学号\) is empty.*merged.*--row-per-person"):
        Survey(table)


def test_a_row_number_does_not_split_a_person_and_other_cells_are_gathered(table_of):
    table = table_of([["id", "person", "text", "phq9"], [1, "a", A[0], 7], [2, "a", A[1], ""]])
    [rows] = Survey(table).submissions
    assert [joined(rows, table.column(name)) for name in ("id", "phq9")] == ["1 | 2", "7"]


def test_a_row_that_names_nobody_fails_alone_and_keeps_its_answer(table_of):
    rows = [["person", "text"], ["a", A[0]], ["", B[0]], ["a", A[1]], ["", A[1]]]
    survey = Survey(table_of(rows))
    _, second, third = map(survey.said, survey.submissions)
    assert str(second.error) == "row 3, column A (person): no person is named"
    assert [person.comments[0].text for person in (second, third)] == [B[0], A[1]]


def test_a_short_row_said_less_but_a_long_one_has_moved(tmp_path):
    (path := tmp_path / "t.csv").write_text("id,a1,a2\n1,甲\n2,甲,乙\n3,甲,乙,丙\n", "utf-8")
    survey = Survey(read_table(path))
    short, _, long = map(survey.said, survey.submissions)
    assert (short.error, len(short.interview)) == (None, 1)
    assert str(long.error) == "row 4 has 4 cells, but the header has 3"
    assert long.comments[-1].text == "乙,丙"


@pytest.mark.parametrize(
    ("rows", "cause", "options", "expected"),
    [
        (
            [["person", "speaker", "text"], ["a", "老师", B[0]], *(["a", "学生", a] for a in A)],
            "not in column B",
            {"person": "A:B"},
            [B[:1], A],
        ),
        ([["序号", "回答"], [1, A[0]], [1, A[1]]], "repeats", {"person": "A"}, [A]),
        ([["代号", "text"], ["x", A[0]], ["x", A[1]]], "repeats", {"person": "代号"}, [A]),
        (
            [["id", "name", "text"], [1, "x", A[0]], [2, "x", B[0]]],
            "group the rows differently",
            {"row_per_person": True},
            [A[:1], B[:1]],
        ),
        (
            [["姓名", "班级", "回答"], ["x", 1, A[0]], ["x", 2, B[0]], ["x", 1, A[1]]],
            "not in column B",
            {"person": "姓名,班级"},
            [A, B[:1]],
        ),
        (
            [["姓名", "回答"], ["x", A[0]], ["y", A[1]], ["z", B[0]], ["x", B[1]]],
            "namesakes",
            {"row_per_person": True},
            [[answer] for answer in A + B],
        ),
    ],
)
def test_an_ambiguous_table_is_refused_until_settled(table_of, rows, cause, options, expected):
    table = table_of(rows)
    with pytest.raises(UserError, match=f"{cause}.*--(answers|person)"):
        Survey(table)
    assert texts(table, **options) == expected


def test_a_table_with_no_header_is_refused_without_quoting_it(table_of):
    with pytest.raises(UserError) as refusal:
        Survey(table_of([A, B]))
    assert A[0][:4] not in str(refusal.value)


@pytest.mark.parametrize(
    ("rows", "interview", "comments"),
    [
        ([["id", "answer", "补充"], [1, *A]], A[:1], A[1:]),
        ([["id", "answer", "备注"], [1, A[0], "想死"], [2, B[0], "无"]], A[:1], ["想死"]),
        ([["id", "同桌", "心情"], [1, "学生乙", B[0]]], B[:1], []),
        ([["Q1", "Q2", "Q3"], *([f"学生{n}", *A] for n in "甲乙丙丁戊己庚辛壬癸")], A, []),
        ([["1.心情低落？", "2.睡眠？", "3.同学？"], *[["一半以上的天数", *A]] * 10], A, []),
        *(
            ([["Q1", "Q2", "Q3"], [who, *A]], A, [])
            for who in ("王某某", "Jane Doe", "S001", "a@example.org", "高一(3)班", "某市实验中学")
        ),
        (
            [
                [
                    "Record ID",
                    "Event Name",
                    "Repeat Instance",
                    "Survey Identifier",
                    "Q1",
                    "Q2",
                    "Complete?",
                ],
                [1, "Baseline (Arm 1: School)", 1, "x7", *A, "Complete"],
            ],
            A,
            [],
        ),
    ],
)
def test_only_sure_answers_are_the_interview_and_other_words_are_comments(
    table_of, rows, interview, comments
):
    survey = Survey(table_of(rows))
    found = survey.said(survey.table.rows[:1])[:2]
    assert [[answer.text for answer in each] for each in found] == [interview, comments]


def test_open_questions_beside_a_questionnaire_are_comments_and_many_answers_an_interview(table_of):
    def words(headings):
        survey = Survey(table_of(form_rows(after=dict(zip(headings, A + B, strict=True)))))
        return [len(each) for each in survey.said(survey.table.rows[:1])[:2]]

    assert words(["睡得怎么样？", "同学呢？", "心情呢？", "其他"]) == [0, 3]
    assert words([f"answer{n}" for n in range(4)]) == [4, 0]


def test_a_long_interview_of_mostly_yes_and_no_is_still_an_interview(table_of):
    said = ["是", "没有", "是", A[0]]
    rows = [[person, f"问题{n}", answer] for person in "ab" for n, answer in enumerate(said)]
    survey = Survey(table_of([["person", "question", "answer"], *rows]))
    submission = survey.roster.people[0].sittings[0].submissions[0]
    assert [answer.text for answer in survey.said(submission)[0]] == said
