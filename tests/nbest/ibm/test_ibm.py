import math
import random
from collections import defaultdict

import numpy as np
import pytest

from nbest.errors import InputError
from nbest.ibm import model as ibm
from nbest.ibm.model import FLOOR, REACH
from nbest.ibm.tables import read_tables, write_tables
from nbest.ibm.train import PRUNE_BELOW, train_tables


def noisy_copies(n_lines, seed, longest=8):
    """A synthetic language pair: word by word and in order, with some words dropped and some added."""
    rng = random.Random(seed)
    numbers = [[rng.randrange(15) for _ in range(rng.randrange(1, longest))] for _ in range(n_lines)]
    sources = [" ".join(f"s{n}" for n in line) for line in numbers]
    targets = [[f"t{n}" for n in line if rng.random() < 0.9] or ["the"] for line in numbers]
    return sources, [" ".join(line + ["the"] * rng.randrange(2)) for line in targets]


def score(tables, sources, targets, model):
    """Natural logs of p(target | source) and p(source | target)."""
    source, target = tables.source.read(sources), tables.target.read(targets)
    return tables.forward[model].logprob(source, target), tables.backward[model].logprob(target, source)


def plain_model1(givens, emitteds, iterations):
    table = defaultdict(lambda: 1.0)
    for _ in range(iterations):
        counts, totals = defaultdict(float), defaultdict(float)
        for given, emitted in zip(givens, emitteds, strict=True):
            partners = [None, *given.split()]
            for word in emitted.split():
                total = sum(table[word, partner] for partner in partners)
                for partner in partners:
                    counts[word, partner] += table[word, partner] / total
                    totals[partner] += table[word, partner] / total
        table = {pair: count / totals[pair[1]] for pair, count in counts.items()}
    return table


def as_dict(model, given_side, emitted_side):
    given, pairs = [*given_side.vocabulary.words, None], model.pairs
    return {
        (word, given[pairs.given[pair]]): model.translation[pair]
        for number, word in enumerate(emitted_side.vocabulary.words)
        for pair in range(pairs.offsets[number], pairs.offsets[number + 1])
    }


def plain_logprob(table, links, given, emitted):
    given, emitted, total = given.split(), emitted.split(), 0
    for place, word in enumerate(emitted):
        diagonal = math.floor((place + 0.5) * len(given) / len(emitted))
        weights = [links[np.clip(i - diagonal, -REACH, REACH) + REACH] for i in range(len(given))] + [links[-1]]
        probabilities = [table.get((word, partner), 0) for partner in [*given, None]]
        total += math.log(max(np.average(probabilities, weights=weights), FLOOR))
    return total


@pytest.fixture(scope="module")
def corpus():
    return noisy_copies(60, seed=1)


@pytest.fixture(scope="module")
def tables(corpus):
    return train_tables(*corpus)


def test_model1_equals_the_plain_one_in_both_directions(corpus, tables):
    forward = as_dict(tables.forward[1], tables.source, tables.target), plain_model1(*corpus, 5)
    backward = as_dict(tables.backward[1], tables.target, tables.source), plain_model1(*corpus[::-1], 5)
    for ours, plain in (forward, backward):
        assert ours == pytest.approx({pair: plain[pair] for pair in ours}, rel=1e-5)
        assert all(plain[pair] < PRUNE_BELOW for pair in plain.keys() - ours.keys())


@pytest.mark.parametrize("number", [1, 2])
def test_scores_equal_the_plain_sum_over_links(tables, number):
    sources, targets = noisy_copies(8, seed=2)
    sources += ["", "s1", "new s1", "s1 s2 s3 " * 50]
    targets += ["t1 the", "", "t1 new", "t3 t1"]
    forward, backward = score(tables, sources, targets, number)
    for scores, model, sides, texts in (
        (forward, tables.forward[number], (tables.source, tables.target), (sources, targets)),
        (backward, tables.backward[number], (tables.target, tables.source), (targets, sources)),
    ):
        table = as_dict(model, *sides)
        assert scores == pytest.approx([plain_logprob(table, model.links, *pair) for pair in zip(*texts, strict=True)])


