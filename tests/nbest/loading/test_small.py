import random

import pytest

from nbest.loading import Inputs, ReadOptions, load_corpus
from nbest.loading.small import small_corpus


def described(corpus):
    pool = corpus.pool
    arrays = [(values.dtype, values.tolist()) for values in (pool.offsets, pool.system, pool.rank)]
    rest = {key: value for key, value in vars(corpus).items() if key != "pool"}
    return pool.systems, list(pool.texts), arrays, dict(pool.columns), dict(pool.scores), rest


@pytest.mark.parametrize("seed", range(20))
def test_the_short_way_gives_what_the_streams_give(monkeypatch, told, caplog, seed):
    rng, texts = random.Random(seed), ["a@@ b", "ab", "", " ", "x\ny", "z\n", "é"]
    size = rng.randint(1, 8)
    systems = {name: [rng.choice([rng.choice(texts), rng.choices(texts, k=3)]) for _ in range(size)] for name in "CAB"}
    inputs = Inputs.of(systems, sources={rng.choice(["", "A"]): rng.choices(texts, k=size)})
    options = ReadOptions.of(
        top_k=rng.choice([None, 2]),
        duplicates=rng.choice(["best", "sum", "keep"]),
        postprocess=rng.choice([[], ["bpe"], ["B=bpe"]]),
    )
    rename = rng.choice([None, lambda names: [name.lower() for name in names]])
    short, messages = described(small_corpus(inputs, options, rename)), told()
    caplog.clear()
    monkeypatch.setattr("nbest.loading.small.MOST_SEGMENTS", 0)
    assert (short, messages) == (described(load_corpus(inputs, options, rename=rename)), told())
