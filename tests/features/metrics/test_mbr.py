import json
import random
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import corpus_chrf
from sacrebleu.metrics import BLEU, CHRF

from features.metrics import mbr
from features.metrics.base import MetricSettings
from nbest.compute.arrays import best_rows, offsets_of
from nbest.pool.pool import Pool, SystemList

PLAIN = {"chrf": CHRF(), "bleu": BLEU(effective_order=True)}
TEXTS = st.lists(st.sampled_from(["a", "b", "ab", "é.", "A", "字"]), max_size=7).map(" ".join)


def utilities(lists, utility, *settings, jobs=1):
    return mbr.expected_utility(Pool.merge({"A": SystemList.of(lists)}), utility, *settings, jobs=jobs)


def plain_loop(lists, metric):
    return [np.mean([metric.sentence_score(a, [b]).score for b in samples]) for samples in lists for a in samples]


@pytest.mark.parametrize("utility", PLAIN)
@given(st.lists(st.lists(TEXTS, min_size=1, max_size=6), min_size=1, max_size=3))
def test_equals_a_sacrebleu_loop(utility, lists):
    assert utilities(lists, utility) == pytest.approx(plain_loop(lists, PLAIN[utility]), abs=1e-8)


@pytest.mark.parametrize("utility", PLAIN)
def test_many_samples_with_repeats_span_tiles(utility):
    rng = random.Random(0)
    samples = [" ".join(rng.choices("abcde", k=rng.randint(1, 9))) for _ in range(1100)]
    assert 2 * mbr._TILE_REFERENCES < len(set(samples)) < len(samples)
    found = utilities([["x"], samples], utility)[1:]
    for row in (0, 500, 1099):
        scores = [PLAIN[utility].sentence_score(samples[row], [other]).score for other in samples]
        assert found[row] == pytest.approx(np.mean(scores), abs=1e-8)


@pytest.mark.parametrize("utility", PLAIN)
def test_long_texts_do_not_overflow_a_byte(utility):
    words = [f"w{number}" for number in range(700)]
    lists = [[" ".join(words), " ".join(words[50:]), " ".join(words[::-1])]]
    assert utilities(lists, utility) == pytest.approx(plain_loop(lists, PLAIN[utility]), abs=1e-8)


def test_a_failed_output_casts_no_vote():
    pool = Pool.merge({"A": SystemList.of([["x", "x", "y"], ["x", "y"]])})
    succeeded = np.array([False, False, True, False, False])
    assert mbr.expected_utility(replace(pool, succeeded=succeeded)).tolist() == [0, 0, 100, 50, 50]


def test_memory_does_not_grow_with_the_square():
    lists = [[f"n{number}" for number in range(4000)]]
    utilities([["warm"]], "chrf")
    tracemalloc.start()
    utilities(lists, "chrf")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000**2 / 2


def test_settings_apply_and_threads_change_nothing():
    lists = [["猫坐在垫子上 A", "猫坐在地上 a", "狗"]] * 3000
    found = utilities(lists, "bleu", MetricSettings("zh", True), jobs=2)
    assert found[:3] == pytest.approx(plain_loop(lists[:1], BLEU(True, tokenize="zh", effective_order=True)))
    assert (found.reshape(-1, 3) == found[:3]).all()


def test_real_samples(data):
    folder, lists = data / "samples/davinci-de-en", [[] for _ in range(1000)]
    for record in map(json.loads, (folder / "samples.jsonl").read_bytes().splitlines()):
        lists[record["id"]].append(record["text"])
    rows = best_rows(utilities(lists, "chrf"), offsets_of(list(map(len, lists))))
    texts, references = [text for samples in lists for text in samples], (folder / "ref.txt").read_text().splitlines()
    assert round(corpus_chrf([texts[row] for row in rows], [references]).score, 2) == 58.73
