import random

import numpy as np
import pytest

from nbest.compute.arrays import offsets_of
from nbest.loading import Inputs, load_corpus
from nbest.pool.copies import first_copies
from nbest.pool.texts import Texts

LIST = ["0 ||| play@@ ing ||| F0= -1 ||| -1", "0 ||| pl@@ aying ||| F0= -3 ||| -3", "0 ||| singing ||| F0= -2 ||| -2"]


@pytest.mark.parametrize(("rule", "totals"), [("best", [-1, -2]), ("sum", [-0.873, -2]), ("keep", [-1, -3, -2])])
def test_rules_apply_after_merging_subwords(read, columns, rule, totals):
    pool = read(LIST, postprocess=["bpe"], duplicates=rule)
    assert (pool.texts[0], pool.texts[-1]) == ("playing", "singing")
    assert columns(pool)["total"] == columns(pool)["F0"] == pytest.approx(totals, abs=1e-3)


@pytest.mark.parametrize(("rule", "total"), [("best", -1), ("sum", np.logaddexp(-1, -3))])
def test_the_best_finite_copy_takes_the_place_of_the_first(read, lists, columns, rule, total):
    lines = ["a ||| LM= 1 ||| -3", "b ||| LM= 2 ||| -2", "a ||| LM= nan ||| 0", "a ||| LM= 4 ||| -1"]
    pool = read([f"0 ||| {line}" for line in lines] + ["1 ||| a ||| LM= 5 ||| -9"], duplicates=rule)
    assert lists(pool) == [["a", "b"], ["a"]]
    assert columns(pool) == {"LM": [4, 2, 5], "total": pytest.approx([total, -2, -9])}


def test_agreement_between_systems_is_kept(lists):
    assert lists(load_corpus(Inputs.of({"A": [["x", "x", "y"]], "B": ["x"]})).pool) == [["x", "y", "x"]]


def test_first_copies_equals_a_plain_search():
    rng = random.Random(0)
    groups = [["".join(rng.choices("aé", k=rng.randrange(5))) for _ in range(rng.randrange(40))] for _ in range(50)]
    offsets = offsets_of([len(group) for group in groups])
    expected = [start + group.index(text) for start, group in zip(offsets, groups, strict=False) for text in group]
    assert first_copies(Texts.of(text for group in groups for text in group), offsets).tolist() == expected
