"""Tables that look like one form or coding, and are another."""

import random
import re
from dataclasses import replace

import pytest

from mindgate.core.errors import UserError
from mindgate.core.instruments import INSTRUMENTS
from mindgate.tables import Survey, TableOptions

PHQ2 = [INSTRUMENTS["phq9"].items[n].text["en"] for n in (1, 2)]
PHQ = [[0] * 9, [1, 0, 1, 0, 1, 0, 1, 0, 0], [3, 3, 3, 2, 2, 2, 2, 2, 3]]
TURNED = (2, 5, 6, 11, 12, 14, 16, 17, 18, 20)
ZUNG = ["没有或很少时间", "小部分时间", "相当多时间", "绝大部分或全部时间"]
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


@pytest.mark.parametrize("style", ["PHQ{}", "phq8_{}"])
@pytest.mark.parametrize("place", [0, 6, 10, 14, 20])
def test_a_phq9_whose_last_item_stands_anywhere_else_is_no_phq8(read, style, place):
    header = ["Age", *numbered("Fact {}", 5), *numbered(style, 8), *numbered("Note {}", 6)]
    rows = [header, *([14, *[120] * 5, *row[:8], *[130] * 6] for row in PHQ)]
    for row, ninth in zip(rows, ["SI", 0, 0, 3], strict=True):
        row.insert(place, ninth)
    with pytest.raises(UserError, match=r"phq9=(\w,){8}\?") as stop:
        read(rows)
    letter = chr(ord("A") + place)
    option = re.search(r"phq9=\S+\?", str(stop.value))[0].replace("?", letter)
    assert read(rows, items=[option]) == {"phq9": PHQ}
    assert [*read(rows, not_items=letter)] == ["phq8"]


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
        [numbered("SDS{}", 20), [1] * 20, [4] * 20],
        [[f"SDS{n}{'_r' * (n == 2)}" for n in range(1, 21)], [1] * 20, [4] * 20],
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


def invented(name, seed, count):
    """People's points, item by item. Most are well, and the items agree only loosely."""
    rng, items = random.Random(seed), INSTRUMENTS[name].items.values()
    for level in (rng.betavariate(1, 3) for _ in range(count)):
        yield [
            min(item.options) + sum(rng.random() < level for _ in range(len(item.options) - 1))
            for item in items
        ]


def flipped(name, rows, items):
    ends = min(INSTRUMENTS[name].answers) + max(INSTRUMENTS[name].answers)
    return [[ends - n if item in items else n for item, n in enumerate(row, 1)] for row in rows]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("count", [8, 100])
@pytest.mark.parametrize(
    ("name", "items", "kind"),
    [
        ("sds", TURNED, "points"),
        ("sas", (5, 9, 13, 17, 19), "points"),
        ("cesd", (4, 8, 12, 16), "points"),
        ("gds15", (1, 5, 7, 11, 13), "points"),
        ("epds", (3, 5, 6, 7, 8, 9, 10), "places"),
    ],
)
def test_numbers_that_run_the_other_way_never_pass(read, name, items, kind, count, seed):
    points, codes = [*invented(name, seed, count)], INSTRUMENTS[name].answers
    own = flipped(name, points, items) if kind == "points" else points
    header, coding = numbered(f"{name}_{{}}", len(own[0])), f"{name}={codes[0]}-{codes[-1]}"
    other = [header, *flipped(name, own, items)]
    with pytest.raises(UserError, match=f"--numbers {name}={kind}"):
        read(other, coding=coding)
    assert read(other, coding=coding, numbers=f"{name}={kind}") == {name: own}
    if count == 100:
        assert read([header, *own], coding=coding) == {name: own}


def test_one_person_shows_nothing_but_a_true_total_or_known_labels_do(read):
    with pytest.raises(UserError, match="--numbers sds=answers"):
        read([numbered("SDS{}", 20), HEALTHIEST])
    rows = [random.Random(seed).choices((1, 2), k=20) for seed in range(20)]
    totals = [int(1.25 * sum(row)) for row in flipped("sds", rows, TURNED)]
    with_totals = [[*row, total] for row, total in zip(rows, totals, strict=True)]
    assert read([[*numbered("SDS{}", 20), "标准分"], *with_totals]) == {"sds": rows}
    labelled = [[ZUNG[n - 1] for n in row] for row in rows]
    assert read([numbered("SDS{}", 20), *labelled]) == {"sds": rows}
    with pytest.raises(UserError, match="--numbers sds=points"):
        read([numbered("SDS{}", 20), *([f"{n} points" for n in row] for row in rows)], coding="1-4")


