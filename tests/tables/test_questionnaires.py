import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mindgate.core import instruments
from mindgate.core.errors import UserError
from mindgate.core.instruments import INSTRUMENTS
from mindgate.tables import Survey, TableOptions, read_table
from tests.tables.exports import (
    BARE,
    CHINESE,
    CHINESE_LABELS,
    ENGLISH,
    ENGLISH_LABELS,
    FORMS,
    form_rows,
    read_forms,
    save,
)
from tests.training.dass21.invented import IN_DASS42, population

ITEMS = range(1, 22)
KEY = {
    "DEP": [3, 5, 10, 13, 16, 17, 21],
    "ANX": [2, 4, 7, 9, 15, 19, 20],
    "STR": [1, 6, 8, 11, 12, 14, 18],
}
SCALE_OF = {item: (name, n) for name, items in KEY.items() for n, item in enumerate(items, 1)}
BY_SCALE = list(SCALE_OF)
STYLES = ["Q{}", "q_{}", "DASS{}", "dass21_{}", "DASS_{:02}", "DASS-21 Q{}", "第{}题", "Item {}"]
STYLES += ["{}", "Q7_{}", "Ｑ{}", "{}.我觉得……", "{}、我觉得……", "({})我觉得……", "dass_{}_t1"]
STYLES += [
    "dass{}_1",
    "DASS[SQ{:03}]",
    "G01Q05[SQ{:03}]",
    "DASS21.{}.",
    "T1DASS{}",
    "X{}",
    "dass21q{}a",
    "dass{}_score",
]
HEADINGS = {style: [style.format(item) for item in ITEMS] for style in STYLES} | {
    "English": ENGLISH,
    "Chinese": CHINESE,
    "a Google Forms grid": [f"Over the past week [{words}]" for words in ENGLISH],
    "R": [re.sub(r"\W", ".", words) for words in ENGLISH],
    "SPSS": [re.sub(r"\W", "", words)[:64] for words in ENGLISH],
    "scale after the number": [f"dass_{item}_{SCALE_OF[item][0].lower()}" for item in ITEMS],
    "numbered through the scales": [
        f"Q3_{BY_SCALE.index(item) + 1}_{SCALE_OF[item][0][0]}{SCALE_OF[item][1]}" for item in ITEMS
    ],
    "scales numbered on": [f"DASS_{SCALE_OF[item][0]}{BY_SCALE.index(item) + 1}" for item in ITEMS],
    "by scale": ["{}{}".format(*SCALE_OF[item]) for item in ITEMS],
    "by scale, one letter": [f"{SCALE_OF[item][0][0]}{SCALE_OF[item][1]}" for item in ITEMS],
    "by scale, with a Q": [f"{SCALE_OF[item][0][0]}Q{SCALE_OF[item][1]}" for item in ITEMS],
    "scale and item": [f"DASS_{SCALE_OF[item][0][0]}{item}" for item in ITEMS],
    "item and scale": [f"Q{item} ({SCALE_OF[item][0][0].lower()})" for item in ITEMS],
}
WENJUANXING = {
    "序号": 1,
    "提交答卷时间": "2026/3/2 9:05:11",
    "所用时间": "95秒",
    "来源": "微信",
    "来源详情": "N/A",
    "来自IP": "192.0.2.7(广东-广州)",
    "总分": 31,
}


def read(table, **options):
    """Each questionnaire's answers, a list for each row."""
    survey = Survey(table, TableOptions(**options))
    return {
        " ".join(filter(None, (key.form.instrument.id, key.form.label))): [
            [*key.read(row).answers.values()] for row in survey.table.rows
        ]
        for key in survey.keys
    }


def answers(table, **options):
    return [form.answers for form in read_forms(table, TableOptions(**options))]


@pytest.mark.parametrize("style", HEADINGS)
@settings(max_examples=4, deadline=None)
@given(order=st.permutations(range(24)))
def test_items_are_found_in_any_order_among_totals(tmp_path_factory, style, order):
    rows = form_rows(HEADINGS[style], after={"id": 1, "DASS21_total": 2, "DEP": 3})
    shuffled = [[row[position] for position in order] for row in rows]
    table = read_table(save(tmp_path_factory.getbasetemp() / "shuffled.csv", shuffled))
    assert answers(table) == FORMS


