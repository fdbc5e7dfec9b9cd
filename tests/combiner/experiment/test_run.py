import json
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from sacrebleu import corpus_bleu

from combiner.experiment.actions.rescoring import _inputs, used_scores
from combiner.experiment.config import read_config
from combiner.experiment.results import read_results
from combiner.experiment.runner import Experiment
from combiner.model.model import Feature, Model
from nbest.files.reading import read_lines

pytestmark = pytest.mark.slow


def contents(folder):
    """Every file's bytes, but for logs, timings and what a kill leaves."""
    paths = [path for path in folder.rglob("*") if path.is_file() and path.name not in ("log.txt", "step.json")]
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths if not path.name.startswith(".")}


def to_do(cli, config, folder):
    outcome = cli("run", config, "-o", folder, "--dry-run")
    assert outcome.status == 0, outcome.err
    return {line.split()[-1] for line in outcome.out.splitlines() if line.startswith("to do")}


@pytest.fixture
def missing_steps(unbroken, tmp_path):
    """Copies the finished steps to `tmp_path/run`, except for one of each action. Returns those."""
    records = sorted(unbroken.glob("steps/*/step.json"))
    missing = {json.loads(record.read_text())["action"]: record.parent.name for record in records}.values()
    shutil.copytree(unbroken / "steps", tmp_path / "run/steps", ignore=shutil.ignore_patterns(*missing))
    return list(missing)


def test_a_killed_run_resumes_to_the_results_of_an_unbroken_one(cli, tiny, unbroken, missing_steps, tmp_path):
    folder = tmp_path / "run"
    command = ["run", str(tiny), "-o", str(folder), "--device", "cpu"]
    with subprocess.Popen([sys.executable, "-m", "combiner", *command, "--jobs", "2"], start_new_session=True) as child:
        while not list(folder.glob("steps/model.*/*/checkpoint.safetensors")):
            assert child.poll() is None
            time.sleep(0.005)
        os.killpg(child.pid, signal.SIGKILL)
    assert not (folder / "results.json").exists()

    outcome = cli(*command, "--jobs", "1")
    assert outcome.status == 0
    assert "steps are cached" in outcome.err
    assert any("resuming from update" in log.read_text() for log in folder.glob("steps/model.*/log.txt"))
    assert contents(folder) == contents(unbroken)


