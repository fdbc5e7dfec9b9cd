"""Rendering from fixed analyses, apart from the lexicon and the ranker."""

from pathlib import Path

import pytest

from nbest.arabic import SCHEMES, Scheme
from nbest.arabic.analysis import Analysis
from nbest.arabic.declared import read_schemes
from nbest.arabic.schemes import render
from nbest.errors import InputError

SENTENCE = [
    Analysis("nhy", ">nhY", "VBP", conjunction="w", particle="s", prefix="y", subject="3MS"),
    Analysis("r}ys", "r}ys", "NN", article="Al"),
    Analysis("jwl", "jwlp", "NN", suffix="p", pronoun="P:3MS", enclitic="h", bound="jwlth"),
    Analysis("zyAr", "zyArp", "NN", particle="b", suffix="p"),
    Analysis("<lY", "<lY", "IN"),
    Analysis("trkyA", "trkyA", "NNP"),
]
EXPECTED = {
    "ON": "wsynhy Alr}ys jwlth bzyArp <lY trkyA",
    "D1": "w+ synhy Alr}ys jwlth bzyArp <lY trkyA",
    "D2": "w+ s+ ynhy Alr}ys jwlth b+ zyArp <lY trkyA",
    "D3": "w+ s+ ynhy Al+ r}ys jwlp +P:3MS b+ zyArp <lY trkyA",
    "WA": "w+ synhy Alr}ys jwlth bzyArp <lY trkyA",
    "TB": "w+ synhy Alr}ys jwlp +P:3MS b+ zyArp <lY trkyA",
    "MR": "w+ s+ y+ nhy Al+ r}ys jwl +p +h b+ zyAr +p <lY trkyA",
    "L1": ">nhY_V r}ys_N jwlp_N zyArp_N <lY_P trkyA_PN",
    "L2": ">nhY_VBP r}ys_NN jwlp_NN zyArp_NN <lY_IN trkyA_NNP",
    "EN": "w+ s+ >nhY_VBP +S:3MS Al+ r}ys_NN jwlp_NN +P:3MS b+ zyArp_NN <lY_IN trkyA_NNP",
}


def rendered(scheme, buckwalter=True):
    return " ".join(render(analysis, scheme, buckwalter) for analysis in SENTENCE)


@pytest.mark.parametrize("name", EXPECTED)
def test_the_papers_sentence(name):
    assert rendered(SCHEMES[name]) == EXPECTED[name]


def test_arabic_script_keeps_tags_and_features_latin():
    assert rendered(SCHEMES["D3"], False).startswith("و+ س+ ينهي ال+ رئيس جولة +P:3MS")
    assert rendered(SCHEMES["EN"], False).startswith("و+ س+ أنهى_VBP +S:3MS ال+ رئيس_NN")


def test_wa_leaves_f_and_the_article_is_shortened_only_when_l_stays_on():
    committee = Analysis("ljn", "ljnp", "NN", "f", "l", "Al", suffix="p")
    by_scheme = {name: render(committee, SCHEMES[name], True) for name in ("WA", "D1", "D2", "D3")}
    assert by_scheme == {"WA": "flljnp", "D1": "f+ lljnp", "D2": "f+ l+ Alljnp", "D3": "f+ l+ Al+ ljnp"}


def test_l_does_not_shorten_a_stem_that_only_looks_like_an_article():
    assert render(Analysis("AltzAm", "AltzAm", "NN", particle="l"), SCHEMES["ON"], True) == "lAltzAm"


def test_an_outer_clitic_that_is_not_split_stays_on_the_next_token():
    assert render(SENTENCE[0], Scheme(("s",)), True) == "ws+ ynhy"


def test_a_stored_scheme_file(fixtures):
    schemes = read_schemes(fixtures / "arabic/schemes-v1.toml")
    assert {name: rendered(scheme) for name, scheme in schemes.items()} == {
        "LEMMA": ">nhY r}ys jwlp zyArp <lY trkyA",
        "FULL": "w+ sy+ nhy_V +S:3MS Al+ r}ys_N jwl_N +p +h bzyAr_N +p <lY_P trkyA_PN",
    }


def test_the_example_config():
    schemes = read_schemes(Path(__file__).parents[3] / "configs/arabic-schemes.toml")
    assert rendered(schemes["D3-S"]) == "w+ synhy Al+ r}ys jwlp +P:3MS b+ zyArp <lY trkyA"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[schemes.X]\nsplit = ["wa"]', "split.0"),
        ('[schemes.X]\nspilt = ["w"]', "unknown key"),
        ("[schemes.d3]", "is taken"),
        ('[schemes."../x"]', "file name"),
        ('[schemes.X]\nbase = "morphemes"', "pronoun"),
        ("format_version = 2\n[schemes.X]", "Upgrade"),
        ("", "schemes"),
    ],
)
def test_a_bad_declaration_is_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read_schemes(write("own.toml", text))
