"""`combine` with scores and no model."""

import json
import logging

import numpy as np
import pytest

import combiner

RATES = {"A": 0.3, "B": 0.1, "C": 0.3, "D": 0.4}


@pytest.fixture(scope="module")
def task(make_task):
    return make_task(RATES)


def accuracy(texts, task):
    pairs = zip(texts, task.references[0], strict=True)
    return np.array([np.mean(np.array(text.split()) == np.array(truth.split())) for text, truth in pairs])


def estimates(task, noise=0.15, seed=0):
    rng = np.random.default_rng(seed)
    return {name: accuracy(texts, task) + rng.normal(0, noise, len(texts)) for name, texts in task.systems.items()}


def test_the_better_scored_sample_wins(cli, write):
    samples = write("samples.jsonl", '{"id": 0, "text": "the boat goes"}\n{"id": 0, "text": "the ferry leaves"}\n')
    scores = write("samples.qe", "0.1\n0.9\n")
    assert cli("combine", samples, "--scores", f"qe={scores}").out == "the ferry leaves\n"
    assert cli("combine", samples, "--scores", f"qe={scores}", "--lower-is-better", "qe").out == "the boat goes\n"
    listed = cli("combine", samples, "--scores", f"qe={scores}", "--nbest", 2, "--format", "jsonl").out
    assert [json.loads(line)["text"] for line in listed.splitlines()] == ["the ferry leaves", "the boat goes"]


def test_it_beats_plain_reranking_and_says_what_it_found(task, caplog):
    scores = {"qe": estimates(task)}
    with caplog.at_level(logging.INFO, "combiner"):
        found = combiner.combine(task.systems, scores=scores, docs=task.docs)
    plain = combiner.combine(task.systems, scores=scores, weights={"score[qe]": 1})
    assert accuracy(found.texts, task).mean() > accuracy(plain.texts, task).mean() + 0.01
    assert [message.split()[0] for message in caplog.messages if message.endswith("%")][::3] == ["B", "D"]
    assert "quality.estimate" in found.explanations[0]["reasons"]


def test_scale_order_jobs_and_blocks_have_no_effect(task, monkeypatch):
    monkeypatch.setattr("features.models.quality.estimates._MOST_SAMPLED", 300)
    first, second = estimates(task), estimates(task, seed=1)
    expected = combiner.combine(task.systems, scores={"a": first, "b": second}, docs=task.docs, jobs=2)
    monkeypatch.setattr("nbest.loading.BLOCK_CANDIDATES", 50)
    systems = {name: iter(texts) for name, texts in reversed(task.systems.items())}
    scaled = {name: values * 2.0**40 for name, values in second.items()}
    found = combiner.combine(systems, scores={"b": scaled, "a": first}, docs=task.docs, jobs=1)
    for record in found.explanations:  # They quote the scores as they were given.
        for candidate in (record, *record["against"].values()):
            candidate["scores"]["b"] /= 2.0**40
    assert found == expected


@pytest.mark.parametrize("value", [-999, np.nan])
def test_one_failed_score_changes_few_choices(task, value):
    scores = estimates(task)
    expected = combiner.combine(task.systems, scores={"qe": scores}).texts
    scores["B"][7] = value
    texts = combiner.combine(task.systems, scores={"qe": scores}).texts
    assert sum(ours != theirs for ours, theirs in zip(texts, expected, strict=True)) <= 2


def test_a_candidate_without_a_score_counts_as_its_system(task):
    scores = estimates(task)
    scores["B"][::2] = np.nan
    chosen = [record["system"] for record in combiner.combine(task.systems, scores={"qe": scores}).explanations]
    assert chosen[::2].count("B") > 30


def test_a_sample_counts_each_time_that_it_was_drawn(caplog):
    for often, seldom in (("the ferry leaves", "our boat departs"), ("our boat departs", "the ferry leaves")):
        lists = {"A": [[seldom, seldom, often, often, often]]}
        assert combiner.combine(lists, scores={"qe": [0.5] * 5}).texts == [often]
    assert "no segment has two different scores of qe" in caplog.text


def test_a_long_list_needs_no_table_of_all_pairs():
    texts = [f"sample {number}" for number in range(10_000, 40_000)]
    assert combiner.combine({"A": [texts]}, scores={"qe": np.arange(30_000) == 29_000}).texts == [texts[29_000]]


def test_an_empty_text_loses_whatever_its_score():
    assert combiner.combine({"A": [["", "yes", "yes sir"]]}, scores={"qe": [0.9, 0.2, 0.1]}).texts == ["yes"]


def test_a_function_is_used_where_weights_name_it_and_otherwise_draws_a_warning(caplog):
    systems, custom = {"A": [["a", "bbb"]]}, {"size": lambda texts, _: [len(text) for text in texts]}
    assert combiner.combine(systems, custom=custom, weights={"custom[size]": 1}).texts == ["bbb"]
    assert not caplog.text
    assert combiner.combine(systems, custom=custom).texts == ["a"]
    assert "no weight for the custom feature size" in caplog.text
    combiner.combine(systems, custom=custom, scores={"qe": [1, 2]}, weights={"custom[size]": 1})
    assert "no weight for the score qe" in caplog.text


def test_weights_that_cannot_work_name_the_cause():
    with pytest.raises(combiner.InputError, match="no columns or scores"):
        combiner.combine({"A": [["a", "b"]]}, weights={"LM0": 1})
    with pytest.raises(combiner.InputError, match="beyond the limit"):
        combiner.combine({"A": [["a", "b"]]}, scores={"qe": [1, 2]}, weights={"score[qe]": 1e300})


def test_one_weak_estimate_keeps_to_a_system_that_is_far_ahead_and_words_things_its_own_way(make_task):
    crowd, rng = make_task(dict.fromkeys("ABCD", 0.1)).systems, np.random.default_rng(0)
    systems = {**crowd, "leader": [" ".join(reversed(text.split())) for text in crowd["A"]]}
    scores = {name: rng.normal(0.8 * (name == "leader"), 1, len(texts)) for name, texts in systems.items()}
    chosen = [record["system"] for record in combiner.combine(systems, scores={"qe": scores}).explanations]
    assert chosen.count("leader") > 0.9 * len(chosen)
