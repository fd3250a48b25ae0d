import html
import re
import string
from pathlib import Path

import pytest

from mindgate.core.messages import section
from mindgate.v1 import screening_pb2 as pb
from tests.tables.exports import NUMBERED, save

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "clients/samples"


@pytest.fixture
def report(score, tmp_path):
    def report(source, *options):
        path = source if isinstance(source, Path) else save(tmp_path / "t.csv", source)
        result = score(path, "--report", tmp_path / "report.html", *options)
        assert result.exit_code in (0, 3), result.exception
        page = (tmp_path / "report.html").read_text("utf-8")
        return page, dict(re.findall(r'<section id="([\w-]+)"(.*?)</section>', page, re.DOTALL))

    return report


def people(section):
    return re.findall(r"<b>([^<]*)</b>", section)


def test_forms_come_worst_first_and_everyone_once_with_the_basis(report):
    page, sections = report(SAMPLES / "dass21.csv")
    assert list(sections)[:3] == ["urgent", "follow_up", "incomplete"]
    assert people(sections["follow_up"]) == ["S05", "S02", "S03", "S07"]
    assert people(sections["incomplete"]) == ["S08"]
    assert people(sections["routine"]) == ["S01", "S04", "S06"]
    assert "Prorated · 6 of 7 answered" in page and "Model estimate · 4 of 7 answered" in page
    assert "no words were checked" in sections["urgent"]
    assert not re.search(r"<script|<link|src=|url\(|https?:", page)


def test_the_gravest_come_first_with_their_words_or_their_answer(report):
    page, sections = report(SAMPLES / "survey.csv", "--language", "zh")
    assert '<html lang="zh-Hans">' in page
    planner, *with_thoughts = people(sections["urgent"])
    assert (planner, sorted(with_thoughts)) == ("学生07", ["学生03", "学生15"])
    assert "<mark>" in sections["urgent"] and "有不如死掉" in sections["urgent"]
    assert "可疑：答案全部相同" in sections["follow_up"]
    assert "作业太多" in sections["comments"] and "作业太多" not in sections["urgent"]


def test_an_interview_shows_its_flags_and_its_estimates(report):
    _, sections = report(SAMPLES / "interviews.csv")
    assert "S02" in people(sections["urgent"]) and "可是没敢告诉任何人" in sections["urgent"]
    assert "S04" in people(sections["incomplete"]) and "no estimate" in sections["incomplete"]


def test_words_that_could_not_be_checked_stand_beside_the_name(report, score, tmp_path):
    _, sections = report([["id", *NUMBERED, "comments"], ["a", *[0] * 21, "ya no puedo más"]])
    assert "ya no puedo más" in sections["incomplete"]
    assert "could not be fully checked" in sections["urgent"]
    assert "Crisis flags: none" not in score(tmp_path / "t.csv").stderr


@pytest.mark.parametrize(("heading", "options"), [("Ward", []), ("house", ["--group", "house"])])
def test_a_small_group_has_no_distribution_not_even_by_subtraction(report, heading, options):
    rows = [[f"p{n}", ["North", "north "][n == 0], *[0] * 21] for n in range(12)]
    rows += [[f"q{n}", "South", *[3, 2] * 10, 3] for n in range(3)]
    _, sections = report([["id", heading, *NUMBERED], *rows], *options)
    assert sections["group-1"].count("<svg") == 3 and "<svg" not in sections["group-2"]
    assert "Withheld" in sections["summary"] and "Extremely severe 0" in sections["summary"]
    assert "Extremely severe 3" not in sections["summary"]
    assert sorted(people(sections["group-2"])) == ["q0", "q1", "q2"]


def test_classes_of_one_name_in_several_years_are_kept_apart(report):
    rows = [[n, f"初{'三一二'[n % 3]}", f"{[10, 2][n % 2]}班", *[0] * 21] for n in range(60)]
    page, _ = report([["学号", "年级", "班级", *NUMBERED], *rows])
    expected = [f"初{year} {number}班" for year in "一二三" for number in (2, 10)]
    assert re.findall(r"<h3>(.*?) <span", page) == expected


def test_errors_and_notices_are_in_the_reports_language(report):
    rows = [["筛查"], ["性别", *NUMBERED], [1, *[0] * 21], [2, 2.5, *[0] * 20], [2, *[0] * 22]]
    page, sections = report(rows, "--language", "zh")
    assert "表头在第 2 行" in page and "第 3, 4, 5 行的性别无法识别" in page
    assert "B (DASS1) 列：不是按 0-3 编码的答案" in sections["incomplete"]
    assert "第 5 行有 23 个单元格" in sections["incomplete"]
    assert not re.search(
        r"\b(row|column|more|the)\b", re.sub("<[^>]*>", "", page.split("<body>")[1])
    )


def test_users_text_stays_text(report, tmp_path):
    markup = "<img src=x onerror=alert(1)>{{ 7*7 }}"
    header = [f"<u>{markup}", "class", f"<u>{markup}?", "notes"]
    rows = [header, [markup, markup, f"{markup}我不想活了{markup}", markup]]
    page, _ = report(save(tmp_path / "<i>.csv", rows), "--answers", "C")
    assert not re.search("<(img|u>|i>)", page)
    assert page.count(html.escape(markup)) >= 4


def test_a_long_list_is_folded_but_whole_and_the_urgent_never_are(report):
    phq = [f"phq{item}" for item in range(1, 10)]
    _, sections = report([["id", *phq], *([n, *[0] * 8, n % 2] for n in range(1200))])
    assert people(sections["routine"]) == [str(n) for n in range(0, 1200, 2)]
    assert len(people(sections["routine"].partition("<details>")[0])) == 200
    assert len(people(sections["urgent"])) == 600 and "<details>" not in sections["urgent"]


def test_every_code_of_the_contract_has_words():
    for enum, table in [
        (pb.Level, "level"),
        (pb.Basis, "basis"),
        (pb.Priority, "priority"),
        (pb.Verdict, "verdict"),
        (pb.RiskKind, "kind"),
        (pb.AbstentionReason, "abstention"),
    ]:
        unspecified, *names = enum.keys()
        prefix = unspecified.removesuffix("UNSPECIFIED")
        assert {n.removeprefix(prefix).lower() for n in names} <= section("report")[table].keys()


def test_every_message_that_the_code_names_exists_in_both_languages():
    sources = (ROOT / "clients/python/mindgate").glob("[st][ca]*/**/*.py")
    text = "".join(path.read_text("utf-8") for path in sources)
    keys = set(re.findall(r'(?<!f)"((?:file|score|report)\.[a-z_0-9.]+)"', text)) - {"report.html"}
    assert len(keys) > 100
    for key in keys:
        name, *path = key.split(".")
        entry = section(name)
        for part in path:
            entry = entry[part]
        assert all(list(string.Formatter().parse(entry[language])) for language in ("en", "zh"))
