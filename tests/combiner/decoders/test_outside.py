import random
import shlex
import sys
from pathlib import Path

import pytest
from sacrebleu import corpus_bleu

from combiner import InputError, Model, tune_decoder
from combiner.decoders.weights_file import WeightsFile

RERANKER = Path(__file__).parents[3] / "benchmarks" / "quality" / "reranking_decoder.py"


def reranking(path, size):
    return shlex.join([sys.executable, "-X", "utf8", "-S", str(RERANKER), "{weights}", str(path), str(size)])


@pytest.fixture
def task(make_task, write, tmp_path, monkeypatch):
    """A synthetic list in which TM0's two values add up to a candidate's right words, and LM0 is noise."""
    made, rng, lines = make_task({"A": 0.4}, segments=25, depth=20), random.Random(0), []
    for segment, (texts, reference) in enumerate(zip(made.systems["A"], made.references[0], strict=True)):
        for text in texts:
            right, noise = sum(map(str.__eq__, text.split(), reference.split())), rng.gauss(0, 3)
            values = f"LM0= {rng.gauss(0, 50):.2f} TM0= {right + noise:.2f} {-noise:.2f}"
            lines.append(f"{segment} ||| {text} ||| {values} ||| 0")
    monkeypatch.chdir(tmp_path)
    write("all lines.nbest", lines), write("ref", made.references[0]), write("init", ["LM0= 1", "TM0= 0.1 0"])
    return ["--ref", "ref", "--init", "init", "-o", "m.json", "--jobs", 1]


def rounds_of(outcome):
    return [float(line.split()[-1]) for line in outcome.out.splitlines() if line[:1].isdigit()]


def test_a_decoder_that_prints_three_candidates_is_tuned_as_if_on_all(cli, task):
    outcome = cli("tune", "--decoder", reranking("all lines.nbest", 3), *task)
    assert outcome.status == 0, outcome.err
    scores = rounds_of(outcome)
    assert not Path("m.json.rounds").exists()
    chosen = cli("combine", "all lines.nbest", "--model", "m.json").out.splitlines()
    assert corpus_bleu(chosen, [Path("ref").read_text().splitlines()]).score == pytest.approx(max(scores), abs=0.01)
    assert sum(map(abs, Model.load("m.json").weights.values())) == pytest.approx(1.1)
    assert cli("weights", "m.json", "--format", "moses").out.splitlines()[2].startswith("TM0= ")
    whole = cli("tune", "all lines.nbest", *task, "--features", "given", "--optimizer", "mert").out
    assert max(scores) > float(whole.split("after:")[1].split()[0]) - 1 > scores[0] + 10


@pytest.mark.parametrize("optimizer", ["mira", "xbleu", "pro"])
def test_other_optimizers_are_not_held_back_by_large_starting_weights(cli, task, write, optimizer):
    write("init", ["LM0= 100", "TM0= 10 0"])
    scores = rounds_of(cli("tune", "--decoder", reranking("all lines.nbest", 3), *task, "--optimizer", optimizer))
    assert max(scores) > scores[0] + 25


def test_the_round_that_decoded_best_is_kept_and_not_the_last(cli, task, monkeypatch):
    tried = iter([[0, 1, 1], [0, -1, -1]])
    monkeypatch.setattr("combiner.decoders.optimizing.TUNERS", {"mert": lambda problem, options: next(tried)})
    outcome = cli("tune", "--decoder", reranking("all lines.nbest", 3), *task, "--rounds", 2)
    assert "1 (kept)" in outcome.out
    assert len(rounds_of(outcome)) == 3
    assert Model.load("m.json").weights["decoder:TM0.0"] > 0


def test_a_broken_run_resumes_without_decoding_again_to_the_same_model(cli, task, write):
    counting = 'echo >> calls; [ $(wc -l < calls) != 3 ] || { echo "0 ||| cut"; kill -9 $$; }; exec "$@"'
    command = ["tune", "--decoder", f"sh -c {shlex.quote(counting)} sh {reranking('all lines.nbest', 3)}", *task]
    assert "in round 2 the decoder was killed by signal 9" in cli(*command).err
    assert not Path("m.json").exists()
    resumed = cli(*command)
    assert resumed.err.count("resuming") == 2
    assert len(Path("calls").read_text()) == len(rounds_of(resumed)) + 1
    model = Path("m.json").read_bytes()
    assert "resuming" not in cli(*command).err
    assert Path("m.json").read_bytes() == model


