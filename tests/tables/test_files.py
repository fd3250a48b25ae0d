import datetime
import gzip
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from mindgate.core.errors import UserError
from mindgate.tables import Survey, TableOptions, read_table
from mindgate.tables.formats import limits, xlsx_markup
from tests.tables.exports import (
    CHINESE,
    CHINESE_LABELS,
    ENGLISH,
    ENGLISH_LABELS,
    FORMS,
    form_rows,
    save,
)

ENCODINGS = ["utf-8", "utf-8-sig", "gbk", "utf-16", "utf-16-le", "utf-16-be"]
TABLES = {
    "labels": form_rows(CHINESE, CHINESE_LABELS, before={"姓名": "学生甲"}),
    "commas in every cell": form_rows(
        ENGLISH, ENGLISH_LABELS, before={"性别": "女", "班级": "一班"}
    ),
    "one Chinese character": form_rows(labels="0123", before={"sex": "男"}),
    "only the genders": [["sex", "age"], ["男", "14"], ["女", "15"]],
    "valid UTF-8 in UTF-16": form_rows(labels="0123", before={"姓名": "韩玫杰"}),
    "text": [["person", "text"], ["a", '他说"好", 然后;走了\n我没说话'], ["b", "还行"]],
}


def cells(table):
    return [[column.heading for column in table.columns], *(list(r.cells) for r in table.rows)]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("name", TABLES)
def test_every_encoding_and_delimiter_gives_the_same_cells(table_of, name, encoding, delimiter):
    assert cells(table_of(TABLES[name], encoding=encoding, delimiter=delimiter)) == TABLES[name]


@settings(max_examples=60, deadline=None)
@given(
    st.lists(st.text(sorted(set("".join(CHINESE))), min_size=2, max_size=12), min_size=1),
    st.sampled_from(ENCODINGS[:4]),
)
def test_short_chinese_files_are_decoded_rightly(tmp_path_factory, answers, encoding):
    rows = [["id", "text"], *([str(n), answer] for n, answer in enumerate(answers))]
    path = save(tmp_path_factory.getbasetemp() / "short.csv", rows, encoding)
    try:
        assert cells(read_table(path)) == rows
    except UserError as error:
        assert encoding == "gbk" and "--encoding gbk" in str(error)


@pytest.mark.parametrize("others", [1, 3000])
@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", "想死 自杀 自残 割腕 跳楼 救命 自殘 自殺 跳樓"),
        ("big5", "想死 自殺 自殘 割腕 跳樓 救命 我想跳樓 吞藥"),
        ("cp1252", "Peña coração Größe 20°C don’t"),
    ],
)
def test_one_word_in_a_file_is_read_rightly_or_refused(tmp_path, encoding, words, others):
    for word in words.split():
        rows = [["id", "text"], *[["a", "ok"]] * others, ["b", word], *[["c", "ok"]] * others]
        path = save(tmp_path / "t.csv", rows, encoding)
        try:
            assert cells(read_table(path)) == rows
        except UserError as error:
            assert f"--encoding {encoding}" in str(error) and word != "想死"
            assert cells(read_table(path, TableOptions(encoding=encoding))) == rows


@settings(max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from(["😭😭", "！！！！", "★☆", "①②", "(╥﹏╥)", "é"]), min_size=1),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_symbols_do_not_garble_the_words_beside_them(tmp_path_factory, symbols, encoding):
    rows = [["id", "text"], ["1", "想死" + "".join(symbols)]]
    path = save(tmp_path_factory.getbasetemp() / "symbols.csv", rows, encoding)
    assert cells(read_table(path)) == rows


@pytest.mark.parametrize("answer", ["想死", "不想活", "睡不着"])
def test_a_tiny_gbk_file_that_is_valid_utf_16_too(tmp_path, answer):
    (path := tmp_path / "t.csv").write_text(f"id,text\n1,{answer}", "gbk")
    assert cells(read_table(path)) == [["id", "text"], ["1", answer]]


@pytest.mark.parametrize("name", ["table.csv", "table.xlsx"])
@pytest.mark.parametrize(
    "title",
    [
        [["心理健康筛查"]],
        [["Spring screening, class 3", "", ""], [], ["", "", ""]],
        [["Exported", "2026-03-02"], []],
        [["sep=,"]],
    ],
)
@pytest.mark.parametrize("layout", ["labels", "text"])
def test_titles_and_empty_rows_are_left_out(table_of, layout, title, name):
    header, first, *rest = TABLES[layout]
    table = table_of([*title, header, first, [], [""] * len(header), *rest, []], name)
    assert cells(table) == TABLES[layout]
    assert [row.number for row in table.rows[:2]] == [len(title) + 2, len(title) + 5]


