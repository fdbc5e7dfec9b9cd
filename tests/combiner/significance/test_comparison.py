import json
import pickle
import shlex
import sys

import numpy as np
import pytest
import sacrebleu

from combiner.significance import Comparison, compare
from nbest.errors import InputError
from nbest.files.schema import read_json


def results(outcome, metric="bleu"):
    assert outcome.status == 0, outcome.err
    return {system["name"]: system["metrics"][metric] for system in json.loads(outcome.out)["systems"]}


def test_json_has_scores_differences_and_corrected_p_values(cli, files, sample):
    outcome = cli("significance", *files, "--format", "json")
    found = results(outcome)
    expected = sacrebleu.corpus_bleu(files[1].read_text().splitlines(), [sample.reference]).score
    assert found["B"]["score"] == pytest.approx(expected)
    assert found["B"]["delta"] == pytest.approx(expected - found["A"]["score"])
    assert 0 < found["B"]["delta_ci"][0] < found["B"]["delta"] < found["B"]["delta_ci"][1]
    assert found["B"]["ci"][0] < expected < found["B"]["ci"][1]
    assert (found["B"]["p_value"], found["B"]["p_adjusted"], found["B"]["best_share"]) == (1 / 10001, 2 / 10001, 1)
    assert not found["C"]["significant"] and found["A"]["p_value"] is None
    assert "the baseline is A, which is listed first" in outcome.err and "B" not in outcome.err


def test_two_systems_get_three_lines_of_notes_and_no_notice(cli, files):
    outcome = cli("significance", *files[:2], *files[3:])
    table, finding, notes = outcome.out.split("\n\n")
    assert (len(table.splitlines()), len(notes.splitlines()), outcome.err) == (4, 3, "")
    assert finding.startswith("B is significantly better") and "*: significant" in notes and "seed 12345" in notes


def test_only_another_system_is_offered_as_a_harder_baseline(cli, files, sample, write, write_explanations):
    best = write("best.txt", sample.reference)
    why = write_explanations(sample.reference, "B" * 60)
    outcome = cli("significance", *files[:3], best, *files[3:], "--explain", why, "--resamples", 200)
    assert "for a harder test of best, give --baseline B" in outcome.err


def test_holm_corrects_only_for_the_comparisons_that_are_asked_for(cli, files):
    everything = results(cli("significance", *files, "--format", "json"))
    asked = results(cli("significance", *files, "--compare", "B", "--format", "json"))
    assert list(asked) == ["A", "B"] and asked["B"]["delta"] == everything["B"]["delta"]
    assert asked["B"]["p_adjusted"] == asked["B"]["p_value"] == everything["B"]["p_adjusted"] / 2


def test_a_stored_report_is_reproduced(fixtures):
    folder = fixtures / "significance"
    stored = read_json(folder / "comparison.json", Comparison, "comparison")
    assert stored.render("markdown") == (folder / "comparison.md").read_text(encoding="utf-8")
    assert "All pairs" in stored.render("html")
    again = compare([folder / "A.txt", folder / "B.txt", folder / "C.txt"], [folder / "ref.txt"], all_pairs=True)
    for name in "BC":
        assert again.result(name).delta == pytest.approx(stored.result(name).delta)
        assert again.result(name).p_value == pytest.approx(stored.result(name).p_value, abs=0.02)


@pytest.mark.parametrize("test", ["ar", "bootstrap"])
def test_identical_systems_get_p_one(sample, test):
    same = sample.output(0.2)
    found = compare({"A": same, "B": same}, [sample.reference], test=test, metric=["bleu", "chrf"])
    for metric in ("bleu", "chrf"):
        result = found.result("B", metric)
        assert (result.p_value, result.segments_differing, result.best_share, result.detectable) == (1, 0, 0.5, None)
    assert "same text" in found.metrics["bleu"].finding


@pytest.mark.parametrize("test", ["ar", "bootstrap"])
def test_one_segment_is_no_evidence(test):
    found = compare({"A": ["a b c d"], "B": ["a b c x"]}, [["a b c d"]], test=test)
    assert found.result("B").p_value == 1