@pytest.mark.parametrize("name", ["table.csv", "table.xlsx"])
@pytest.mark.parametrize(
    "instruction",
    [
        "请根据过去1周的情况作答：",
        "3、请选择(0-3)—",
        "DASS-21 量表。0.不符合 3.总是符合-",
        "第2部分 ",
    ],
)
def test_wenjuanxing_with_an_instruction_before_the_first_item(table_of, instruction, name):
    headings = [f"{item}.我觉得……" for item in ITEMS]
    headings[0] = instruction + headings[0]
    before = WENJUANXING | {"1、您的性别：": "女", "2、你喜欢的科目": "数学"}
    rows = form_rows(headings, CHINESE_LABELS, before, after={"22.还有什么想说的？": "没有了"})
    assert answers(table_of(rows, name)) == FORMS


@pytest.mark.parametrize("unknown", [0, 5])
def test_words_undo_the_shift_of_questions_before_the_items(table_of, unknown):
    words = ["另一种译法"] * unknown + CHINESE[unknown:]
    headings = [f"{number}、{text}" for number, text in enumerate(words, 3)]
    rows = form_rows(headings, before=WENJUANXING | {"1、是否住校": 1, "2、是否独生": 2})
    if unknown:
        with pytest.raises(UserError, match=r"--items dass21=\?,\?,\?,\?,\?,O,"):
            answers(table_of(rows))
    assert answers(table_of(rows), items=["J:AD"] if unknown else None) == FORMS


def test_google_forms(table_of):
    before = {"Timestamp": "2026/03/02 9:05:11 AM GMT+8", "What is your age?": 17}
    forms = list(read_forms(table_of(form_rows(ENGLISH, ENGLISH_LABELS, before))))
    assert [(form.answers, form.age) for form in forms] == [(form, 17) for form in FORMS]


@pytest.mark.parametrize("name", ["table.csv", "table.xlsx"])
def test_qualtrics_goes_by_its_questions_and_not_by_its_numbers(table_of, name):
    before = {"StartDate": "2026-03-02 09:05:11", "Status": 0, "Q1": "Female"}
    header, *rows = form_rows([f"Q{number}" for number in range(22, 1, -1)], before=before)
    questions = ["Start Date", "Response Type", "Gender", *(f"Last week - {w}" for w in ENGLISH)]
    codes = [[f'{{"ImportId":"QID{n}"}}' for n in range(24)]] if name.endswith("csv") else []
    forms = read_forms(table_of([header, questions, *codes, *rows], name))
    assert [(form.answers, form.gender) for form in forms] == [(form, "female") for form in FORMS]


def test_redcap_with_another_questionnaire(table_of):
    before = {"record_id": 1, "redcap_event_name": "baseline"} | {f"bdi{n}": 1 for n in ITEMS}
    rows = form_rows(HEADINGS["dass21_{}"], before=before, after={"dass21_complete": 2})
    assert answers(table_of(rows)) == FORMS


def test_dass42_is_scored_whole_or_as_the_right_21(table_of):
    header = [f"Q{number}{part}" for number in range(1, 43) for part in "AIE"]
    row = [cell for n in range(1, 43) for cell in (4 if n == 38 else 1, 43 - n, 2500)]
    table = table_of([header, row])
    with pytest.raises(UserError, match="--items NAME=") as stop:
        read(table, coding="1-4")
    items = [re.search(r"NAME=(\S+)\.", str(stop.value))[1]]
    assert read(table, coding="1-4", items=items) == {"dass42": [[0] * 37 + [3] + [0] * 4]}
    assert read(table, coding="1-4", dass42=True) == {"dass21": [[0] * 20 + [3]]}
    assert answers(table, coding="1-4") == [dict.fromkeys(ITEMS, 0) | {21: 3}]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (form_rows([f"V{item}" for item in ITEMS]), "no headings give"),
        (form_rows([f"BDI{item}" for item in ITEMS]), "no headings give"),
        (form_rows([*BARE[:20], "Q21_total"]), "item 21|no headings give"),
        (form_rows([f"Q{item - 1}" for item in ITEMS]), "no headings give"),
        (form_rows([f"Q{n + 2}" for n in ITEMS], before={"Q1": 1, "Q2": 2}), "no headings give"),
        (form_rows([f"{n + 1}.我觉得" for n in ITEMS], before={"1.性别": 1}), "no headings give"),
        (form_rows(after={"dass7": 1}), r"G \(DASS7\), V \(dass7\) repeat"),
    ],
)
def test_columns_that_cannot_be_matched_are_refused_until_named(table_of, rows, cause):
    table = table_of(rows)
    with pytest.raises(UserError, match=f"({cause}).*--items"):
        read_forms(table)
    start = next(n for n in range(3) if rows[1][n : n + 21] == list(FORMS[0].values()))
    span = f"{table.columns[start].letter}:{table.columns[start + 20].letter}"
    assert answers(table, items=[span]) == FORMS


