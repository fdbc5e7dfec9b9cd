import pytest
import sacrebleu

from combiner.oracle import find_oracle

REFERENCE = ["the cat sat on the mat", "a dog barked at night", "good morning", "it rains a lot here"]
SYSTEMS = {
    "A": ["the cat sat on the mat", "a dog shouted by day", "good morning", "it pours"],
    "B": ["a cat is on a mat", "a dog barked at dusk", "good morning", "it rains a lot there"],
}


@pytest.mark.parametrize("metric", ["bleu", "chrf", "ter"])
def test_each_segment_takes_its_best_candidate(metric):
    found = find_oracle(SYSTEMS, [REFERENCE], metric=metric)
    assert found.texts == [SYSTEMS["A"][0], *SYSTEMS["B"][1:]]
    assert found.score == pytest.approx(getattr(sacrebleu, f"corpus_{metric}")(found.texts, [REFERENCE]).score)
    assert (found.shares, found.sole_shares) == ({"A": 0.375, "B": 0.625}, {"A": 0.25, "B": 0.5})


def test_the_whole_list_is_searched_but_the_system_is_scored_by_its_first():
    found = find_oracle({"A": [["x y z w", "a b c d"]]}, [["a b c d"]])
    assert (found.score, found.system_scores) == (pytest.approx(100), {"A": 0})


def test_imported_scores_need_no_reference(cli, write, tmp_path):
    systems = [write(f"{name}.txt", texts) for name, texts in SYSTEMS.items()]
    scores = {"A": [0.9, 0.1, 0.5, 0.8], "B": [0.2, 0.6, 0.5, 0.3]}
    flags = [f"--metric-scores={name}={write(f'{name}.scores', values)}" for name, values in scores.items()]
    outcome = cli("oracle", *systems, "--metric", "scores", *flags, "-o", tmp_path / "best.txt")
    assert "Oracle Score: 0.7000 (+0.1250 against the best system, A)" in outcome.out
    assert (tmp_path / "best.txt").read_text().splitlines() == [SYSTEMS[name][i] for i, name in enumerate("ABAA")]


def test_standard_output_can_hold_the_translation_alone(cli, write):
    outcome = cli("oracle", write("A.txt", SYSTEMS["A"]), "--ref", write("ref", REFERENCE), "-o", "-")
    assert outcome.out.splitlines() == SYSTEMS["A"] and "Oracle BLEU" in outcome.err


def test_an_input_is_never_overwritten(cli, write):
    system = write("A.txt", SYSTEMS["A"])
    outcome = cli("oracle", f"mine={system}", "--ref", write("ref", REFERENCE), "-o", system)
    assert outcome.status == 2 and "would be overwritten" in outcome.err
