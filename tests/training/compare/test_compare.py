import csv
import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mindgate.core.errors import UserError
from mindgate.loadtest import samples
from mindgate.models.comparison import Outcome, Sign
from mindgate.training.compare import people
from mindgate.training.compare.command import compare
from mindgate.training.compare.differences import Comparison
from mindgate.training.compare.page import write_page
from mindgate.training.export.command import export
from mindgate.training.text import measures
from mindgate.training.text.data import LabelledOptions
from tests import changed_weights
from tests.changed_weights import LISTED_RISK, UNLISTED_RISK
from tests.support import INTERVIEW, exported_repository

SIGNS = [Sign("flags", "help_request"), Sign("screens", "phq9"), Sign("abstentions", "too_short")]
OUTCOMES = st.frozensets(st.sampled_from(SIGNS)).map(Outcome)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """With a staged text model that flags nothing of its own."""
    folder = tmp_path_factory.mktemp("compare")
    repository = shutil.copytree(exported_repository(), folder / "models")
    few = people.invented_writers()[::50]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(people, "invented_writers", lambda: few)
        export(repository, text_weights=changed_weights.deaf(folder / "deaf"), stage=True)
    return repository


def save(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def figures(printed, name):
    return re.search(rf"{name} +(.*?) *\n", printed)[1].split()


def test_a_table_shows_who_would_be_missed_and_none_of_their_words(repository, tmp_path, capsys):
    added = ["", LISTED_RISK, UNLISTED_RISK]
    rows = [(f"p{i}", text) for i, last in enumerate(added) for text in (*INTERVIEW, last) if text]
    data, page = save(tmp_path / "t.csv", [("person", "text"), *rows]), tmp_path / "page.html"
    compare(data=data, out=page, repository=repository)
    printed = capsys.readouterr()
    assert figures(printed.out, "Flag: suicide or self harm") == ["2", "1", "1", "0"]
    assert figures(printed.out, "Priority: urgent") == ["2", "1", "1", "0"]
    assert "No true scores are used" in printed.err
    written = page.read_text("utf-8")
    assert re.findall(r'<tr class="missed"><td>(.*?)<td>', written) == ["row 17"]
    assert "<circle" in written
    assert not re.search("[一-鿿]", written)


def test_true_scores_on_one_scale_add_paired_intervals(repository, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(measures, "_RESAMPLES", 20)
    interviews = enumerate(samples.interviews(24))
    rows = [(i, text, i % 16) for i, each in interviews for text in each.answers]
    data = save(tmp_path / "t.csv", [("person", "text", "PHQ-9"), *rows])
    compare(
        "live", str(repository.with_name("deaf")), data, tmp_path / "p.html", repository=repository
    )
    old, new, change, *interval = figures(capsys.readouterr().out, "PHQ-9 MAE")
    assert float(old) > 1
    # The two give the same estimates, which only an interval by pairs can show.
    assert (float(new), float(change)) == pytest.approx((float(old), 0), abs=0.05)
    assert [float(each.strip("(,)")) for each in interval] == pytest.approx([0, 0], abs=0.1)
    with pytest.raises(UserError, match="nowhere"):
        named = LabelledOptions(phq9="nowhere")
        compare(data=data, out=tmp_path / "p.html", repository=repository, table=named)


def test_of_a_tables_forms_only_those_that_need_the_cnn_are_compared(tmp_path):
    rows = [[f"dass{item}" for item in range(1, 22)], [1] * 21, [1] * 12 + [""] * 9, [0, 3, 1] * 7]
    forms = people.read_forms(save(tmp_path / "t.csv", rows), LabelledOptions())
    assert [form.name for form in forms] == ["row 3"]


@pytest.mark.parametrize(
    ("new", "model", "cause"),
    [
        ("staged", "dass21_cnn", "no such version: staged"),
        ("99", "text_bert", "no such version: 99"),
        ("nowhere", "text_bert", "none of these"),
        ("docs", "text_bert", "holds no weights"),
    ],
)
def test_what_names_no_version_is_refused(repository, tmp_path, new, model, cause):
    with pytest.raises(UserError, match=cause):
        compare("live", new, out=tmp_path / "p.html", model=model, repository=repository)


@given(st.lists(st.tuples(OUTCOMES, OUTCOMES), min_size=1))
def test_everybody_who_changes_is_listed_and_those_who_are_missed_come_first(pairs):
    names = [*map(str, range(len(pairs)))]
    changed = Comparison("a", "b", names, *zip(*pairs, strict=True)).changed()
    assert {each.name for each in changed} == {n for n in names if len({*pairs[int(n)]}) == 2}
    lost = [pairs[int(each.name)][0].signs - pairs[int(each.name)][1].signs for each in changed]
    ranks = [(SIGNS[0] in signs, bool({*SIGNS[:2]} & signs)) for signs in lost]
    assert ranks == sorted(ranks, reverse=True)
    assert [each.is_missed for each in changed] == [missed for _, missed in ranks]


@pytest.mark.parametrize(("becomes", "is_missed"), [("routine", True), ("urgent", False)])
def test_a_person_who_loses_their_follow_up_is_missed(becomes, is_missed):
    old, new = ([Outcome(frozenset([Sign("priorities", name)]))] for name in ("follow_up", becomes))
    assert Comparison("a", "b", ["row 2"], old, new).changed()[0].is_missed is is_missed


def test_names_stay_text_on_the_page(tmp_path):
    outcomes = [Outcome(frozenset(SIGNS))], [Outcome(frozenset())]
    comparison = Comparison("<i>a", "<i>b", ["<i>c"], *outcomes)
    write_page(tmp_path / "p.html", comparison, comparison.tables().values(), ["<i>d"])
    assert "<i>" not in (tmp_path / "p.html").read_text("utf-8")
