import json

import pytest

from mindgate.core.errors import UserError
from mindgate.training.text.data import ABSENT, LabelledOptions, Person, read_people

KITE, RAIN, SECRET = (
    "周三去江边放风筝，真畅快。",
    "雨天闷在屋里，提不起劲。",
    "只告诉过日记本的事。",
)
EXPECTED = [Person((KITE, RAIN), 12, 0), Person((SECRET,), 3, 5)]
LONG = f"person,text,PHQ-9,GAD-7\na,{KITE},12,0\nb,{SECRET},3,5\na,{RAIN},12,0\n"


def student(answers, phq9, gad7):
    audios = {f"wav_{number}.wav": text for number, text in enumerate(answers, 1)}
    return {"phq-label": {"score": phq9}, "gad-label": {"score": gad7}, "audios": audios}


def read(folder, name, content, encoding="utf-8", **options):
    (folder / name).write_text(content, encoding)
    return read_people(folder / name, LabelledOptions(**options))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_mmpsy_json(tmp_path, encoding):
    students = [student(each.answers, each.phq9, each.gad7) for each in EXPECTED]
    assert read(tmp_path, "a.json", json.dumps(students, ensure_ascii=False), encoding) == EXPECTED


@pytest.mark.parametrize(
    "table",
    [
        LONG,
        LONG.replace(f"{RAIN},12,0", f"{RAIN},,"),
        f"学号,回答1,回答2,GAD7总分,phq_9 score\n1,{KITE},{RAIN},0,12.0\n2,{SECRET},,5,3\n",
    ],
)
def test_a_table_has_a_row_for_each_answer_or_for_each_person(tmp_path, table):
    assert read(tmp_path, "a.csv", table) == EXPECTED


def test_totals_under_other_headings_must_be_named(tmp_path):
    table = LONG.replace("PHQ-9", "mood")
    with pytest.raises(UserError, match="--phq9"):
        read(tmp_path, "a.csv", table)
    assert read(tmp_path, "a.csv", table, phq9="mood") == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", LONG.replace(",3,5", ",3,22"), "row 3: GAD-7 is 22"),
        ("a.csv", LONG.replace(",3,5", ",,5"), "row 3, column C"),
        ("a.csv", LONG.replace(f"{RAIN},12,0", f"{RAIN},12,1"), "row 2, column D"),
        ("a.json", json.dumps([student([SECRET], SECRET, 1)]), "0/phq-label/score"),
        ("a.json", json.dumps([student([SECRET], -1, 1)]), "entry 0: PHQ-9 is -1"),
        ("a.json", json.dumps([student(["😀", ""], 1, 1)]), "no text"),
        ("a.json", json.dumps([student([SECRET * 900], 1, 1)]), "8,000 characters"),
        ("a.json", f'[{{"audios": "{SECRET}', "not JSON"),
        ("a.json", "[]", "nobody"),
    ],
)
def test_a_refusal_names_the_place_and_quotes_no_text(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message) as refusal:
        read(tmp_path, name, content)
    assert SECRET not in str(refusal.value)


def test_items_give_the_totals_as_they_do_for_score(tmp_path):
    items = [*(f"phq{n}" for n in range(1, 10)), *(f"gad{n}" for n in range(1, 8))]
    table = f"id,{','.join(items)},留言\na,3,3,3,3{',0' * 12},{KITE}\n"
    assert read(tmp_path, "a.csv", table) == [Person((KITE,), 12, 0)]


@pytest.mark.parametrize("words", ["text", "留言"])
def test_one_scale_will_do_where_both_are_not_needed(tmp_path, words):
    (path := tmp_path / "a.csv").write_text(f"id,{words},PHQ9\na,{KITE},12\n", "utf-8")
    assert read_people(path, needs_both=False) == [Person((KITE,), 12, ABSENT)]
    with pytest.raises(UserError, match="--gad7"):
        read_people(path)
    path.write_text(f"id,{words},mood\na,{KITE},12\n", "utf-8")
    with pytest.raises(UserError, match="needs PHQ-9 or GAD-7"):
        read_people(path, needs_both=False)
