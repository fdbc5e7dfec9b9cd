import numpy as np
import pytest

from nbest.errors import InputError
from nbest.loading import Inputs, ReadOptions, load_corpus


def test_scores_are_attached_before_sorting_and_filtering(write):
    system = write("A.log", ["H-1\t-1\tc", "H-1\t-2\tc", "H-1\t-3\td", "H-1\t-4\te", "H-0\t-1\ta"])
    scores = write("qe", "1\r\n2\r\n3\r\n4\r\n5\r\n\r\n")
    pool = load_corpus(Inputs.of([system], scores=[f"qe={scores}"]), ReadOptions.of(top_k=3)).pool
    assert (list(pool.texts), pool.scores["qe"].tolist()) == (["a", "c", "d"], [5, 1, 3])


def test_padding_has_rows_and_rows_may_have_columns(write):
    scores = {"p": write("scores", ["1\t10", "0 0", "2 20", "3 3e1"])}
    pool = load_corpus(Inputs.of([write("A", ["a", "", "b", "c"])], scores=scores), ReadOptions.of(nbest_size=2)).pool
    assert {name: values.tolist() for name, values in pool.scores.items()} == {"p.0": [1, 2, 3], "p.1": [10, 20, 30]}


def test_what_comet_score_prints(write):
    printed = ["Predicting", "h.txt\tSegment 0\tscore: 0.81", "h.txt\tSegment 1\tscore: 0.5", "h.txt\tscore: 0.655"]
    assert load_corpus(Inputs.of({"A": ["a", "b"]}, scores={"qe": write("qe", printed)})).pool.scores[
        "qe"
    ].tolist() == [0.81, 0.5]


def test_metric_scores_are_never_a_feature():
    corpus = load_corpus(Inputs.of({"A": ["a", "b"], "B": ["c", "d"]}, metric_scores={"B": [0.5, 0.25]}))
    np.testing.assert_equal(corpus.metric_scores["scores"], [np.nan, 0.5, np.nan, 0.25])
    assert not corpus.pool.scores


@pytest.mark.parametrize("rows", [[1, 2], [1, 2, 0]])
def test_a_dropped_blank_line_may_have_a_row(rows):
    corpus = load_corpus(Inputs.of({"A": ["a", "b", ""]}, references=[["x", "y"]], scores={"qe": rows}))
    assert corpus.pool.scores["qe"].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1\n", "has 1 row, but system A has 2 candidate lines"),
        ("1\n2\n3\n", "has 3 rows"),
        ("", "has 0 rows"),
        ("score\n1\n2\n", "line 1: expected numbers"),
        ("0,5 1\n0,7 2\n", "decimal point"),
        ("1\n1_0\n", "line 2: expected numbers"),
        ("1 2\n3\n", "line 2: has 1 number, but the first row has 2"),
    ],
)
def test_bad_files(write, content, message):
    with pytest.raises(InputError, match=message):
        load_corpus(Inputs.of({"A": ["a", "b"]}, scores={"qe": write("qe", content)}))


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ({"qe:A": [1]}, "but not for B. Give --scores qe:B=FILE"),
        ({"qe": [1]}, "which system"),
        ({"qe:C": [1]}, "'C', which is not given"),
        ({"qe:A": [1], "qe:B": [[1, 2]]}, "same columns"),
        ({"qe:A": ["x"], "qe:B": [1]}, "not numbers"),
        (["qe"], "FEATURE=PATH"),
    ],
)
def test_bad_arguments(scores, message):
    with pytest.raises(InputError, match=message):
        load_corpus(Inputs.of({"A": ["a"], "B": ["b"]}, scores=scores))


def test_portage_blocks_equal_their_conversion(data):
    folder = data / "nbest/portage-fr-en"
    options = ReadOptions.of(nbest_size=100, encoding="latin-1", duplicates="keep")
    scores = {"F": folder / "blocks-of-100.scores.gz"}
    blocks = load_corpus(Inputs.of([folder / "blocks-of-100.gz"], scores=scores), options).pool
    converted = load_corpus(Inputs.of([folder / "nbest.gz"]), options).pool
    assert [text.strip() for text in blocks.texts] == list(converted.texts)
    for name, values in blocks.scores.items():
        np.testing.assert_allclose(values, converted.columns["nbest", name])