def test_a_class_that_ticks_low_throughout_shows_nothing(read):
    rng = random.Random(0)
    points = [
        [rng.randint(3, 4) if n in TURNED else rng.randint(1, 2) for n in range(1, 21)]
        for _ in range(30)
    ]
    with pytest.raises(UserError, match="--numbers sds=points"):
        read([numbered("SDS{}", 20), *points])


def test_labels_that_outlived_a_recoding_show_nothing(table_of):
    points = [*invented("gds15", 0, 40)]
    table = table_of([numbered("GDS{}", 15), *points])
    table.columns[:] = [replace(each, labels={"0": "否", "1": "是"}) for each in table.columns]
    with pytest.raises(UserError, match="--numbers gds15=points"):
        Survey(table)
    [key] = Survey(table, TableOptions(numbers="points")).keys
    answers = [[*key.read(row).answers.values()] for row in table.rows]
    assert answers == flipped("gds15", points, (1, 5, 7, 11, 13))


@pytest.mark.parametrize(("name", "word"), [("sds", "places"), ("epds", "answers")])
def test_a_word_that_cannot_be_said_of_a_form_settles_nothing(read, name, word):
    rows = [numbered(f"{name}{{}}", len(row := next(invented(name, 0, 1)))), row]
    coding = "1-4" if name == "sds" else "0-3"
    with pytest.raises(UserError, match="--numbers takes"):
        read(rows, coding=coding, numbers=f"{name}={word}")
    with pytest.raises(UserError, match=f"--numbers {name}=points"):
        read(rows, coding=coding, numbers=word)


def test_what_was_said_of_last_terms_numbers_is_checked(read, table_of, tmp_path):
    header, saved = numbered("SDS{}", 20), tmp_path / "survey.toml"
    read([header, [1] * 20, [4] * 20], numbers="sds=points", write_layout=saved)
    with pytest.raises(UserError, match="Remove its line `numbers`"):
        read([header, HEALTHIEST, WORST], layout=saved)
    survey = Survey(table_of([header, HEALTHIEST, WORST]), TableOptions(numbers="sds=points"))
    assert "only the other way round" in str(survey.unscored[0])


@pytest.mark.parametrize("labels", [ZUNG, range(1, 5)])
@pytest.mark.parametrize("style", ["{}、第{}种感受", "{1}的感受"])
def test_a_form_whose_words_we_lack_stops_the_run_beside_another(read, labels, style):
    headings = [style.format(n, chr(0x5C71 + n)) for n in range(1, 21)]
    forms = [HEALTHIEST, WORST, [2] * 20] * 3
    rows = beside_gad(headings, [[labels[n - 1] for n in row] for row in forms])
    with pytest.raises(UserError, match="--items NAME=A:T"):
        read(rows)
    assert read(rows, items=["sds=A:T"], numbers="answers")["sds"] == forms
    with pytest.raises(UserError, match="--items NAME=A:T"):
        read([numbered("Q{}", 20), *(row[:20] for row in rows[1:])])


@pytest.mark.parametrize("item", range(1, 9))
def test_one_item_among_the_others_may_be_in_any_words(read, item):
    header = [each.text["zh"] for each in INSTRUMENTS["phq9"].items.values()]
    header[item - 1] = "另一种说法"
    if item > 1:
        assert read([header, *PHQ]) == {"phq9": PHQ}
    else:
        with pytest.raises(UserError, match=r"phq9=\?,B,C"):
            read([header, *PHQ])


@pytest.mark.parametrize("style", ["PHQ-A{}", "PHQ_A{}", "PHQA{}"])
def test_the_a_of_phqa_is_no_scale(read, style):
    assert read([numbered(style, 9), *PHQ]) == {"phqa": PHQ}


def test_the_places_of_epds_options_are_not_its_points(read):
    healthy = [0, 0, 3, 0, 3, 3, 3, 3, 3, 3]
    places = [healthy, healthy, [3 - place for place in healthy]]
    letters = [numbered("EPDS{}", 10), *(["ABCD"[place] for place in row] for row in places)]
    with pytest.raises(UserError, match="options' places"):
        read(letters, labels="epds:A=0,B=1,C=2,D=3")
    expected = {"epds": [[0] * 10] * 2 + [[3] * 10]}
    assert read(letters, labels="epds:A=0,B=1,C=2,D=3", numbers="epds=places") == expected
    with pytest.raises(UserError, match="options' places"):
        read([numbered("EPDS{}", 10), *places])
    from_one = [numbered("EPDS{}", 10), *([place + 1 for place in row] for row in places)]
    with pytest.raises(UserError, match="options' places"):
        read(from_one, coding="1-4")
    assert read(from_one, coding="1-4", numbers="places")["epds"] == [[0] * 10] * 2 + [[3] * 10]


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
