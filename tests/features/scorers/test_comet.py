"""Against a stand-in for the package, with its interface. docs/scorers.md has the comparison with the real one."""

import os
import sys

import pytest

from features.scorers.base import ScorerInput
from features.scorers.kinds.comet import SETTING, Comet, find_python
from nbest.errors import InputError

PACKAGE = """
from pathlib import Path
from types import SimpleNamespace

def download_model(name):
    raise KeyError(f"Model '{name}' not supported by COMET.")

def load_from_checkpoint(path):
    print("a banner on standard output")
    with Path(path).with_name("loads").open("a") as loads:
        loads.write("x")
    def predict(samples, **settings):
        assert all(sample["mt"] != "crash" for sample in samples), "out of memory"
        return SimpleNamespace(scores=[len(sample["mt"] + sample.get("ref", "")) for sample in samples])
    return SimpleNamespace(hparams={}, predict=predict, requires_references=lambda: Path(path).read_text() == "da")
"""
TORCH = "from types import SimpleNamespace\ndevice = lambda name: SimpleNamespace(type=name)"


@pytest.fixture
def model(write, monkeypatch):
    write("site/torch.py", TORCH)
    monkeypatch.setenv("PYTHONPATH", str(write("site/comet.py", PACKAGE).parent))
    monkeypatch.setenv(SETTING, sys.executable)
    return lambda kind: Comet(str(write(f"{kind}/checkpoints/model.ckpt", kind).parents[1]), "cpu")


def test_the_model_loads_once_and_not_for_cached_texts(model, tmp_path):
    requests = [ScorerInput("s", "w" * size) for size in range(600)]
    scorer = model("qe")
    assert scorer.score(requests[:400]).tolist() == list(range(400))
    assert scorer.score(requests).tolist() == model("qe").score(requests).tolist() == list(range(600))
    assert not scorer.reads_references
    assert (tmp_path / "qe/checkpoints/loads").read_text() == "x"


def test_a_model_that_needs_references_is_no_feature(model):
    scorer = model("da")
    assert scorer.score([ScorerInput("s", "ab", "c")]).tolist() == [3]
    with pytest.raises(InputError, match="cannot be a feature"):
        scorer.score([ScorerInput("s", "ab")])
    with pytest.raises(InputError, match="--source"):
        scorer.score([ScorerInput(None, "ab", "c")])


def test_a_crash_is_quoted_and_the_next_call_starts_afresh(model):
    scorer = model("qe")
    with pytest.raises(InputError, match="AssertionError: out of memory"):
        scorer.score([ScorerInput("s", "crash")])
    assert scorer.score([ScorerInput("s", "a")]).tolist() == [1]
    with pytest.raises(InputError, match="not supported by COMET"):
        Comet("Unbabel/absent", "cpu").score([ScorerInput("s", "a")])


def test_finding_the_environment(write, tmp_path, monkeypatch):
    monkeypatch.delenv(SETTING, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    with pytest.raises(InputError, match="pip install unbabel-comet"):
        find_python()
    installed = write(".local/share/nbest-combiner/comet/bin/python", "")
    assert find_python() == str(installed)
    write("bin/comet-score", f"#!{sys.executable}\n").chmod(0o755)
    assert find_python() == sys.executable
    write("bin/comet-score", "#!/bin/sh\n")
    beside = write("bin/python", "")
    assert find_python() == os.fspath(beside)
