"""What users see of reading, scoring and choosing, for inputs on which related tools have gone wrong."""

import gzip
import itertools
import json
import os
import subprocess
import sys

import pytest


@pytest.fixture
def score(cli, write):
    """One system's score and the messages, from `significance`."""

    def run(hypothesis, *references, flags=(), metric="bleu", piped=False):
        paths = [write(f"ref{index}", reference) for index, reference in enumerate(references)]
        system = "A=-" if piped else f"A={write('hyp', hypothesis)}"
        arguments = [system, *(f"--ref={path}" for path in paths), "--metric", metric, "--format=json", *flags]
        outcome = cli("significance", *arguments, "--resamples=100", stdin=hypothesis if piped else b"")
        assert outcome.status == 0, outcome.err
        return round(json.loads(outcome.out)["systems"][0]["metrics"][metric]["score"], 2), outcome.err

    return run


@pytest.fixture
def combine(cli, write):
    def run(lines, *flags, weights=None):
        chosen = [] if weights is None else ["--weights", write("weights", weights)]
        outcome = cli("combine", write("list", lines), *chosen, *flags)
        assert outcome.status == 0, outcome.err
        return outcome

    return run


@pytest.mark.parametrize(
    ("hypothesis", "references", "flags", "bleu", "message"),
    [
        ("a b c d\n\n", ["a b c d\ne f g h\n"], [], 36.79, ""),
        ("\n\n", ["a b c d\ne f g h\n"], [], 0, ""),
        ("a b c d\n", ["a b c d e f g h i j\n", "\n"], [], 22.31, "blank"),
        ("a b c d e\n", ["\ufeffa b c d e\n"], [], 100, "byte-order mark"),
        ("the un@@ believ@@ able cat sat down", ["the unbelievable dog sat down"], ["--postprocess=bpe"], 30.21, ""),
        ("the un@@ believ@@ able cat sat down", ["the un@@ believ@@ able dog sat down"], [], 74.19, "--postprocess"),
        ("it &apos;s a fine day .", ["it's a fine day."], [], 29.85, "--postprocess unescape"),
        ("it &apos;s a fine day .", ["it's a fine day."], ["--postprocess=unescape"], 50.81, "detokenize"),
        ("it &apos;s a fine day .", ["it's a fine day."], ["--postprocess=unescape,detokenize"], 100, ""),
        ("good morning", ["good morning"], [], 0, "no 4-grams"),
    ],
)
def test_scores(score, hypothesis, references, flags, bleu, message):
    printed, messages = score(hypothesis, *references, flags=flags)
    assert printed == bleu
    assert message in messages


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("content", [b"a b\rc d\n", b"a b\tc d", gzip.compress(b"a b\rc d\n", mtime=0)])
def test_one_segment_from_a_file_or_a_pipe(score, content, piped):
    assert score(content, "a b c d\n", piped=piped)[0] == 100


def test_arabic_in_the_c_locale(write, score):
    text = "ذهب الولد إلى المدرسة\n"
    assert score(text, text)[0] == score(text, text, metric="chrf")[0] == 100
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "combiner", "combine", write("نظام.txt", text)]
    assert subprocess.run(command, env=environment, capture_output=True, check=True).stdout == text.encode()


def test_bad_input_exits_2_and_writes_nothing(cli, write, tmp_path):
    reference = write("ref", "a b c d\n")
    for content, message in [("a b c d\nx y z w\n", "has 2 lines"), ("ذهب الولد\n".encode("cp1256"), "hyp, line 1")]:
        outcome = cli("tune", write("hyp", content), "--ref", reference, "-o", tmp_path / "model.json")
        assert (outcome.status, message in outcome.err, (tmp_path / "model.json").exists()) == (2, True, False)


def test_an_empty_candidate_is_read_and_wins_only_if_it_is_alone(combine):
    outcome = combine(["0 |||  ||| F0= -1 ||| -1", "0 ||| good morning ||| F0= -6 ||| -2", "1 |||  ||| F0= -1 ||| -1"])
    assert outcome.out == "good morning\n\n"
    assert "warning" in outcome.err


def test_missing_segments_on_request(combine, write):
    source = write("source", ["w", "x", "y", "z"])
    assert combine("H-2\t-1\tc\nH-0\t-1\ta\n", "--source", source, "--allow-missing").out == "a\n\nc\n\n"


@pytest.mark.parametrize("weights", [None, "F0= 1", "F0= 0", "F0= -1"])
def test_values_that_are_not_finite_lose(combine, weights):
    lines = [f"0 ||| {text} ||| F0= {v} ||| {v}" for text, v in zip("abc", ["nan", "-inf", "-1.5e-05"], strict=True)]
    for order in itertools.permutations(lines):
        assert combine(order, weights=weights).out == "c\n"
    assert combine(lines[:2], weights=weights).out == "a\n"


def test_a_stale_total_is_not_used(combine):
    lines = ["0 ||| a ||| F0= -1 Score= -9 ||| -1", "0 ||| b ||| F0= -2 Score= -3 ||| -2"]
    assert combine(lines, weights="F0= 1\nScore= 1\n").out == "b\n"


@pytest.mark.parametrize("weights", [None, "F0= 1"])
def test_the_earlier_of_equals_wins(combine, weights):
    assert combine(["0 ||| z ||| F0= -1 ||| -1", "0 ||| a ||| F0= -1 ||| -1"], weights=weights).out == "z\n"


def test_one_pool_gives_the_same_text_in_every_format(cli, write, one_pool, one_pool_file):
    name, content = one_pool_file
    system = write("A", content)
    assert cli("combine", system, "--nbest-size=2").out == "".join(f"{segment[0][0]}\n" for segment in one_pool)
    if name not in ("wmt-xml", "sgml"):
        reference = write("ref", [segment[1][0] for segment in one_pool])
        model = system.with_name("model.json")
        assert cli("tune", system, "--ref", reference, "--nbest-size=2", "--optimizer=mert", "-o", model).status == 0
        assert cli("combine", system, "--model", model, "--nbest-size=2").out == reference.read_text("utf-8")


def test_a_model_keeps_its_postprocessing_and_refuses_other_columns(cli, write, tmp_path):
    lines = ["0 ||| a b c x ||| LM0= -1 ||| -1", "0 ||| a b c d@@ e ||| LM0= -2 ||| -2"]
    model = tmp_path / "model.json"
    flags = ["--ref", write("ref", "a b c de\n"), "--postprocess=bpe", "--optimizer=mert", "-o", model]
    assert cli("tune", write("dev", lines), *flags).status == 0
    assert cli("combine", write("test", lines), "--model", model).out == "a b c de\n"
    outcome = cli("combine", write("test", [line.replace("LM0", "TM0") for line in lines]), "--model", model)
    assert (outcome.status, "LM0" in outcome.err) == (2, True)
