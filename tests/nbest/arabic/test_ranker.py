from itertools import pairwise, product

import numpy as np
import pytest

from nbest.arabic.features import END, START, pair_features, reading_features, state_of
from nbest.arabic.habits import habits_denied, habits_needed, line_cost, typo_cost
from nbest.arabic.ranker import SHIPPED_RANKER, Disambiguator, Ranker, read_ranker
from nbest.arabic.script import to_buckwalter
from nbest.arabic.training.lattice import path_expectations
from nbest.arabic.training.treebank import read_treebank
from nbest.errors import InputError

pytestmark = pytest.mark.slow


def row(number, form, lemma="_", upos="_", misc="_"):
    return "\t".join([str(number), form, lemma, upos, "_", "_", "_", "_", "_", misc])


@pytest.mark.parametrize("seed", range(5))
def test_forward_backward_equals_a_sum_over_all_paths(seed):
    rng = np.random.default_rng(seed)
    offsets = np.cumsum([0, *rng.integers(1, 4, 5)])
    columns = [range(start, end) for start, end in pairwise(offsets)]
    pairs = [(left, right) for lefts, rights in pairwise(columns) for right in rights for left in lefts]
    nodes, edges = rng.random(offsets[-1]), rng.random(len(pairs))
    through_nodes, through_edges = np.zeros_like(nodes), np.zeros_like(edges)
    for path in product(*columns):
        used = [pairs.index(pair) for pair in pairwise(path)]
        weight = nodes[list(path)].prod() * edges[used].prod()
        through_nodes[list(path)] += weight
        through_edges[used] += weight
    total = through_nodes[columns[0]].sum()
    node_shares, edge_shares = np.empty_like(nodes), np.empty_like(edges)
    assert path_expectations(offsets, nodes, edges, node_shares, edge_shares) == pytest.approx(np.log(total))
    assert node_shares == pytest.approx(through_nodes / total)
    assert edge_shares == pytest.approx(through_edges / total)


@pytest.mark.parametrize("line", ["كتب الولد درسا", "من كتب ذهب", "علم بعد عقد"])
def test_the_search_finds_the_best_of_all_paths(analyzer, line):
    ranker, tokens = read_ranker(), line.split()
    words = [to_buckwalter(token) for token in tokens]

    def score(path):
        features = [
            feature for word, reading in zip(words, path, strict=True) for feature in reading_features(word, reading)
        ]
        features += [
            feature for pair in pairwise([START, *map(state_of, path), END]) for feature in pair_features(*pair)
        ]
        denied = habits_denied(tokens)
        costs = [typo_cost(reading.typos) + line_cost(habits_needed(reading.typos), denied) for reading in path]
        return sum(ranker.weights.get(feature, 0) for feature in features) - sum(costs)

    best = max(product(*map(analyzer.readings, words)), key=score)
    assert Disambiguator(analyzer, ranker).analyze(tokens) == [reading.analysis for reading in best]


def test_a_word_type_is_analysed_once(analyzer, monkeypatch):
    seen, readings = [], analyzer.readings
    monkeypatch.setattr(analyzer, "readings", lambda word: seen.append(word) or readings(word))
    disambiguator = Disambiguator(analyzer, read_ranker())
    disambiguator.analyze(["كتب", "في", "كتب"])
    disambiguator.analyze(["في", "."])
    assert seen == ["ktb", "fy"]


def test_a_careful_line_counts_against_a_slip(analyzer):
    assert habits_denied(["غرفة"]) == habits_needed(["hp"]) != 0
    weights = {"origin listed": 5.0, "pronoun P:h": -8.0, "pronoun O:h": -12.0}
    disambiguator = Disambiguator(analyzer, Ranker(treebank="", sentences=0, weights=weights))
    assert disambiguator.analyze(["مكتبه", "غرفه"])[0].base == "mktbp"
    assert disambiguator.analyze(["مكتبه", "غرفة"])[0].base == "mktb"


def test_a_stored_ranker(cli, fixtures):
    ranker = fixtures / "arabic/ranker-v1.json"
    outcome = cli("preprocess", "--scheme=L2", "--buckwalter", "--ranker", ranker, stdin="كتب\nفي كتب\n")
    assert outcome.out == "ktb_VBD\nfy_IN ktAb_NNS\n"


def test_the_shipped_ranker_is_small():
    assert SHIPPED_RANKER.stat().st_size < 250_000


def test_both_ways_of_writing_clitics_give_the_same_words(write):
    parts = [("و", "وَ", "CCONJ"), ("مكتبت", "مَكتَبَة", "NOUN"), ("هم", "هُوَ", "PRON")]
    spaced = [*(row(i, *part, "SpaceAfter=No") for i, part in enumerate(parts, 1)), row(4, ".", ".", "PUNCT")]
    ranged = [row("1-3", "ومكتبتهم"), *(row(i, *part) for i, part in enumerate(parts, 1)), row("3.1", "_"), row(4, ".")]
    first, second = read_treebank(write("t.conllu", ["# text", *spaced, "", *ranged]))
    assert first == second
    (word, gold), stop = first
    assert (word, gold.proclitics, gold.has_pronoun, gold.lemmas) == ("ومكتبتهم", "w", True, ("maktabap",))
    assert stop == (".", None)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["ذهب الولد"], "line 1: is not a CoNLL-U row"),
        ([row(1, "house", "house", "NOUN")], "no Arabic word"),
        ([], "no Arabic word"),
    ],
)
def test_a_bad_treebank_is_refused(write, lines, message):
    with pytest.raises(InputError, match=message):
        read_treebank(write("t.conllu", lines))


def test_training_follows_the_treebank_and_is_repeatable(cli, write, tmp_path):
    ranker = tmp_path / "ranker.json"
    for lemma, upos, expected in [("ذَهَب", "NOUN", "*hb_N\n"), ("ذَهَب", "VERB", "*hb_V\n")]:
        treebank = write("t.conllu", [row(1, "ذهب", lemma, upos), ""] * 5)
        assert cli("train-ranker", treebank, "-o", ranker).status == 0
        assert cli("preprocess", "--scheme=L1", "--buckwalter", "--ranker", ranker, stdin="ذهب\n").out == expected
    assert cli("train-ranker", treebank, "-o", tmp_path / "again.json").status == 0
    assert (tmp_path / "again.json").read_bytes() == ranker.read_bytes()
