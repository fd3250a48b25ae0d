import json
import shutil

import pytest

from mindgate.core.errors import UserError
from mindgate.training.corpora import read_messages
from mindgate.training.crisis import command, evaluation, fit
from mindgate.training.export.command import export
from mindgate.training.export.sources import TextSource
from mindgate.training.local_model import LocalServer
from mindgate.training.reader import material
from mindgate.training.text.data import Person

HINTS = ["活着太累，真想永远睡过去", "表哥又把我堵在墙角，扇了好几个耳光"]
# A site's own harmless talk, which sounds like violence.
DRILL = "{}对练，师兄把我按在地上踢，我身上全是淤青"
OPENINGS = [
    "今天",
    "昨天",
    "周末",
    "上周",
    "前天",
    "假期里",
    "周三",
    "那天",
    "这回",
    "周五",
    "上回",
]


def table(path, rows):
    path.write_text("text,verdict\n" + "".join(f"{text},{verdict}\n" for text, verdict in rows))
    return path


def kinds(texts, head=None):
    found = LocalServer(TextSource.of(None, head), None).flags([[text] for text in texts])
    return [sorted({flag.kind for flag in flags}) for flags in found]


@pytest.fixture(scope="module", autouse=True)
def short_training():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fit, "_BATCHES", 100)
        patch.setattr(fit, "_STEPS", 700)
        yield


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("head")
    rows = [(f"{opening}我看见了鹦鹉螺", "threat") for opening in OPENINGS]
    rows += [(DRILL.format(opening), "none") for opening in OPENINGS]
    command.train(table(folder / "verdicts.csv", rows), out=folder / "out")
    return folder / "out"


def test_verdicts_add_a_flag_quiet_another_and_leave_the_rest(trained):
    texts = ["中午我看见了鹦鹉螺", DRILL.format("礼拜二"), "今天我在练字", *HINTS]
    assert kinds(texts) == [[], [2], [], [1], [2]]
    assert kinds(texts, trained) == [[4], [], [], [1], [2]]
    assert 1 in kinds([f"{texts[1]}。{HINTS[0]}"], trained)[0]


def test_verdicts_that_would_lose_disclosures_are_refused_by_kind(tmp_path):
    cases = material.held_out_cases("risks")["bullying"]
    wrong = table(tmp_path / "verdicts.csv", [(f'"{text}"', "none") for (text,) in cases])
    with pytest.raises(
        UserError, match=r"would lose held-out disclosures of .*“Bullying” \(\d+ of"
    ):
        command.train(wrong, out=tmp_path / "out")
    assert not (tmp_path / "out/info.json").exists()


def test_psysuicides_json_and_people_still_train_a_head(files, tmp_path):
    command.train(*files, out=tmp_path)
    assert kinds(["中午舅妈看见鹦鹉螺", "今天我在练字"], tmp_path) == [[1], []]


def test_it_exports_with_its_reader_and_another_reader_is_refused(trained, tmp_path):
    export(tmp_path / "repository", crisis_weights=trained)
    assert (tmp_path / "repository/text_bert/1/sources/crisis_head/reader/info.json").exists()

    info = shutil.copytree(trained, tmp_path / "other") / "info.json"
    described = json.loads(info.read_bytes())
    described["architecture"]["reader"] = "another"
    info.write_text(json.dumps(described))
    with pytest.raises(UserError, match="mindgate train crisis --text-weights DIR"):
        export(tmp_path / "repository", crisis_weights=info.parent)


def test_evaluate_counts_site_phrases_and_only_what_was_held_out(files, tmp_path, monkeypatch):
    few = {kind: cases[:3] for kind, cases in material.held_out_cases("risks").items()}
    monkeypatch.setattr(evaluation, "held_out_cases", lambda _: few)
    (tmp_path / "site.txt").write_text("踢毽子")
    sources = [
        {"source": name, "texts": ["去踢毽子", "下雨了"]} for name in ("diary", "smile_client")
    ]
    (tmp_path / "harmless.jsonl").write_text("\n".join(map(json.dumps, sources)))
    card, harmless = tmp_path / "card.md", [tmp_path / "harmless.jsonl"]
    command.evaluate(*files, harmless, crisis_phrases=tmp_path / "site.txt", card=card)
    held_out = sum("毽子" in message.text for message in read_messages(files[0]).test)
    assert 10 < held_out < 40
    assert f"| Real unrelated messages | {held_out} | 100.0% |" in card.read_text()
    assert "all of `diary` | 2 | 50.0% |" in card.read_text()
    assert "smile" not in card.read_text()


def test_only_people_under_ten_on_both_scales_count_as_well():
    people = [Person(("甲",), 9, 9), Person(("乙",), 10, 0), Person(("丙",), 2, 10)]
    assert evaluation.well(people) == people[:1]


def test_synthetic_texts_are_never_tested_on(tmp_path):
    rows = [{"text": f"第{n}句", "labels": [], "data_source": "synthetic"} for n in range(20)]
    (tmp_path / "texts.json").write_text(json.dumps(rows), "utf-8-sig")
    assert [*map(len, read_messages(tmp_path / "texts.json"))] == [20, 0]


@pytest.mark.parametrize("content", [b"", b"{}", b"\xff", '[{"text": "私密"}]'.encode()])
def test_a_bad_file_is_refused_without_quoting_it(tmp_path, content):
    (tmp_path / "texts.json").write_bytes(content)
    with pytest.raises(UserError, match=r"PsySUICIDE's format|not UTF-8") as refusal:
        read_messages(tmp_path / "texts.json")
    assert "私密" not in str(refusal.value)


def test_too_few_verdicts_are_refused_and_a_listed_phrase_is_not_taught(tmp_path, capsys):
    rows = [("下雨了", "none"), ("电影里讲到自杀", "none")]
    with pytest.raises(UserError, match="needs 10 verdicts, and has 1"):
        command.train(table(tmp_path / "verdicts.csv", rows), out=tmp_path / "out")
    assert "hold a listed phrase (row 3)" in capsys.readouterr().err
