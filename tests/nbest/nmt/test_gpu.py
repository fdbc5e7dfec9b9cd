import pytest
import torch

from nbest.errors import InputError
from nbest.nmt.decoding import translate
from nbest.nmt.loading import load_model
from nbest.nmt.settings import SearchSettings


@pytest.mark.parametrize("attention", ["dot", "additive", "none"])
@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_joint_search_and_scores_match_the_cpu(cuda, random_model, cell, attention):
    def run(device):
        models = [random_model(seed, device, cell=cell, attention=attention, decoder_layers=2) for seed in (0, 1)]
        return translate(models, ["a b c d e", "", "f", "c a"], SearchSettings(nbest=3, word_reward=0.5))

    cpu, gpu = run("cpu"), run(cuda)
    assert list(gpu.texts) == list(cpu.texts)
    for name, values in cpu.columns.items():
        assert gpu.columns[name] == pytest.approx(values, abs=1e-3)


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_a_model_trained_on_the_gpu_translates_alike_on_the_cpu(train_reversal, reversal, tmp_path, cell):
    options = {"max_updates": 300, "checkpoint_updates": 100, "learning_rate": 0.02, "dropout": 0.05, "word_dropout": 0}
    model = train_reversal(tmp_path, device="cuda", network={"cell": cell}, **options)
    assert max(entry.dev_score for entry in model.history) >= 0.9
    lines = reversal(20, seed=2).sources
    assert list(translate([model], lines).texts) == list(translate([load_model(tmp_path, "cpu")], lines).texts)


@pytest.mark.parametrize(("cell", "precision"), [("lstm", "auto"), ("gru", "float32")])
def test_training_resumes_on_the_device_and_its_loss_falls(cuda, train_reversal, reversal, tmp_path, cell, precision):
    options = {"max_updates": 8, "checkpoint_updates": 4, "learning_rate": 0.02, "precision": precision}
    options |= {"device": cuda, "network": {"cell": cell}, "corpus": reversal(200)}
    scores = iter([0.0])
    with pytest.raises(StopIteration):
        train_reversal(tmp_path, lambda lines: next(scores), **options)
    first, last = train_reversal(tmp_path, lambda lines: 1.0, **options).history
    assert (first.dev_score, last.dev_score) == (0, 1)
    assert last.loss < first.loss
    assert len(translate([load_model(tmp_path, cuda)], ["a b"]).texts) == 1


def test_the_pretend_device_catches_a_tensor_planted_on_the_cpu(pretend_cuda, random_model):
    model = random_model(device="cuda")
    assert len(translate([model], ["a b"]).texts) == 1
    model.network.output_bias = torch.nn.Parameter(model.network.output_bias.detach().cpu())
    with pytest.raises(RuntimeError, match="linear has tensors on both cuda:0 and cpu"):
        translate([model], ["a b"])


@pytest.mark.parametrize(
    "mistake",
    [
        lambda there: there[:1] + torch.ones(1),
        lambda there: torch.cat([there, torch.ones(1)]),
        lambda there: torch.ones(2)[there.long()],
        lambda there: (there * 2).numpy(),
        lambda there: there.pin_memory(),
        lambda there: there.uniform_(generator=torch.Generator()),
        lambda there: torch.nn.GRU(2, 2).to("cuda").eval()(there[None]),
    ],
)
def test_the_pretend_device_refuses_what_cuda_refuses(pretend_cuda, mistake):
    there = torch.ones(2, device="cuda")
    assert (there[torch.tensor([0])] * torch.tensor(3.0)).cpu().numpy().tolist() == [3]
    with pytest.raises(RuntimeError) as caught:
        mistake(there)
    assert caught.typename == "WrongDevice"


def test_a_model_that_does_not_fit_names_the_cpu(pretend_cuda, fixtures):
    pretend_cuda.is_full = True
    with pytest.raises(InputError, match=r"copy does not fit.*--device cpu"):
        load_model(fixtures / "nmt" / "copy", "auto")