def test_the_header_row_can_be_named(tmp_path):
    path = save(tmp_path / "t.csv", [["x", "y"], ["one", "two"], ["1", "2"]])
    assert cells(read_table(path, TableOptions(header_row=2))) == [["one", "two"], ["1", "2"]]


def test_a_first_person_whose_id_reads_like_a_heading_is_not_the_header(table_of):
    rows = [["代号", "睡眠"], ["A1", "晚上总是睡不着觉"], ["A2", "睡得还可以"]]
    assert cells(table_of(rows)) == rows


def test_joined_exports_lose_their_second_header(table_of):
    rows = TABLES["text"]
    assert cells(table_of(rows + rows)) == rows + rows[1:]


def test_a_row_with_a_cell_too_many_or_too_few_is_mended_or_marked(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("name,a,b\nAl,1,2\nBo, Jr,1,\nCy,1\nDi,1,2\n")
    _, long, short, _ = read_table(path).rows
    assert (long.cells, long.error) == (("Bo,Jr", "1", ""), None)
    assert str(short.error) == "row 4 has 2 cells, but the header has 3"


@settings(max_examples=300)
@given(
    answers=st.lists(st.sampled_from([0, 0, 1, 2, 3, None]), min_size=9, max_size=9),
    labels=st.sampled_from(["0123", ["没有", "有几天", "一半以上时间", "几乎每天"]]),
    comment=st.sampled_from([None, "", "累", "没有", "2"]),
    stray=st.sampled_from([None, "", "困", "没有", "0", "3"]),
    place=st.integers(1, 11),
)
def test_a_slip_never_hides_item_9(tmp_path_factory, answers, labels, comment, stray, place):
    """One cell is put into a row, or taken out of it."""
    after = [] if comment is None else [comment]
    header = ["id", *(f"phq{item}" for item in range(1, 10)), *["留言"] * len(after)]
    sound = [[name, *[labels[n]] * 9, *["还好吧"] * len(after)] for n, name in enumerate("ab")]
    row = ["c", *("" if n is None else labels[n] for n in answers), *after]
    place = min(place, len(row) - (stray is None))
    row[place : place + (stray is None)] = [] if stray is None else [stray]
    path = save(tmp_path_factory.getbasetemp() / "slip.csv", [header, *sound, row])
    survey = Survey(read_table(path), TableOptions(coding="0-3"))
    last = survey.table.rows[-1]
    read = [form.answers.get(9, 0) for form in survey.forms([last])]
    possible = [answer for _, _, answer in survey.alerts.of(last)]
    if stray is not None or place != 9:
        assert max([0, *read, *possible]) >= (answers[8] or 0)
    if stray == "困" and comment == "累" and place > 9 and None not in answers:
        assert list(survey.forms([last])[0].answers.values()) == answers


def test_a_delimiter_at_the_end_of_every_row_is_harmless(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("name,a\nA,1,\nB,2,\n")
    assert [row.error for row in read_table(path).rows] == [None, None]


def test_workbook_cells_read_as_they_are_shown(table_of):
    row = [2.0, "007", datetime.datetime(2026, 3, 2), datetime.datetime(2026, 3, 2, 9, 5), 1.5]
    table = table_of([list("abcde"), row], "t.xlsx")
    assert list(table.rows[0].cells) == ["2", "007", "2026-03-02", "2026-03-02 09:05:00", "1.5"]


def test_a_formula_gives_its_result_or_else_what_was_typed(tmp_path, table_of):
    with xlsxwriter.Workbook(tmp_path / "saved.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "b"])
        sheet.write_formula(1, 0, "=1+1", None, 2)
        sheet.write_formula(1, 1, "=不想上学", None, "#NAME?")
    assert list(read_table(tmp_path / "saved.xlsx").rows[0].cells) == ["2", "=不想上学"]
    assert table_of([["a"], ["=1+1"]], "unsaved.xlsx").rows[0].cells[0] == "=1+1"


def test_several_sheets_of_tables_need_a_choice(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for name in ("一班", "二班"):
        sheet = book.create_sheet(name)
        sheet.append(["id", "class"])
        sheet.append(["1", name])
    book.save(path := tmp_path / "t.xlsx")
    with pytest.raises(UserError, match=r"一班, 二班 each hold a table.*--sheet"):
        read_table(path)
    assert read_table(path, TableOptions(sheet="二班")).rows[0].cells[1] == "二班"
    del book["二班"]
    book.save(path)
    assert [*map(str, read_table(path).notices)] == [
        "Only the sheet 一班 was read, and not Sheet. --sheet names another."
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"id,text\n", "no rows"),
        (b'id,text\n1,fine\n2,"never closed\n3,lost\n', "line 3 has a quotation mark"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "damaged"),
        (b"PK\x03\x04broken", "damaged"),
        (b"id,name\n1,\x81\x20\xff\n", "--encoding"),
        (b"%PDF-1.7", "not CSV, Excel"),
        (b"$FL2@(#) SPSS", "SPSS file is damaged"),
        pytest.param(b"1," * 3_000_000, "2,000 columns", id="one huge row"),
        (b"," * 2000 + b"x", "2,000 columns"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(tmp_path, content, cause):
    (path := tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        read_table(path)


def test_a_zip_that_is_no_workbook_is_refused(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "t.xlsx", "w") as archive:
        archive.writestr("notes.txt", "hello")
    with pytest.raises(UserError, match="Unzip it"):
        read_table(path)


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (path := tmp_path / "t.csv").open("wb") as stream:
        stream.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(UserError, match="200,000,000 bytes"):
        read_table(path)


def test_columns_are_named_by_heading_letter_or_range(table_of):
    table = table_of([["id", "Q1", "Q2", "a, b", "Q1"], list("12345")])
    assert [column.letter for column in table.select("ID,q2:E")] == ["A", "C", "D", "E"]
    assert table.select("a, b") == [table.column("D")]
    with pytest.raises(UserError, match="share a heading"):
        table.select("Q1")


def test_the_encoding_can_be_named(tmp_path):
    path = save(tmp_path / "t.csv", rows := [["id", "text"], ["1", "Привет"]], "cp1251")
    assert cells(read_table(path, TableOptions(encoding="cp1251"))) == rows
    for wrong in ("utf-8", "klingon", "hex"):
        with pytest.raises(UserError, match=f"not text in the encoding {wrong}"):
            read_table(path, TableOptions(encoding=wrong))


def test_an_archive_of_one_table_is_read(tmp_path):
    data = save(tmp_path / "t.csv", TABLES["text"]).read_bytes()
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        for name in ("data/t.csv", "data/codebook.txt", "__MACOSX/data/._t.csv"):
            archive.writestr(name, data)
    (tmp_path / "t.gz").write_bytes(gzip.compress(data))
    assert (
        cells(read_table(tmp_path / "t.zip"))
        == cells(read_table(tmp_path / "t.gz"))
        == TABLES["text"]
    )


def test_plain_english_with_no_break_spaces_from_windows(table_of):
    rows = [["id", "How do you\xa0sleep?"], ["1", "Badly,\xa0since May\xa0"], ["2", "Well"]]
    assert cells(table_of(rows, encoding="cp1252")) == rows


@pytest.mark.parametrize(
    "changes",
    [
        {b'<fill><patternFill patternType="none"/></fill>': b"<fill/>"},
        {
            b"schemas.openxmlformats.org/%s/2006" % part: b"purl.oclc.org/ooxml/%s" % part
            for part in (b"spreadsheetml", b"officeDocument")
        },
    ],
    ids=["an empty style", "Strict Open XML"],
)
def test_workbooks_that_other_programs_write(tmp_path, changes):
    with xlsxwriter.Workbook(tmp_path / "plain.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(TABLES["text"]):
            sheet.write_row(number + 2, 1, row)
    plain, changed = zipfile.ZipFile(tmp_path / "plain.xlsx"), False
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as archive:
        for name in plain.namelist():
            data = plain.read(name)
            for old, new in changes.items():
                data, changed = data.replace(old, new), changed or old in data
            archive.writestr(name, data)
    table = read_table(tmp_path / "t.xlsx")
    assert changed and (table.columns[0].letter, table.rows[0].number) == ("B", 4)
    assert [column.shown(table.rows[0]) for column in table.columns] == TABLES["text"][1]


def test_an_open_document_spreadsheet(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = [["id", "text"], ["a", "还行"]]
    body = "".join(
        f"<table:table-row>{''.join(map(cell.format, r))}</table:table-row>" for r in rows
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path := tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="s">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert cells(read_table(path)) == rows


def test_a_stray_cell_at_the_far_corner_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "id")
        sheet.write(1_000_000, 16_000, "x")
    with pytest.raises(UserError, match="over the limit"):
        read_table(tmp_path / "t.xlsx")


@pytest.mark.parametrize("status", [["IP Address", "Survey Preview", "Spam"], [0, 1, 8]])
def test_a_qualtrics_workbook_in_chinese_loses_its_questions_previews_and_spam(table_of, status):
    header, questions = (
        ["StartDate", "Status", "ResponseId", "Q1"],
        ["开始日期", "回复类型", "回复 ID", "睡得好吗？"],
    )
    rows = [["2026-03-02 09:05", each, f"R_{n}", "还行"] for n, each in enumerate(status)]
    table = table_of([header, questions, *rows], "t.xlsx")
    assert [row.number for row in table.rows] == [3] and table.columns[3].question == "睡得好吗？"
    assert "Row 4, 5 was left out" in str(table.notices[0])


def test_a_second_header_row_of_questions_from_any_program(table_of):
    header, *rows = form_rows([f"v{item}" for item in range(21)], before={"id": "a"})
    table = table_of([header, ["Who", *ENGLISH], *rows])
    assert len(table.rows) == 3 and table.columns[1].question == ENGLISH[0]


def test_headings_merged_over_two_rows(table_of):
    _, *rows = form_rows(before={"学号": "01", "姓名": "学生甲"})
    table = table_of([["学号", "姓名", "情绪自评"], ["", "", *CHINESE], *rows], "t.xlsx")
    assert cells(table)[0] == ["学号", "姓名", *CHINESE] and len(table.rows) == 3


@pytest.mark.parametrize("label", ["Total", "合计：", ""])
def test_a_closing_row_of_totals_is_nobody(table_of, label):
    header, *rows = form_rows(before={"id": "a"})
    rows *= 3
    totals = [label, *(sum(column) for column in list(zip(*rows, strict=True))[1:])]
    table = table_of([header, *rows, totals, ["Mean", *[1.5] * 21]])
    assert len(table.rows) == 9 and "Row 11, 12 was left out" in str(table.notices[0])


def test_no_sheet_is_taken_for_a_codebook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for rows in ([["item", "text"], *enumerate(ENGLISH)], form_rows()):
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    with pytest.raises(UserError, match="--sheet"):
        read_table(tmp_path / "t.xlsx")
    assert len(read_table(tmp_path / "t.xlsx", TableOptions(sheet="Sheet2")).columns) == 21


@pytest.mark.parametrize("hidden", [False, True])
def test_people_on_another_sheet_are_not_passed_over(tmp_path, hidden):
    forms = form_rows(before={"姓名": "学生甲"})
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for rows in (
            forms,
            forms if hidden else [["姓名", "留言"], ["学生甲", "我想自杀"]],
        ):
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        sheet.hidden = hidden
    with pytest.raises(UserError, match="--sheet"):
        read_table(tmp_path / "t.xlsx")


def test_a_rule_of_dashes_is_nobody_and_a_nul_is_no_utf_16(table_of):
    rows = [["id", "text"], ["SD", "想\0死"]]
    assert cells(table_of([rows[0], ["--", "--"], ["a", "b"], rows[1]]))[1:] == [
        ["a", "b"],
        rows[1],
    ]


def test_spss_labels_name_the_items_and_settle_their_coding():
    """Its variables are VAR00001 and so on, coded 1-4, and 8 is declared missing."""
    survey = Survey(read_table(Path(__file__).with_name("labelled.sav")))
    rows = survey.table.rows
    assert [survey.forms([row])[0].answers for row in rows[:2]] == FORMS[:2]
    assert 1 not in survey.forms([rows[2]])[0].answers
    assert survey.demographics.of(rows[0]) == (None, "female", None)


@pytest.mark.parametrize("size", [50, 700, 3000])
@pytest.mark.parametrize("inline", [False, True])
def test_a_workbook_read_in_parts_is_the_same_table(tmp_path, monkeypatch, size, inline):
    rows = [
        ["id", "text", "more"],
        *([f"p{n}", "还行", "" if n < 90 else "=想死"] for n in range(99)),
    ]
    if inline:
        save(tmp_path / "t.xlsx", rows)
    else:
        with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"strings_to_formulas": False}) as book:
            book.add_worksheet().write(0, 0, "Read me first")
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    monkeypatch.setattr(xlsx_markup, "PART_BYTES", size)
    table = read_table(tmp_path / "t.xlsx")
    assert cells(table) == rows and [row.number for row in table.rows] == list(range(2, 101))