def test_named_items_must_be_21_and_have_a_header(table_of):
    with pytest.raises(UserError, match="21 different columns, not 20"):
        read_forms(table_of(form_rows()), TableOptions(items=["A:T,A"]))
    with pytest.raises(UserError, match="first row holds answers"):
        read_forms(table_of(form_rows()[1:]), TableOptions(items=["A:U"]))


def test_an_empty_comment_box_that_shares_an_items_number(table_of):
    headings = [f"{item}.我觉得……" for item in ITEMS]
    assert answers(table_of(form_rows(headings, after={"2、还有什么想说的？": "(空)"}))) == FORMS


def test_traditional_characters_show_that_the_numbers_are_shifted(table_of):
    traditional = str.maketrans("难静来干畅动开过应颤将没么无", "難靜來乾暢動開過應顫將沒麼無")
    headings = [f"{n}、{words.translate(traditional)}" for n, words in enumerate(CHINESE, 4)]
    assert answers(table_of(form_rows(headings))) == FORMS


def test_qualtrics_older_import_row_in_single_quotes(table_of):
    header, *rows = form_rows()
    assert answers(table_of([header, ENGLISH, ["{'ImportId': 'QID1'}"] * 21, *rows])) == FORMS


ANSWERS = [[*form.values()] for form in FORMS]
PHQ, GAD, DASS42, DASSY = (
    {
        tongue: [item.text[tongue] for item in INSTRUMENTS[name].items.values()]
        for tongue in ("en", "zh")
    }
    for name in ("phq9", "gad7", "dass42", "dassy")
)
PHQA = {t: [INSTRUMENTS["phqa"].items[n].text[t] for n in range(1, 10)] for t in ("en", "zh")}
DIFFICULTY = INSTRUMENTS["phq9"].unscored[0].text["en"]
# Our own loose renderings, and no published translations.
PORTUGUESE = re.split(
    r"\|\s*",
    """Custou-me acalmar|Senti a boca seca|Não senti nada de positivo|Custou-me respirar|
    Faltou-me iniciativa|Reagi em demasia|Tive tremores|Gastei muita energia|
    Temi fazer figura ridícula|Nada tinha a esperar|Fiquei agitado|Custou-me relaxar|
    Andei melancólico|Fui intolerante|Quase entrei em pânico|Nada me entusiasmou|
    Senti-me sem valor|Andei sensível|Notei o coração|Tive medo à toa|A vida pareceu vazia""",
)
OTHER_PHQ = ["对做什么都缺少兴趣", "情绪低落", "睡得不好或太多", "很累", "胃口差"]
OTHER_PHQ += ["觉得自己失败", "注意力难集中", "行动变慢", "想过伤害自己"]