def test_a_dask_cluster_gives_the_results_of_a_local_run(cli, tiny, unbroken, missing_steps, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0, "local_directory": tmp_path / "dask"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        outcome = cli("run", tiny, "-o", tmp_path / "run", "--device", "cpu", "--scheduler", cluster.scheduler_address)
        with distributed.Client(cluster) as client:
            executed = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert outcome.status == 0, outcome.err
    assert min(executed.values()) > 0
    assert sum(executed.values()) == len(missing_steps) > 10
    assert contents(tmp_path / "run") == contents(unbroken)


def test_scores_are_sacrebleus_on_the_exported_outputs(unbroken):
    stored = json.loads((unbroken / "results.json").read_text())
    references = [read_lines(unbroken / "lists/test/ref1.txt")]
    assert {"ST", "D3", "ROC", "DRC", "DRC-multi-source", "DRC-pooled"} <= set(stored["test_bleu"])
    long = stored["long_control"]
    for name, score in (stored["test_bleu"] | {long["name"]: long["decoder"]["bleu"]}).items():
        output = read_lines(unbroken / "outputs" / f"{name}.txt")
        assert 0 < score == pytest.approx(corpus_bleu(output, references, lowercase=True).score)


def test_the_baseline_and_the_control_follow_dev(unbroken):
    results = read_results(unbroken / "results.json")
    assert results.significance.baseline == results.control.scheme == max(results.dev_bleu, key=results.dev_bleu.get)
    assert results.control.seeds.members[results.best_scheme] == results.test_bleu[results.best_scheme]
    assert len(set(results.control.seeds.members.values())) == 2
    assert results.learning_curve[-1].bleu["D3"] == results.test_bleu["D3"]
    assert [point.pairs for point in results.learning_curve] == [75, 150]
    assert results.segments == {"train": 150, "dev-stopping": 12, "dev-rescoring": 12, "test": 12}


def test_the_long_control_is_the_baseline_with_more_updates(unbroken):
    results = read_results(unbroken / "results.json")
    long, best = results.long_control, results.best_scheme
    assert long.significance.baseline == long.name == f"{best}-long"
    assert long.best_update <= long.updates
    assert long.updates > 60 or long.stopped_improving
    assert long.significance.result("ROC").delta == pytest.approx(results.test_bleu["ROC"] - long.decoder.bleu)
    page = (unbroken / "report.html").read_text()
    assert page.count("<table") == 10
    assert ("Dev had stopped improving" in page) == long.stopped_improving


def test_the_pooled_drc_gives_every_candidate_the_score_of_the_joint_beam(tiny, unbroken):
    experiment = Experiment(read_config(tiny), tiny, unbroken)
    inputs = _inputs(**experiment.combinations().plain("DRC-pooled").job(experiment.root).arguments["test"])
    assert set(inputs["systems"]) == {"ST", "D3", "multi-source"}
    for system, path in inputs["systems"].items():
        assert {len(inputs["scores"][f"{name}:{system}"]) for name in ("joint", "forced-ST", "forced-D3")} == {
            len(read_lines(path))
        }
    totals = [float(line.split("|||")[-1]) for line in read_lines(inputs["systems"]["multi-source"])]
    # The search may spell a text in other pieces than the vocabulary would.
    assert np.median(np.abs(inputs["scores"]["joint:multi-source"] - totals)) < 1e-3


def test_forced_scores_that_tuning_left_out_are_not_offered():
    scores = {"forced-ST:ST": np.zeros(2), "forced-D3:ST": np.ones(2)}
    feature = Feature(name="score[forced-D3]", group="given", version=1, scale=1, weight=1)
    model = Model(systems=("ST",), best_system="ST", features=(feature,))
    assert list(used_scores(model, scores)) == ["forced-D3:ST"]


def test_a_stored_combination_works_with_the_other_commands(cli, unbroken):
    (step,) = unbroken.glob("steps/rescore.ROC.*")
    lists = unbroken / "lists/test"
    outcome = cli("combine", *lists.glob("systems/*"), "--model", step / "model.json", "--source", lists / "source.txt")
    assert outcome.out == (step / "output.txt").read_text()


@pytest.mark.parametrize(
    ("old", "new", "redone"),
    [
        ('"ST", "D3"]', '"D3", "ST"]', set()),
        ("A tiny", "Another", set()),
        ("[control]", "[rescoring]\nlm_order = 2\n[control]", {"lm", "statistics", "rescore"}),
        ("rounds = 1", "rounds = 2", {"mix", "decode", "nbest", "force", "rescore"}),
        ("[50, 100]", "[50, 70, 100]", {"train-70pc", "model", "mix", "decode"}),
    ],
)
def test_a_changed_setting_redoes_only_what_depends_on_it(cli, write, tiny, unbroken, old, new, redone):
    assert old in tiny.read_text()
    steps = to_do(cli, write("changed.toml", tiny.read_text().replace(old, new)), unbroken)
    assert {name.partition(".")[0] for name in steps} == redone
    assert not steps & {"model.ST", "model.D3"}
    assert "mix.ST" in steps or not steps & {"decode.ST.test", "nbest.D3.test"}


def test_another_test_set_retrains_nothing(cli, write, tiny, unbroken):
    steps = to_do(cli, write("changed.toml", tiny.read_text().replace("test = 12", "test = 13")), unbroken)
    assert all(name.endswith("test") or name.startswith(("rescore", "statistics")) for name in steps)
    assert "decode.ST.test" in steps


def test_a_deleted_output_is_made_again(cli, tiny, unbroken, tmp_path):
    folder = shutil.copytree(unbroken, tmp_path / "run")
    next(folder.glob("steps/decode.ST.test.*/output.txt")).unlink()
    assert to_do(cli, tiny, folder) == {"decode.ST.test"}
    outcome = cli("run", tiny, "-o", folder, "--jobs", "1", "--device", "cpu")
    assert "synthetic" in outcome.out
    assert contents(folder) == contents(unbroken)
