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


@pytest.fixture
def rated(write, write_explanations, tmp_path, monkeypatch):
    """Three rated systems. The combination takes two segments from each, and so has 0 + 1 + 2 + 3 + 4 + 5 errors."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ratings").mkdir()
    winners = "AABBCC"
    for name in "ABC":
        write(f"{name}.txt", [f"{name} {n}" for n in range(6)])
        write(f"ratings/{name}.txt", [n if winner == name else 9 for n, winner in enumerate(winners)])
    texts = [f"{name} {n}" for n, name in enumerate(winners)]
    write("out.txt", texts)
    write_explanations(texts, winners)
    return {"metric": "MQM=ratings", "lower_is_better": "MQM", "resamples": 100}


@pytest.mark.parametrize(("listed", "options"), [("ABC", {"compare": "out"}), ("A", {"explain": "why.jsonl"})])
def test_systems_that_are_not_tested_lend_their_ratings(rated, caplog, listed, options):
    found = compare([f"{name}.txt" for name in (*listed, "out")], **rated, **options)
    assert [system.name for system in found.systems] == ["A", "out"] and found.method.family_size == 1
    assert (found.result("out").score, found.result("out").segments_scored) == (15 / 6, None)
    assert found.result("out").delta == pytest.approx((15 - 37) / 6)
    assert [record.message for record in caplog.records if record.levelname == "WARNING"] == found.warnings


def test_without_any_lender_the_finding_says_why_and_names_the_flag(rated):
    found = compare(["A.txt", "out.txt"], **rated)
    assert "differs from the baseline A in 4 segments, but none of them has a score" in found.metrics["MQM"].finding
    assert "name it with --compare" in " ".join(found.warnings)


def test_a_damaged_file_of_an_unlisted_system_is_reported(rated, write, caplog):
    write("ratings/C.txt", [1, 2])
    assert compare(["A.txt", "out.txt"], **rated, explain="why.jsonl").result("out").segments_scored == 2
    assert "the MQM scores of the unlisted systems (B, C) could not be read" in caplog.text


FIRST = '{"id": 0, "system": "A", "rank": 0, "text": "a"}'


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ('{"id": 1, "sys', "line 2: not a line of valid JSON"),
        ('{"id": 1, "system": "A", "rank": 0}', "line 2: not a valid explanation: missing key 'text'"),
        ('{"id": 1, "system": "\\ud800", "rank": 0, "text": ""}', "line 2"),
        ('{"format_version": 9}', "line 2: this explanation has format_version 9"),
        ("[1]", "line 2: not a valid explanation"),
        (FIRST, "line 2: has id 0, but id 1 should come next"),
        ("", "explains 1 segments, but the systems have 2"),
    ],
)
def test_a_damaged_file_is_refused_with_its_line(write, second, message):
    with pytest.raises(InputError, match=message):
        read_explanations(write("why.jsonl", [FIRST, second]), 2)
