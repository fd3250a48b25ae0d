import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from safetensors.torch import load_file, save_file

from mindgate.core.errors import UserError
from mindgate.models.text import TEXT
from mindgate.training import weights
from mindgate.training.export.sources import TextSource
from mindgate.training.local_model import LocalServer
from mindgate.training.reader.material import held_out_cases
from mindgate.training.text import measures, recipes, release
from mindgate.training.text.command import Part, evaluate, train
from mindgate.training.text.data import Person, scores_of
from mindgate.training.text.evaluation import has_a_split
from mindgate.training.text.recipes import FULL, PAPER, Preset, changed
from tests.support import mindgate
from tests.tables.exports import save


def write_table(path, people):
    rows = [(i, text, p.phq9, p.gad7) for i, p in enumerate(people) for text in p.answers]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("person", "text", "PHQ-9", "GAD-7"), *rows])
    return path


def row(card, start):
    (line, *_) = (line for line in card.read_text("utf-8").splitlines() if line.startswith(start))
    return line.strip("| ").split(" | ")


@pytest.fixture
def options(people, bert, tmp_path, monkeypatch):
    monkeypatch.setattr(measures, "_RESAMPLES", 20)
    return {"data": write_table(tmp_path / "site.csv", people), "bert": bert, "work": tmp_path}


def scores(folder, bert, people):
    model = LocalServer(TextSource(own={TEXT.name: folder}), bert, "fp32")
    return np.array([outputs[0][0] for _, outputs in model.outputs([p.answers for p in people])])


@pytest.mark.parametrize("preset", Preset)
def test_saved_weights_give_what_training_gave(
    options, new_study, people, bert, tmp_path, monkeypatch, preset
):
    monkeypatch.setitem(recipes.PRESETS, Preset.PAPER, changed(PAPER, vae=False, batch=32))
    monkeypatch.setattr(release, "_LEAST_R", -1)  # one epoch
    reader = weights.shipped(TEXT) / "reader"  # naming it starts the network afresh
    train(**options, out=tmp_path / "out", preset=preset, epochs=1, about="Ours.", reader=reader)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "site.csv"]

    saved = weights.load(tmp_path / "out", TEXT)
    assert saved.info.card.training_data == "64 people. Ours."
    assert any(name.startswith("encoder.") for name in saved.tensors) == (preset == "paper")
    study, recipe = new_study(), changed(recipes.PRESETS[preset], epochs=1)
    network, _ = study.fit(recipe, np.arange(len(people)), "test")
    expected = study.outputs(recipe, network, np.arange(8)).reading(0).scores
    assert np.abs(scores(saved.folder, bert, people[:8]) - expected).max() < 0.15  # bf16 states

    if preset == "full":
        other = shutil.copytree(bert, tmp_path / "other") / "model.safetensors"
        save_file({name: tensor * 1.01 for name, tensor in load_file(other).items()}, other)
        with pytest.raises(UserError, match="another BERT"):
            scores(saved.folder, other.parent, people)


def test_the_shipped_model_adapts_to_a_sites_scores_and_its_interview(options, people, tmp_path):
    higher = [replace(person, phq9=person.phq9 + 2 * (person.phq9 > 4)) for person in people]
    options["data"] = write_table(tmp_path / "site.csv", higher[:48])
    train(**options, out=tmp_path / "out")
    unseen, truth = [p.answers for p in higher[48:]], [p.phq9 for p in higher[48:]]
    own = LocalServer(TextSource(own={TEXT.name: tmp_path / "out"}), None).assess(unseen)
    familiar = [each.estimates is not None and not each.cautions for each in own]
    assert sum(familiar) >= 13
    assert np.abs(scores(tmp_path / "out", None, higher[48:])[:, 0] - truth).mean() < 2
    shipped = LocalServer(TextSource(), None).assess(unseen)
    assert all(each.abstention or each.cautions for each in shipped)
    assert release.count_seen(weights.load(tmp_path / "out", TEXT), higher) == 48
    fitted_on = weights.load(tmp_path / "out", TEXT).info.calibration["fitted_on"]
    assert sum(fitted_on["scope"]) == 48
    assert sum(fitted_on["phq9"]) == sum(fitted_on["scope"][:2]) >= 36
    mean = np.average(np.arange(28) + 0.5, weights=fitted_on["phq9"])
    assert abs(mean - np.mean([person.phq9 for person in higher[:48]])) < 2


