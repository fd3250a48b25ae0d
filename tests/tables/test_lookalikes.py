"""Tables that look like one form or coding, and are another."""

import pytest

from mindgate.core.errors import UserError
from mindgate.core.instruments import INSTRUMENTS
from mindgate.tables import Survey, TableOptions

PHQ2 = [INSTRUMENTS["phq9"].items[n].text["en"] for n in (1, 2)]
PHQ = [[0] * 9, [1, 0, 1, 0, 1, 0, 1, 0, 0], [3, 3, 3, 2, 2, 2, 2, 2, 3]]
TURNED = (2, 5, 6, 11, 12, 14, 16, 17, 18, 20)
HEALTHIEST = [4 if n in TURNED else 1 for n in range(1, 21)]
WORST = [5 - answer for answer in HEALTHIEST]


def numbered(style, count):
    return [style.format(n) for n in range(1, count + 1)]


def beside_gad(headings, rows):
    return [[*headings, *numbered("GAD{}", 7)], *([*row, *[0] * 7] for row in rows)]


@pytest.fixture
def read(table_of):
    def answers(rows, **options):
        survey = Survey(table_of(rows), TableOptions(**options))
        return {
            key.form.instrument.id: [[*key.read(row).answers.values()] for row in survey.table.rows]
            for key in survey.keys
        }

    return answers


def test_a_phq9_with_two_known_items_is_no_phq2(read):
    rest = ["Sleep", "Energy", "Appetite", "Self-worth", "Concentration", "Psychomotor", "SI"]
    rows = beside_gad([*PHQ2, *rest], PHQ)
    with pytest.raises(UserError, match=r"--items phq9=A,B,\?.*--not-items C:I"):
        read(rows)
    assert read(rows, items=["phq9=A:I"])["phq9"] == PHQ
    assert read(rows, not_items="C:I")["phq2"] == [row[:2] for row in PHQ]


def test_a_phq9_whose_last_item_stands_apart_is_no_phq8(read):
    rows = [[*numbered("PHQ{}", 8), "Age", "SI"], *([*row[:8], 14, row[8]] for row in PHQ)]
    with pytest.raises(UserError, match=r"phq9=A,B,C,D,E,F,G,H,\?"):
        read(rows)
    assert read(rows, items=["phq9=A:H,J"]) == {"phq9": PHQ}


def test_short_forms_are_read_beside_other_questions(read):
    rows = [[*numbered("PHQ{}", 8), "Age", "Smokes", "Hours of sleep"]]
    assert [*read(rows + [[*row[:8], 14, "no", 7] for row in PHQ])] == ["phq8"]
    assert [*read([[*PHQ2, *numbered("ISI{}", 7)], *PHQ])] == ["phq2"]
    assert [*read([[*PHQ2, "Exercise", "Siblings"], *(row[:4] for row in PHQ)])] == ["phq2"]


@pytest.mark.parametrize(
    "rows",
    [
        [[*numbered("SDS{}", 20), "总分"], [*[1] * 20, 20], [*[4] * 20, 80]],
        [[*numbered("SDS{}", 20), "标准分"], [*[1] * 20, 25], [*[4] * 20, 100]],
        [numbered("SDS{}_scored", 20), [1] * 20, [4] * 20],
        [[f"SDS{n}" + "（反向计分）" * (n in TURNED) for n in range(1, 21)], [1] * 20, [4] * 20],
    ],
)
def test_points_are_not_reversed_twice(read, rows, tmp_path):
    with pytest.raises(UserError, match="--numbers sds=points"):
        read(rows)
    saved = tmp_path / "survey.toml"
    assert read(rows, numbers="sds=points", write_layout=saved) == {"sds": [HEALTHIEST, WORST]}
    assert read(rows, layout=saved) == {"sds": [HEALTHIEST, WORST]}
    assert read(rows, numbers="answers") == {"sds": [[1] * 20, [4] * 20]}
    with pytest.raises(UserError, match="--numbers takes"):
        read(rows, numbers="sds=yes")


def test_answers_beside_their_true_total_are_read_with_a_notice(read, table_of):
    rows = [[*numbered("SDS{}", 20), "总分"], [*HEALTHIEST, 20], [*WORST, 80]]
    assert read(rows) == {"sds": [HEALTHIEST, WORST]}
    assert any("18, 20 was scored in reverse" in str(n) for n in Survey(table_of(rows)).notices)


def test_the_places_of_epds_options_are_not_its_points(read):
    healthy = [0, 0, 3, 0, 3, 3, 3, 3, 3, 3]
    places = [healthy, healthy, [3 - place for place in healthy]]
    letters = [numbered("EPDS{}", 10), *(["ABCD"[place] for place in row] for row in places)]
    for labels in (None, "epds:A=0,B=1,C=2,D=3"):
        with pytest.raises(UserError, match="different orders") as stop:
            read(letters, labels=labels)
        assert "--labels" not in str(stop.value)
    with pytest.raises(UserError, match="options' places"):
        read([numbered("EPDS{}", 10), *places])


def test_a_title_names_a_form(read):
    rows = [HEALTHIEST, WORST]
    assert read(beside_gad(numbered("抑郁自评量表{}", 20), rows))["sds"] == rows
    rows = [[0] * 10, [3] * 10]
    assert read(beside_gad(numbered("爱丁堡产后抑郁量表_{}", 10), rows))["epds"] == rows


@pytest.mark.parametrize("style", ["CESD-R_{}", "CESD_R_{}", "流调用抑郁自评量表{}"])
def test_another_edition_is_not_scored(read, style):
    rows = beside_gad(numbered(style, 20), [[0] * 20, [1] * 20])
    with pytest.raises(UserError, match="another form or edition"):
        read(rows)
    assert [*read(rows, not_items="A:T")] == ["gad7"]


@pytest.mark.parametrize("headings", [numbered("SDS{}", 5), numbered("SAS-SV{}", 10)])
def test_a_namesake_of_another_size_is_passed_over(read, headings):
    assert [*read(beside_gad(headings, [[n] * len(headings) for n in (1, 5)]))] == ["gad7"]


def test_yes_and_no_have_a_coding_of_their_own(read):
    def rows(no, yes):
        return [numbered("PHQA{}", 13), [*[1] * 9, no, 1, no, no], [*[4] * 9, no, 2, yes, no]]

    right = {"phqa": [[0] * 13, [*[3] * 9, 0, 1, 1, 0]]}
    assert read(rows(0, 1), coding="1-4") == right
    with pytest.raises(UserError, match="--coding phqa=1-4,phqa=2-1"):
        read(rows(2, 1), coding="1-4")
    assert read(rows(2, 1), coding="phqa=1-4,phqa=2-1") == right
    assert read(rows(1, 2), coding="phqa=1-4,phqa=1-2") == right
