"""From raw text, with the installed lexicon and the shipped ranker. The sentences are synthetic."""

import csv
from itertools import groupby, product

import pytest

from nbest.arabic import preprocess_lines
from nbest.arabic.analysis import spell
from nbest.arabic.lexicon import Lexicon
from nbest.arabic.script import fold, to_buckwalter
from nbest.arabic.tokenization import arabic_tokens, is_arabic
from nbest.errors import InputError
from nbest.files.reading import read_lines

D3 = {
    "ta marbuta": {"mktbthm": "mktbp +P:3MP", "HyAth": "HyAp +P:3MS", "syArty": "syArp +P:1S"},
    "a t that is no ta marbuta": {"snwAth": "snwAt +P:3MS", "bythA": "byt +P:3FS"},
    "l and the article": {"llktAb": "l+ Al+ ktAb", "lljnp": "l+ Al+ ljnp", "wllgp": "w+ l+ Al+ lgp"},
    "a built-in article": {"llh": "l+ Allh", "ll*y": "l+ Al*y", "ll*yn": "l+ Al*yn"},
    "alef maqsura": {"mstwAh": "mstwY +P:3MS", "Elyh": "ElY +O:3MS", "ynsAh": "ynsY +O:3MS", "r|h": "r>Y +O:3MS"},
    "a true alef or yeh": {"qDAyAhm": "qDAyA +P:3MP", "fyh": "fy +O:3MS"},
    "hamza seats": {
        "wzrA}h": "wzrA' +P:3MS",
        ">SdqA&h": ">SdqA' +P:3MS",
        "mbd}h": "mbd> +P:3MS",
        "yqr&h": "yqr> +O:3MS",
    },
    "plural verbs": {"ktbwh": "ktbwA +O:3MS", "lyqtlwh": "l+ yqtlwA +O:3MS", "ktbtmwh": "ktbtm +O:3MS"},
    "a lost n": {"mElmwhm": "mElmwn +P:3MP", "EynAh": "EynAn +P:3MS", "mnA": "mn +O:1P"},
    "clitics inside a stem": {"lh": "l +O:3MS", "wbh": "w+ b +O:3MS", "b>nhA": "b+ >n +O:3FS"},
    "set phrases": {"bdwn": "b+ dwn", "k*lk": "k+ *lk", "Alywm": "Al+ ywm", "bAltAly": "b+ Al+ tAly"},
    "no clitic": {"wzyr": "wzyr", "byt": "byt", "kAtb": "kAtb", ">lbwm": ">lbwm", "flsTyn": "flsTyn"},
    "unknown words": {"wzwkrbyrg": "w+ zwkrbyrg", "llfysbwk": "l+ Al+ fysbwk"},
}


@pytest.mark.parametrize("kind", D3)
def test_splitting_and_regeneration(scheme, kind):
    assert {word: scheme("D3", word) for word in D3[kind]} == D3[kind]
    assert [scheme("ON", word) for word in D3[kind]] == list(D3[kind])


def test_spelling_is_restored_not_folded(scheme):
    assert scheme("ON", "*hb AHmd Aly Almdrsh") == "*hb >Hmd <lY Almdrsp"
    assert scheme("ON", "wSl fY AlSbAH AlY mSr") == "wSl fy AlSbAH <lY mSr"
    assert scheme("ON", "fy Almrp Al>wlY") == "fy Almrp Al>wlY"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ktb Alwzyr rsAlp", "ktb_VBD"),
        ("qr> fy ktb AltAryx", "ktAb_NNS"),
        ("*hb <lY Almdrsp", "*hb_VBD"),
        ("xAtm mn *hb", "*hb_NN"),
    ],
)
def test_context_decides(scheme, line, expected):
    assert expected in scheme("L2", line).split()


def test_context_tells_a_possessive_from_an_object(scheme):
    assert "Drb +P:3MS" in scheme("D3", "mn Drbh")
    assert "Drb +O:3MS" in scheme("D3", "Alrjl Al*y Drbh")


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("zwkrbyrg", "zwkrbyrg_NNP"),
        ("AlrjAl", "Al+ rjl_NNS"),
        ("yrAhA", "r>Y_VBP +S:3MS +O:3FS"),
        ("A*hbwA", "*hb_VB +S:2MP"),
        ("vlAvwn", "vlAvwn_CD"),
        ("lyst", "lys_VBD +S:3FS"),
    ],
)
def test_lemmas_and_tags(scheme, word, expected):
    assert scheme("EN", word) == expected


def test_every_reading_of_real_words_spells_the_word(analyzer, data):
    lines = read_lines(data / "parallel/mixed/dev.ar")
    for word in {to_buckwalter(token) for line in lines for token in arabic_tokens(line) if is_arabic(token)}:
        assert {fold(spell(reading.analysis)) for reading in analyzer.readings(word)} == {fold(word)}


def test_no_short_word_is_all_clitics(analyzer):
    letters = "Ablkwfsyhm>"
    for word in [*letters, *map("".join, product(letters, repeat=2)), *map("".join, product(letters, repeat=3))]:
        for reading in analyzer.readings(word):
            assert reading.analysis.stem
            assert reading.analysis.lemma
            assert fold(spell(reading.analysis)) == fold(word)


def test_diacritics_change_nothing(data):
    plain, vowelled = (read_lines(data / "parallel/bible" / name)[:200] for name in ("dev.ar", "dev.diacritized.ar"))
    assert preprocess_lines(vowelled, "EN") == preprocess_lines(plain, "EN")


def test_wikinews_lemmas(data):
    rows = csv.DictReader(read_lines(data / "arabic/wikinews.tsv"), delimiter="\t", quoting=csv.QUOTE_NONE)
    words = [row for row in rows if len(arabic_tokens(row["word"])) == 1]
    lines = [" ".join(row["word"] for row in group) for _, group in groupby(words, lambda row: row["sentence"])]
    tokens = " ".join(preprocess_lines(lines, "L1")).split()
    folded = str.maketrans("أإآى", "اااي")
    right = [
        token.rpartition("_")[0].translate(folded) == "".join(arabic_tokens(row["lemma"])).translate(folded)
        for token, row in zip(tokens, words, strict=True)
        if is_arabic(token)
    ]
    assert sum(right) / len(right) >= 0.945


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("dictStems", ";; a_1\nbyt bayot N house\n", "dictStems, line 2: has 1 fields"),
        ("dictStems", "; nothing\n", "has no entries"),
        ("tableAB", "Pref-0\n", "tableAB, line 1"),
    ],
)
def test_a_damaged_lexicon_is_refused(small_lexicon, name, content, message):
    (small_lexicon / name).write_text(content)
    with pytest.raises(InputError, match=message):
        Lexicon(small_lexicon)


def test_a_named_lexicon_is_used(cli, small_lexicon):
    outcome = cli("preprocess", "--scheme=EN", "--buckwalter", "--lexicon", small_lexicon, stdin="وزيره\n")
    assert outcome.out == "w+ zyr_NN +P:3MS\n"
