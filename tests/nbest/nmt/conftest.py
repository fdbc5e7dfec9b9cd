import random
import runpy
from pathlib import Path

import pytest
import torch

from nbest.nmt.model import Recipe, RecurrentModel
from nbest.nmt.settings import NmtSettings
from nbest.nmt.training import Bitext, train
from nbest.nmt.vocabulary import Vocabulary


@pytest.fixture(autouse=True)
def one_thread():
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture
def pretend_cuda():
    with runpy.run_path(str(Path(__file__).with_name("pretend_cuda.py")))["pretend_cuda"]() as device:
        yield device


@pytest.fixture(params=["pretend", pytest.param("real", marks=pytest.mark.gpu)])
def cuda(request):
    """Runs a test on the pretend device, where something must then have been computed, and on a GPU if there is one."""
    if request.param == "real" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    device = request.getfixturevalue("pretend_cuda") if request.param == "pretend" else None
    yield "cuda"
    assert device is None or device.calls


@pytest.fixture(scope="session")
def reversal():
    """A made-up task: the target is the source backwards, in capitals."""

    def make(n, seed=0):
        rng = random.Random(seed)
        rows = [rng.choices("abcdef", k=rng.randint(2, 4)) for _ in range(n)]
        return Bitext([" ".join(row) for row in rows], [" ".join(row[::-1]).upper() for row in rows])

    return make


@pytest.fixture(scope="session")
def random_model(reversal):
    """An untrained model. Its sizes all differ, so a swapped axis shows."""
    text = reversal(50)
    source, target = Vocabulary.learn(text.sources, 30), Vocabulary.learn(text.targets, 16)

    def make(seed=0, device="cpu", scheme=None, target=target, **network):
        settings = NmtSettings(network={"width": 10, **network}, training={"max_length": 12})
        recipe = Recipe(scheme=scheme, lowercase=False, seed=seed, settings=settings, data="")
        return RecurrentModel(f"m{seed}", recipe, source, target, torch.device(device))

    return make


@pytest.fixture(scope="session")
def train_reversal(reversal):
    """Train with the share of exactly right dev translations as the score."""
    corpus, dev = reversal(3000), reversal(40, seed=1)

    def exact(lines):
        return sum(map(str.__eq__, lines, dev.targets)) / len(lines)

    def run(folder, scorer=exact, corpus=corpus, device="cpu", seed=0, network=(), **training):
        training = {"batch_tokens": 200, "max_updates": 30, "checkpoint_updates": 7, **training}
        settings = NmtSettings(network={"width": 32, **dict(network)}, training=training)
        return train(corpus, dev, folder, scorer, settings=settings, seed=seed, device=device)

    return run
