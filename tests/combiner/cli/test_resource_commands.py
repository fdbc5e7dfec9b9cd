import pytest

from nbest.ibm.tables import read_tables
from nbest.tokens.words import Tokenization

ENGLISH, GERMAN = ["The house is small.", "The book is big."], ["Das Haus ist klein.", "Das Buch ist groß."]


def test_train_then_score(cli, write, tmp_path):
    lm = tmp_path / "en.arpa.gz"
    trained = cli("lm", "train", write("en", ENGLISH), "--order", 2, "--tokenize", "13a", "--lowercase", "-o", lm)
    assert (trained.status, trained.out) == (0, "")
    assert "warning: the text is too small" in trained.err
    assert "10 1-grams, 10 2-grams" in trained.err
    text = "THE BOOK IS NEW.\n\n"
    summary = dict(row.split("\t") for row in cli("lm", "score", lm, stdin=text).out.splitlines())
    rows = [row.split("\t") for row in cli("lm", "score", lm, "--by-line", stdin=text).out.splitlines()]
    assert (summary["OOVs"], summary["tokens"], summary["lines"]) == ("1", "7", "2")
    assert [row[2:] for row in rows] == [["5", "1"], ["0", "0"]]
    assert float(summary["perplexity"]) == pytest.approx(10 ** -(sum(float(row[0]) for row in rows) / 7), abs=0.01)


def test_model_through_a_pipe(cli, write):
    arpa = cli("lm", "train", "-", stdin="a b\n").out
    assert "OOVs\t1" in cli("lm", "score", "-", write("text", ["a c"]), stdin=arpa).out


def test_align(cli, write, tmp_path):
    files = "--source", write("de", GERMAN), "--target", write("en", ENGLISH)
    done = cli("align", *files, "-o", tmp_path / "t.npz", "--tokenize", "13a", "--lowercase", "--source-as-is")
    assert "2 sentence pairs" in done.err
    tables = read_tables(tmp_path / "t.npz")
    assert (tables.header.source, tables.header.target) == (
        Tokenization(),
        Tokenization(tokenize="13a", lowercase=True),
    )
    source, target = tables.source.read(["Haus", "Haus"]), tables.target.read(["House", "Book"])
    right, wrong = tables.forward[1].logprob(source, target)
    assert right > wrong


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("lm train en -o en", "also an input"),
        ("lm train en --order 7 -o out", "from 1 to 6"),
        ("lm train en --tokenize moses -o out", "unknown tokenizer"),
        ("lm train empty -o out", "no words"),
        ("lm score en en", "not an ARPA"),
        ("lm score absent en", "absent"),
        ("lm score - -", "both be standard input"),
        ("align --source en --target empty -o out", "has 0 lines"),
        ("align --source en --target en -o en", "also an input"),
        ("align --source en --target en -o -", "binary"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(command, message, cli, write, tmp_path, monkeypatch):
    files = [write("empty", ""), write("en", ENGLISH)]
    monkeypatch.chdir(tmp_path)
    done = cli(*command.split())
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert sorted(tmp_path.iterdir()) == files
    assert files[1].read_text().splitlines() == ENGLISH


def test_tuned_model_finds_its_resources_and_refuses_a_changed_one(cli, write, tmp_path):
    scrambled = [" ".join(line.split()[::-1]) for line in ENGLISH]
    systems = write("A.txt", [ENGLISH[0], scrambled[1]] * 10), write("B.txt", [scrambled[0], ENGLISH[1]] * 10)
    source, reference, model = write("de", GERMAN * 10), write("en", ENGLISH * 10), tmp_path / "model.json"
    cli("lm", "train", reference, "-o", tmp_path / "en.arpa")
    cli("align", "--source", source, "--target", reference, "-o", tmp_path / "t.npz")
    config = write("c.toml", ['lms = ["en.arpa"]', 'source.tables = "t.npz"', 'inputs.source = "de"'])
    options = "--config", config, "--features", "lm,ibm2", "--optimizer", "xbleu"
    assert cli("tune", *systems, "--ref", reference, *options, "-o", model).status == 0
    assert cli("combine", *systems, "--model", model, "--source", source).out.splitlines() == ENGLISH * 10
    assert "--source" in cli("combine", *systems, "--model", model).err
    cli("lm", "train", reference, "--order", 2, "-o", tmp_path / "en.arpa")
    assert "en.arpa: this resource has changed" in cli("combine", *systems, "--model", model, "--source", source).err
