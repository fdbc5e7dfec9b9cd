from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nbest.compute.arrays import offsets_of
from nbest.tokens.ngrams import list_items
from nbest.tokens.tokenizer import Tokens

SEGMENTS = st.lists(st.lists(st.lists(st.integers(0, 2), max_size=9), min_size=1, max_size=4), min_size=1, max_size=3)


def plain_items(text, orders):
    counts = Counter(tuple(text[i : i + n]) for n in range(1, orders + 1) for i in range(len(text) - n + 1))
    return {(ngram, k) for ngram, count in counts.items() for k in range(count)}


@given(SEGMENTS, st.integers(1, 5))
def test_items_equal_a_plain_listing(segments, orders):
    texts = [text for segment in segments for text in segment]
    items = list_items(Tokens.of(texts), offsets_of([len(segment) for segment in segments]), orders)
    spelled = [
        (tuple(items.tokens.ids[end - order : end + 1].tolist()), k)
        for end, order, k in zip(items.position, items.order, items.occurrence, strict=True)
    ]
    for number, segment in enumerate(segments):
        of_segment = spelled[items.offsets[number] : items.offsets[number + 1]]
        assert sorted(of_segment) == sorted(set().union(*(plain_items(text, orders) for text in segment)))
    votes = items.vote(np.arange(len(texts)), np.ones(len(texts)), len(texts))
    for column, text in zip(votes.T, texts, strict=True):
        assert sorted(spelled[row] for row in np.flatnonzero(column == 1)) == sorted(plain_items(text, orders))
    values = np.arange(2.0 * len(items)).reshape(-1, 2)
    np.testing.assert_allclose(items.total(values), votes.T @ values)


def test_the_table_grows_for_a_large_segment():
    texts = [[0, 1], list(range(9000)) * 2, [1, 0]]
    items = list_items(Tokens.of(texts), np.arange(4), 4)
    assert np.diff(items.offsets).tolist() == [len(plain_items(text, 4)) for text in texts]