@pytest.mark.parametrize(("name", "scale"), [("PHQ-9", 0), ("GAD-7", 1)])
def test_one_scale_is_adapted_and_the_other_stays_the_shipped_one(
    options, people, tmp_path, capsys, name, scale
):
    truth, out, other = scores_of(people)[:, scale], tmp_path / "out", ("gad7", "phq9")[scale]
    rows = [(i, text, truth[i]) for i, person in enumerate(people[:48]) for text in person.answers]
    options["data"] = save(tmp_path / "one.csv", [("person", "text", name), *rows])
    with pytest.raises(UserError, match="need both"):
        train(**options, out=out, preset=Preset.FULL)
    train(**options, out=out)
    assert "the shipped model's, unchanged" in " ".join("".join(capsys.readouterr()).split())

    own, shipped = (scores(folder, None, people[48:]) for folder in (out, weights.shipped(TEXT)))
    assert (own[:, 1 - scale] == shipped[:, 1 - scale]).all()
    errors = [np.abs(each[:, scale] - truth[48:]).mean() for each in (own, shipped)]
    assert errors[0] < 0.8 * errors[1], errors
    saved, before = (weights.load(folder, TEXT).info for folder in (out, weights.shipped(TEXT)))
    assert saved.calibration[other] == before.calibration[other]
    assert any("shipped model's, unchanged" in limit for limit in saved.card.limits)
    assert all(("shipped" in m.method) == m.name.startswith(other) for m in saved.card.metrics)


def test_scores_that_are_not_the_peoples_own_give_no_weights(options, people, tmp_path):
    others = np.random.default_rng(0).permutation(len(people))
    mixed = [replace(p, answers=people[i].answers) for p, i in zip(people, others, strict=True)]
    options["data"] = write_table(tmp_path / "site.csv", mixed)
    with pytest.raises(UserError, match="no useful signal for PHQ-9, so no weights were written"):
        train(**options, out=tmp_path / "out", epochs=2)
    assert not list((tmp_path / "out").iterdir())


def test_with_six_cases_the_shortfall_is_said_and_evaluation_ends_well(
    options, people, tmp_path, capsys
):
    few = [p for p in people if p.gad7 < 10] + [p for p in people if p.gad7 >= 10][:6]
    # Those whose tenth for calibration gets none of the six.
    few = next(few[n:] for n in range(10) if not has_a_split(scores_of(few[n:]), 0))
    options["data"] = write_table(tmp_path / "site.csv", few)
    evaluate(**options, epochs=1)
    said = capsys.readouterr().err
    assert said.index("Only 6 people score 10 or more") < said.index("epoch 1/1")
    assert "too few people for the 8:1:1 split" in said


def test_an_evaluation_writes_its_tables_and_figures(options, tmp_path):
    card = tmp_path / "report" / "card.md"
    evaluate(**options, card=card, epochs=3)
    assert row(card, "| PHQ-9")[1:] == ["Network", "Mean", "Answer count", "TF-IDF", "Paper"]
    _, network, _, _, tfidf, paper = row(card, "| r |")
    assert float(network.split()[0]) > 0.5 and float(tfidf) > 0.9 and paper == "0.706"
    assert row(card, "| Join two answers")[1] == "14"
    drawn = {path.stem for path in (card.parent / "figures").iterdir()}
    assert drawn == {"text-scatter", "text-confusion", "text-radar", "text-curves"}


@pytest.mark.slow
def test_the_ablations_run_with_the_real_vae(options, tmp_path):
    evaluate(
        **options, card=tmp_path / "card.md", only=Part.ABLATIONS, preset=Preset.FULL, epochs=1
    )
    for name in recipes.ablations(FULL):
        assert row(tmp_path / "card.md", f"| {name}")[1][0] in "+-"


def test_a_server_and_its_weights_measure_alike(server, tmp_path, monkeypatch):
    monkeypatch.setattr(measures, "_RESAMPLES", 20)
    written = [Person(tuple(a), 14, 9) for a in held_out_cases("interviews")["depressed"][:8]]
    data = write_table(tmp_path / "site.csv", [*written, Person(("不知道",), 3, 3)])
    served, local = tmp_path / "served.md", tmp_path / "local.md"
    evaluate(data, target=server.target, card=served)
    evaluate(data, shipped=True, card=local)
    assert row(served, "| 9 |") == row(local, "| 9 |") != ["9", "0"]
    errors = [float(row(card, "| MAE")[1].split()[0]) for card in (served, local)]
    assert errors[0] == pytest.approx(errors[1], abs=0.2)


@pytest.mark.slow
def test_trained_weights_export(people, tmp_path):
    data, out = write_table(tmp_path / "site.csv", people), tmp_path / "out"
    trained = mindgate("train", "text", "--data", data, "--out", out, cwd=tmp_path)
    assert trained.returncode == 0, trained.stderr
    exported = mindgate("export", "--text-weights", out, "--repository", tmp_path / "repository")
    assert exported.returncode == 0, exported.stderr
    (manifest,) = (tmp_path / "repository" / TEXT.name).glob("*/manifest.json")
    calibration = weights.load(out, TEXT).info.calibration
    assert json.loads(manifest.read_text("utf-8"))["calibration"] == calibration


def test_too_few_people_are_refused_before_any_work(people, tmp_path):
    with pytest.raises(UserError, match="PHQ-9 0-4 has 5"):
        train(write_table(tmp_path / "site.csv", people[:16]), work=tmp_path)


def test_a_finished_model_takes_no_training_options(options):
    with pytest.raises(UserError, match="one finished model"):
        evaluate(**options, shipped=True, preset=Preset.PAPER)
