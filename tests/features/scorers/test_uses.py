"""A scorer in each command, as a user gives it."""

import json
import sys

import pytest


@pytest.fixture
def files(write):
    """The reference is what B wrote, which is always the longer."""
    long = [f"one two three four w{number} x{number}" for number in range(30)]
    short = [f"one two five w{number}" for number in range(30)]
    return write("A.txt", short), write("B.txt", long), write("ref.txt", long)


def test_mbr_counts_repeats(cli, write):
    samples = write("samples.txt", ["a cat sat", "the dog ran", "a cat sat down", "the dog ran", "the dog ran"])
    assert "--mbr" in cli("combine", samples, "--nbest-size", 5).err
    assert cli("combine", samples, "--nbest-size", 5, "--mbr", "chrf").out == "the dog ran\n"
    assert "cat" in cli("combine", samples, "--nbest-size", 5, "--mbr", "bleu", "--duplicates", "best").out


def test_a_model_asks_for_its_scorer_and_never_runs_it(cli, counting, files, tmp_path):
    a, b, reference = files
    scorer, model = f"n={counting.spec}", tmp_path / "model.json"
    tuned = cli("tune", a, b, "--ref", reference, "--scorer", scorer, "--features", "scores", "-o", model)
    assert tuned.status == 0, tuned.err
    assert not any("reference" in request for request in counting.requests)
    stored = json.loads(model.read_text())
    stored["features"] = [{"name": "score[n]", "group": "scores", "version": 1, "scale": 1, "weight": 1}]
    model.write_text(json.dumps(stored | {"scorers": {"n": counting.spec}}))
    asked = len(counting.requests)
    refused = cli("combine", a, b, "--model", model)
    assert (refused.status, len(counting.requests)) == (2, asked)
    assert "Give --scorer n=command:COMMAND" in refused.err
    assert cli("combine", a, b, "--model", model, "--scorer", scorer).out == b.read_text()


def test_the_folder_of_score_gives_the_scorer_s_result(cli, counting, files, tmp_path):
    a, b, reference = files
    scorer = "--scorer", f"n={counting.spec}"
    assert cli("score", a, b, *scorer, "-o", tmp_path / "qe").status == 0
    assert cli("combine", a, b, "--scores", f"n={tmp_path / 'qe'}").out == cli("combine", a, b, *scorer).out != ""
    assert cli("score", a, b, *scorer, "--ref", reference, "-o", tmp_path / "judged").status == 0
    assert "references" in cli("combine", a, b, "--scores", f"n={tmp_path / 'judged'}").err
    imported = cli("oracle", a, b, "--metric", f"n={tmp_path / 'judged'}").out
    direct = cli("oracle", a, b, *scorer, "--metric", "n", "--ref", reference).out
    assert "Oracle n: 6.0000" in imported
    assert "Oracle n: 6.0000" in direct


def test_significance_warns_when_the_metric_chose(cli, counting, files, tmp_path):
    a, b, _ = files
    output, why = tmp_path / "combined.txt", tmp_path / "why.jsonl"
    cli("combine", a, b, "--scorer", f"qe={counting.spec}", "-o", output, "--explain", why)
    judged = cli("significance", a, output, "--scorer", f"judge={counting.spec}", "--metric", "judge", "--explain", why)
    assert "6.0000" in judged.out
    assert "the metric judge is the scorer that chooses" in judged.err


def test_tuning_for_a_scorer_can_fuse(cli, counting, files, tmp_path):
    a, b, reference = files
    judge = "--scorer", f"n={counting.spec}", "--metric", "n"
    tuned = cli("tune", a, b, "--ref", reference, *judge, "--fuse", "-o", tmp_path / "model.json")
    assert tuned.status == 0, tuned.err
    stored = json.loads((tmp_path / "model.json").read_text())
    assert stored["metric"]["name"] == "n"
    assert not stored.get("scorers")
    assert "scorer.py" not in json.dumps(stored)


@pytest.mark.parametrize("word", ["nan", "None"])
def test_a_missing_score_is_counted_and_ends_no_command(cli, write, files, tmp_path, word):
    a, b, reference = files
    script = f"import sys\nfor line in sys.stdin: print('{word}' if 'five w3\"' in line else len(line))"
    scorer = "--scorer", f"n=command:{sys.executable} {write('gap.py', script)}"
    combined = cli("combine", a, b, *scorer)
    assert (combined.status, len(combined.out.splitlines())) == (0, 30)
    assert "gave NaN for 1 of 60 distinct texts" in combined.err
    assert cli("combine", a, b, *scorer, "--mbr", "n").status == 0
    assert cli("score", a, *scorer, "-o", tmp_path).status == 0
    assert (tmp_path / "n/A.txt").read_text().split()[3] == "nan"
    computed = cli("significance", a, b, *scorer, "--metric", "n", "--format", "json").out
    assert "NaN" not in computed
    assert "29" in cli("significance", a, b, *scorer, "--metric", "n").out
    assert cli("tune", a, b, "--ref", reference, *scorer, "--metric", "n", "-o", tmp_path / "m.json").status == 0


@pytest.mark.parametrize(
    ("name", "warns"),
    [
        *((name, True) for name in ("COMET-refA", "chrF-refb", "BLEU-refA.refB", "BLEU-all", "MetricX-23-ref")),
        *((name, False) for name in ("CometKiwi-src", "COMET-reffree", "x-refA-src", "en-de.mqm")),
    ],
)
def test_a_feature_whose_file_is_named_for_a_reference_is_warned_of(cli, write, name, warns):
    systems, scores = [write("A", ["a"]), write("B", ["b"])], write(f"{name}.seg.score", ["A\t1", "B\t2"])
    run = cli("combine", *systems, "--scores", f"m={scores}")
    assert (run.out, "made with references" in run.err) == ("b\n", warns)
    assert "made with references" not in cli("oracle", *systems, "--metric", f"m={scores}").err
