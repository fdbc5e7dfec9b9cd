import pytest

from nbest.arabic import preprocessor

LINES = ["وقال الوزير.", "", "\u0640", "في مكتبتهم"]
ST = "وقال الوزير .\n\n\nفي مكتبتهم\n"
D3 = "و+ قال ال+ وزير .\n\n\nفي مكتبة +P:3MP\n"
BOTH = ["--scheme", "ST", "--scheme", "D3"]


@pytest.fixture
def source(write):
    return write("text.ar", LINES)


def test_one_line_out_for_each_line_in(cli, source):
    assert cli("preprocess", "--scheme", "D3", source).out == D3
    assert cli("preprocess", "--scheme", "D3", stdin="\r\n".join(LINES).encode("utf-16")).out == D3


def test_several_schemes_are_columns_or_files(cli, source, tmp_path):
    assert cli("preprocess", *BOTH, source).out.startswith("وقال الوزير .\tو+ قال ال+ وزير .\n\t\n")
    cli("preprocess", *BOTH, source, "-o", tmp_path / "out")
    cli("preprocess", *BOTH, source, "-o", tmp_path / "text.{scheme}")
    written = [(tmp_path / name).read_text("utf-8") for name in ("out/ST.txt", "out/D3.txt", "text.ST", "text.D3")]
    assert written == [ST, D3, ST, D3]


def test_workers_keep_the_order(cli, write, monkeypatch):
    monkeypatch.setattr("nbest.arabic.preprocessor._BLOCK_LINES", 3)
    monkeypatch.setattr("nbest.arabic.preprocessor._SERIAL_LINES", 6)
    source = write("text.ar", [f"{line} {number}" for number, line in enumerate(LINES * 5)])
    serial, parallel = (cli("preprocess", *BOTH, source, "--jobs", jobs).out for jobs in (1, 2))
    assert serial == parallel
    assert serial.count("\n") == 20


def test_own_schemes(cli, source, fixtures):
    outcome = cli("preprocess", "--scheme", "LEMMA", "--config", fixtures / "arabic/schemes-v1.toml", source)
    assert outcome.out == "قال وزير .\n\n\nفي مكتبة\n"


def test_only_analysis_needs_the_extra(cli, source, monkeypatch):
    monkeypatch.setattr("nbest.errors.find_spec", lambda _: None)
    monkeypatch.setattr(preprocessor, "_load", preprocessor._load.__wrapped__)
    assert cli("preprocess", "--scheme", "ST", source).out == ST
    assert cli("preprocess", "--scheme", "english", stdin="Tom's.").out == "tom 's .\n"
    outcome = cli("preprocess", "--scheme", "D3", source)
    assert outcome.status == 2
    assert "[arabic]" in outcome.err


def test_text_without_arabic_gets_a_warning(cli):
    assert "no Arabic letter" in cli("preprocess", "--scheme", "ST", stdin="wqAl Alwzyr\n").err
    assert cli("preprocess", "--scheme", "ST", stdin="Linux\nنعم\n").err == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["preprocess", "--scheme", "D4", "text.ar"], "Choose from"),
        (["preprocess", "--scheme", "D3", "text.ar", "-o", "text.ar"], "also an input"),
        (["preprocess", *BOTH, "text.ar", "-o", "text.ar"], "Name a folder"),
        (["preprocess", *BOTH, "missing.ar", "-o", "out"], "missing.ar"),
        (["preprocess", *BOTH, "bad.ar", "-o", "out"], "line 2"),
        (["preprocess", "--scheme", "D3", "text.ar", "--ranker", "text.ar"], "not valid JSON"),
        (["preprocess", "--scheme", "D3", "text.ar", "--lexicon", "."], "has no dictPrefixes"),
        (["train-ranker", "text.ar", "-o", "text.ar"], "also an input"),
        (["train-ranker", "text.ar", "-o", "ranker.json"], "CoNLL-U"),
    ],
)
def test_bad_input_loses_nothing_and_leaves_nothing(cli, source, write, tmp_path, monkeypatch, arguments, message):
    write("bad.ar", "نعم\n".encode() + "نعم\n".encode("cp1256"))
    monkeypatch.chdir(tmp_path)
    outcome = cli(*arguments)
    assert outcome.status == 2
    assert message in outcome.err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.ar", "text.ar"]
    assert source.read_text("utf-8").split("\n")[:-1] == LINES
