import gzip
import subprocess
import sys
from shutil import which

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbest.errors import InputError
from nbest.lm.arpa import read_arpa
from nbest.lm.decimals import parse_decimals
from nbest.lm.loading import KenlmModel, load_lm
from nbest.pool.texts import Texts
from nbest.tokens.words import Tokenization, split_words

TOY = """\\data\\
ngram 1=4
ngram 2=1

\\1-grams:
-1.0\t<unk>
-99\t<s>\t-0.25
-0.6\t</s>
-0.4\thello\t-0.2

\\2-grams:
-0.1\t<s> hello

\\end\\
"""
LINES, EXPECTED = ["hello", "", "bye"], [-0.9, -0.85, -1.85]

DIALECTS = {
    "plain": TOY,
    "kenlm": "# Input file: x\n" + TOY.replace("-99", "0").replace("</s>", "</s>\t0"),
    "srilm": "\n" + TOY.replace("-0.25", "-2.5e-01"),
    "irstlm": "\n\n" + TOY.replace("ngram 1=4", "ngram  1=        4").replace("\n\n\\end", "\n\\end"),
    "free text": "Made by hand.\n" + TOY,
    "crlf": TOY.replace("\n", "\r\n"),
    "byte-order mark": "\ufeff" + TOY,
    "spaces": TOY.replace("\t", "  "),
    "capitals": TOY.replace("<unk>", "<UNK>"),
    "minus infinity": TOY.replace("-99", "-inf"),
    "no last newline": TOY.rstrip(),
    "gzip": gzip.compress(TOY.encode()),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects_give_the_same_scores(dialect, write):
    scores = read_arpa(write("lm.arpa.gz" if dialect == "gzip" else "lm.arpa", DIALECTS[dialect])).score(LINES)
    assert scores.log10 == pytest.approx(EXPECTED)
    assert scores.oovs.tolist() == [0, 0, 1]
    assert scores.perplexity == pytest.approx(10 ** (3.6 / 5))
    assert scores.perplexity_without_oovs == pytest.approx(10 ** (2.35 / 4))


def test_pruned_model_may_lack_the_bigrams_of_a_trigram(write):
    text = TOY.replace("2=1", "2=1\nngram 3=1").replace("\\end", "\\3-grams:\n-0.05\thello hello </s>\n\\end")
    assert read_arpa(write("lm.arpa", text)).score(["hello hello"]).log10 == pytest.approx([-0.1 - 0.6 - 0.05])


def test_model_without_unk_warns_and_stays_finite(write, caplog):
    model = read_arpa(write("lm.arpa", TOY.replace("-1.0\t<unk>\n", "").replace("1=4", "1=3")))
    assert model.score(["bye"]).log10 == pytest.approx([-100.85])
    assert "no <unk>" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not an ARPA"),
        ("some text\n", "not an ARPA"),
        (TOY[: TOY.index("\\2-")], r"expected \\2-grams:, found the end"),
        (TOY.replace("\\end\\\n", ""), r"expected \\end"),
        (TOY.replace("ngram 1=4\n", ""), "line 2: expected a count"),
        (TOY.replace("1=4", "1=5"), "line 5: the header promises 5 1-grams, but this section has 4"),
        (TOY.replace("-0.6", "0.6"), "line 8: the log-probability 0.6 is above 0"),
        (TOY.replace("-0.6", "-0,6"), "line 8: expected a finite number"),
        (TOY.replace("-0.2\n", "nan\n"), "line 9: expected a finite number"),
        (TOY.replace("-0.2\n", "inf\n"), "line 9: expected a finite number"),
        (TOY.replace("<s> hello", "<s> bye"), "line 12: 'bye' is not among"),
        (TOY.replace("<s> hello", "hello"), "line 12: expected a log-probability, 2 word"),
        (TOY.replace("</s>", "hello"), "line 9: 'hello' is listed twice"),
        (TOY.replace("2=1", "2=2").replace("<s> hello", "<s> hello\n-1\t<s> hello"), "line 13: .* twice"),
        (TOY.replace("</s>", "stop"), "no unigram </s>"),
        (TOY.replace("hello", "héllo").encode("latin-1"), "line 9: .*iconv"),
        (gzip.compress(TOY.encode())[:-12], "gz"),
        ("iARPA\n" + TOY, "IRSTLM"),
        (gzip.compress(("iARPA\n" + TOY).encode()), "IRSTLM"),
        (b"blmt 3 \xff\xfe", "IRSTLM"),
        (b"SRILM_BINARY_NGRAM_002\n\xff", "SRILM binary"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 70 else "",
)
def test_faults_are_named(text, message, write):
    with pytest.raises(InputError, match=message):
        load_lm(write("lm", text))


@given(st.floats(-1e6, 1e6), st.sampled_from(["{!r}", "{:.7g}", "{:+.3E}", "{:.25f}"]))
def test_numbers_read_as_python_reads_them(value, form):
    text = form.format(value)
    assert parse_decimals(split_words(Texts.of([text + "\n"]))[0])[0] == pytest.approx(
        float(text), rel=1e-12, abs=1e-200
    )


def test_other_fields_are_not_numbers():
    fields, _ = split_words(Texts.of(["- . 1e 1.2.3 1e1.5 e5 1x --1 1e1e1\n"]))
    assert np.isnan(parse_decimals(fields)).tolist() == [True] * 9


def test_kenlm_binary_without_the_module(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "kenlm", None)
    with pytest.raises(InputError, match="pip install kenlm"):
        load_lm(write("lm.bin", b"mmap lm http\0\xff"))


def test_kenlm_module_gives_the_same_line_scores(write):
    kenlm = pytest.importorskip("kenlm")
    path, lines = write("lm.arpa", TOY), Tokenization().split([*LINES, "hello <s> bye"])
    theirs, ours = (
        KenlmModel(kenlm.Model(str(path)), Tokenization()).score_words(*lines),
        read_arpa(path).score_words(*lines),
    )
    for field in ("log10", "words", "oovs", "oov_log10"):
        assert getattr(theirs, field) == pytest.approx(getattr(ours, field))


@pytest.mark.skipif(not which("build_binary"), reason="KenLM's build_binary is not on the PATH")
def test_kenlm_binary(write, tmp_path):
    pytest.importorskip("kenlm")
    subprocess.run(["build_binary", write("lm.arpa", TOY), tmp_path / "lm.bin"], check=True, capture_output=True)
    model = load_lm(tmp_path / "lm.bin", lowercase=True)
    assert model.score_words(*model.tokenization.split(["Hello", "", "bye"])).log10 == pytest.approx(EXPECTED)


def test_stored_model_still_gives_its_scores(fixtures):
    model = load_lm(fixtures / "lm/trigram.arpa")
    assert model.tokenization == Tokenization(tokenize="13a", lowercase=True)
    expected = np.loadtxt(fixtures / "lm/trigram.expected.tsv")
    assert model.score(["The house is small.", "A dog", ""]).log10 == pytest.approx(expected[:, 0], abs=1e-5)