def grid(headings):
    """A header, and rows in which no two neighbouring columns agree throughout."""
    places = range(len(headings))
    return [list(headings), *([place // 4**digit % 4 for place in places] for digit in range(3))]


def columns_of(table, **options):
    survey = Survey(table, TableOptions(**options))
    return {
        each.instrument.id: [column.position for column in each.items.values()]
        for each in survey.questionnaires
    }


def run(start, count):
    return list(range(start, start + count))


@pytest.mark.parametrize("tongue", ["en", "zh"])
@settings(max_examples=6)
@given(data=st.data())
def test_questionnaires_side_by_side_in_any_order(tmp_path_factory, tongue, data):
    dass = data.draw(st.sampled_from(["dass21", "dass42", "dassy"]))
    names = data.draw(st.permutations([dass, "phq9", "gad7", "other"]))
    headings, expected = [], {}
    for name in names:
        if name == "other":  # another anxiety scale, which shares a sentence with ours
            headings += ["我觉得比平常容易紧张", "我无缘无故地感到害怕", "我手脚麻木", "我做噩梦"]
            continue
        items = [item.text[tongue] for item in INSTRUMENTS[name].items.values()]
        expected[name] = run(len(headings), len(items))
        headings += [*items, *(item.text[tongue] for item in INSTRUMENTS[name].unscored)]
    table = read_table(save(tmp_path_factory.getbasetemp() / "mixed.csv", grid(headings)))
    assert columns_of(table) == expected


@pytest.mark.parametrize(
    ("headings", "expected"),
    [
        ([f"PHQ{n}" for n in range(1, 11)], {"phq9": run(0, 9)}),
        ([f"PHQ9{n}" for n in range(1, 10)], {"phq9": run(0, 9)}),
        ([*PHQ["en"][:8], DIFFICULTY], {"phq8": run(0, 8)}),
        ([f"phq8_{n}" for n in range(1, 10)], {"phq8": run(0, 8)}),
        ([*PHQ["zh"][:4], *PHQ["zh"][5:]], {"phq9": run(0, 8)}),
        (["phq1", "phq2", "gad1", "gad2"], {"phq2": run(0, 2), "gad2": run(2, 2)}),
        ([*GAD["en"][:2], *PHQ["en"][:2]], {"phq4": run(0, 4)}),
        ([*PHQ["en"][:2], *GAD["en"]], {"phq2": run(0, 2), "gad7": run(2, 7)}),
        (
            ["phq2_1", "phq2_2", *(f"phq9_{n}" for n in range(1, 10))],
            {"phq2": run(0, 2), "phq9": run(2, 9)},
        ),
        ([f"CES-D{n}" for n in range(1, 21)], {"cesd": run(0, 20)}),
        (PHQA["en"], {"phqa": run(0, 9)}),
        (PHQA["zh"], {"phqa": run(0, 9)}),
        (PHQ["en"], {"phq9": run(0, 9)}),
        ([f"phqa_{n}" for n in range(1, 10)], {"phqa": run(0, 9)}),
        ([f"gad_7_{n}" for n in range(1, 9)], {"gad7": run(0, 7)}),
        ([f"DPQ{n:02}0" for n in range(1, 11)], {"phq9": run(0, 9)}),
        ([f"phq9{letter}" for letter in "abcdefghi"], {"phq9": run(0, 9)}),
        ([f"DASS-Y_{n}" for n in ITEMS], {"dassy": run(0, 21)}),
        ([f"DASS_D{n}" for n in range(1, 8)], {"dass21": run(0, 7)}),
        ([f"dass{n}" for n in KEY["ANX"]], {"dass21": run(0, 7)}),
        (OTHER_PHQ, {"phq9": run(0, 9)}),
        (ENGLISH[:20], {"dass21": run(0, 20)}),
        (
            [*ENGLISH[:9], "Please select 2", *ENGLISH[9:]],
            {"dass21": [*run(0, 9), *run(10, 12)]},
        ),
        (
            [f"Depression, worry and sleep, last two weeks [{text}]" for text in GAD["en"]],
            {"gad7": run(0, 7)},
        ),
    ],
)
def test_items_are_found_by_name_or_by_sense(table_of, headings, expected):
    assert columns_of(table_of(grid(headings)), numbers="answers") == expected


@pytest.mark.parametrize(
    ("headings", "option"),
    [
        ([f"{n}. {text}" for n, text in enumerate(PORTUGUESE, 1)], "dass21=A:U"),
        (["Fumo", *PORTUGUESE], "dass21=B:V"),
        ([words[:30] for words in DASS42["en"]], "dass42=A:AP"),
        ([*ENGLISH[:20], "Life"], "dass21=A,B,C,D,E,F,G,H,I,J,K,L,M,N,O,P,Q,R,S,T,?"),
        ([f"dass_{n}" for n in range(21)], "dass21=COLUMNS"),
        ([f"DASS{number}" for number in IN_DASS42], "=COLUMNS"),
    ],
)
def test_a_likely_form_is_asked_about_also_beside_a_sure_one(table_of, headings, option):
    with pytest.raises(UserError, match=re.escape(f"{option}. If not")):
        Survey(table_of(grid([*headings, *GAD["en"]])))


OTHER_FORMS = {
    "a PHQ-9 that stops at item 8": [f"phq9_{n}" for n in range(1, 9)],
    "LSAS": [f"lsas{n}" for n in range(1, 21)],
    "21 unnamed": BARE,
    "DASS-12": [f"DASS{n}" for n in range(1, 13)],
    "a DASS with an item put in": [f"DASS{n}" for n in range(1, 23)],
    "BAI": [f"bai_{n}" for n in ITEMS],
    "part A": [f"A{n}" for n in ITEMS],
    "nine unnamed": [f"Q{n}" for n in range(1, 10)],
    "shuffled and numbered afresh": [f"{n}. {PORTUGUESE[n * 8 % 21]}" for n in ITEMS],
    "a translation with an item left out": [*PORTUGUESE[:11], *PORTUGUESE[12:], "Fumo"],
}


@pytest.mark.parametrize("name", OTHER_FORMS)
def test_another_questionnaire_stops_the_run_alone_and_is_never_silent_beside_ours(table_of, name):
    with pytest.raises(UserError, match="--items"):
        Survey(table_of(grid(OTHER_FORMS[name])))
    table = table_of(grid([*OTHER_FORMS[name], *(f"gad{n}" for n in range(1, 8))]))
    try:
        survey = Survey(table)
        assert "olumns A:" in str(survey.unscored[0])
        assert name in ("BAI", "LSAS") or "Fumo" in OTHER_FORMS[name] or "afresh" in name
    except UserError as stop:
        columns = re.search(r"--not-items (\S+)\.", str(stop))[1]
        survey = Survey(table, TableOptions(not_items=columns))
    assert [each.instrument.id for each in survey.questionnaires] == ["gad7"]


def test_labels_tell_which_unnamed_questionnaire_it_is(table_of):
    for name in ("phq9", "gad7", "dassy"):
        header, *rows = grid([f"Q{item}" for item in INSTRUMENTS[name].items])
        rows = [[INSTRUMENTS[name].labels[n].text["zh"] for n in row] for row in rows]
        assert list(columns_of(table_of([header, *rows]))) == [name]


def test_items_can_be_named_for_each_questionnaire_and_left_out(table_of):
    table = table_of(grid([f"V{n}" for n in range(15)]))
    expected = {"phq9": run(0, 8), "gad7": run(8, 7)}
    assert columns_of(table, items=["PHQ-9=A:H,-", "I:O"]) == expected
    with pytest.raises(UserError, match="one column to two"):
        columns_of(table, items=["A:I", "I:O"])


@pytest.mark.parametrize(
    "headings",
    [
        [ENGLISH[item - 1] for items in KEY.values() for item in items],
        [PORTUGUESE[item - 1] for items in KEY.values() for item in items],
        [f"{name}{n}" for name in KEY for n in range(1, 8)],
        [f"DASS{item}" for items in KEY.values() for item in items],
        sorted(BARE),
        DASS42["en"],
        [f"DASS{n}" for n in range(1, 43)],
        [*PHQ["zh"], *GAD["zh"], *BARE[:5]],
    ],
)
def test_headings_that_contradict_the_option_stop_the_run(table_of, headings):
    with pytest.raises(UserError, match="contradict --items A:U"):
        columns_of(table_of(grid(headings)), items=["A:U"])


@pytest.mark.parametrize(
    ("styles", "labels"),
    [
        (["phq{}_post", "phq{}_pre"], ["pre", "post"]),
        (["t2_phq9_{}", "t1_phq9_{}", "t10_phq9_{}"], ["t1", "t2", "t10"]),
        (["PHQ{}_12m", "PHQ{}_6w", "PHQ{}_BL"], ["bl", "6w", "12m"]),
        (["postPHQ{}", "prePHQ{}"], ["pre", "post"]),
        (["后测PHQ{}", "前测PHQ{}"], ["前测", "后测"]),
    ],
)
@pytest.mark.parametrize("interleaved", [False, True])
def test_time_points_are_put_in_order(table_of, styles, labels, interleaved):
    headings = [style.format(n) for style in styles for n in range(1, 10)]
    if interleaved:
        headings = [style.format(n) for n in range(1, 10) for style in styles]
    found = Survey(table_of(grid(headings))).questionnaires
    assert [(each.label, each.ordered) for each in found] == [(label, True) for label in labels]
    assert all(each.label in c.heading.lower() for each in found for c in each.items.values())


@pytest.mark.parametrize("layout", ["code", "scale and number", "words"])
def test_a_row_for_each_item(table_of, layout):
    header, name = {
        "code": (["item"], lambda item: [f"dass_{item}"]),
        "scale and number": (["scale", "item"], lambda item: ["DASS21", item]),
        "words": (["question"], lambda item: [ENGLISH[item - 1]]),
    }[layout]
    rows = [[f"p{n}", *name(item), FORMS[n][item], item * 97] for item in ITEMS for n in range(3)]
    assert read(table_of([["id", *header, "resp", "rt"], *rows])) == {"dass21": ANSWERS}
    with pytest.raises(UserError, match=r"a row for each item.*--person"):
        read(table_of([["x", *header, "resp", "rt"], *rows]))


def test_totals_that_show_the_items_to_stand_by_scale_stop_the_run(table_of):
    forms = [form[:21] for form in population(30).tolist()]

    def table(total):
        return table_of(
            [[*HEADINGS["DASS{}"], "Depression"], *([*form, 2 * total(form)] for form in forms)]
        )

    assert read(table(lambda form: sum(form[item - 1] for item in KEY["DEP"]))) == {"dass21": forms}
    with pytest.raises(UserError, match=r"sum of columns H:N.*--items A:U"):
        read(by_scale := table(lambda form: sum(form[7:14])))
    assert read(by_scale, items=["A:U"]) == {"dass21": forms}


@pytest.mark.parametrize("name", ["phq9", "gad7", "dass21"])
@pytest.mark.parametrize("style", ["{}{}", "{}_{}_pre"])
@pytest.mark.parametrize("sums", [(0, 1, 2), (0, 2, 5), (6, 5, 0)])
def test_a_total_under_the_forms_name_is_not_its_last_item(table_of, name, style, sums):
    size, family = len(INSTRUMENTS[name].items), name.rstrip("0123456789")
    *items, last = (style.format(family, item) for item in range(1, size + 1))
    forms = [[int(item < total) for item in range(size - 1)] for total in sums]
    total = last.upper() if max(sums) < 4 else last  # small totals could be answers
    short = [[*items, total], *([*form, sum(form)] for form in forms)]
    with pytest.raises(UserError, match=f"no column was found for item {size}"):
        read(table_of(short))
    whole = [[*items, last, total], *([*form, 1, sum(form) + 1] for form in forms)]
    assert read(table_of(whole)) == {name: [[*form, 1] for form in forms]}


@pytest.mark.parametrize("last", [[0, 3], [1, 99], [0, 0]])
def test_a_last_item_in_capitals_is_no_total(table_of, last):
    rows = [[*(f"phq{n}" for n in range(1, 9)), "PHQ9"], *([0, 2, *[0] * 6, n] for n in last)]
    assert list(read(table_of(rows))) == ["phq9"]


def test_qualtrics_display_order_is_no_second_questionnaire(table_of):
    header, *rows = grid([f"PHQ_{n}" for n in range(1, 10)])
    header += [f"PHQ_DO_{n}" for n in range(1, 10)]
    assert list(read(table_of([header, *([*row, *range(1, 10)] for row in rows)]))) == ["phq9"]


def test_a_form_to_which_nearly_everybody_says_none(table_of):
    rows = [OTHER_PHQ, ["没有"] * 9, ["有几天", *["没有"] * 8]]
    assert read(table_of(rows)) == {"phq9": [[0] * 9, [1] + [0] * 8]}


def test_an_instrument_is_found_by_its_data_file_alone(table_of, tmp_path, monkeypatch):
    source = Path(instruments.__file__).with_name("gad7.toml").read_text("utf-8")
    words = [f"I could not sleep for reason {name}" for name in "ABCDEFG"]
    for old, new in zip([*GAD["en"], *GAD["zh"]], words * 2, strict=True):
        source = source.replace(old, new)
    (path := tmp_path / "rest7.toml").write_text(source, "utf-8")
    monkeypatch.setitem(INSTRUMENTS, "rest7", instruments.read(path))
    assert columns_of(table_of(grid(words[::-1]))) == {"rest7": run(0, 7)[::-1]}
    assert columns_of(table_of(grid([f"REST_{n}" for n in range(1, 8)]))) == {"rest7": run(0, 7)}
