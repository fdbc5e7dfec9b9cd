import json
from pathlib import Path

import pytest

from nbest import loading

LIST = [
    "0 ||| the home is small ||| LM0= -3 TM0= -1 -1 ||| -1",
    "0 ||| the house is small ||| LM0= -1 TM0= -2 -3 ||| -2",
    "1 ||| it is a very big one ||| LM0= -1 TM0= -4 -2 ||| -3",
    "1 ||| it very big is one a ||| LM0= -9 TM0= -1 -1 ||| -2.5",
]
REFERENCE = ["the house is small", "it is a very big one"]
GIVEN = ("--features", "given", "--optimizer", "mert")


@pytest.fixture
def folder(tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    write("dev.nbest", LIST)
    write("test.nbest", LIST)
    write("ref.txt", REFERENCE)
    return tmp_path


@pytest.fixture
def reranker(folder, cli):
    assert cli("tune", "dev.nbest", "--ref", "ref.txt", *GIVEN, "-o", "model.json").status == 0
    return "model.json"


def test_tune_then_combine_and_explain(cli, reranker):
    assert cli("combine", "test.nbest", "--model", reranker, "--explain", "why.jsonl").out.splitlines() == REFERENCE
    record = json.loads(Path("why.jsonl").read_text().splitlines()[0])
    assert (record["id"], record["rank"], record["runner_up"]["text"]) == (0, 1, "the home is small")
    margin = record["score"] - record["runner_up"]["score"]
    assert sum(record["reasons"].values()) == pytest.approx(margin, abs=1e-3)


def test_weights_go_back_into_the_decoder_and_into_init(cli, reranker):
    assert cli("weights", reranker, "--format", "moses", "-o", "moses.ini").status == 0
    assert [line.split()[0] for line in Path("moses.ini").read_text().splitlines()] == ["[weight]", "LM0=", "TM0="]
    assert cli("combine", "test.nbest", "--weights", "moses.ini").out.splitlines() == REFERENCE
    again = cli("tune", "dev.nbest", "--ref", "ref.txt", *GIVEN, "--init", "moses.ini", "-o", "again.json")
    assert "initial weights: 100.00" in again.out
    assert "dev:TM0.1" in cli("weights", reranker).out


def test_without_a_model_one_list_gives_its_best_and_several_their_consensus(cli, folder, write):
    assert cli("combine", "test.nbest").out.splitlines() == ["the home is small", "it very big is one a"]
    files = [write(f"{name}.txt", [text]) for name, text in zip("ABC", ["xyz", "a cat", "a cat sat"], strict=True)]
    outcome = cli("combine", *files)
    assert outcome.out == "a cat sat\n"
    assert "often loses to the best system" in outcome.err


def test_a_reranked_list_reads_back_with_the_same_winners(cli, reranker):
    for name in ("moses", "jsonl"):
        cli("combine", "test.nbest", "--model", reranker, "--nbest", 2, "--format", name, "-o", "reranked")
        assert len(Path("reranked").read_text().splitlines()) == 4
        assert cli("combine", "reranked").out.splitlines() == REFERENCE
    blocks = cli("combine", "test.nbest", "--model", reranker, "--nbest", 3, "--format", "text").out.splitlines()
    assert blocks[:4] == ["the house is small", "the home is small", "", "it is a very big one"]


def test_exported_features_can_be_tuned_on(cli, folder):
    assert cli("features", "dev.nbest", "-o", "rich.nbest").status == 0
    assert "LM0= -3 TM0= -1 -1 " in Path("rich.nbest").read_text()
    assert "length.tokens= 4 " in Path("rich.nbest").read_text()
    assert "after:  100.00" in cli("tune", "rich.nbest", "--ref", "ref.txt", *GIVEN, "-o", "model.json").out


@pytest.mark.parametrize(
    ("lines", "flags", "targets", "sources"),
    [
        (["H-1\t-1\tb@@ c", "H-0\t-1\ta", "H-0\t-2\ta"], ["--postprocess", "bpe"], ["bc", "a", "a"], ["y", "x", "x"]),
        (["a", "", "b", "c"], ["--nbest-size", 2, "--top-k", 1], ["a", "", "b", "c"], ["x", "x", "y", "y"]),
    ],
)
def test_parallel_text_has_the_rows_that_scores_need(cli, folder, write, lines, flags, targets, sources):
    system, source = write("A.txt", lines), write("source.txt", ["x", "y"])
    assert cli("features", system, *flags, "--source", source, "--format", "parallel", "-o", "out").status == 0
    assert Path("out/A.target").read_text().splitlines() == targets
    assert Path("out/A.source").read_text().splitlines() == sources
    write("qe.txt", range(len(targets)))
    assert cli("combine", system, *flags, "--scores", "qe=qe.txt").status == 0


def test_a_missing_input_is_named_by_its_flag(cli, folder, write):
    write("qe.txt", [0, 1, 1, 0])
    cli("tune", "dev.nbest", "--ref", "ref.txt", "--scores", "qe=qe.txt", *GIVEN, "-o", "model.json")
    outcome = cli("combine", "test.nbest", "--model", "model.json")
    assert (outcome.status, outcome.out) == (2, "")
    assert "--scores qe:SYSTEM=FILE" in outcome.err


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("tune dev.nbest -o out", "--ref FILE"),
        ("tune dev.nbest --ref ref.txt -o ref.txt", "also an input"),
        ("tune dev.nbest --ref ref.txt --features nice -o out", "unknown feature group 'nice'"),
        ("tune dev.nbest --ref ref.txt --features lm -o out", "--lm FILE"),
        ("tune dev.nbest --ref ref.txt --optimizer sgd -o out", "mert"),
        ("tune dev.nbest --ref ref.txt --share LM1 -o out", "LM0"),
        ("tune A=ref.txt --ref dev.nbest -o out", "4"),
        ("tune A=ref.txt B=ref.txt --ref ref.txt --features given -o out", "no columns of its own"),
        ("combine ref.txt --model model.json -o out", "tuned with the columns LM0"),
        ("combine test.nbest ref.txt --model model.json -o out", "not tuned with ref"),
        ("combine test.nbest --model ref.txt -o out", "ref.txt, line 1: not valid JSON"),
        ("combine test.nbest --model model.json -o model.json", "also an input"),
        ("combine test.nbest -o out --explain out", "two outputs"),
        ("combine test.nbest --format xml -o out", "jsonl"),
    ],
)
def test_bad_input_changes_nothing(cli, reranker, folder, command, words):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    outcome = cli(*command.split())
    assert outcome.status == 2
    assert words in outcome.err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"format_version": 1', '"format_version": 99', "format_version 99"),
        ('"version": 1', '"version": 7', "version 7"),
        ('"format_version": 1', '"format_version": -3', "format_version is -3"),
        ('"format_version": 1', '"format_version": "99"', "format_version is '99'"),
    ],
)
def test_a_model_of_an_unknown_version_is_refused_by_name(cli, reranker, old, new, words):
    Path(reranker).write_text(Path(reranker).read_text().replace(old, new))
    outcome = cli("combine", "test.nbest", "--model", reranker)
    assert outcome.status == 2
    assert words in outcome.err


