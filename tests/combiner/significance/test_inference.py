from itertools import permutations, product

import numpy as np
import pytest

from combiner.significance import inference
from combiner.significance.resampling import Resampler, sum_by_document
from features.metrics import make_metric
from nbest.pool.texts import Texts

MEAN, BLEU, PAIR = make_metric("scores"), make_metric("bleu"), [(0, 1)]


def resampler(*systems, resamples=20_000, seed=1):
    """Each system is segment scores, (segments,) or (runs, segments)."""
    runs = [np.atleast_2d(np.array(scores, float)) for scores in systems]
    return Resampler(MEAN, [np.stack([own, np.ones_like(own)], axis=-1) for own in runs], resamples, seed, 1)


def bleu_statistics(texts, reference):
    return BLEU.statistics(Texts.of(texts), np.arange(len(texts) + 1), [reference]).astype(float)


def test_randomization_approaches_the_exact_permutation_test(sample):
    first, second = (bleu_statistics(sample.output(errors), sample.reference)[:9] for errors in (0.4, 0.2))

    def gap(swaps):
        mask = np.array(swaps, bool)[:, None]
        return abs(BLEU.score(np.where(mask, second, first).sum(0)) - BLEU.score(np.where(mask, first, second).sum(0)))

    exact = np.mean([gap(swaps) >= gap([0] * 9) for swaps in product((0, 1), repeat=9)])
    assert 0.02 < exact < 0.9
    found = Resampler(BLEU, [first[None], second[None]], 20_000, 1, 1).randomization(PAIR)
    assert found[0] == pytest.approx(exact, abs=0.012)


def test_stratified_test_approaches_the_enumeration_of_its_shuffles():
    first, second = np.array([[1, 4, 2], [0, 3, 6]]), np.array([[3, 5, 2], [5, 2, 7]])
    shuffles = list(product(permutations(range(2)), product((1, -1), repeat=2)))
    by_segment = [
        [np.dot(signs, second[list(order), segment] - first[:, segment]) for order, signs in shuffles]
        for segment in range(3)
    ]
    exact = np.mean([abs(sum(parts)) >= second.sum() - first.sum() for parts in product(*by_segment)])
    assert resampler(first, second).stratified_randomization(PAIR)[0] == pytest.approx(exact, abs=0.012)


def test_repeating_a_run_adds_no_evidence():
    first, second = np.random.default_rng(0).normal([[0], [0.3]], 1, (2, 40))
    once = inference.randomization_test(resampler(first, second), PAIR)
    thrice = inference.randomization_test(resampler([first] * 3, [second] * 3), PAIR)
    assert thrice.p_stratified[0] < once.p_values[0] / 2
    assert thrice.p_values[0] == once.p_values[0]


@pytest.mark.parametrize("scale", [1, 1001, 1_000_003])
def test_resampled_scores_equal_plain_sums_at_any_size_of_count(sample, scale):
    statistics = bleu_statistics(sample.output(0.2), sample.reference) * scale
    draws = sample.random.integers(60, size=(20, 60))
    found = Resampler(BLEU, [statistics[None]], 20, 1, 1).scores_of(draws)
    assert found[:, 0].tolist() == [BLEU.score(statistics[row].sum(axis=0)) for row in draws]


@pytest.mark.parametrize("test", [inference.randomization_test, inference.bootstrap_test])
def test_equally_good_systems_are_called_different_about_five_percent_of_the_time(sample, test):
    variants = np.stack([bleu_statistics(sample.output(0.25), sample.reference) for _ in range(20)])
    p_values = [
        test(Resampler(BLEU, list(variants[picks, np.arange(60)]), 199, seed, 1), PAIR).p_values[0]
        for seed, picks in enumerate(sample.random.integers(20, size=(1500, 2, 1, 60)))
    ]
    assert 0.035 <= np.mean(np.array(p_values) <= 0.05) <= 0.065


def test_the_detectable_difference_is_found_four_times_in_five():
    random = np.random.default_rng(3)
    pilot = resampler(random.normal(size=2000), resamples=2000).bootstrap()
    detectable = inference.detectable_difference(pilot) * (2000 / 100) ** 0.5
    found = [
        resampler(np.zeros(100), random.normal(detectable, 1, 100), resamples=399, seed=seed).randomization(PAIR)[0]
        for seed in range(400)
    ]
    assert np.mean(np.array(found) <= 0.05) == pytest.approx(0.8, abs=0.07)


def test_ties_survive_rounding():
    first = np.random.default_rng(0).random(50)
    second = first + np.eye(50)[3] * 0.1
    assert resampler(first, second, resamples=500).randomization(PAIR)[0] == 1


def test_documents_are_summed_wherever_their_segments_lie():
    statistics = np.arange(8.0).reshape(2, 4, 1)
    assert sum_by_document(statistics, np.array([0, 1, 0, 1]))[..., 0].tolist() == [[2, 4], [10, 12]]


def test_holm_steps_down_and_never_reorders():
    assert inference.holm(np.array([0.04, 0.01, 0.03, 0.6, 0.005])) == pytest.approx([0.09, 0.04, 0.09, 0.6, 0.025])
    assert inference.holm(np.array([0.7, 0.8])).tolist() == [1, 1]


def test_a_tie_for_best_is_divided():
    assert inference.best_shares(np.array([[1.0, 1, 0], [0, 1, 2]])).tolist() == [0.25, 0.25, 0.5]


def test_no_cluster_holds_two_systems_that_differ():
    scores = {"A": 9, "B": 8, "C": 7, "D": 3}
    assert inference.clusters(list(scores), lambda a, b: scores[a] - scores[b] > 1) == [["A", "B"], ["B", "C"], ["D"]]
