import io
import os
import random
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from benchmarks.llm_server import StandIn
from combiner.cli import let_idle_threads_sleep, run
from nbest.compute import kernels
from nbest.loading import Inputs
from nbest.tokens import tokenizer

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
let_idle_threads_sleep()  # in time for PyTorch, and for numpy in the workers of xdist


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture(scope="session", autouse=True)
def _own_score_cache(tmp_path_factory):
    os.environ["COMBINER_CACHE"] = str(tmp_path_factory.mktemp("scores"))


@pytest.fixture(scope="session", autouse=True)
def _kernels_for_small_inputs_too():
    kernels._FALLBACK_SECONDS = tokenizer._FEW_TEXTS = 0


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run the command in this process."""

    def invoke(*arguments, stdin=b""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(data))))
        status = run([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return invoke


@pytest.fixture
def write(tmp_path):
    """Write a string, bytes or a list of lines into the test's folder, and return the path."""

    def write_file(name, content):
        if not isinstance(content, str | bytes):
            content = "".join(f"{line}\n" for line in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def llm(monkeypatch, tmp_path):
    """The server in OPENAI_BASE_URL, with an empty cache. Set its `reply` to a function of the prompt."""
    pytest.importorskip("openai")
    with StandIn(lambda prompt: "50") as server:
        settings = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "sk-secret", "no_proxy": "*"}
        for name, value in (settings | {"COMBINER_CACHE": str(tmp_path / "cache")}).items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture(scope="session")
def data():
    """The folder of real data."""
    if not os.environ.get("COMBINER_DATA"):
        pytest.skip("COMBINER_DATA is not set")
    return Path(os.environ["COMBINER_DATA"]).resolve()


@pytest.fixture(scope="session")
def fixtures():
    """Files stored by this or an earlier version, which every later one must open."""
    return Path(__file__).parent / "fixtures"


@dataclass
class Task:
    systems: dict
    references: list
    docs: list


@pytest.fixture(scope="session")
def make_task():
    """Synthetic systems, each of which replaces a reference's words at its own rate."""

    def make(rates, segments=120, seed=0, depth=None):
        rng = random.Random(seed)
        words = [f"{first}{second}" for first in "bcdfghklmnprst" for second in ("a", "e", "i", "o", "um", "ar")]

        def noisy(sentence, rate):
            return " ".join(rng.choice(words) if rng.random() < rate else word for word in sentence)

        truth = [rng.choices(words, k=rng.randint(6, 14)) for _ in range(segments)]
        systems = {
            name: [[noisy(s, rate) for _ in range(depth)] if depth else noisy(s, rate) for s in truth]
            for name, rate in rates.items()
        }
        return Task(systems, [[" ".join(sentence) for sentence in truth]], [f"d{i // 6}" for i in range(segments)])

    return make


@pytest.fixture(scope="session")
def feature_inputs():
    """FeatureInputs for systems given as lists, and the loader's other arguments."""
    from features.groups.base import FeatureInputs
    from nbest.loading import ReadOptions, load_corpus

    def make(systems, **arguments):
        return FeatureInputs(load_corpus(Inputs.of(systems, **arguments), ReadOptions.of(duplicates="keep")))

    return make
