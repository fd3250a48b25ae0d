import pytest

from mindgate.core.errors import UserError
from mindgate.tables import Survey, TableOptions
from tests.tables.exports import (
    CHINESE_LABELS,
    ENGLISH_LABELS,
    FORMS,
    NUMBERED,
    form_rows,
    read_forms,
)


def person(table_of, cells, **options):
    table, given = table_of(form_rows(before=cells)), TableOptions(**options)
    return read_forms(table, given)[0], [*map(str, Survey(table, given).demographics.notices)]


@pytest.mark.parametrize(
    "labels",
    [
        ["0.0", "1.0", "2,0", " 3 "],
        "０１２３",
        ["0分", "1分", "2分", "3分"],
        ENGLISH_LABELS,
        [f"{n} - {label}" for n, label in enumerate(ENGLISH_LABELS)],
        ["never", "Sometimes", "OFTEN", "Almost always"],
        ["Never (1)", "Sometimes (2)", "Often (3)", "Almost Always (4)"],
        ["Never / Tidak pernah", "Sometimes 有时", "Often (经常)", "Very often"],
        ["不適用", "頗適用，或間中適用", "很適用，或經常適用", "最適用，或常常適用"],
        ["0 = Hiç", "1 = Biraz", "2 = Oldukça", "3 = Tamamen"],
        ["Nie (0)", "Selten (1)", "Oft (2)", "Immer (3)"],
        ["0 Never", "1 Rarely", "2 Sometimes", "3 Often"],
        "ABCD",
        CHINESE_LABELS,
        ["A.不符合", "B.有时符合", "C.经常符合", "D.总是符合"],
        ["1、不符合", "2、有時符合", "3、經常符合", "4、總是符合"],
    ],
)
def test_answers_as_people_write_them(table_of, labels):
    assert [form.answers for form in read_forms(table_of(form_rows(labels=labels)))] == FORMS


@pytest.mark.parametrize("blank", ["", " ", "NA", "n/a", "(空)", "（空）", "(跳过)"])
def test_a_blank_is_unanswered_and_not_zero(table_of, blank):
    rows = [["id", *NUMBERED], ["a", blank, *[0] * 20], ["b", *[blank] * 21]]
    one_blank, all_blank = read_forms(table_of(rows))
    assert one_blank.answers == dict.fromkeys(range(2, 22), 0)
    assert (all_blank.answers, all_blank.error) == ({}, None)


@pytest.mark.parametrize(
    "cell",
    [
        "4",
        "2.5",
        "1,2",
        "TRUE",
        "说不清",
        "不符合┋总是符合",
        ";".join(ENGLISH_LABELS[1:3]),
    ],
)
def test_a_bad_cell_fails_its_row_alone(table_of, cell):
    rows = form_rows()
    rows[2][4] = cell
    forms = list(read_forms(table_of(rows)))
    assert [form.answers for form in forms] == [FORMS[0], {}, FORMS[2]]
    assert str(forms[1].error) == "row 3, column E (DASS5): not an answer coded 0-3"


@pytest.mark.parametrize("rows", [[[4] + [1] * 20], [[1] * 21], [[0] + [1] * 20, [4] * 21]])
def test_answers_that_look_coded_from_one_need_the_option(table_of, rows):
    table = table_of([NUMBERED, *rows])
    with pytest.raises(UserError, match=r"look coded 1-4.*--coding"):
        read_forms(table)
    assert next(iter(read_forms(table, TableOptions(coding="1-4")))).answers[2] == 0


def test_a_zero_outside_the_items_says_nothing_about_their_coding(table_of):
    with pytest.raises(UserError, match="--coding"):
        read_forms(table_of(form_rows(labels=[1, 2, 3, 4], before={"Status": 0})))


@pytest.mark.parametrize("coding", [None, "1-4"])
def test_labels_mean_the_same_under_any_coding(table_of, coding):
    forms = read_forms(table_of([NUMBERED, *[["有时符合"] * 21] * 12]), TableOptions(coding=coding))
    assert {form.answers[1] for form in forms} == {1}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"Age": "15.0", "Sex": "F.", "Education": "High school"}, (15, "female", "high_school")),
        ({"1.您的年龄：": "19岁", "2.性别": "男", "学历": "本科"}, (19, "male", "university")),
        ({"Age": "1.5E+01"}, (15, None, None)),
        ({"Age": "1,45e1"}, (14, None, None)),
        ({"age (years)": "", "gender": "NA"}, (None, None, None)),
        ({"Parent age": 44, "母亲学历": "本科"}, (None, None, None)),
    ],
)
def test_demographics_in_words(table_of, cells, expected):
    form, notices = person(table_of, cells)
    assert ((form.age, form.gender, form.education), notices) == (expected, [])


