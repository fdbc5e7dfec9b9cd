from dataclasses import replace

import numpy as np

from nbest.pool.pool import Pool, SystemList
from nbest.pool.texts import Texts


def make_pool():
    columns = {"lm": np.array([1.0, 2, 3]), "w_x": np.array([0, 5.0, 6]), "w_y": np.array([np.inf, 0, 0])}
    deep = SystemList(Texts.of(["b0", "b1", "b2"]), np.array([0, 2, 3]), columns, frozenset({"w_x", "w_y"}))
    return Pool.merge({"B": deep, "A": SystemList.of(["a0", "a1"])})


def test_rows_are_ordered_by_segment_system_and_rank():
    pool = make_pool()
    assert list(pool.texts) == ["a0", "b0", "b1", "a1", "b2"]
    assert (pool.system.tolist(), pool.rank.tolist()) == ([0, 1, 1, 0, 1], [0, 0, 1, 0, 0])
    assert pool.firsts.tolist() == [[0, 1], [3, 4]]
    assert pool.columns["B", "lm"].tolist() == [0, 1, 2, 0, 3]
    assert pool.columns["B", "w_x"].tolist() == [0, 0, 5, 0, 6]


def test_sparse_columns_follow_their_segments():
    pool = make_pool()
    assert pool.finite.tolist() == [True, False, True, True, True]
    assert pool.frequent_sparse(5) == [("B", "w_x"), ("B", "w_y")]
    taken = pool.take_segments(np.array([1, 1]))
    assert taken.columns["B", "w_x"].tolist() == [0, 6, 0, 6]
    assert taken.frequent_sparse(5) == [("B", "w_x")]


def test_a_score_that_a_system_lacks_is_missing_and_not_zero():
    scored = replace(SystemList.of([["b0", "b1"], "b2"]), scores={"qe": np.array([1.0, 2, 3])})
    pool = Pool.merge({"B": scored, "A": SystemList.of(["a0", "a1"])})
    np.testing.assert_equal(pool.scores["qe"], [np.nan, 1, 2, np.nan, 3])


def test_a_text_is_blank_whatever_white_space_it_has():
    spaces = [chr(point) for point in range(0x10000) if chr(point).isspace()]
    texts = ["", *spaces, *(space + "a" for space in spaces), "—", "あ", "я", "\0", ""]
    assert Texts.of(texts).blank.tolist() == [not text.strip() for text in texts]
    assert Texts.of(["", ""]).blank.all()
