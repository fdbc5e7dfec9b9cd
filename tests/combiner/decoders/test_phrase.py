"""Phrase-based models through the commands."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from sacrebleu import corpus_bleu

from combiner.cli import run
from combiner.experiment.synthetic import synthetic_corpus
from nbest.files.reading import read_lines

pytestmark = pytest.mark.slow

FILES = ["--source", "train.ar", "--target", "train.en", "--dev-source", "dev.ar", "--dev-target", "dev.en"]
TRAIN = ["train", "--kind", "phrase", *FILES, "--config", "quick.toml", "--jobs", "1"]
QUICK = "tuning = { rounds = 1, nbest = 20 }\n"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("phrase")
    for name, pairs in zip(("train", "dev", "test"), synthetic_corpus(0, [600, 40, 60]), strict=True):
        for side, suffix in enumerate(("ar", "en")):
            (folder / f"{name}.{suffix}").write_text("".join(f"{pair[side]}\n" for pair in pairs), encoding="utf-8")
    (folder / "quick.toml").write_text(QUICK)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for scheme in ("ST", "D3"):
            assert run([*TRAIN, "--scheme", scheme, "-o", scheme]) == 0
    return folder


@pytest.fixture(autouse=True)
def _in_a_copy(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(trained, tmp_path, dirs_exist_ok=True))


def bleu(outcome, references="test.en"):
    assert outcome.status == 0, outcome.err
    return corpus_bleu(outcome.out.splitlines(), [read_lines(references)]).score


def test_a_model_reads_raw_text_and_writes_cased_detokenized_text(cli):
    outcome = cli("translate", "D3", "--input", "test.ar")
    assert bleu(outcome) > bleu(cli("translate", "ST", "--input", "test.ar")) + 10
    assert sum(line[0].isupper() and line.endswith(".") and " ." not in line for line in outcome.out.splitlines()) > 55
    assert cli("translate", "D3", "--input", "test.ar", "--jobs", 3).out == outcome.out
    recorded = max(json.loads(Path("D3/phrase.json").read_text())["dev_scores"])
    assert bleu(cli("translate", "D3", "--input", "dev.ar"), "dev.en") == pytest.approx(recorded)


def test_output_stays_line_for_line_and_unknown_words_follow_the_setting(cli):
    outcome = cli("translate", "D3", stdin="\n \nزرافة\nLinux زرافة 3.14\n" + "الكتاب " * 200)
    assert outcome.out.splitlines()[:4] == ["", "", "", "Linux 3.14"]
    assert (len(outcome.out.splitlines()), "line(s) 5 have over 250 tokens" in outcome.err) == (5, True)
    assert cli("translate", "D3", "--nbest", 2, stdin="").out == ""
    assert cli("translate", "D3", "--nbest", 2, stdin="\n").out.startswith("0 |||  ||| lm= 0 distortion= 0 words= 0")
    record = Path("ST/phrase.json").read_text()
    for setting, expected in (("copy", "Linux زرافة\n"), ("drop", "\n")):
        Path("ST/phrase.json").write_text(record.replace('"auto"', f'"{setting}"'))
        assert cli("translate", "ST", stdin="Linux زرافة").out == expected


def test_a_round_of_tuning_goes_half_of_the_way_to_the_optimizers_weights(cli, monkeypatch):
    tried = []

    def add_two(problem, last, **options):
        tried.append(last)
        return last + 2

    monkeypatch.setattr("combiner.decoders.joint.optimize_weights", add_two)
    assert cli("tune-joint", "ST", "--source", "dev.ar", "--ref", "dev.en", "--rounds", 2, "-o", "mix.json").status == 0
    assert tried[1] == pytest.approx(tried[0] + 1)


def test_several_tables_are_tuned_and_used_together_in_any_order(cli):
    alone = bleu(cli("translate", "ST", "--input", "test.ar"))
    record = json.loads(Path("ST/phrase.json").read_text())
    Path("ST/phrase.json").write_text(json.dumps(record | {"dev_scores": [100]}))  # so that it gives the tokens
    assert bleu(cli("translate", "ST", "D3", "--input", "test.ar")) > alone + 5
    tuning = ["--source", "dev.ar", "--ref", "dev.en", "--privileged", "D3"]
    assert cli("tune-joint", "ST", "D3", *tuning, "-o", "mix.json").status == 0
    mix = json.loads(Path("mix.json").read_text())
    assert mix["weights"].keys() - record["weights"].keys() == {"tmST.0", "tmST.1"}
    Path("ST").rename("moved")
    tuned = cli("translate", "D3", "moved", "--weights", "mix.json", "--input", "dev.ar")
    assert bleu(tuned, "dev.en") == pytest.approx(max(mix["dev_scores"]))
    assert " tmST= " in cli("translate", "moved", "D3", "--weights", "mix.json", "--nbest", 2, stdin="كتاب").out


def test_a_killed_run_resumes_to_the_same_model(cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("nbest.phrase.training.extract_phrases", lambda *_: sys.exit(137))
        assert cli(*TRAIN, "--scheme", "D3", "-o", "killed").status == 137
    assert "has not finished" in cli("translate", "killed").err
    assert "lm.npz from an earlier run" in cli(*TRAIN, "--scheme", "D3", "-o", "killed").err
    assert Path("killed/phrase.json").read_bytes() == Path("D3/phrase.json").read_bytes()
    Path("killed/table.npz").write_bytes(b"")
    assert cli(*TRAIN, "--scheme", "D3", "-o", "killed").status == 0
    assert Path("killed/table.npz").read_bytes() == Path("D3/table.npz").read_bytes()


def test_mosess_files_are_written_and_read_back_as_the_same_model(cli, write):
    write("quick.toml", QUICK + "write_moses = true")
    assert cli(*TRAIN, "--scheme", "D3", "-o", "D3").status == 0
    files = {"phrase_table": "phrase-table", "reordering_table": "reordering-table", "lm": "lm.arpa"}
    write("configs/read.toml", QUICK + "".join(f'{key} = "../D3/moses/{name}"\n' for key, name in files.items()))
    assert (
        cli("train", "--kind", "phrase", *FILES, "--config", "configs/read.toml", "--scheme", "D3", "-o", "m").status
        == 0
    )
    first, second = (cli("translate", model, "--input", "test.ar").out for model in ("D3", "m"))
    assert first == second


def test_extra_text_and_another_toolkits_model_serve_as_the_language_model(cli, write):
    plain = bleu(cli("translate", "D3", "--input", "test.ar"))
    assert cli("lm", "train", "test.en", "--tokenize", "13a", "--order", 4, "-o", "answers.arpa").status == 0
    for name, setting in (("text", 'lm_text = "test.en"'), ("arpa", 'lm = "answers.arpa"')):
        write("quick.toml", QUICK + setting)
        write("dev.ar", read_lines("test.ar")), write("dev.en", read_lines("test.en"))
        assert cli(*TRAIN, "--scheme", "D3", "-o", name).status == 0
        assert bleu(cli("translate", name, "--input", "test.ar")) > plain + 5


def test_files_that_slip_against_each_other_draw_a_warning(cli, write):
    lines = read_lines("train.en")
    assert not re.search("do not go together|other direction", cli(*TRAIN, "-o", "right").err)
    write("train.en", lines[:400] + lines[401:] + lines[:1])
    for name in ("train.ar", "train.en"):  # pairs that are left out still count as lines
        write(name, [""] * 50 + read_lines(name))
    assert "from about line 451, the lengths" in cli(*TRAIN, "-o", "slipped").err


def test_a_dev_set_with_its_sides_swapped_draws_a_warning(cli):
    assert "other direction" in cli(*TRAIN, "--dev-source", "dev.en", "--dev-target", "dev.ar", "-o", "m").err


def test_a_chinese_target_asks_for_its_tokenizer(cli, write):
    for part in ("train", "dev"):
        write(f"{part}.ar", ["the house is very small", "the book is very good"])
        write(f"{part}.en", ["我们村里的这座房子实在是非常小", "我昨天买的这本书实在是非常好看"])
    assert "Give --tokenize zh" in cli(*TRAIN, "-o", "m").err
    assert "Give --tokenize zh" in cli("tune-joint", "m", "--source", "dev.ar", "--ref", "dev.en", "-o", "mix.json").err
    assert re.search(r"had dev BLEU 0.00 and now give [1-9]", cli(*TRAIN, "--tokenize", "zh", "-o", "m").err)
    for _ in range(2):
        assert "BLEU" not in cli(*TRAIN, "--tokenize", "zh", "-o", "right", "--quiet").err


def test_flags_that_do_not_suit_draw_warnings(cli):
    assert "--device cuda has no effect" in cli("translate", "D3", "--device", "cuda", stdin="").err
    err = cli(*TRAIN, "--source", "train.en", "--scheme", "D3", "--device", "cuda", "-o", "m").err
    assert ("--device cuda has no effect" in err, "has no Arabic letter" in err) == (True, True)


def test_a_table_for_other_text_draws_warnings_and_may_hold_no_break_spaces(cli, write):
    write("quick.toml", QUICK + 'phrase_table = "table"\ntokenized = true')
    write("table", [f"{source} ||| 10\xa0EUR ||| 1 1 1 1" for source in ("a", "\xa0", "a b", "a\xa0b")])
    err = cli(*TRAIN, "--lowercase", "-o", "m").err
    assert ("100% of the words in the dev source are unknown" in err, "is not lower-cased" in err) == (True, True)
    assert cli("translate", "m", stdin="a").out == "10\xa0EUR\n"


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [(("weights", "tm.0"), -1e308, "the weight of tm.0 is -1e+308"), (("recipe", "scheme"), "D4", "unknown scheme")],
)
def test_an_edited_record_is_explained(cli, write, keys, value, message):
    record = json.loads(Path("D3/phrase.json").read_text())
    record[keys[0]][keys[1]] = value
    write("D3/phrase.json", json.dumps(record))
    outcome = cli("translate", "D3", "--input", "test.ar")
    assert (outcome.status, message in outcome.err) == (2, True), outcome.err


def test_extra_text_in_another_encoding_is_explained(cli, write):
    write("quick.toml", 'lm_text = "more.txt"')
    Path("more.txt").write_bytes("a café\n".encode("latin-1"))
    assert "line 1: not valid UTF-8 (byte 0xe9). Save it as UTF-8." in cli(*TRAIN, "-o", "m").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("translate D3 --length-penalty 1", "no use for --length-penalty"),
        ("translate D3 D3", "given twice"),
        ("translate D3 ST --privileged EN", "no model has the scheme 'EN'"),
        ("translate D3 -o D3/lm.npz", "also an input"),
        ("translate D3 --input long.txt", "line 2: has 10,001 tokens"),
        ("translate cut --input test.ar", "lm.npz: is missing, or not the file"),
        ("translate newer", "format_version 2"),
        ("translate edited", "needs the weights lm, distortion"),
        ("translate D3 typo", "typo: no such model folder"),
        ("TRAIN --dev-source long.txt --dev-target long.txt -o m", "--dev-source, line 2: has 10,001 tokens"),
        ("TRAIN -o D3", "differs in: scheme"),
        ("TRAIN --target-vocab D3 -o m", "no use for --target-vocab"),
        ("TRAIN --target dev.en -o m", "dev.en"),
    ],
)
def test_bad_input_is_explained(cli, write, arguments, message):
    write("long.txt", ["a", "a " * 10_001])
    record = Path("D3/phrase.json").read_text()
    (shutil.copytree("D3", Path("cut")) / "lm.npz").write_bytes(Path("D3/lm.npz").read_bytes()[:-9])
    (shutil.copytree("D3", Path("edited")) / "phrase.json").write_text(record.replace('"phrases"', '"phrase"'))
    write("newer/phrase.json", record.replace('"format_version": 1', '"format_version": 2'))
    outcome = cli(*arguments.replace("TRAIN", " ".join(TRAIN)).split())
    assert (outcome.status, message in outcome.err) == (2, True), outcome.err


@pytest.mark.parametrize(
    ("config", "table", "message"),
    [
        ('lm = "none.arpa"', "", "none.arpa: is not a file"),
        ('lm_text = "table"', " \n", "table: has no text"),
        (f"search.table_limit = {2**64}", "", "search.table_limit"),
        ('phrase_table = "table"', "a ||| b|NN ||| 1 1 1 1", "has factors"),
        ('lm = "table"\nlm_order = 3', "", "lm_order has no effect"),
        ('phrase_table = "table"', "a ||| b ||| 1 1 1 1\na b", "line 2: is not a line of a Moses table"),
        ('phrase_table = "table"', "a ||| b ||| 1 1 1 1\na ||| c ||| 1 1", "line 2: has 2 scores"),
        ('phrase_table = "table"', "a ||| b ||| -1 -1 -1 -1", "must not hold logarithms"),
        ('phrase_table = "table"', "a ||| b ||| 1 1 1 1\na  ||| b ||| 1 1 1 1", "line 2: repeats a pair"),
        ('phrase_table = "table"', "a ||| b . ||| 1 1 1 1 2.718 ||| 0-0", "Set tokenized = true"),
    ],
)
def test_a_bad_config_or_table_is_explained(cli, write, config, table, message):
    write("quick.toml", config), write("table", table)
    outcome = cli(*TRAIN, "-o", "m")
    assert (outcome.status, message in outcome.err) == (2, True), outcome.err


def test_a_stored_model_and_its_weights_give_their_stored_output_without_torch(fixtures):
    stored = fixtures / "phrase"
    arguments = ["translate", "ST", "D3", "--weights", "mix.json", "--input", "source.txt", "--nbest", "2"]
    code = f"import sys; sys.modules['torch'] = None; from combiner.cli import run; sys.exit(run({arguments}))"
    printed = subprocess.run([sys.executable, "-c", code], cwd=stored, capture_output=True, check=True).stdout.decode()
    rows = [line.split(" ||| ") for line in printed.splitlines()]
    expected = [line.split(" ||| ") for line in read_lines(stored / "joint.expected")]
    assert [row[:2] for row in rows] == [row[:2] for row in expected]
    assert [float(row[3]) for row in rows] == pytest.approx([float(row[3]) for row in expected], abs=1e-4)
