import pytest

from combiner.model.explanation import read_explanations
from combiner.significance import compare
from nbest.errors import InputError

SYSTEMS = {"A": [["a0", "a1"], ["same"], ["a2"]], "B": ["b0", "same", "b2"], "out": ["a1", "same", "b2"]}
SCORES = {"A": [0.1, 0.2, 0.3, 0.4], "B": [0.5, 0.6, 0.7]}


@pytest.fixture
def score(write):
    def with_scores(explain, systems=SYSTEMS, scores=SCORES):
        nbest = [f"{id} ||| {text} ||| F= 0 ||| 0" for id, texts in enumerate(systems["A"]) for text in texts]
        paths = [write(f"{name}.txt", nbest if name == "A" else texts) for name, texts in systems.items()]
        given = [f"{name}={write(f'{name}.scores', values)}" for name, values in scores.items()]
        return compare(paths, metric="scores", metric_scores=given, explain=explain, resamples=100)

    return with_scores


def test_the_combined_output_takes_its_winners_scores(score, write_explanations):
    found = score(write_explanations(SYSTEMS["out"], "ABB"))
    assert found.result("out").score == pytest.approx((0.2 + 0.6 + 0.7) / 3)
    assert found.result("A").score == pytest.approx((0.1 + 0.3 + 0.4) / 3)
    assert found.focus == "out"


def test_its_own_scores_come_first(score, write_explanations):
    found = score(write_explanations(SYSTEMS["out"], "ABB"), scores={**SCORES, "out": [1, 1, 1]})
    assert found.result("out").score == 1


def test_an_output_that_equals_one_member_is_told_from_it(score, write_explanations):
    systems = {"out": SYSTEMS["B"], "A": SYSTEMS["A"], "B": SYSTEMS["B"]}
    assert score(write_explanations(SYSTEMS["B"], "BBB"), systems).result("out").score == pytest.approx(0.6)


def test_a_fused_segment_has_no_score(score, write_explanations):
    texts = ["a1", "same", "a2 b2"]
    found = score(write_explanations(texts, ["fused"] * 3, rank=None), {**SYSTEMS, "out": texts})
    assert (found.result("out").segments_compared, found.result("out").delta) == (2, pytest.approx(0.1 / 2))
    assert "out (2) can be judged only in the segments where" in " ".join(found.warnings)


def test_without_explanations_the_baselines_score_of_a_text_comes_first_and_then_the_mean(score):
    systems, scores = {**SYSTEMS, "C": ["c0", "same", "b2"]}, {**SCORES, "C": [0, 0, 0.9]}
    assert score(None, systems, scores).result("out").score == pytest.approx((0.2 + 0.3 + 0.8) / 3)


def test_an_output_that_shares_no_text_is_refused(score):
    with pytest.raises(InputError, match=r"no imported scores for out.*--metric scores:out=FILE"):
        score(None, {**SYSTEMS, "out": ["x", "y", "z"]})


def test_the_file_of_another_output_is_refused(score, write_explanations):
    with pytest.raises(InputError, match="none of the listed systems"):
        score(write_explanations(["a0", "same", "b2"], "ABB"))


FIRST = '{"id": 0, "system": "A", "rank": 0, "text": "a"}'


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ('{"id": 1, "sys', "line 2: not a line of valid JSON"),
        ('{"id": 1, "system": "A", "rank": 0}', "line 2: not a valid explanation: missing key 'text'"),
        ('{"id": 1, "system": "\\ud800", "rank": 0, "text": ""}', "line 2"),
        ('{"format_version": 9}', "line 2: this explanation has format_version 9"),
        ("[1]", "line 2: not a valid explanation"),
        (FIRST, "line 2: has id 0 where 1 is due"),
        ("", "explains 1 segments, but the systems have 2"),
    ],
)
def test_a_damaged_file_is_refused_with_its_line(write, second, message):
    with pytest.raises(InputError, match=message):
        read_explanations(write("why.jsonl", [FIRST, second]), 2)
