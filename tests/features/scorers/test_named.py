import numpy as np
import pytest

from features.metrics import MetricOptions
from features.metrics.base import MetricSettings
from features.scorers import MBR, ScorerOptions, mbr
from features.scorers.mbr import add_scores_and_mbr
from nbest.errors import InputError
from nbest.loading import Inputs, ReadOptions, load_corpus
from nbest.pool.texts import Texts

SYSTEMS = {"A": ["a b", "c"], "B": ["a x y", "c d"]}


def corpus_of(systems=SYSTEMS, *references, **keywords):
    return load_corpus(Inputs.of(systems, references, **keywords), ReadOptions.of(duplicates="keep"))


def opened(**specs):
    return ScorerOptions.of(scorer=specs).open()


def test_a_feature_sees_its_own_source_and_no_reference(counting):
    corpus = corpus_of(SYSTEMS, ["a b", "c d"], sources={"": ["s", "t"], "B": ["u", "v"]})
    assert opened(n=counting.spec).add_scores(corpus).pool.scores["n"].tolist() == [2, 3, 1, 2]
    assert sorted(tuple(request.values()) for request in counting.requests) == [
        ("s", "a b"),
        ("t", "c"),
        ("u", "a x y"),
        ("v", "c d"),
    ]


def test_a_metric_averages_references_and_scores_new_text(counting):
    corpus = corpus_of(SYSTEMS, ["a b", "c d"], ["a z", ""], sources={"": ["s", "t"]})
    _, options = opened(n=counting.spec).as_metrics(MetricOptions(metric="n"))
    metric = options.make_one(corpus)
    assert metric.corpus_statistics(corpus)[:, 0].tolist() == [1.5, 1, 1, 2]
    assert metric.score(metric.output_sums(Texts.of(["b", "d e"]), corpus.references)) == 0.75
    assert {"source": "t", "hypothesis": "d e", "reference": "c d"} in counting.requests


def test_a_metric_is_no_feature_and_a_scorer_that_chooses_is_warned_of(counting, caplog):
    scorers = opened(judge=counting.spec, qe=counting.spec)
    assert list(scorers.as_metrics(MetricOptions(metric="judge"), features=True)[0].by_name) == ["qe"]
    assert "the metric judge is the scorer that chooses" in caplog.text
    with pytest.raises(InputError, match="qe is not used"):
        scorers.as_metrics(MetricOptions(metric="judge"))


def test_a_model_keeps_the_direction_but_not_the_command(counting, caplog):
    scorers, inputs = opened(n=counting.spec).directed(Inputs.of(SYSTEMS, lower_is_better="n"))
    stored = scorers.stored()
    assert "scorer.py" not in stored["n"]
    applied = opened(n=counting.spec).for_model(stored, inputs)
    assert applied.add_scores(corpus_of()).pool.scores["n"].tolist() == [-2, -3, -1, -2]
    assert not caplog.text.count("was tuned with")
    opened(n="command:other").for_model(stored, inputs)
    assert caplog.text.count("was tuned with")
    with pytest.raises(InputError, match="Give --scorer n=command:COMMAND"):
        opened().for_model(stored, inputs)
    assert not scorers.for_model(scorers.needed_by(["score[name]"]), inputs).by_name
    assert "does not use the scorer n" in caplog.text


def test_a_utility_counts_repeats_and_is_no_feature(counting):
    scores = add_scores_and_mbr(
        corpus_of({"A": [["a b", "a", "a", "b c d"]]}), opened(u=counting.spec), "u", MetricSettings()
    ).pool.scores
    assert {name: values.tolist() for name, values in scores.items()} == {MBR: [1.25, 0.75, 0.75, 1]}


def test_a_utility_sees_only_the_best_by_chrf(counting):
    corpus = corpus_of({"A": [[f"the same start {'w' * number}" for number in range(100)]]})
    found, chrf = (
        add_scores_and_mbr(corpus, opened(u=counting.spec), name, MetricSettings()).pool.scores[MBR]
        for name in ("u", "chrf")
    )
    assert len([request for request in counting.requests if "reference" in request]) == mbr.FINALISTS * 32
    pruned = slice(mbr.FINALISTS, None)
    assert np.argsort(-found, kind="stable")[pruned].tolist() == np.argsort(-chrf, kind="stable")[pruned].tolist()
