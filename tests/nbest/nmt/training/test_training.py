import numpy as np
import pytest
import torch

from nbest.errors import InputError
from nbest.nmt.batches import shuffled_batches
from nbest.nmt.loading import load_model
from nbest.nmt.network import Noise
from nbest.nmt.training import Bitext
from nbest.nmt.training.loop import Trainer, smoothed_cross_entropy

pytestmark = pytest.mark.slow

PLAIN = {"dropout": 0, "word_dropout": 0, "label_smoothing": 0, "precision": "float32"}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("attention", ["dot", "additive", "none"])
@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_every_kind_learns_to_reorder(train_reversal, tmp_path, cell, attention):
    network = {"cell": cell, "attention": attention}
    updates = 300 if attention == "none" else 150
    model = train_reversal(
        tmp_path, network=network, max_updates=updates, checkpoint_updates=updates, learning_rate=0.02, **PLAIN
    )
    assert model.history[-1].dev_score >= 0.9


def test_a_killed_run_resumes_to_the_same_bytes(train_reversal, tmp_path):
    def scorer(*scores):
        remaining = list(scores)

        def score(lines):
            if not remaining:
                raise KeyboardInterrupt
            return remaining.pop(0)

        return score

    for name, scores in {"best-after": (1, 2, 3, 4, 5), "best-before": (1, 5, 3, 4, 2)}.items():
        whole, broken = tmp_path / name / "whole", tmp_path / name / "broken"
        train_reversal(whole, scorer(*scores))
        with pytest.raises(KeyboardInterrupt):
            train_reversal(broken, scorer(*scores[:3]))
        with pytest.raises(InputError, match="not finished"):
            load_model(broken)
        with pytest.raises(InputError, match="differs in: seed"):
            train_reversal(broken, seed=1)
        (broken / ".partial-1-checkpoint.safetensors").write_bytes(b"cut short")
        train_reversal(broken, scorer(*scores[3:]))
        assert contents(broken) == contents(whole)


def test_early_stopping_keeps_the_best_checkpoint(train_reversal, tmp_path):
    scores = iter([1, 3, 2, 2, 9])
    stopped = train_reversal(tmp_path / "a", lambda _: next(scores), patience=2)
    assert [entry.update for entry in stopped.history] == [7, 14, 21, 28]
    others = iter([1, 3, 2])
    assert train_reversal(tmp_path / "b", lambda _: next(others), patience=1).checksum == stopped.checksum


def test_a_finished_folder_is_loaded_and_never_overwritten(train_reversal, reversal, tmp_path):
    first, before = train_reversal(tmp_path, max_updates=2), contents(tmp_path)
    assert train_reversal(tmp_path, scorer=None, max_updates=2).checksum == first.checksum
    with pytest.raises(InputError, match="differs in: settings, data"):
        train_reversal(tmp_path, corpus=reversal(30))
    assert contents(tmp_path) == before
    (tmp_path / "target.spm").write_bytes(before["source.spm"])
    with pytest.raises(InputError, match=r"target\.spm: is missing, or not the file"):
        load_model(tmp_path)


def test_blank_and_over_long_pairs_are_left_out(train_reversal, tmp_path, caplog):
    corpus = Bitext(["a b", "", "a " * 30, "b"], ["B A", "A", "A", " "])
    train_reversal(tmp_path, corpus=corpus, max_updates=1, max_length=10)
    assert "left out 3 pair(s)" in caplog.text


def test_running_out_of_memory_splits_the_batch_and_keeps_the_step(random_model, reversal, monkeypatch):
    text, gradients = reversal(12), []
    for most in (12, 4):
        model = random_model()
        trainer = Trainer(model, model.encode_sources(text.sources), model.encode_targets(text.targets))
        trainer.noise, trainer.bfloat16 = Noise(), False

        def cramped(source, noise, most=most, encode=trainer.learner.encode):
            if source.shape[1] > most:
                raise torch.cuda.OutOfMemoryError
            return encode(source, noise)

        monkeypatch.setattr(trainer.learner, "encode", cramped)
        trainer.update(np.arange(12), 0)
        gradients.append([value.grad for value in trainer.learner.parameters()])
    torch.testing.assert_close(*gradients)


def test_the_written_out_gradient_is_autograds():
    logits = torch.randn(5, 7, generator=torch.Generator().manual_seed(0)).requires_grad_()
    gold = torch.tensor([0, 6, 2, 2, 3])
    torch.nn.functional.cross_entropy(logits, gold, label_smoothing=0.1, reduction="sum").backward()
    loss, gradient = smoothed_cross_entropy(logits.detach(), gold, 0.1)
    torch.testing.assert_close(gradient, logits.grad)
    torch.testing.assert_close(loss, torch.nn.functional.cross_entropy(logits, gold, reduction="sum"))


def test_dropout_has_its_rate_and_keeps_the_mean():
    dropped = Noise(0.25, generator=torch.Generator().manual_seed(0)).units(torch.ones(333, 301))
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


def test_an_epoch_holds_each_pair_once_within_the_budget():
    rng = np.random.default_rng(0)
    sources, targets = rng.integers(2, 30, (2, 500))
    batches = shuffled_batches(sources, targets, 100, rng)
    assert sorted(np.concatenate(batches)) == list(range(500))
    assert max(len(batch) * np.maximum(sources, targets)[batch].max() for batch in batches) <= 100