def test_a_list_that_cannot_be_read_is_not_resumed_from(cli, task, write):
    command = ["tune", "--decoder", "sh -c 'cat list' {weights}", *task]
    write("list", ["0 ||| a ||| LM0= 1 TM0= 1 1"])
    assert cli(*command).status == 2
    write("list", [*Path("all lines.nbest").read_text().splitlines(), "24 ||| a ||| LM0= -inf TM0= 1 1 ||| 0"])
    assert cli(*command).status == 0


@pytest.mark.parametrize(
    ("decoder", "flags", "message"),
    [
        ("cat {weights}", "ref --fuse --source ref", "cannot be used with SYSTEM, --source, --fuse"),
        ("cat {weights}", "--features auto,length --device cpu", "cannot be used with --features, --device"),
        ("cat {weights}", "--scorer qe=command:cat --verbose", "cannot be used with --scorer, --verbose"),
        ("true {weights} " + "x" * 300, "", "printed nothing"),
        ("cat {weights}", "--metric qe=ref", "imported scores cannot be the metric"),
        ("cat {weights}", "--ref missing", "missing: does not exist"),
        ("cat {weights}", "--init ref", "expected weights"),
        ("cat {weights}", "-o init", "also an input"),
        ("cat {weights}", "-o -", "Give -o a file"),
        ("cat", "", "has no {weights}"),
        ("cat '{weights}", "", "Check its quotes"),
        ("cat {weights} < ref", "", "without a shell"),
        ("./nothing {weights}", "", "not a program"),
        ("sh -c 'cat ref' {weights}", "", "no features to weigh"),
        (reranking("all lines.nbest", 1), "", "one candidate a segment"),
    ],
)
def test_bad_input_is_explained(cli, task, decoder, flags, message):
    outcome = cli("tune", "--decoder", decoder, *task, *flags.split())
    assert (outcome.status, Path("m.json").exists()) == (2, False)
    assert message in outcome.err


def test_without_a_decoder_systems_are_needed_and_rounds_refused(cli, task):
    assert "no system is given" in cli("tune", *task).err
    assert "--rounds is for tune-decoder" in cli("tune", "all lines.nbest", *task, "--rounds", 2).err
    assert "needs --ref and --init" in cli("tune", "--decoder", "cat {weights}", "-o", "m.json").err


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "[feature]|KENLM name=LM0 order=3|[weight]|Unknown0= 1|LM0= 0.5 # mine|TM0= 1  2|[n]|4",
            "[feature]|KENLM name=LM0 order=3|[weight]|Unknown0= 1|LM0= -1.0 # mine|TM0= 2.0  1e-09|w_a= 4.0|[n]|4",
        ),
        ("TM0 1|TM0 1|# LM0 3|w_a 0", "TM0 2.0|TM0 1e-09|# LM0 3|w_a 4.0|LM0 -1.0"),
        ("TM0.1=1|TM0.0=1|LM0=0|w_a=0", "TM0.1=1e-09|TM0.0=2.0|LM0=-1.0|w_a=4.0"),
    ],
)
def test_the_decoder_gets_its_own_file_with_new_numbers(write, before, after):
    file, weights = (
        WeightsFile(write("init", before.split("|"))),
        {"LM0": -1.0, "TM0.0": 2.0, "TM0.1": 1e-9, "w_a": 4.0},
    )
    assert file.weights(list(weights), {"w_a"}).keys() == weights.keys()
    assert file.holding(weights, {"w_a"}) == after.split("|")


@pytest.mark.parametrize("lines", [["LM0= 1", "TM0= 1"], ["LM0= 1 2", "TM0= 1 1"], ["TM0= 1 2 3"], ["other= 1"]])
def test_weights_that_do_not_fit_the_list_are_refused(cli, task, write, lines):
    write("init", lines)
    outcome = cli("tune", "--decoder", """sh -c 'cat "all lines.nbest"' {weights}""", *task)
    assert outcome.status == 2
    assert "error: init: " in outcome.err


def test_the_command_the_older_flag_and_python_give_one_model(cli, task):
    command = reranking("all lines.nbest", 3)
    newer = cli("tune-decoder", command, *task, "--rounds", 1)
    model = Model.load("m.json")
    assert cli("tune", "--decoder", command, *task, "--rounds", 1).out == newer.out
    assert Model.load("m.json") == model
    tuning = tune_decoder(command, "ref", "init", rounds=1)
    assert (tuning.model.weights, str(tuning)) == (model.weights, newer.out)
    with pytest.raises(InputError, match="unknown optimizer 'auto'"):
        tune_decoder(command, "ref", "init", optimizer="auto")
