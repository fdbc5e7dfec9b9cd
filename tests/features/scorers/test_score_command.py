import json
import os
from pathlib import Path

import numpy as np
import pytest

from combiner.rescoring.score_files import write_scores
from features.scorers import ScorerOptions, Scorers
from features.scorers.base import Scorer
from nbest.errors import InputError
from nbest.loading import Inputs, ReadOptions, load_corpus

pytestmark = pytest.mark.slow


def score(folder, spec, inputs, scheduler=None, **reading):
    write_scores(str(folder), inputs, ReadOptions.of(**reading), ScorerOptions.of(scorer={"n": spec}).open(), scheduler)


def test_rows_follow_the_file_and_are_read_back(counting, write, tmp_path):
    records = [(1, "c d e"), (0, "a"), (1, "c d e"), (0, "a b")]
    shuffled = write("A.jsonl", [json.dumps({"id": segment, "text": text}) for segment, text in records])
    padded = write("B.txt", ["a b c d", "", "c", "c d"])
    score(tmp_path / "out", counting.spec, Inputs.of([shuffled, padded]), nbest_size=2)
    assert (tmp_path / "out/n/A.txt").read_text().split() == ["3.0", "1.0", "3.0", "2.0"]
    assert (tmp_path / "out/n/B.txt").read_text().split() == ["4.0", "nan", "1.0", "2.0"]
    inputs = Inputs.of([shuffled, padded], scores={"n": tmp_path / "out/n"})
    pool = load_corpus(inputs, ReadOptions.of(nbest_size=2)).pool
    assert pool.scores["n"].tolist() == [len(text.split()) for text in pool.texts]


def test_scores_made_with_references_are_marked(counting, write, tmp_path):
    system = write("A.txt", ["a b", "c"])
    score(tmp_path, counting.spec, Inputs.of([system], [["a", "d"]], lower_is_better="n"))
    assert (tmp_path / "n/A.txt").read_text().split() == ["-1.0", "0.0"]
    assert (tmp_path / "n/.reads-references").exists()
    score(tmp_path, counting.spec, Inputs.of([system]))
    assert not (tmp_path / "n/.reads-references").exists()


def test_an_input_is_never_overwritten(counting, write, tmp_path):
    with pytest.raises(InputError, match="also an input"):
        score(tmp_path, counting.spec, Inputs.of([write("n/A.txt", ["a"])]))
    assert not counting.requests


def test_a_cluster_gives_the_local_result_when_a_worker_is_killed(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")

    class Mortal(Scorer):
        """Notes each load in a folder, and kills the first worker that meets the text "die"."""

        kind, identity, part_size, loaded = "mortal", "1", 5, False

        def compute(self, items):
            if not self.loaded:
                self.loaded = True
                with Path(self.location, "loads").open("a") as loads:
                    print(os.getpid(), file=loads)
            if any("die" in item for item in items) and (fuse := Path(self.location, "fuse")).exists():
                fuse.unlink()
                os.kill(os.getpid(), 9)
            return np.array([len(item[1]) / 7 for item in items])

    def run(name, scheduler):
        monkeypatch.setenv("COMBINER_CACHE", str(tmp_path / name))
        inputs = Inputs.of({"A": ["w" * size for size in range(1, 200)] + ["die"]})
        write_scores(str(tmp_path / name), inputs, ReadOptions(), Scorers({"n": Mortal(str(tmp_path))}), scheduler)
        return (tmp_path / name / "n/A.txt").read_text()

    local = run("local", None)
    (tmp_path / "fuse").touch()
    settings = {"n_workers": 2, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings, local_directory=tmp_path) as cluster:
        assert run("remote", cluster.scheduler_address) == local
    assert not (tmp_path / "fuse").exists()
    loads = (tmp_path / "loads").read_text().split()
    assert len(loads) == len(set(loads)) >= 3
