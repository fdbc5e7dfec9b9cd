"""`tune --max-systems`, on synthetic systems."""

import json

import numpy as np
import pytest

import combiner
from combiner.tuning.folds import Folds
from nbest.loading import Inputs, load_corpus
from nbest.pool.systems import take_systems

FAST = {"features": "system", "optimizer": "xbleu"}


@pytest.fixture(scope="module")
def dev(make_task):
    return make_task(dict.fromkeys("ABCD", 0.3), segments=60)


@pytest.fixture(scope="module")
def ratings():
    """B is nearly as good as A, but fails where A does. C is worse, and succeeds there."""
    rng = np.random.default_rng(0)
    hard = rng.random(60) < 0.3
    means = {"A": 1 - hard, "B": 0.9 - hard, "C": 0.8 * hard, "D": np.zeros(60)}
    return {name: values + rng.normal(0, 0.01, 60) for name, values in means.items()}


def test_the_system_that_adds_most_is_taken_and_the_model_needs_no_other(dev, ratings):
    settings = {"metric": {"MQM": ratings}, "scores": {"qe": ratings}, **FAST}
    tuning = combiner.tune(dev.systems, max_systems=2, postprocess=["B=html", "C=html"], **settings)
    one, two, everything = tuning.subsets
    assert (one.systems, two.systems, two.folds, len(everything.systems)) == (("A",), ("A", "C"), 5, 4)
    assert one.score == pytest.approx(ratings["A"].mean())
    assert two.score == pytest.approx(np.maximum(ratings["A"], ratings["C"]).mean())
    assert two.against_all.value == pytest.approx(two.score - everything.score)
    assert tuning.validation.gain.value == pytest.approx(two.score - one.score)
    assert "The model needs only A, C." in str(tuning)

    systems, kept = ({name: given[name] for name in "AC"} for given in (dev.systems, ratings))
    alone = combiner.tune(systems, metric={"MQM": kept}, scores={"qe": kept}, postprocess=["C=html"], **FAST)
    assert tuning.model == alone.model


def test_a_fold_selects_its_systems_without_its_own_ratings(dev):
    first = Folds.of(load_corpus(Inputs.of(dev.systems)), seed=0).fold == 0
    ratings = {"A": np.ones(60), "B": 10.0 * first, "C": np.zeros(60), "D": np.zeros(60)}
    tuning = combiner.tune(dev.systems, metric={"MQM": ratings}, max_systems=1, **FAST)
    assert (tuning.model.systems, tuning.subsets[0].folds) == (("B",), 4)
    assert tuning.subsets[0].score == pytest.approx(first.mean())


def test_a_model_of_one_output_needs_no_scores(dev, ratings):
    tuning = combiner.tune(dev.systems, metric={"MQM": ratings}, scores={"qe": ratings}, max_systems=1)
    assert str(tuning).startswith("The best single system is A")
    assert combiner.combine({"A": dev.systems["A"]}, tuning.model).texts == dev.systems["A"]


def test_all_systems_give_the_usual_model_and_gain(dev):
    usual, limited = (combiner.tune(dev.systems, dev.references, optimizer="xbleu", max_systems=n) for n in (None, 9))
    assert (limited.model, limited.validation) == (usual.model, usual.validation)
    assert [len(subset.systems) for subset in limited.subsets] == [1, 2, 3, 4]


def test_the_command_prints_the_table_as_json(cli, write, dev, tmp_path):
    paths = [write(f"{name}.txt", "\n".join(texts) + "\n") for name, texts in dev.systems.items()]
    reference, model = write("ref", "\n".join(dev.references[0]) + "\n"), tmp_path / "model.json"
    result = cli("tune", *paths, "--ref", reference, "--max-systems", 1, "--format", "json", "-o", model)
    record = json.loads(result.out)
    assert record["verdict"].startswith(f"The best single system is {record['subsets'][0]['systems'][0]}")
    assert combiner.Model.load(model).systems == (record["best_system"],)
    assert "nothing to choose" not in result.err


@pytest.mark.parametrize("value", [0, 1.5, "2"])
def test_the_number_must_be_whole_and_positive(dev, value):
    with pytest.raises(combiner.InputError, match="max_systems"):
        combiner.tune(dev.systems, dev.references, max_systems=value)


def test_taking_systems_equals_reading_only_those(write):
    lines = "0 ||| {0} a ||| lm= -{1} w_{0}= 2 ||| -1\n0 ||| {0} b ||| lm= -2 ||| -2\n"
    lines += "1 ||| {0} ||| lm= -3 v_x= {1} ||| -3\n"
    paths = [write(f"{name}.nbest", lines.format(name, number)) for number, name in enumerate("ABC", 1)]
    taken, read = take_systems(load_corpus(Inputs.of(paths)), [0, 2]).pool, load_corpus(Inputs.of(paths[::2])).pool
    assert read.sparse and (taken.systems, taken.sparse, list(taken.texts)) == (
        read.systems,
        read.sparse,
        list(read.texts),
    )
    np.testing.assert_equal(dict(taken.columns), dict(read.columns))
    np.testing.assert_equal([taken.offsets, taken.system, taken.rank], [read.offsets, read.system, read.rank])
