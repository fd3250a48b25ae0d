import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mindgate.core.errors import UserError
from mindgate.tables import Survey, TableOptions, read_table
from mindgate.tables.cells import group_spelling
from tests.tables.exports import ENGLISH, form_rows, save

PHQ = [f"phq{item}" for item in range(1, 10)]
WELL = [0, 1, 0, 0, 0, 0, 0, 0, 0]


@pytest.fixture
def layout(tmp_path):
    return tmp_path / "survey.toml"


@pytest.fixture
def read(tmp_path):
    def read(rows, **options):
        given = TableOptions(**options)
        return Survey(read_table(save(tmp_path / "t.csv", rows), given), given)

    return read


def roles(path):
    return [column["role"] for column in tomllib.loads(path.read_text("utf-8"))["columns"]]


def edit(path, old, new):
    text = path.read_text("utf-8-sig")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8-sig")


def test_every_column_gets_a_role_and_nobodys_cells_are_saved(read, layout):
    header = ["学号", "姓名", "班级", "wave", *PHQ, "住校吗", "说明", "留言", "来源", "待填"]
    notice = "本问卷结果仅供心理老师参考使用"
    rows = [
        [f"s{n // 2}", f"学生{n // 2}", "一班", n % 2, *WELL, "是", notice, f"作业{n}", "微信", ""]
        for n in range(6)
    ]
    read([header, *rows], write_layout=layout)
    assert roles(layout) == [
        *("person", "name", "group", "time", *["item"] * 9),
        *("question", "nothing", "words", "nothing", "words"),
    ]
    assert not any(cell in layout.read_text("utf-8") for cell in ("学生", "作业", notice))


@settings(max_examples=25)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"), max_size=12))
def test_any_heading_survives_a_layout(tmp_path_factory, heading):
    folder = tmp_path_factory.getbasetemp()
    table = read_table(save(folder / "any.csv", [[*PHQ, f"x{heading}"], [*WELL, 1]]))
    first = Survey(table, TableOptions(write_layout=folder / "any.toml"))
    again = Survey(table, TableOptions(layout=folder / "any.toml"))
    assert [r for r, _ in again.layout.roles.values()] == [
        r for r, _ in first.layout.roles.values()
    ]


def test_columns_in_doubt_stay_so_until_they_are_settled(read, layout):
    rows = [["id", *(f"Q{n}" for n in range(1, 10))], ["a", *WELL[:8], 2]]
    with pytest.raises(UserError, match=f"columns B:J(.|\n)*--layout {layout}"):
        read(rows, write_layout=layout)
    assert roles(layout) == ["person", *"?" * 9]
    with pytest.raises(UserError, match="B:J are still in doubt"):
        read(rows, layout=layout)
    assert read(rows, layout=layout, items=["phq9=B:J"]).instruments[0].id == "phq9"
    for n in range(1, 10):
        item = f'"item", form = "phq9", item = {10 - n}'
        edit(layout, f'"?", heading = "Q{n}"', f'{item}, heading = "Q{n}"')
    survey = read(rows, layout=layout)
    assert survey.forms(survey.table.rows)[0].answers[1] == 2


def test_only_the_items_that_cannot_be_placed_are_marked(read, layout):
    headings = [*ENGLISH[:5], "Something", *ENGLISH[6:10], "Another thing", *ENGLISH[11:]][::-1]
    with pytest.raises(UserError, match=r"columns K,P to .*dass21=U,T,S,R,Q,\?,O"):
        read(form_rows(headings), write_layout=layout)
    assert [n for n, role in enumerate(roles(layout)) if role != "item"] == [10, 15]


def test_an_interview_that_nobody_has_given_yet_is_saved_as_one(read, layout):
    header = [*PHQ, "answer1", "answer2", "answer3"]
    assert not read([header, [*WELL, "", "", ""]], write_layout=layout).interview
    survey = read([header, [*WELL, *["我最近总是睡不着，心里很烦"] * 3]], layout=layout)
    assert len(survey.said(survey.table.rows).interview) == 3


def test_a_form_that_nobody_has_sat_yet_is_saved_as_one(read, layout):
    header = [f"{when}_{item}" for when in ("pre", "post") for item in PHQ]
    assert [
        f.label for f in read([header, WELL + [""] * 9], write_layout=layout).questionnaires
    ] == [""]
    assert roles(layout) == ["item"] * 18
    assert len(read([header, WELL + [""] * 9], layout=layout).questionnaires) == 1
    later = read([header, WELL * 2], layout=layout).questionnaires
    assert [(form.label, form.ordered) for form in later] == [("pre", True), ("post", True)]


