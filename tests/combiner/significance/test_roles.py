import json

import pytest

from combiner.model.model import Model, ReadSettings, StoredMetric
from combiner.significance import compare
from combiner.significance.roles import group_runs


def model_of(*systems, best, **fields):
    return Model(systems=systems, best_system=best, features=(), **fields)


def test_runs_are_grouped_in_the_order_of_their_numbers():
    assert group_runs(["B#10", "C#", "B#2"]) == {"B": ["B#2", "B#10"], "C#": ["C#"]}


def test_the_model_gives_the_metric_the_baseline_and_the_system_in_question(cli, files, tmp_path):
    metric = StoredMetric(name="chrf", lowercase=True)
    model_of("A.dev", "C.dev", best="C.dev", metric=metric).save(tmp_path / "model.json")
    report = json.loads(cli("significance", *files, "--model", tmp_path / "model.json", "--format", "json").out)
    assert (report["baseline"], report["focus"], list(report["metrics"])) == ("C", "B", ["chrf"])
    assert "case:lc" in report["metrics"]["chrf"]["signature"]
    assert report["metrics"]["chrf"]["finding"].startswith("B is significantly better than the baseline C")


def test_flags_come_before_the_model(files):
    model = model_of("A", "C", best="C", metric=StoredMetric(tokenize="char"))
    found = compare(files[:3], files[4:], model=model, baseline="A", tokenize="none", resamples=100)
    assert found.baseline == "A" and "tok:none" in found.metrics["bleu"].signature


def test_without_the_dev_best_system_another_member_is_the_baseline(files, caplog):
    assert compare(files[:3], files[4:], model=model_of("C", "Z", best="Z"), resamples=100).baseline == "C"
    assert "Z, is not listed" in caplog.text


def test_only_members_are_read_as_the_dev_lists_were(write):
    reference = ["write &lt; for a sign", "b c d e"]
    blocks = write("list.txt", ["wri@@ te &amp;lt; for a sign", "x", "b c d e", "y"])
    model = model_of("dev", best="dev", reading=ReadSettings(nbest_size=2, postprocess=("bpe", "unescape")))
    found = compare([blocks, write("combined.txt", reference)], [reference], model=model, tokenize="none")
    assert found.baseline == "list"
    assert [found.result(name).score for name in ("list", "combined")] == pytest.approx([100, 100])
