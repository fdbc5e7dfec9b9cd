"""The docs' own examples run, and their links lead somewhere."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest

import combiner
from features.groups import GROUPS
from features.metrics import METRICS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def worked_example(marker):
    (example,) = [block for block in blocks("architecture.md", "python") if marker in block]
    return example


def test_the_tutorial_and_the_api_examples_run(tmp_path, monkeypatch):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", "".join(blocks("tutorial.md", "sh"))], cwd=tmp_path, env=environment, check=True)
    assert r"\toprule" in (tmp_path / "demo/table.tex").read_text()
    monkeypatch.chdir(tmp_path)
    for example in blocks("api.md", "python") + blocks("significance.md", "python") + blocks("pipelines.md", "python"):
        exec(example, {})
    assert (tmp_path / "model.json").is_file()


def test_the_guide_to_documents_writes_the_submission_that_it_shows(tmp_path, monkeypatch, write, cli):
    monkeypatch.chdir(tmp_path)
    (example,) = blocks("documents.md", "sh")
    for name, content in re.findall(r"cat > (\S+) <<'END'\n(.*?)END", example, re.DOTALL):
        write(name, content)
    assert cli(*example.splitlines()[-1].split()[1:]).status == 0
    assert [Path("submission.jsonl").read_text()] == blocks("documents.md", "json")


def test_the_worked_feature_group_is_tuned_stored_and_survives_a_new_version(monkeypatch, tmp_path, make_task):
    example, module = worked_example("FeatureGroup("), {}
    exec(example, module)
    group, truth = module["GROUPS"][0], make_task({}, segments=20).references[0]
    monkeypatch.setitem(GROUPS, group.name, group)
    systems = {name: [line + " (" * (n % 2 == odd) for n, line in enumerate(truth)] for odd, name in enumerate("AB")}
    combiner.tune(systems, [truth], features="brackets", optimizer="xbleu").model.save(tmp_path / "model.json")
    assert combiner.combine(systems, tmp_path / "model.json").texts == truth

    def negated(inputs):
        return {name: -values for name, values in group.compute(inputs).items()}

    monkeypatch.setitem(GROUPS, group.name, replace(group, compute=negated, older=[group.compute]))
    assert combiner.combine(systems, tmp_path / "model.json").texts == truth
    retuned = combiner.tune(systems, [truth], features="brackets", optimizer="xbleu").model
    assert [(feature.version, feature.weight > 0) for feature in retuned.features] == [(2, True)]


def test_the_worked_metric_and_its_option_reach_every_command(monkeypatch, tmp_path, write, cli):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(write("recall.py", worked_example("(Metric)")).parent)
    monkeypatch.setitem(METRICS, "recall", import_module("recall").Recall)
    write("ref", ["a b c elephant"] * 6)
    systems = [write("short", ["a b c x"] * 6).name, write("long", ["x y z elephant"] * 6).name]
    judged, metric = [*systems, "--ref", "ref"], "--metric=recall:min_length=5"

    def ranking(*flags):
        report = cli("significance", *judged, "--resamples=50", "--format=json", *flags)
        return json.loads(report.out)["metrics"]["recall"]["ranking"]

    assert cli("tune", *judged, metric, "--features=system", "--optimizer=xbleu", "-o", "model.json").status == 0
    assert combiner.Model.load("model.json").metric.options == {"min_length": 5}
    assert cli("combine", *systems, "--model=model.json").out == "x y z elephant\n" * 6
    assert cli("features", *systems, "--model=model.json", "-o", "-").status == 0
    assert "Oracle Recall: 100.00" in cli("oracle", *judged, metric).out
    assert combiner.find_oracle(systems, ["ref"], metric="recall").score == 75
    assert ranking(metric) == ranking("--model=model.json") == ["long", "short"]
    assert ranking("--model=model.json", "--metric=recall") == ["long", "short"]
    assert ranking("--metric=recall") == ranking("--model=model.json", "--metric=recall:min_length=1") == systems
    write("list", [f"{n} ||| {text} ||| 0" for n in range(6) for text in ("a b c x ||| f= 1", "elephant ||| f= 0")])
    decoding = ["--decoder", "sh -c 'cat list' {weights}", "--ref=ref", "--init", write("init", ["f= 1"])]
    assert cli("tune", *decoding, metric, "--rounds=1", "--optimizer=xbleu", "-o", "decoder.json").status == 0
    assert combiner.Model.load("decoder.json").metric.options == {"min_length": 5}
    assert "min_length of recall is 'many'" in cli("oracle", *judged, "--metric=recall:min_length=many").err
    assert "bleu has no option 'min_length'" in cli("oracle", *judged, "--metric=bleu:min_length=5").err
    overridden = cli("oracle", *judged, "--metric=bleu:tokenize=char", "--tokenize=intl").err
    assert "--tokenize has no effect on BLEU, since --metric sets tokenize=char" in overridden
    assert "--lowercase has no effect on Recall" in cli("significance", *judged, metric, "--lowercase").err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, heading in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], target


def test_the_llm_example_runs(llm):
    exec(*blocks("llm.md", "python"), {})
    assert len(llm.requests) == 4
