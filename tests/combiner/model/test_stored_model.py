"""A model of format 1, with every feature group that needs no resource, must give what it gave when it was stored."""

import json
import shlex
import sys

import pytest

import combiner


@pytest.fixture
def folder(fixtures):
    return fixtures / "model"


def combine(folder, model):
    systems = [folder / "A.nbest", folder / "B.nbest", folder / "C.txt"]
    scores = [f"qe:{system.stem}={system.with_suffix('.qe')}" for system in systems]
    return combiner.combine(systems, model, sources=folder / "source.txt", docs=folder / "docs.txt", scores=scores)


def test_it_makes_the_same_choices_with_the_same_scores(folder):
    records = combine(folder, folder / "model.json").explanations
    expected = [json.loads(line) for line in (folder / "expected.jsonl").read_text().splitlines()]
    assert {record["system"] for record in expected} > {"fused"}
    for record, stored in zip(records, expected, strict=True):
        assert [record.get(key) for key in ("system", "text", "spans")] == [
            stored.get(key) for key in ("system", "text", "spans")
        ]
        assert record["runner_up"] == pytest.approx(stored["runner_up"], abs=1e-3)
        assert record["score"] == pytest.approx(stored["score"], abs=1e-3)


def test_it_is_saved_whole(folder, tmp_path):
    combiner.Model.load(folder / "model.json").save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads((folder / "model.json").read_text())


@pytest.mark.parametrize(
    "damage",
    [
        lambda posterior: posterior["vote_weights"].clear(),
        lambda posterior: posterior["order_weights"].pop(),
        lambda posterior: posterior["context_weights"][1].pop(),
        lambda posterior: [row.pop() for row in posterior["vote_weights"]],
        lambda posterior: [row.append(1) for row in posterior["context_weights"]],
    ],
)
def test_damaged_weights_are_refused(folder, write, damage):
    model = json.loads((folder / "model.json").read_text())
    damage(model["posteriors"]["posterior"])
    with pytest.raises(combiner.InputError, match="weights"):
        combine(folder, write("model.json", json.dumps(model)))


def test_a_weight_that_would_overflow_is_refused(folder, write):
    model = json.loads((folder / "model.json").read_text())
    model["features"][0]["weight"] = 1e300
    with pytest.raises(combiner.InputError, match=r"1e\+300 is beyond the limit"):
        combine(folder, write("model.json", json.dumps(model)))


@pytest.mark.parametrize("name", ["regression", "limited", "regression-v2"])
def test_models_tuned_on_ratings_choose_as_they_did_and_are_saved_whole(folder, tmp_path, name):
    records = combine(folder, folder / f"{name}.json").explanations
    expected = json.loads((folder / f"{name}.expected.json").read_text())
    assert [record["text"] for record in records] == [text for text, _ in expected]
    assert [record["score"] for record in records] == pytest.approx([score for _, score in expected], abs=1e-3)
    combiner.Model.load(folder / f"{name}.json").save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads((folder / f"{name}.json").read_text())


@pytest.mark.parametrize("key", ["quality", "terms", "scores", "voters", "systems"])
def test_a_damaged_regression_is_refused(folder, write, key):
    model = json.loads((folder / "regression.json").read_text())
    model["posteriors"]["regression"][key].popitem()
    with pytest.raises(combiner.InputError, match="lacks what it learned"):
        combine(folder, write("model.json", json.dumps(model)))


def test_a_model_keeps_its_field_and_its_scorers_direction(fixtures, tmp_path):
    folder = fixtures / "scorer"
    systems, model = sorted(folder.glob("*.jsonl")), combiner.Model.load(folder / "model.json")
    scorer = {"fillers": f"command:{shlex.join([sys.executable, str(folder / 'fillers.py')])}"}
    assert combiner.combine(systems, model, scorer=scorer).texts == (folder / "expected.txt").read_text().splitlines()
    model.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == (folder / "model.json").read_text()


def test_a_score_that_a_tuned_model_does_not_weigh_is_named(fixtures, caplog):
    folder, scores = (
        fixtures / "scorer",
        {f"{name}:{system}": range(8) for name in ("fillers", "qe") for system in "abc"},
    )
    combiner.combine(sorted(folder.glob("*.jsonl")), folder / "model.json", scores=scores)
    assert "no weight for the score qe, so it has no effect on the choice. Tuning did not have it" in caplog.text
