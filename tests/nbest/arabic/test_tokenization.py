import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbest.arabic import SCHEMES, preprocess_lines
from nbest.errors import InputError


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("وسينهى الرئيس جولته بزيارة الى تركيا.", "وسينهى الرئيس جولته بزيارة الى تركيا ."),
        ("قال \u0670 نعم", "قال نعم"),
        ("\u0640\u0640", ""),
        ("", ""),
        ("لا \ufefb ل\u0640ا \u200fلا \u061cلا \ufeffلا", "لا لا لا لا لا لا"),
        ("كَتَبَ ٱلْوَلَدُ", "كتب الولد"),
        ("كت\ufe70ب", "كتب"),
        ("سا\u0654ل", "سأل"),
        ("محمد\ufdfa", "محمد صلى الله عليه وسلم"),
        ("\ufdfd", "بسم الله الرحمن الرحيم"),
        ("کتابی", "كتابي"),
        ("و15 و١٥ ۱۵ ٣٫٥٪ الـ84", "و 15 و 15 15 3.5 ٪ ال 84"),
        ("نعم،لا؟ «ربما»...", "نعم ، لا ؟ « ربما » ..."),
        ("وLinux وCOVID19 café", "و Linux و COVID19 café"),
        ("(https://example.org/a?b=1&c=d)، a.b@example.org.", "( https://example.org/a?b=1&c=d ) ، a.b@example.org ."),
        ("أ\tب\u2028ت\u00a0ث\x0bج", "أ ب ت ث ج"),
    ],
)
def test_simple_tokenization(raw, expected):
    assert preprocess_lines([raw], "ST") == [expected]


@pytest.mark.parametrize("name", ["ST", "ON"])
def test_buckwalter_leaves_foreign_words_alone(name):
    assert preprocess_lines(["في Paris، ٥٪؟"], name, buckwalter=True) == ["fy Paris , 5 % ?"]


def test_foreign_words_are_not_transliterated_into_arabic():
    assert preprocess_lines(["في ktAb $5"], "EN") == ["في_IN ktAb $ 5"]


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("The President's tour, (finally) ENDED.", "the president 's tour , ( finally ) ended ."),
        ("It’s Tom’s; don't", "it 's tom 's ; don't"),
        ("'So' the boys' well-known $1,000.50", "' so ' the boys ' well-known $ 1,000.50"),
        ("See www.example.org/x.", "see www.example.org/x ."),
    ],
)
def test_english(raw, expected):
    assert preprocess_lines([raw, expected], "english") == [expected, expected]


@given(
    st.text(
        st.characters(min_codepoint=0x600, max_codepoint=0x6FF) | st.sampled_from("الوبتهم +\n\ufefb") | st.characters()
    )
)
def test_any_text_gives_one_line_with_no_empty_token(raw):
    lines = {name: preprocess_lines([raw], name)[0] for name in SCHEMES}
    for line in lines.values():
        assert line == " ".join(line.split())
    assert len({len(lines[name].split()) for name in ("ST", "ON", "L1", "L2")}) == 1


def test_bad_calls():
    with pytest.raises(InputError, match="Choose from: ST, ON"):
        preprocess_lines(["نعم"], "D4")
    with pytest.raises(InputError, match="one string"):
        preprocess_lines("نعم", "ST")
