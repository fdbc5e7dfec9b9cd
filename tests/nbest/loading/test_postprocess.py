import pytest
import sacrebleu

from nbest.errors import InputError
from nbest.loading import Inputs, ReadOptions, load_corpus
from nbest.loading.postprocess.steps import parse_steps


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
        ("▁5 ▁ <0xE2> <0x82> <0xAC>", "sentencepiece", "5 €"),
        ("5 <0xE2><0x82><0xAC> a <0xE2>", "sentencepiece", "5 € a \ufffd"),
        ("un loads</w> at</w>", "bpe", "unloads at"),
        ("un ##loads ## at ##NUMBER#", "wordpiece", "unloads ## at ##NUMBER#"),
        ("This is short.\n</think>\n\nYes.", "control", "Yes."),
        ("<|im_start|>assistant\n<think>Hm</think>Yes.<|im_end|>", "control", "Yes."),
        ("<|channel|>analysis<|message|>Hm<|end|><|channel|>final<|message|>Yes.<|return|>", "control", "Yes."),
        ("The Ġca f Ã© Ġopens .", "bytes", "The café opens."),
        ("The ferry un￭ loads at six ￭.", "joiners", "The ferry unloads at six."),
        ("｟mrk_case_modifier_C｠ wi￭ ｟mrk_begin_case_region_U｠ fi ｟mrk_end_case_region_U｠ ￭!", "joiners", "WiFI!"),
        ("the￨C eu￨U ￭.￨N", "joiners", "The EU."),
        ("</s>eng_Latn Set en_US here.</s><pad> <pad>", "control", "Set en_US here."),
        ("<think>\nwell\n</think>\n\nYes.<|im_end|>", "control", "Yes."),
        ("__de__ ▁Ja </s>", "sentencepiece,control", "Ja"),
        ("thank |0-0| you |1-1,wa=0-0 1-1 |", "spans", "thank you"),
        ("the|DT house|NN|n |", "factors", "the house |"),
        ("Vie\u0323\u0302t", "nfc", "Việt"),
        ("“ Hold the rope ! ” he called . “ We drift . ”", "detokenize:en", "“Hold the rope!” he called. “We drift.”"),
        (
            "‘ It ’ s the Jones ’ , ’ O ’ Neil said , we ’re off . ”",
            "detokenize",
            "‘It’s the Jones’,’ O’Neil said, we’re off.”",
        ),
        ("„ Geht ’ s ? “ fragte er » leise « .", "detokenize:de", "„Geht’s?“ fragte er »leise«."),
        ("« l ’ eau d’ ici » , dit-il .", "detokenize:fr", "« l’eau d’ici », dit-il."),
        ("« Да » , сказал он .", "detokenize:ru", "«Да», сказал он."),
        ("他 说 “ 你好 ” 了", "detokenize:zh", "他说“你好”了"),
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


def test_steps_keep_line_breaks():
    assert parse_steps("detokenize")[0]("One .\n\n“ Two ! ”") == "One.\n\n“Two!”"
