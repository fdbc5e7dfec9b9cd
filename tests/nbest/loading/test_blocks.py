import numpy as np

from nbest.loading import Inputs, ReadOptions, load_corpus
from nbest.loading.blocks import BlockReader
from nbest.loading.listings import open_listings


def test_positions_follow_the_file_and_stay_out_of_the_scores(write):
    shuffled = write("A", ["2 ||| c ||| F= 1 ||| 1", "0 ||| a ||| F= 1 ||| 1", "0 ||| b ||| F= 1 ||| 0"])
    options = ReadOptions.of(allow_missing=True)
    opened = open_listings(Inputs.of({"A": shuffled, "B": ["x", "y", "z"]}), options, 1)
    (corpus,) = BlockReader(opened, options, numbered=True).blocks(100)
    assert list(corpus.pool.texts) == ["a", "b", "x", "", "y", "c", "z"]
    assert corpus.positions.tolist() == [1, 2, 0, -1, 1, 0, 2]
    assert not corpus.pool.scores


def test_a_metric_and_a_feature_may_share_a_name():
    inputs = Inputs.of({"A": [["a", "a", "b"]], "B": ["c"]}, scores={"scores": {"A": [1, 2, 3], "B": [4]}})
    rated = Inputs.of(inputs.systems, metric_scores={"A": [7, 8, 9]})
    inputs.scores.extend(rated.scores)
    corpus = load_corpus(inputs)
    np.testing.assert_equal(dict(corpus.pool.scores), {"scores": np.array([1, 3, 4])})
    np.testing.assert_equal(corpus.metric_scores, {"scores": np.array([7, 9, np.nan])})
