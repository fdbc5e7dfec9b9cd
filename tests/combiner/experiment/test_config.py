from pathlib import Path

import pytest

from combiner.experiment.config import ARABIC_SCHEMES, read_config
from combiner.experiment.corpus import Part, read_corpus
from combiner.experiment.runner import Experiment
from combiner.experiment.synthetic import synthetic_corpus

CONFIGS = Path(__file__).parents[3] / "configs"
SCHEMES = 'schemes = ["ST", "D3"]\n'


@pytest.fixture
def corpus(write, tmp_path):
    for name, pairs in zip(("train", "dev", "test"), synthetic_corpus(0, [30, 40, 10]), strict=True):
        for side, suffix in enumerate(("ar", "en")):
            write(f"corpus/{name}.{suffix}", [pair[side] for pair in pairs])
    return tmp_path / "corpus"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (SCHEMES + "[joint]\nround = 2", "unknown key 'joint.round'"),
        (SCHEMES + "[nmt.training]\nepochs = 0", "nmt.training.epochs"),
        (SCHEMES + '[search]\nbeam = "5"', "search.beam"),
        (SCHEMES + "[learning_curve]\npercents = [0]", "learning_curve.percents"),
        (SCHEMES + '[learning_curve]\nschemes = ["EN"]', "learning_curve.schemes: EN"),
        (SCHEMES + "[control]\nmodels = 3", "control.models"),
        (SCHEMES + "[control]\nepochs = 3", "control.epochs"),
        (SCHEMES + "[control]\npatience = 3", "control.patience"),
        (SCHEMES + "[data]\nrescoring_share = 0.9", "data.rescoring_share"),
        (SCHEMES + '[data]\ntest = { source = "a.ar", targets = ["test.en"] }', "a.ar: this corpus file does not"),
        (SCHEMES + '[data]\ntest = { source = "test.en", targets = ["test.ar"] }', "test.en: has no Arabic"),
        (SCHEMES + '[data]\ntest = { source = "test.ar", targets = ["dev.en"] }', "dev.en"),
        (SCHEMES + "[data]\nsynthetic = { train = 50, dev = 50, test = 50 }", "--data would be ignored"),
        (SCHEMES + "format_version = 2", "format_version 2"),
        ('schemes = ["ST", "D4"]', "unknown scheme 'D4'"),
        ('schemes = ["ST", "ST"]', "schemes: a value is given twice"),
        ("seed = 1", "nothing to combine"),
        (SCHEMES + "[decoders.hiero]", "unknown kind 'hiero'"),
        (SCHEMES + "[decoders.neural]\nepochs = 2", "unknown key 'epochs'"),
        (SCHEMES + "[decoders.neural.training]\nepochs = 2\n[nmt.network]\nwidth = 8", "both hold settings"),
    ],
)
def test_a_fault_is_named_before_any_work(cli, write, corpus, tmp_path, text, named):
    outcome = cli("run", write("bad.toml", text), "-o", tmp_path / "run", "--data", corpus)
    assert outcome.status == 2
    assert named in outcome.err
    assert not (tmp_path / "run").exists()


def test_a_folder_with_other_files_is_refused(cli, write, corpus):
    outcome = cli("run", write("good.toml", SCHEMES), "-o", corpus, "--data", corpus)
    assert (outcome.status, len(list(corpus.iterdir()))) == (2, 6)


def test_dev_is_split_once_and_the_folder_counts_from_the_config(write, corpus):
    path = write("configs/a.toml", SCHEMES + '[data]\nfolder = "../corpus"')
    parts = read_corpus(read_config(path), None, path)
    assert [len(part) for part in parts.values()] == [30, 16, 24, 10]
    assert parts["dev-stopping"].source + parts["dev-rescoring"].source == (corpus / "dev.ar").read_text().splitlines()


def test_smaller_samples_lie_within_larger_ones():
    numbers = [str(number) for number in range(200)]
    small, large = (Part(numbers, [numbers]).sample(percent, seed=1) for percent in (10, 50))
    assert (len(small), len(large)) == (20, 100)
    assert set(small.source) < set(large.source)
    assert small.targets == [small.source]


def test_the_neural_config_plans_the_papers_experiment(cli, corpus, tmp_path):
    outcome = cli("run", CONFIGS / "neural.toml", "-o", tmp_path / "run", "--data", corpus, "--dry-run")
    models = [line.split()[-1] for line in outcome.out.splitlines() if " model." in line]
    assert {f"model.{scheme}" for scheme in ARABIC_SCHEMES} < set(models)
    assert len(models) == 11 + 3 * 3 + 3 + 1  # the curve's 100% and the control's first seed are main models
    assert not (tmp_path / "run").exists()


def test_the_demo_config_is_synthetic():
    config = read_config(CONFIGS / "demo.toml")
    assert config.data.synthetic
    assert config.kinds == ["neural", "phrase"]


def test_a_stored_config_with_both_kinds_of_decoder_still_opens(fixtures):
    config = read_config(fixtures / "experiment" / "kinds.toml")
    assert list(config.members) == ["neural-ST", "phrase-ST", "phrase-D3"]
    phrase = config.settings("phrase")
    assert (config.neural.network.width, phrase.lm_order, phrase.search.unknown) == (32, 3, "drop")


def test_the_models_and_lists_of_a_released_run_are_still_cached(fixtures, tmp_path):
    config = fixtures / "experiment" / "tiny.toml"
    keys = {step.key for step in Experiment(read_config(config), config, tmp_path).steps()}
    assert keys > set((fixtures / "experiment" / "tiny.steps").read_text().split())
