import pytest
import torch

from nbest.nmt.decoding import translate
from nbest.nmt.loading import load_model
from nbest.nmt.settings import SearchSettings

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]


@pytest.mark.parametrize("attention", ["dot", "additive", "none"])
@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_joint_search_and_scores_match_the_cpu(random_model, cell, attention):
    def run(device):
        models = [random_model(seed, device, cell=cell, attention=attention, decoder_layers=2) for seed in (0, 1)]
        return translate(models, ["a b c d e", "", "f", "c a"], SearchSettings(nbest=3))

    cpu, cuda = run("cpu"), run("cuda")
    assert list(cuda.texts) == list(cpu.texts)
    for name, values in cpu.columns.items():
        assert cuda.columns[name] == pytest.approx(values, abs=1e-3)


@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_a_model_trained_on_the_gpu_translates_alike_on_the_cpu(train_reversal, reversal, tmp_path, cell):
    options = {"max_updates": 300, "checkpoint_updates": 100, "learning_rate": 0.02, "dropout": 0.05, "word_dropout": 0}
    model = train_reversal(tmp_path, device="cuda", network={"cell": cell}, **options)
    assert max(entry.dev_score for entry in model.history) >= 0.9
    lines = reversal(20, seed=2).sources
    assert list(translate([model], lines).texts) == list(translate([load_model(tmp_path, "cpu")], lines).texts)
