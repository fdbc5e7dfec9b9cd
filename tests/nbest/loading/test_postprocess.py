import pytest
import sacrebleu

from nbest.errors import InputError
from nbest.loading import Inputs, ReadOptions, load_corpus


def processed(text, steps):
    return load_corpus(Inputs.of({"A": [text]}), ReadOptions.of(postprocess=[steps])).pool.texts[0]


@pytest.mark.parametrize(
    ("text", "steps", "expected"),
    [
        ("un@@ believ@@ able a@@b cut@@", "bpe", "unbelievable a@@b cut"),
        ("▁un believ able ▁cat", "sentencepiece", "unbelievable cat"),
        ("merged already", "sentencepiece", "merged already"),
        ("&amp;lt; &#124; &bar; &#91;a&#93; &nbsp;", "unescape", "&lt; | | [a] &nbsp;"),
        ("it&#39;s &amp;lt; ?a&copy=1 &notes; a&#10;b &eacute;", "html", "it's &lt; ?a&copy=1 &notes; a b é"),
        ("it &apos;s a fine day .", "unescape,detokenize", "it's a fine day."),
        ("well @-@ known &amp; more .", "detokenize", "well-known &amp; more."),
        ("l' eau , oui !", "detokenize:fr", "l'eau, oui !"),
        ("", "bpe,sentencepiece,unescape,detokenize", ""),
    ],
)
def test_steps(text, steps, expected):
    assert processed(text, steps) == expected


def test_bleu_is_of_merged_words():
    hypothesis = processed("the un@@ believ@@ able cat sat down", "bpe")
    assert sacrebleu.corpus_bleu([hypothesis], [["the unbelievable dog sat down"]]).score == pytest.approx(
        30.21, abs=0.01
    )


def test_a_systems_own_steps_replace_those_for_all():
    options = ReadOptions.of(postprocess=["bpe", "B=unescape"])
    pool = load_corpus(Inputs.of({"A": ["a@@ b &lt;"], "B": ["a@@ b &lt;"]}), options).pool
    assert list(pool.texts) == ["ab &lt;", "a@@ b <"]


@pytest.mark.parametrize(("steps", "message"), [("merge", "Choose from"), ("bpe:en", "Only detok"), ("Z=bpe", "'Z'")])
def test_bad_steps(steps, message):
    with pytest.raises(InputError, match=message):
        processed("a", steps)