@pytest.mark.parametrize(("seed", "longest"), [(1, 3), (2, 8), (3, 130)])
def test_likelihood_never_falls(seed, longest):
    for history in train_tables(*noisy_copies(30, seed, longest), iterations=15).header.log_likelihoods.values():
        assert len(history) == 31
        assert np.diff(history).min() > -1e-7
        assert history[-1] > history[15] > history[0]


def test_only_model2_sees_word_order(tables):
    pairs = ["s1 s2 s3 s4"] * 2, ["t1 t2 t3 t4", "t4 t3 t2 t1"]
    for in_order, backwards in score(tables, *pairs, model=1):
        assert in_order == pytest.approx(backwards)
    for in_order, backwards in score(tables, *pairs, model=2):
        assert in_order > backwards + 2


def test_same_bytes_whatever_the_jobs(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(ibm, "_BLOCK_TOKENS", 20)
    for jobs in (1, 3):
        write_tables(tmp_path / f"{jobs}.npz", train_tables(*corpus, jobs=jobs))
    assert (tmp_path / "1.npz").read_bytes() == (tmp_path / "3.npz").read_bytes()


def test_empty_and_long_pairs_are_left_out(caplog):
    tables = train_tables(["a", "", "b b b", "c"], ["x", "y", "z", ""], max_length=2)
    assert (list(tables.source.vocabulary.words), list(tables.target.vocabulary.words)) == (["a"], ["x"])
    assert "left out 3 of 4" in caplog.text


@pytest.mark.parametrize(("sources", "targets", "message"), [([], [], "no sentence pair"), (["a"], [], "1 source")])
def test_unusable_corpus(sources, targets, message):
    with pytest.raises(InputError, match=message):
        train_tables(sources, targets)


def test_round_trip(corpus, tables, tmp_path):
    write_tables(tmp_path / "tables", tables)
    for number in (1, 2):
        assert np.array_equal(score(read_tables(tmp_path / "tables"), *corpus, number), score(tables, *corpus, number))


@pytest.mark.parametrize(
    ("key", "change", "message"),
    [
        ("header", lambda _: np.frombuffer(b'{"format_version": 2}', np.uint8), "format_version 2"),
        ("forward_given", lambda values: values + 1, "damaged"),
        ("forward_offsets", lambda values: values[[0, 2, 1, *range(3, len(values))]], "damaged"),
        ("backward_offsets", lambda values: np.maximum(values, 1), "damaged"),
        ("backward_ibm2", lambda values: values[1:], "damaged"),
        ("forward_links", lambda values: values * np.nan, "damaged"),
        ("target_words", lambda values: values[:5], "damaged"),
    ],
)
def test_altered_file_is_refused(key, change, message, fixtures, tmp_path):
    with np.load(fixtures / "ibm/tables.npz") as arrays:
        np.savez(tmp_path / "t.npz", **{**arrays, key: change(arrays[key])})
    with pytest.raises(InputError, match=message):
        read_tables(tmp_path / "t.npz")


@pytest.mark.parametrize("size", [0, 2, 500, -30])
def test_cut_file_is_refused(size, fixtures, write):
    with pytest.raises(InputError, match="damaged"):
        read_tables(write("t.npz", (fixtures / "ibm/tables.npz").read_bytes()[:size]))


def test_stored_tables_still_give_their_scores(fixtures):
    tables, pairs = (
        read_tables(fixtures / "ibm/tables.npz"),
        (["Das Haus ist klein.", "Ein Hund"], ["The house is small.", "A book"]),
    )
    scores = [*score(tables, *pairs, model=1), *score(tables, *pairs, model=2)]
    assert np.array(scores) == pytest.approx(np.loadtxt(fixtures / "ibm/tables.expected.tsv"), abs=1e-5)