def test_a_layout_keeps_the_options_and_they_edit_it(read, layout):
    rows = [["Spring"], ["ref", *PHQ], *(["a", *(n + 1 for n in WELL)] for _ in range(2))]
    read(rows, header_row=2, coding="1-4", person="ref", write_layout=layout)
    survey = read(rows, layout=layout)
    assert (survey.forms(survey.table.rows)[0].answers[2], len(survey.roster.people)) == (1, 1)
    survey = read(rows, layout=layout, coding="0-3", row_per_person=True)
    assert (survey.forms(survey.table.rows)[0].answers[2], len(survey.roster.people)) == (2, 2)


@pytest.mark.parametrize(
    "header", [["id", *PHQ[::-1]], ["id", *PHQ, "留言"], ["id", *PHQ[:8]], ["ID no", *PHQ]]
)
def test_a_layout_that_no_longer_fits_is_refused(read, layout, header):
    read([["id", *PHQ], ["a", *WELL]], write_layout=layout)
    with pytest.raises(UserError, match="no longer fits the headings"):
        read([header, ["a", *[*WELL, 0][: len(header) - 1]]], layout=layout)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format = 1", "format = 2", "format = 1"),
        ("format = 1", "format = 1\ncodeing = '1-4'", "key codeing"),
        ("format = 1", "format = ", "not TOML"),
        ('role = "person"', 'role = "pupil"', r"column A \(id\) must be one of"),
        ('role = "person"', 'role = "person", reversed = true', r"key reversed \(A\)"),
        ("item = 9", "item = 8", "column J .* no other column"),
        ("item = 9", "item = 10", "from 1 to 9"),
        ('form = "phq9", item = 9', 'form = "bdi", item = 9', "form of column J"),
        ("[merge]", '[merge]\na = "b"', "key merge.a"),
        ("[merge]", '[merge]\n初一1班 = ["701"]', "quotation marks, on both sides"),
    ],
)
def test_a_slip_in_a_layout_is_named(read, layout, old, new, cause):
    rows = [["id", *PHQ], ["a", *WELL]]
    read(rows, write_layout=layout)
    edit(layout, old, new)
    with pytest.raises(UserError, match=cause):
        read(rows, layout=layout)


def test_one_class_has_one_spelling_and_classes_sort_by_number():
    classes = [
        ["初一(1)班", "初一1班", "初一一班", "初一（01）班", "初1(1)班", "初一年级 1 班"],
        ["初一2班"],
        ["初一十一班", "初一(11)班"],
        ["初二十班", "初二10班"],
    ]
    spellings = [{group_spelling(name) for name in names} for names in classes]
    assert [len(own) for own in spellings] == [1] * 4
    assert sorted(set().union(*spellings)) == [own.pop() for own in spellings]
    assert group_spelling("1(1)班") != group_spelling("11班")
    assert group_spelling("7年级") == group_spelling("七年级") != group_spelling("七班")
    assert group_spelling("初一年级") == group_spelling("初一")
    assert group_spelling("七年级1班") == group_spelling("七(1)班")


@pytest.mark.parametrize(
    ("name", "cells", "stop", "coding", "last"),
    [
        ("sds", [0, 1, 2, 3] * 5, "look coded 0-3", "sds=0-3", 4),
        ("phq", [1, 2, 3] * 5, "look coded 1-3", "1-3", 2),
        ("asq", [2, 2, 2, 1], "number for no and then", "asq=2-1", 1),
        ("epds", [1, 2, 3, 4, 4] * 2, "look coded 1-4", "epds=1-4", 3),
    ],
)
def test_each_form_has_its_own_coding(read, name, cells, stop, coding, last):
    rows = [[f"{name}{n}" for n in range(1, len(cells) + 1)], cells]
    with pytest.raises(UserError, match=stop):
        read(rows)
    survey = read(rows, coding=coding, numbers="sds=answers,epds=points")
    assert survey.forms(survey.table.rows)[0].answers[len(cells)] == last


@pytest.mark.parametrize("cells", [[0, 1], [1, 2, 3, 4, 5], ["Agree", "Neutral", "Disagree"]])
def test_numbered_columns_that_can_be_no_form_of_ours_only_get_a_warning(read, cells):
    header = [*PHQ, *(f"Q7_{n}" for n in range(1, 8))]
    survey = read([header, *([*WELL, *[cell] * 7] for cell in cells * 10)])
    assert "J:P" in str(survey.unscored[0])
