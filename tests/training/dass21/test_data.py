import csv
import gzip

import pytest
from numpy.testing import assert_array_equal

from mindgate.core.errors import UserError
from mindgate.tables import TableOptions
from mindgate.training.dass21.data import read_data
from tests.training.dass21.invented import population, publisher_rows, site_rows, write

FORMS = population(110)


def test_the_publishers_file_is_tab_separated_under_a_csv_name(tmp_path):
    data = read_data(write(tmp_path / "data.csv", publisher_rows(FORMS), "\t"))
    assert data.published
    assert_array_equal(data.forms, FORMS)


def test_the_publishers_file_may_be_compressed_but_not_cut_short(tmp_path):
    plain = write(tmp_path / "data.csv", publisher_rows(FORMS), "\t")
    packed = tmp_path / "data.tsv.gz"
    packed.write_bytes(gzip.compress(plain.read_bytes()))
    assert_array_equal(read_data(packed).forms, FORMS)
    packed.write_bytes(packed.read_bytes()[:-50])
    with pytest.raises(UserError, match="cannot read"):
        read_data(packed)


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8-sig", ","), ("utf-16", "\t")])
def test_the_publishers_file_may_be_saved_again_by_a_spreadsheet(tmp_path, encoding, delimiter):
    with (tmp_path / "data.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(publisher_rows(FORMS))
    assert_array_equal(read_data(tmp_path / "data.csv").forms, FORMS)


def test_unanswered_or_implausible_demographics_count_as_absent(tmp_path):
    forms = FORMS.copy()
    forms[0, 21:] = 1998, 0, 0
    data = read_data(write(tmp_path / "data.csv", publisher_rows(forms), "\t"))
    assert data.forms[0].tolist() == [*FORMS[0, :21], -1, -1, -1]
    assert "Kept without an age: 1; a gender: 1; education: 1." in data.notices


def test_a_sites_table_gives_the_same_forms(tmp_path):
    data = read_data(write(tmp_path / "site.csv", [row[::-1] for row in site_rows(FORMS)]))
    assert not data.published
    assert_array_equal(data.forms, FORMS)


def test_a_sites_table_coded_from_one_needs_the_option(tmp_path):
    path = write(tmp_path / "site.csv", site_rows(FORMS + ([1] * 21 + [0] * 3)))
    with pytest.raises(UserError, match="--coding"):
        read_data(path)
    assert_array_equal(read_data(path, TableOptions(coding="1-4")).forms, FORMS)


@pytest.mark.parametrize(("layout", "column"), [(site_rows, 1), (publisher_rows, 3)])
def test_unusable_rows_are_counted_and_explained(tmp_path, layout, column):
    rows = layout(FORMS)
    rows[1][column] = rows[2][column] = ""
    rows[3][column] = 7
    rows[4].insert(0, 1)
    data = read_data(write(tmp_path / "data.csv", rows, "\t"))
    assert_array_equal(data.forms, FORMS[4:])
    usable, blank, wrong, shifted = data.notices[:4]
    assert usable == "106 of 110 rows are usable."
    assert "2 with unanswered items" in blank and "row 2, 3" in blank
    assert "1 with something that is not an answer" in wrong and "row 4" in wrong
    assert "1 with more or fewer cells" in shifted and "row 5" in shifted


def test_too_few_forms_are_refused(tmp_path):
    with pytest.raises(UserError, match=r"at least 100 complete forms\. 20 of 20 rows"):
        read_data(write(tmp_path / "site.csv", site_rows(FORMS[:20])))
