"""What a run leaves can translate, by itself."""

import json
import shutil
import subprocess
import sys

import pytest

from combiner import CombinedTranslator, InputError
from combiner.cli import run
from combiner.experiment.report import render_experiment, summary_text
from combiner.experiment.results import read_results
from combiner.experiment.synthetic import synthetic_corpus
from nbest.files.reading import read_lines

pytestmark = pytest.mark.slow

BOTH_KINDS = """
schemes = ["ST", "D3"]
data = { synthetic = { train = 150, dev = 30, test = 12 } }
search = { beam = 2, nbest = 3 }
joint = { rounds = 1, nbest = 3, privileged = false }
rescoring = { ablation = false }
[decoders.neural]
network = { width = 32 }
training = { max_updates = 60, learning_rate = 0.02 }
[decoders.phrase]
tuning = { rounds = 1, nbest = 10 }
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("both")
    (folder / "config.toml").write_text(BOTH_KINDS)
    assert run(["run", str(folder / "config.toml"), "-o", str(folder / "run"), "--jobs", "1", "--device", "cpu"]) == 0
    return folder / "run"


def test_every_system_of_a_moved_translator_gives_the_output_of_the_run(cli, finished, tmp_path):
    moved, source = shutil.copytree(finished / "translator", tmp_path / "moved"), finished / "lists/test/source.txt"
    results = read_results(finished / "results.json")
    assert {"neural-D3", "phrase-multi-source", "phrase-ROC", "ROC", "DRC-pooled"} < set(results.test_bleu)
    hidden = (finished / "steps").rename(tmp_path / "hidden")
    try:
        for name in results.test_bleu:
            outcome = cli("translate", moved, "--system", name, "--input", source, "--device", "cpu")
            assert outcome.out == (finished / f"outputs/{name}.txt").read_text(), (name, outcome.err)
            assert "no weight" not in outcome.err
    finally:
        hidden.rename(finished / "steps")
    assert results.expected_bleu[results.best_system] == max(results.expected_bleu.values())
    best = (finished / f"outputs/{results.best_system}.txt").read_text()
    assert cli("translate", finished, "--input", source).out == best


def test_python_streams_in_blocks_and_keeps_blank_lines(finished, monkeypatch):
    monkeypatch.setattr("combiner.experiment.translator.BLOCK_LINES", 2)
    translator, (line, *_) = CombinedTranslator(finished, "DRC-pooled"), read_lines(finished / "lists/test/source.txt")
    lines = iter([line, "", "", " ", line, line])
    output = translator.stream(lines)
    expected = read_lines(finished / "outputs/DRC-pooled.txt")[0]
    assert [next(output) for _ in range(4)] == [expected, "", "", ""]
    assert len(list(lines)) == 2
    assert translator.translate([]) == []
    with pytest.raises(InputError, match="one string"):
        translator.translate(line)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --system best", "Choose from: neural-ST"),
        ("run --beam 3 --nbest 2", "takes no --beam, --nbest"),
        ("run run/translator/models/phrase-ST", "takes no other model"),
        ("run -o run/translator/models/phrase-ST/phrase.json", "also an input"),
        ("run/translator/models/phrase-ST --system ROC", "--system is for the folder of a run"),
        ("older", "Run the same `combiner run` again"),
        ("partial --system ROC", "models/neural-D3: is missing"),
    ],
)
def test_bad_input_is_explained(cli, finished, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run").symlink_to(finished)
    (tmp_path / "older/steps").mkdir(parents=True)
    (tmp_path / "partial").mkdir()
    shutil.copy(finished / "translator/translator.json", "partial")
    outcome = cli("translate", *arguments.split())
    assert (outcome.status, message in outcome.err) == (2, True), outcome.err


def test_a_message_names_the_line_of_the_file_and_not_of_the_block(fixtures, monkeypatch):
    monkeypatch.setattr("combiner.experiment.translator.BLOCK_LINES", 2)
    with pytest.raises(InputError, match="line 4: has 10,001 tokens"):
        CombinedTranslator(fixtures / "translator", "phrase-D3").translate(["a", "b", "c", "d " * 10_001])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"beam"', '"bean"', "unknown key bean"),
        ('"nbest": 1', '"nbest": 0', "needs an nbest"),
        ('"combinations/ROC.json"', "null", "several and a model"),
    ],
)
def test_an_edited_record_is_explained(fixtures, write, tmp_path, old, new, message):
    write("translator.json", (fixtures / "translator/translator.json").read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        CombinedTranslator(tmp_path)


def test_both_kinds_are_combined_for_a_pair_without_arabic(cli, write, tmp_path):
    for name, pairs in zip(("train", "dev", "test"), synthetic_corpus(0, [150, 30, 12]), strict=True):
        write(f"{name}.en", [english for _, english in pairs])
        write(f"{name}.xx", [" ".join(word[::-1] for word in english[:-1].split()) + "!" for _, english in pairs])
    config = BOTH_KINDS.partition("} }\n")[2] + '[data]\nlanguages = ["xx", "en"]\nlowercase = false'
    outcome = cli("run", write("xx.toml", config), "--data", tmp_path, "-o", tmp_path / "run", "--jobs", 1)
    assert outcome.status == 0, outcome.err
    scores = json.loads((tmp_path / "run/results.json").read_text())["test_bleu"]
    assert set(scores) == {"neural", "phrase", "ROC-1-best", "ROC"}
    assert scores["ROC"] > 80
    translated = cli("translate", tmp_path / "run", "--system", "ROC", "--input", tmp_path / "test.xx")
    assert translated.out == (tmp_path / "run/outputs/ROC.txt").read_text()


def test_a_phrase_based_run_needs_no_torch(write, tmp_path):
    lines = [
        line for line in BOTH_KINDS.splitlines() if line.startswith(("schemes", "data", "resc", "[decoders.p", "tun"))
    ]
    code = "import sys; from combiner.cli import run; sys.exit(run(sys.argv[1:]) or 'torch' in sys.modules)"
    arguments = ["run", write("phrase.toml", lines), "-o", tmp_path / "run", "--jobs", "1", "--quiet"]
    subprocess.run([sys.executable, "-c", code, *arguments], check=True)
    assert set(read_results(tmp_path / "run/results.json").privileged) == {"ST", "D3"}


def test_a_stored_translator_and_stored_results_still_open(fixtures):
    stored = fixtures / "translator"
    assert CombinedTranslator(stored, "DRC-pooled").translate(read_lines(stored / "source.txt")) == read_lines(
        stored / "expected.txt"
    )
    results = read_results(fixtures / "experiment/results-kinds.json")
    assert summary_text(results) + "\n" == (fixtures / "experiment/results-kinds.expected").read_text()
    assert "phrase-multi-source" in render_experiment(results)