def test_blocks_give_the_result_of_one_piece(cli, folder, write, make_task, monkeypatch):
    task = make_task({"A": 0.2, "B": 0.2, "C": 0.3}, segments=60)
    inputs = [*(write(f"{name}.txt", texts) for name, texts in task.systems.items()), "--docs", write("d", task.docs)]
    write("ref.txt", task.references[0])
    cli("tune", *inputs, "--ref", "ref.txt", "--optimizer", "xbleu", "--fuse", "-o", "model.json")
    whole = cli("combine", *inputs, "--model", "model.json", "--explain", "whole.jsonl")
    monkeypatch.setattr(loading, "BLOCK_CANDIDATES", 20)
    assert cli("combine", *inputs, "--model", "model.json", "--explain", "blocks.jsonl").out == whole.out != ""
    assert Path("blocks.jsonl").read_text() == Path("whole.jsonl").read_text()


def test_the_demo_beats_its_best_system_and_spares_the_users_files(cli, folder):
    outcome = cli("demo", "-o", "demo")
    assert "combined is significantly better" in outcome.out
    assert Path("demo/report.html").is_file()
    assert cli("demo", "-o", ".").status == 2


def test_a_fault_in_a_late_block_leaves_standard_output_empty(cli, write, monkeypatch):
    monkeypatch.setattr(loading, "BLOCK_CANDIDATES", 20)
    outcome = cli("combine", write("A.txt", ["a"] * 100), write("B.txt", ["b"] * 99))
    assert (outcome.status, outcome.out) == (2, "")


