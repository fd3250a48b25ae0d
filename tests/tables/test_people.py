import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mindgate.scoring.previous import match
from mindgate.tables import Survey, read_table
from tests.tables.exports import save

GAD = {f"gad{item}": 0 for item in range(1, 8)}


def survey(table_of, header, rows):
    return Survey(table_of([[*header, *GAD], *([*row, *GAD.values()] for row in rows)]))


def row_numbers(person):
    return [[rows[0].number - 2 for rows in each.submissions] for each in person.sittings]


@pytest.mark.parametrize(
    ("header", "rows", "people"),
    [
        (["学号"], [["007"], ["8"], ["7.0"]], [[0, 2], [1]]),
        (["学号", "姓名"], [[1, "甲"], [1, "乙"], [1, "甲 "]], [[0, 2], [1]]),
        (["学号", "班级"], [[1, "1班"], [1, "2班"], [1, "（1）班"]], [[0, 2], [1]]),
        (["姓名", "班级"], [["学生甲", n] for n in "121"], [[0, 2], [1]]),
        (["姓名", "班级"], [["张**", 1], ["张**", 1], ["AB", 1], ["AB", 1]], [[0], [1], [2], [3]]),
        (["Student"], [["Yes"], ["No"], ["Yes"]], [[0], [1], [2]]),
        (["patient"], [[n % 2 + 1] for n in range(12)], [[n] for n in range(12)]),
        (["姓名"], [["学生甲"], ["学生甲"]], [[0], [1]]),
        (["姓名", "班级", "性别"], [["学生甲", 1, "男"], ["学生甲", 1, "女"]], [[0], [1]]),
        (["姓名", "班级"], [["匿名", 1], ["匿名", 1], ["", 1], ["", 1]], [[0], [1], [2], [3]]),
        (["ID", "Name", "Class"], [[1, "Ann Bee", "7B"], [2, "ann bee", "7B"]], [[0, 1]]),
        (["id"], [[999], [1], [999], [2], [999]], [[0], [1], [2], [3], [4]]),
        (["id", "age"], [[1, 19], [1, 44]], [[0], [1]]),
        (["学号", "班级"], [[7, "初一(1)班"], [7, "初一一班"], [7, "初一十一班"]], [[0, 1], [2]]),
        (
            ["user_id", "day"],
            [[n, "2026-03-02"] for n in [76] * 5 + [99] * 7],
            [[*range(5)], [*range(5, 12)]],
        ),
        (
            ["id", "time"],
            [[1, 5], [1, 9], *([n, 5] for n in range(2, 6))],
            [[0, 1], [2], [3], [4], [5]],
        ),
        (["Email Address"], [["a@example.org"], ["A@example.org"]], [[0, 1]]),
        (["record_id", "sex"], [[1, "f"], [1, ""], [2, "m"]], [[0, 1], [2]]),
    ],
)
def test_rows_are_one_persons_only_where_nothing_says_otherwise(table_of, header, rows, people):
    found = survey(table_of, header, rows).roster.people
    assert [row_numbers(person) for person in found] == [[own] for own in people]


@pytest.mark.parametrize(
    ("heading", "labels"),
    [
        ("redcap_event_name", ["week_12_arm_1", "baseline_arm_1", "week_4_arm_1"]),
        ("Time", [10, 1, 2]),
        ("wave", ["follow-up", "pre", "post"]),
        ("批次", ["2025年3月", "2024年3月", "2024年9月"]),
        ("term", ["Spring 2025", "Autumn 2023", "Autumn 2024"]),
    ],
)
def test_time_points_in_rows_are_put_in_order(table_of, heading, labels):
    [person] = survey(table_of, ["id", heading], [["a", label] for label in labels]).roster.people
    assert row_numbers(person) == [[1], [2], [0]]


def test_when_everybody_is_there_twice_each_row_is_kept(table_of):
    people = survey(table_of, ["id"], [[n % 10 + 101] for n in range(20)]).roster.people
    assert row_numbers(people[0]) == [[0], [10]]


def test_people_are_joined_by_id_or_name_and_never_by_guess(table_of):
    header = ["学号", "姓名", "班级"]
    before = [
        [1, "甲", "初一1"],
        [2, "乙", "初一1"],
        ["", "丙", "初一1"],
        ["", "丁", "初一1"],
        ["", "丁", "初一2"],
    ]
    now = [["01", "甲", "初二1"], [2, "戊", "初二1"], [3, "丙", "初二1"], ["", "丁", "初二1"]]
    pairs = match(*(survey(table_of, header, rows).roster.people for rows in (now, before)))
    assert sorted((one.name, other.name) for one, other in pairs.items()) == [
        ("丙", "丙"),
        ("甲", "甲"),
    ]


@settings(max_examples=30)
@given(st.lists(st.tuples(*[st.sampled_from(["", "a", "b"])] * 4), min_size=1, max_size=8))
def test_every_row_is_exactly_one_persons(tmp_path_factory, rows):
    def table_of(rows):
        return read_table(save(tmp_path_factory.getbasetemp() / "people.csv", rows))

    people = survey(table_of, ["id", "name", "class", "wave"], rows).roster.people
    numbers = [number for person in people for own in row_numbers(person) for number in own]
    assert sorted(numbers) == list(range(len(rows)))
