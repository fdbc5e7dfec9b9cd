"""Against a stand-in for the package, with its interface. docs/results.md has the comparison with the real one."""

import os
import sys

import pytest

from features.scorers.base import ScorerInput
from features.scorers.kinds.comet import SETTING, Comet, find_python
from features.scorers.kinds.comet_server import Embeddings
from nbest.errors import InputError

PACKAGE = """
import os
from pathlib import Path
from types import SimpleNamespace
import torch

def download_model(name):
    if name != "Unbabel/present":
        raise KeyError(f"Model '{name}' not supported by COMET.")
    return os.environ["SNAPSHOT"]

def load_from_checkpoint(path):
    print("a banner on standard output")
    return Model(Path(path))

class Model:
    get_sentence_embedding = None
    encoder = SimpleNamespace(
        max_positions=12,
        size_separator=2,
        tokenizer=lambda texts, verbose: {"input_ids": [["<s>", *text.split(), "</s>"] for text in texts]},
    )
    def __init__(self, path):
        self.path, self.kind, self.offset = path, path.read_text(), 0
        self.hparams = {"input_segments": ["mt", "src"]} if self.kind == "kiwi" else {}
    def half(self):
        self.offset = 0.5
        return self
    def to(self, device):
        self.device = device
        with self.path.with_name("loads").open("a") as loads:
            loads.write("x")
        return self
    def eval(self):
        return self
    def requires_references(self):
        return self.kind == "da"
    def prepare_for_inference(self, samples):
        return samples
    def transfer_batch_to_device(self, batch, device, index):
        return batch
    def predict_step(self, samples):
        assert all(sample["mt"] != "crash" for sample in samples), "out of memory"
        if self.device == "cuda" and len(samples) > 5:
            raise torch.cuda.OutOfMemoryError
        scores = [len(sample["mt"] + sample.get("ref", "")) + self.offset for sample in samples]
        return {"scores": SimpleNamespace(tolist=lambda: scores)}
"""
"""It has no `predict`, which fails on Apple silicon and takes the model off the GPU."""
TORCH = "from contextlib import nullcontext as no_grad\nclass cuda: OutOfMemoryError = MemoryError"


@pytest.fixture
def model(write, monkeypatch):
    write("site/torch.py", TORCH)
    monkeypatch.setenv("PYTHONPATH", str(write("site/comet.py", PACKAGE).parent))
    monkeypatch.setenv(SETTING, sys.executable)
    return lambda kind, device="cpu": Comet(str(write(f"{kind}/checkpoints/model.ckpt", kind).parents[1]), device)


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


def test_a_gpu_keeps_the_model_in_half_precision_and_halves_a_batch_that_is_too_large(model, tmp_path):
    requests = [ScorerInput("s", "w" * size) for size in range(300)]
    assert model("qe", "cuda").score(requests).tolist() == [size + 0.5 for size in range(300)]
    assert (tmp_path / "qe/checkpoints/loads").read_text() == "x"
    assert model("qe").score(requests).tolist() == list(range(300))


def test_a_new_revision_on_the_hub_is_another_model(model, write, monkeypatch):
    identities = set()
    for revision in ("aaa", "bbb", "aaa"):
        monkeypatch.setenv("SNAPSHOT", str(write(f"{revision}/checkpoints/model.ckpt", "qe")))
        identities.add(Comet("Unbabel/present", "cpu").identity)
    assert len(identities) == 2


@pytest.mark.parametrize(("kind", "cut"), [("qe", 1), ("kiwi", 3)])
def test_cut_texts_are_counted_even_when_cached(model, caplog, kind, cut):
    for _ in range(2):
        model(kind).score([ScorerInput("s s s s", "w " * size) for size in (4, 5, 8, 9)])
    assert caplog.text.count(f"cut {cut} of 4 distinct texts") == 2


def test_each_text_is_encoded_once():
    torch, encoded = pytest.importorskip("torch"), []

    def encode(ids, mask):
        encoded.extend(ids.tolist())
        return (ids * mask).sum(1, keepdim=True)

    embed = Embeddings(encode)
    for ids, sums in (([[5, 6, 1], [5, 6, 7], [5, 6, 1]], [11, 18, 11]), ([[5, 6], [8, 1]], [11, 8])):
        assert embed(torch.tensor(ids), torch.tensor(ids) != 1).ravel().tolist() == sums
    assert encoded == [[5, 6, 1], [5, 6, 7], [8]]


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


@pytest.mark.parametrize("python", ["env/Scripts/python.exe", "env/python.exe"])
def test_finding_the_environment_as_windows_lays_it_out(write, monkeypatch, python):
    monkeypatch.delenv(SETTING, raising=False)
    monkeypatch.setattr("shutil.which", lambda name: write("env/Scripts/comet-score.exe", b"MZ\x90\x00"))
    expected = write(python, "")
    assert find_python() == str(expected)