def test_lists_whose_features_are_all_sparse_must_keep_the_usual_ones(cli, folder, write):
    lines = [line.replace("= ", "=").replace("TM0=-2 -3", "Rare=1").split(" TM0")[0] for line in LIST]
    lines = [line if line.count("|||") == 3 else f"{line} ||| 0" for line in lines]
    assert cli("tune", write("dev.cdec", lines), "--ref", "ref.txt", *GIVEN, "-o", "model.json").status == 0
    without_rare = write("test.cdec", [line.replace(" Rare=1", "") for line in lines])
    assert cli("combine", without_rare, "--model", "model.json").status == 0
    renamed = cli("combine", write("test.cdec", [line.replace("LM0", "LM") for line in lines]), "--model", "model.json")
    assert renamed.status == 2
    assert "lacks LM0" in renamed.err


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("oracle dev.nbest --ref ref.txt test.nbest", "test.nbest is not read as a reference"),
        ("oracle dev.nbest --ref ref.txt --metric bleu --metric=chrf", "--metric is given more than once"),
        ("oracle --ref ref.txt dev.nbest --ref ref.txt --quiet --quiet", None),
        ("significance dev.nbest test.nbest --ref ref.txt --metric bleu --metric chrf", None),
    ],
)
def test_slips_on_the_command_line_draw_a_warning(cli, folder, command, words):
    outcome = cli(*command.split())
    assert outcome.status == 0
    assert words in outcome.err if words else "reference." not in outcome.err and "more than once" not in outcome.err


@pytest.mark.parametrize(
    ("flags", "warned"), [([], True), (["--metric=ter"], True), (["--tokenize=zh"], False), (["--metric=chrf"], False)]
)
def test_unspaced_references_need_a_tokenizer(cli, write, flags, warned):
    system, reference = (
        write("A.txt", ["我们明天早上一起去公园 1 2 3"]),
        write("zh.txt", ["我们今天早上一起去公园 1 2 3"]),
    )
    assert ("no spaces between words" in cli("oracle", system, "--ref", reference, *flags).err) == warned


def test_a_model_warns_of_its_own_dev_set_and_of_forgotten_flags(cli, folder, write, make_task):
    files = {}
    for seed, part in enumerate(["dev", "test"]):
        task = make_task({"A": 0.2, "B": 0.2, "C": 0.2}, segments=60, seed=seed)
        files[part] = [write(f"{part}/{name}.txt", texts) for name, texts in task.systems.items()]
        write(f"{part}.ref", task.references[0])
    docs, model = ("--docs", write("docs", task.docs)), ("--model", "model.json")
    cli("tune", *files["dev"], "--ref", "dev.ref", *docs, "--features", "posterior", "-o", "model.json")
    assert "own dev set" in cli("combine", *files["dev"], *model).err
    assert "warning" not in cli("combine", *files["test"], *model).err
    assert "give --nbest" in cli("combine", *files["test"], *model, "--nbest-size", 2).err
    judge = ("significance", *files["test"], "--ref", "test.ref", *model)
    assert "give --docs" in cli(*judge).err
    assert "give --docs" not in cli(*judge, *docs, "-o", "table.tex").err
    assert r"\toprule" in Path("table.tex").read_text()


def test_postprocessing_for_one_system_leaves_the_models_for_the_others(cli, folder, write):
    systems = [write("A.txt", ["a@@ b c d e", "x"]), write("B.txt", ["y", "f &amp; g h i"])]
    write("ref.txt", ["ab c d e", "f & g h i"])
    cli("tune", *systems, "--ref", "ref.txt", "--postprocess", "bpe", "--features", "length", *GIVEN[2:], "-o", "m")
    assert cli("combine", *systems, "--model", "m", "--postprocess", "B=html").out == "ab c d e\nf & g h i\n"


def test_tuning_says_when_it_ends_below_the_best_system(cli, folder, write):
    systems = write("A.txt", ["a b c x y"]), write("B.txt", ["a b c d y"])
    outcome = cli(
        "tune", *systems, "--ref", write("ref.txt", ["a b c d e"]), "--features=length", *GIVEN[2:], "-o", "m"
    )
    assert "ended below" in outcome.out