def test_one_system_gets_its_interval(sample):
    assert "no other system" in str(compare({"A": sample.output(0.2)}, [sample.reference]))


def test_results_depend_on_the_seed_but_not_on_jobs_or_order(sample):
    systems = {name: sample.output(0.3) for name in ("A#1", "A#2", "B#1", "B#2", "C#1", "C#2")}

    def figures(systems, **options):
        found = compare(systems, [sample.reference], baseline="B", all_pairs=True, resamples=5000, **options)
        return [found.result(name) for name in "ABC"], found.metrics

    assert figures(systems, jobs=1) == figures(dict(reversed(systems.items())), jobs=3)
    assert figures(systems) != figures(systems, seed=1)


def test_an_unclear_result_is_not_called_equal(sample):
    finding = compare({"A": sample.output(0.3), "B": sample.output(0.3)}, [sample.reference]).metrics["bleu"].finding
    assert finding.startswith("This test set cannot tell whether B is better or worse than the baseline A")


def test_lower_ter_is_better(sample):
    found = compare({"A": sample.output(0.4), "B": sample.output(0.1)}, [sample.reference], metric="ter")
    assert found.result("B").delta < 0 and found.result("B").best_share == 1
    assert found.metrics["ter"].ranking == ["B", "A"]
    assert "significantly better" in found.metrics["ter"].finding


def test_all_pairs_widens_the_family_and_forms_clusters(cli, files):
    outcome = cli("significance", *files, "--all-pairs", "--format", "json")
    summary = json.loads(outcome.out)["metrics"]["bleu"]
    assert results(outcome)["B"]["p_adjusted"] == pytest.approx(3 / 10001)
    assert [sorted(cluster) for cluster in summary["clusters"]] == [["B"], ["A", "C"]]
    assert len(summary["pairs"]) == 3 and all(pair["delta"] > 0 for pair in summary["pairs"])
    assert "the 3 comparisons between all pairs" in " ".join(cli("significance", *files, "--all-pairs").out.split())


def test_a_gain_in_three_documents_is_not_sixty_pieces_of_evidence(cli, files, write):
    docs = write("docs.txt", [f"doc{segment // 20}" for segment in range(60)])
    outcome = cli("significance", *files, "--docs", docs, "--format", "json")
    assert results(outcome)["B"]["p_value"] == pytest.approx(2 / 2**3, abs=0.02)
    assert "only 3 documents" in outcome.err
    assert "use randomization" in cli("significance", *files, "--docs", docs, "--test", "bootstrap").err


def test_five_documents_cannot_reach_five_percent_and_the_headline_says_so(sample):
    systems, docs = {"A": sample.output(0.3), "B": sample.output(0.1)}, [f"doc{line // 12}" for line in range(60)]
    for seed in range(5):
        found = compare(systems, [sample.reference], docs=docs, resamples=60, seed=seed)
        assert found.result("B").p_value >= 0.0625
    assert "5 documents no difference can be significant" in found.metrics["bleu"].finding
    assert "smallest possible p-value is 0.0625" in found.metrics["bleu"].finding


def test_an_interval_that_leaves_out_zero_without_a_star_is_explained(sample):
    base = sample.output(0.4)
    found = compare({"A": base, "B": [*sample.reference[:5], *base[5:]]}, [sample.reference], resamples=1000)
    assert found.result("B").delta_ci[0] > 0
    assert "only 5 segments, so no p-value can be below 0.0625" in found.metrics["bleu"].finding


def test_too_few_resamples_for_the_correction_draw_a_warning(cli, files):
    assert "--resamples 80 or more" in cli("significance", *files, "--resamples", 30).err


def test_runs_give_the_mean_and_both_spreads(sample):
    runs = {f"{name}#{run}": sample.output(errors) for name, errors in (("A", 0.3), ("B", 0.2)) for run in (1, 2, 3)}
    found = compare(runs, [sample.reference], resamples=2000)
    alone = [compare({"B": runs[f"B#{run}"]}, [sample.reference], resamples=2000).result("B") for run in (1, 2, 3)]
    assert found.result("B").score == pytest.approx(np.mean([run.score for run in alone]))
    assert found.result("B").s_opt == pytest.approx(np.std([run.score for run in alone], ddof=1))
    assert found.result("B").s_sel == pytest.approx(np.mean([run.s_sel for run in alone]))
    assert found.result("B").p_stratified < 0.01 and alone[0].s_opt is None
    assert "s_opt" in str(found)