def test_demographic_codes_count_as_absent_unless_mapped(table_of):
    cells = {"gender": "2.0", "education": 1}
    form, notices = person(table_of, cells)
    assert (form.gender, form.education) == (None, None)
    assert "--gender-codes" in notices[0] and "--education-codes" in notices[1]
    form, notices = person(
        table_of, cells, gender_codes="1=男,2=女", education_codes="1=high_school"
    )
    assert (form.gender, form.education, notices) == ("female", "high_school", [])
    with pytest.raises(UserError, match="takes pairs"):
        person(table_of, cells, gender_codes="male=1")


@pytest.mark.parametrize("age", ["18-25", "2008", "2"])
def test_an_unclear_age_does_not_cost_the_score(table_of, age):
    form, notices = person(table_of, {"age": age})
    assert (form.answers, form.age) == (FORMS[0], None)
    assert notices[0].startswith("Column A (age): age counts as absent in row 2, 3, 4.")


@pytest.mark.parametrize(
    "labels",
    [
        ["Never", "Rarely", "Sometimes", "Often"],
        ["从不", "偶尔", "有时", "经常"],
        ["Nie", "Selten", "Oft", "Immer, fast"],
        ["Never", "Sometimes", "Often", "Constantly"],
    ],
)
@pytest.mark.parametrize("form", ["", "dass21:", "sds:Never=1;dass21:"])
def test_unknown_labels_are_shown_and_can_be_mapped(table_of, labels, form):
    table = table_of(form_rows(labels=labels) + form_rows(labels=labels)[1:])
    with pytest.raises(UserError, match=f"({'|'.join(labels)})'.*--labels"):
        read_forms(table)
    text = form + ";".join(f"{label}={n}" for n, label in enumerate(labels))
    assert [form.answers for form in read_forms(table, TableOptions(labels=text))] == FORMS * 2


def test_what_one_person_typed_over_a_tick_is_not_shown(table_of):
    rows = form_rows(labels=CHINESE_LABELS)
    rows[1][0] = "我很难受"
    assert "难受" not in " ".join(map(str, Survey(table_of(rows)).notices))


def test_other_codes_for_no_answer_can_be_named(table_of):
    table = table_of([NUMBERED, *[[0] * 17 + [7, "7.0", "Unsure", "unsure"]] * 3])
    with pytest.raises(UserError, match="--missing"):
        read_forms(table)
    form = next(iter(read_forms(table, TableOptions(missing="7,Unsure"))))
    assert (len(form.answers), form.error) == (17, None)


def test_five_answers_are_not_ours(table_of):
    with pytest.raises(UserError, match="numbers from 1 to 5"):
        read_forms(table_of([NUMBERED, [1, 2, 3, 4, 5, 5, 5] * 3]), TableOptions(coding="1-4"))


@pytest.mark.parametrize("coding", ["dass21=1-4", "DASS-21=1-4,phq9=0-3"])
def test_two_questionnaires_may_be_numbered_differently(table_of, coding):
    phq = {f"phq{item}": item % 3 for item in range(1, 10)}
    table = table_of(form_rows(labels=[1, 2, 3, 4], after=phq))
    dass, phq9 = Survey(table, TableOptions(coding=coding)).forms(table.rows[:1])
    assert (dass.answers, list(phq9.answers.values())) == (FORMS[0], list(phq.values()))


@pytest.mark.parametrize(("lowest", "missing"), [(0, ""), (1, ""), (0, "0")])
def test_a_second_form_with_no_four_needs_its_own_coding(table_of, lowest, missing):
    rows = form_rows(labels=[1, 2, 3, 4], after={f"phq{item}": 1 for item in range(1, 10)})
    rows[1][-2] = lowest
    table = table_of(rows)
    with pytest.raises(UserError, match=r"may not fit PHQ-9.*--coding dass21=1-4,phq9=1-4"):
        Survey(table, TableOptions(coding="1-4", missing=missing))
    _, phq9 = Survey(table, TableOptions(coding="dass21=1-4,phq9=0-3")).forms(table.rows[:1])
    assert phq9.answers[9] == 1


def test_a_coding_is_for_the_only_form_that_needs_one(table_of):
    phq = {f"phq{item}": 1 for item in range(1, 10)}
    table = table_of(form_rows(labels=CHINESE_LABELS, after=phq))
    dass, phq9 = Survey(table, TableOptions(coding="1-4")).forms(table.rows[:1])
    assert (dass.answers, phq9.answers[9]) == (FORMS[0], 0)


def test_a_coding_that_the_answers_contradict_is_refused(table_of):
    with pytest.raises(UserError, match="not coded 1-4"):
        read_forms(table_of(form_rows()), TableOptions(coding="1-4"))
