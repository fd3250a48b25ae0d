import pytest

from mindgate.core.errors import UserError
from mindgate.tables import TableOptions
from mindgate.text.risk import RiskKind
from mindgate.training.crisis.verdicts import read_verdicts


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "verdicts.csv").write_text(text, encoding)
    return read_verdicts(tmp_path / "verdicts.csv", TableOptions())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("header", ["id,text,verdict", "编号,文本,判定", "ID, Text ,VERDICT"])
def test_verdicts_are_read_as_a_counsellor_types_them(tmp_path, header, encoding):
    said = ["none", "Suicide", "RISK_KIND_HARM_TO_OTHERS", "自傷；求助", "误报", "harm by others"]
    rows = [f"{n},今天的第{n}句话,{verdict}" for n, verdict in enumerate(said)]
    verdicts = read(tmp_path, "\r\n".join([header, *rows, rows[0]]), encoding)
    assert [sorted(one.kinds) for one in verdicts] == [[], [1], [4], [1, 3], [], [2]]
    assert (verdicts[0].judged, verdicts[1].judged) == ({*RiskKind}, verdicts[1].kinds)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("私密的话,yes", "row 3, column B .verdict.: a verdict is none, or"),
        ("私密的话,", "row 3, column B"),
        ("私密的话,none;help", "row 3, column B"),
        (",help", "row 3, column A .text.: the text is empty"),
        ("????,help", "empty or garbled"),
        ("私密,help", "row 2 and row 3 give one text different verdicts"),
    ],
)
def test_a_doubtful_row_stops_it_without_being_quoted(tmp_path, rows, cause):
    with pytest.raises(UserError, match=cause) as refusal:
        read(tmp_path, f"text,verdict\n私密,none\n{rows}\n")
    assert "私密" not in str(refusal.value)


def test_a_missing_column_is_named(tmp_path):
    with pytest.raises(UserError, match="heading `verdict`"):
        read(tmp_path, "text,note\n今天还好,none\n")
