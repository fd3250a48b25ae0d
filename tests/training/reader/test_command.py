import json

import pytest
import torch

from mindgate.core.errors import UserError
from mindgate.models.card import Card
from mindgate.training import weights
from mindgate.training.encoder.network import Encoder, EncoderShape
from mindgate.training.reader import command, material, storage
from mindgate.training.reader.labels import Labels, digest
from mindgate.training.reader.network import Reader
from mindgate.training.teacher import command as teacher

SHAPE = EncoderShape(21128, 96, hidden=32, heads=1, intermediate=64, layers=1, compact=True)
TIMES = ["今天", "昨晚", "周末", "最近", "早上", "假期里", "半夜", "入冬后", "开学后", "这几天"]
SAID = {"我合不上眼。": "1 0 {}:sleep+", "我没合不上眼。": "1 0 {}:sleep-", "我去了菜场。": "0 0"}


@pytest.fixture
def sentences(tmp_path, monkeypatch):
    """Invented dialogues, and labels for them in place of the packaged ones."""
    labels = {
        f"{first}{second}{said}": label.format(
            f"{len(first + second) + 1}-{len(first + second + said) - 1}"
        )
        for first in TIMES
        for second in TIMES
        for said, label in SAID.items()
    }
    (tmp_path / "labels.txt").write_text("".join(f"{digest(k)} {v}\n" for k, v in labels.items()))
    (tmp_path / "risks.txt").touch()
    known = Labels(tmp_path / "labels.txt", tmp_path / "risks.txt")
    monkeypatch.setattr(material, "_labels", lambda: known)
    lines = [{"source": "invented", "texts": [text]} for text in labels]
    lines += [
        {"source": "kdconv", "texts": ["你看过那部讲登山的纪录片吗？", "看过，配乐是请乐团录的。"]}
    ]
    (tmp_path / "dialogues.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return [tmp_path / "dialogues.jsonl"]


def test_a_reader_learns_the_symptoms_and_the_risk_that_it_is_shown(
    sentences, files, tmp_path, monkeypatch
):
    monkeypatch.setattr(material, "written_passages", list)
    monkeypatch.setattr(command, "_FIRST", (1e-2, 40))
    torch.manual_seed(0)
    card = Card(training_data="Random.", metrics=[], limits=[])
    storage.save(tmp_path / "encoder", weights.ENCODER, Encoder(SHAPE), SHAPE, card, [])
    out = tmp_path / "reader"
    command.train(sentences, *files, tmp_path / "encoder", out=out, work=tmp_path)
    metrics = {m.name: m.value for m in weights.load(out, weights.READER).info.card.metrics}
    assert metrics["symptom_f1"] > 0.9
    assert metrics["crisis_recall"] > 0.9 > 0.2 > metrics["crisis_unrelated_flagged"]


def test_a_reader_learns_from_its_teacher_what_no_label_tells_it(
    sentences, files, bert, tmp_path, monkeypatch
):
    monkeypatch.setattr(material, "written_passages", list)
    monkeypatch.setattr("mindgate.training.teacher.fit._LEARNING_RATE", 1e-2)
    first, second = tmp_path / "first", tmp_path / "teacher"
    teacher.train(sentences, *files, out=first, epochs=20, work=tmp_path, bert=bert)
    teacher.train(sentences, *files, start=first, out=second, epochs=10, work=tmp_path)

    # The reader gets no labelled risk, and meets the teacher's cue only in unlabelled text.
    monkeypatch.setattr(material, "message_passages", lambda _: [])
    monkeypatch.setattr(command, "_FURTHER", (1e-2, 30))
    messages = json.loads(files[0].read_bytes())
    (tmp_path / "more.txt").write_text("\n".join(row["text"] + "了" for row in messages))
    card = Card(training_data="Random.", metrics=[], limits=[])
    storage.save(tmp_path / "start", weights.READER, Reader(Encoder(SHAPE)), SHAPE, card, [])
    options = {"start": tmp_path / "start", "teacher": second, "out": tmp_path / "reader"}
    command.train([*sentences, tmp_path / "more.txt"], *files, work=tmp_path, **options)
    card = weights.load(tmp_path / "reader", weights.READER).info.card
    metrics = {metric.name: metric.value for metric in card.metrics}
    assert metrics["crisis_recall"] > 0.9 > 0.2 > metrics["crisis_unrelated_flagged"]


def test_a_blend_lies_between_its_start_and_the_reader_that_was_trained(
    sentences, files, tmp_path, monkeypatch
):
    monkeypatch.setattr(material, "written_passages", list)
    card, start = Card(training_data="Random.", metrics=[], limits=[]), tmp_path / "start"
    storage.save(start, weights.READER, Reader(Encoder(SHAPE)), SHAPE, card, [])

    def head(folder):
        return storage.state_of(weights.load(folder, weights.READER))["hidden.weight"]

    def trained(blend):
        out = tmp_path / f"blend {blend}"
        command.train(sentences, *files, start=start, blend=blend, out=out, work=tmp_path)
        return head(out)

    whole = trained(0) - head(start)
    assert (trained(0.25) - head(start)).norm() / whole.norm() == pytest.approx(0.75, abs=0.02)
    with pytest.raises(UserError, match="--start"):
        command.train(sentences, *files, blend=0.5, work=tmp_path)


def test_an_evaluation_writes_its_tables(sentences, tmp_path):
    command.evaluate(sentences, card=tmp_path / "card.md")
    page = (tmp_path / "card.md").read_text()
    assert "| kdconv | 1 | 0.0%" in page
    assert "| depressed | 90 |" in page
    assert "F1 for a present symptom" in page
