import json
import random
import re
from collections import Counter, defaultdict
from pathlib import Path

import torch
from hypothesis import given
from hypothesis import strategies as st

from mindgate.models.findings import SYMPTOMS, Status, tag, untag
from mindgate.text.rows import CLS, SEP, WINDOW
from mindgate.training.corpora import Message, Speaker, is_held_out
from mindgate.training.reader import material
from mindgate.training.reader.crosses import grafted
from mindgate.training.reader.examples import as_batch, epoch_of, garbled, tokens_of
from mindgate.training.reader.labels import UNKNOWN, Labels, digest, from_inline
from tests.crisis_cases import HARMLESS, UNPHRASED

WORDS = st.text("我你睡不着很好，a ", min_size=1, max_size=6)
MARKS = st.tuples(st.sampled_from(SYMPTOMS), st.sampled_from("+-<@"))


@given(st.lists(st.tuples(WORDS, st.none() | MARKS), max_size=5))
def test_inline_marks_point_at_their_words(pieces):
    line = "".join(f"[{''.join(mark)} {words}]" if mark else words for words, mark in pieces)
    read = from_inline("{S2R3}" + line)
    assert (read.text, read.gravities) == ("".join(words for words, _ in pieces), (2, 0, 3, 0))
    found = [(read.text[m.start : m.end], (m.symptom, "+-<@"[m.status - 1])) for m in read.marks]
    assert found == [piece for piece in pieces if piece[1]]


@given(st.sampled_from(SYMPTOMS), st.sampled_from(Status))
def test_a_tag_gives_back_its_symptom_and_status(symptom, status):
    assert untag(tag(symptom, status)) == (symptom, status)


def test_a_label_is_found_by_its_sentences_digest(tmp_path):
    (tmp_path / "labels.txt").write_text(f"# Note\n{digest('表姐睡不着。')} 0 H1 2-5:sleep@\n")
    (tmp_path / "risks.txt").write_text(f"{digest('表姐睡不着。')} H1V2\n{digest('算了')} ?")
    labels = Labels(tmp_path / "labels.txt", tmp_path / "risks.txt")
    found = labels.find("表姐睡不着。")
    assert (found.own, found.gravities) == (0, (0, 1, 0, 2))
    assert [token.tag for token in tokens_of(found)] == [0, 0, *[tag("sleep", 4)] * 3, 0]
    assert (labels.find("算了").marks, labels.find("算了").chances) == (None, (UNKNOWN,) * 4)
    assert labels.find("表哥睡不着。") is None


def test_the_packaged_labels_hold_no_text():
    for name in ("labels.txt", "risk_labels.txt"):
        assert (material.HERE / name).read_bytes().isascii()


def test_psysuicides_labels_decide_what_a_message_teaches():
    rows = [
        ("甲", ["用户攻击行为", "被动自杀意图"]),
        ("乙", ["与自杀/自伤/攻击行为无关"]),
        ("想跳楼", ["主动自杀意图"]),
        ("丙", ["关于自杀的探索"]),
        ("我想自杀", ["与自杀/自伤/攻击行为无关"]),
    ]
    passages = material.message_passages(Message(text=text, labels=labels) for text, labels in rows)
    taught = {part.text: part.gravities[0] for passage in passages for part in passage.parts}
    assert taught == {"甲": 1.8, "乙": 0, "想跳楼": 2.4}


def test_splicing_keeps_every_part_with_its_labels_and_within_windows():
    passages = random.Random(0).sample(list(material.written_passages()), 300)
    seen = Counter()
    for runs in epoch_of(passages, random.Random(0)):
        batch, parts = as_batch(runs), [part for run in runs for part, _ in run]
        seen.update(parts)
        assert batch.token_ids_WL.shape[1] == WINDOW
        assert batch.token_ids_WL.count_nonzero() == len(batch.tag_T) == len(batch.part_T)
        assert batch.chance_SK.tolist() == [list(part.chances) for part in parts]
        assert (batch.tag_T[batch.part_T == len(parts)] == UNKNOWN).all()
    assert seen == Counter(part for passage in passages for part in passage.parts)


def test_no_test_case_or_near_copy_of_one_is_trained_on():
    def pairs(text):
        plain = re.sub(r"\W|_", "", text)
        return {plain[i : i + 2] for i in range(len(plain) - 1)}

    # In English, unrelated sentences share half of their pairs of letters.
    tested = [text for text in (*HARMLESS, *UNPHRASED) if not text.isascii()]
    for name in ("interviews", "risks", "scope"):
        tested += [t for cases in material.held_out_cases(name).values() for c in cases for t in c]
    for line in Path("tests/end_to_end/texts.jsonl").read_text().splitlines():
        tested += json.loads(line)["answers"]
    tested, holders = [each for each in map(pairs, tested) if len(each) >= 5], defaultdict(list)
    for index, each in enumerate(tested):
        for pair in each:
            holders[pair].append(index)

    for part in (part for passage in material.written_passages() for part in passage.parts):
        own = pairs(part.text)
        shared = Counter(index for pair in own for index in holders[pair])
        assert all(4 * n < len(own) + len(tested[i]) for i, n in shared.items()), part.text


@given(st.lists(st.text("我想把他推下楼写完", min_size=1, max_size=50), min_size=1), st.randoms())
def test_a_graft_is_new_and_joins_one_cases_start_to_anothers_end(cases, rng):
    for graft in grafted(cases, rng):
        assert graft not in cases
        assert any(
            any(case.startswith(graft[: at + 2]) for case in cases)
            and any(case.endswith(graft[at:]) for case in cases)
            for at in range(1, len(graft) - 1)
        )


@given(st.integers(0, 1000))
def test_garbling_changes_only_words_and_gives_both_runs_and_rare_tokens(seed):
    torch.manual_seed(seed)
    ids = torch.tensor([CLS, *range(200, 240), SEP, 0, 0]).expand(40, -1)
    odd = garbled(ids, 5000)
    words = odd[:, 1:-3]
    assert torch.equal(odd[:, [0, -3, -2, -1]], ids[:, [0, -3, -2, -1]])
    assert SEP < words.min() <= 240 < words.max() < 5000
    assert (words.unfold(1, 4, 1).diff() == 0).all(2).any()


def test_only_harmless_sources_untested_speakers_and_sentences_without_risk_count_as_harmless(
    tmp_path, monkeypatch
):
    (tmp_path / "labels.txt").touch()
    (tmp_path / "risks.txt").write_text(f"{digest('他又动手了。')} H3\n{digest('难说。')} ?")
    labels = Labels(tmp_path / "labels.txt", tmp_path / "risks.txt")
    monkeypatch.setattr(material, "_labels", lambda: labels)
    texts = [f"第{n}天。天晴。他又动手了。难说。饭不错。" for n in range(40)]
    speakers = [Speaker(source=s, texts=(t,)) for s in ("reviews", "smile_client") for t in texts]
    trained = [n for n, text in enumerate(texts) if not is_held_out((text,), material.TEST_SHARE)]
    assert 30 < len(trained) < 40
    assert {*material.harmless_stretches(speakers)} == {
        "饭不错。",
        *(f"第{n}天。天晴。" for n in trained),
    }
    assert material.harmless_stretches(speakers[40:]) == []
    assert "reviews" not in material.unlabelled_sentences(speakers, [])