def test_three_runs_against_one_are_sent_to_the_bootstrap(sample):
    systems = {"base": sample.output(0.3), **{f"B#{run}": sample.output(0.1) for run in (1, 2, 3)}}
    with pytest.raises(InputError, match=r"B has 3 runs and base has 1.*--test bootstrap"):
        compare(systems, [sample.reference])
    found = compare(systems, [sample.reference], test="bootstrap")
    assert found.result("B").significant and "n/a" in str(found)


def test_an_nbest_list_is_judged_by_its_first_candidates(cli, write):
    nbest = write("A.nbest", ["0 ||| a b c d ||| F= -2 ||| -2", "0 ||| x y ||| F= -1 ||| -1"])
    found = results(cli("significance", nbest, "--ref", write("ref", ["a b c d"]), "--format", "json"))
    assert found["A"]["score"] == pytest.approx(100)


def test_a_comparison_can_go_to_another_process(sample):
    found = compare({"A": sample.output(0.3), "B": sample.output(0.1)}, [sample.reference], resamples=100)
    assert pickle.loads(pickle.dumps(found)).render("html") == found.render("html")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--baseline", "Z"], "unknown baseline 'Z'. Choose from: A, B, C"),
        (["--compare", "Z"], "unknown system for --compare 'Z'. Choose from: A, B, C"),
        (["--compare", "A"], "--compare names the baseline"),
        (["--test", "t"], "unknown test"),
        (["--format", "pdf"], "unknown format"),
        (["--metric", "meteor"], "unknown metric"),
        (["--metric", "scores"], "--metric scores=PATH"),
        (["--resamples", "0"], "resamples is 0"),
        (["--sacrebleu-compatible", "--seed", "0"], "seed 0"),
        (["--sacrebleu-compatible", "--docs", "ref.txt"], "cannot resample documents"),
        (["--sacrebleu-compatible", "R#1=A.txt", "R#2=B.txt"], "no test for several runs"),
        (["A#1=B.txt"], "both as a system and as numbered runs"),
        (["-o", "ref.txt"], "would be overwritten"),
        (["--explain", "x.txt", "-o", "x.txt"], "would be overwritten"),
        (["x.txt"], "x.txt"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(cli, files, write, monkeypatch, tmp_path, flags, message):
    monkeypatch.chdir(write("x.txt", ["short"]).parent)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    outcome = cli("significance", *files, "-o", "report.txt", *flags)
    assert outcome.status == 2 and message in outcome.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_missing_reference_names_the_flag(cli, files):
    outcome = cli("significance", *files[:3])
    assert outcome.status == 2 and "--ref" in outcome.err


def test_the_default_resamples_keep_up_with_many_pairs():
    scores = {f"S{number}": [number + segment / 7 for segment in range(30)] for number in range(34)}
    found = compare(dict.fromkeys(scores, ["text"] * 30), metric="scores", metric_scores=scores, all_pairs=True)
    assert found.method.resamples > 10_000 and all(pair.significant for pair in found.metrics["scores"].pairs)


def test_a_scorer_judges_in_the_direction_that_is_given(cli, files, write):
    script = write("count.py", ["import sys", "for line in sys.stdin: print(line.count('wrong'))"])
    scorer = ["--scorer", f"faults=command:{shlex.join([sys.executable, str(script)])}", "--lower-is-better", "faults"]
    outcome = cli("significance", *files, *scorer, "--metric", "faults", "--source", files[-1], "--format", "json")
    found = results(outcome, "faults")["B"]
    assert found["score"] == pytest.approx(files[1].read_text().count("wrong") / 60)
    assert (found["best_share"], "warning" in outcome.err) == (1, False)
