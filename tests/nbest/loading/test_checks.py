import random
import re

import pytest

from nbest.errors import InputError
from nbest.files.reading import read_lines
from nbest.loading import Inputs, ReadOptions, iter_corpus, load_corpus


def synthetic(size, files=4):
    """Versions of the same sentences, each with a third of its words changed."""
    rng = random.Random(size)
    words = ["".join(rng.choices("abcdefghijklmnop", k=rng.randrange(3, 8))) for _ in range(500)]
    sentences = [rng.choices(words, k=rng.randrange(4, 30)) for _ in range(size)]
    return [
        [" ".join(word if rng.random() < 0.67 else rng.choice(words) for word in sentence) for sentence in sentences]
        for _ in range(files)
    ]


def without(lines, index):
    return [*lines[:index], *lines[index + 1 :], "the end"]


def shifted(told):
    return [(name, int(line)) for name, line in re.findall(r"(.*) seems shifted .* near line (\d+)", told())]


@pytest.mark.parametrize(("size", "at"), [(20, 0), (30, 15), (300, 200), (6000, 5500)])
@pytest.mark.parametrize("added", [False, True])
def test_a_shifted_system_is_found_near_its_line(told, size, at, added):
    a, b, c, reference = synthetic(size)
    b = [*b[:at], "stray", *b[at:-1]] if added else without(b, at)
    load_corpus(Inputs.of({"A": a, "B": b, "C": c}, references=[reference]))
    assert shifted(told) == [("system B", pytest.approx(at + 1, abs=3))]
    assert ("added or split" if added else "missing or was joined") in told()


def test_a_shifted_reference_or_source_is_blamed(told):
    a, b, source, reference = synthetic(300)
    load_corpus(Inputs.of({"A": a, "B": b}, references=[without(reference, 100)], sources={"": without(source, 200)}))
    assert shifted(told) == [("references[0]", pytest.approx(101, abs=3)), ("the source", pytest.approx(201, abs=5))]


def test_where_counts_differ_the_place_is_told_too(told):
    a, reference = synthetic(100, 2)
    with pytest.raises(InputError, match="has 99"):
        load_corpus(Inputs.of({"A": a[:40] + a[41:]}, references=[reference]))
    assert shifted(told) == [("system A", pytest.approx(41, abs=3))]


def test_a_shift_is_told_once_in_blocks(told, monkeypatch):
    monkeypatch.setattr("nbest.loading.BLOCK_CANDIDATES", 100)
    a, b = synthetic(300, 2)
    assert len(list(iter_corpus(Inputs.of({"A": a, "B": without(b, 120)})))) > 3
    assert shifted(told) == [("system B", pytest.approx(121, abs=3))]


def test_sound_and_repetitive_files_draw_nothing(told):
    a, b, source, reference = synthetic(2000)
    load_corpus(Inputs.of({"A": a, "B": b}, references=[reference], sources={"": source}))
    load_corpus(Inputs.of({name: [f"{name} says sentence {index} here" for index in range(200)] for name in "ABC"}))
    load_corpus(Inputs.of({"A": ["yes"] * 50, "B": [""] * 50, "C": ["no"] * 50}))
    assert not told()


@pytest.mark.parametrize(("wrong", "origin"), [(0, "system A"), (3, "references[0]"), (4, "the source")])
def test_a_file_of_another_text_is_named(told, wrong, origin):
    files = synthetic(100, 5)
    files[wrong] = synthetic(101)[0][:100]
    load_corpus(Inputs.of(dict(zip("ABC", files, strict=False)), references=[files[3]], sources={"": files[4]}))
    assert re.findall(r"(.*) and .* seem to be of different texts", told()) == [origin]


@pytest.mark.parametrize(("name", "warned"), [("ref.B", True), ("test.ref2", True), ("refB", True), ("refine", False)])
def test_a_system_named_like_a_reference(told, name, warned):
    load_corpus(Inputs.of({"A": ["a"], name: ["b"]}, references=[["c"]]))
    assert ("named like a reference" in told()) == warned


def test_a_reference_or_source_given_as_a_system(told):
    a, _, source, reference = synthetic(100)
    load_corpus(
        Inputs.of({"A": a, "B": ["edited", *reference[1:]], "C": source}, references=[reference], sources={"": source})
    )
    assert re.findall(r"system (\w) is the same text as the (\w+)", told()) == [("B", "reference"), ("C", "source")]


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        ("it's a fi@@ ne day.", "B=bpe"),
        ("it's a fine day@@", "B=bpe"),
        ("▁it ' s ▁fine", "B=sentencepiece"),
        ("it's a fi￭ ne day￭.", "B=joiners"),
        ("it's a fi ##ne day.", "B=wordpiece"),
        ("it 's Ġa Ġfine Ġday.", "B=bytes"),
        ("it's 5 <0xE2><0x82><0xAC>.", "B=sentencepiece"),
        ("it's |0-0| fine. |1-1|", "B=spans"),
        ("it's|V fine.|A", "B=factors"),
        ("eng_Latn it's a fine day.", "B=control"),
        ("it's a fine day.<|im_end|>", "B=control"),
        ("it&apos;s a fine day.", "B=unescape"),
        ("it&#39;s a &quot;fine&quot; day.", "B=html"),
        ("it 's a fine day .", "B=detokenize"),
    ],
)
def test_decoder_tokens_draw_a_warning_that_names_the_step(told, text, flag):
    systems = {"A": ["what a fine day."], "B": [text]}
    load_corpus(Inputs.of(systems), ReadOptions.of(postprocess=[flag]))
    assert not told()
    assert load_corpus(Inputs.of(systems)).pool.texts[1] == text
    assert f"--postprocess {flag}" in told()


def test_tokenization_is_compared_with_the_references(told):
    load_corpus(Inputs.of({"A": ["a , b ."]}, references=[["a , c ."]]))
    assert not told()
    load_corpus(Inputs.of({"A": ["a , b ."]}, references=[["a, c."]]))
    assert "--postprocess detokenize" in told()


@pytest.mark.parametrize(
    ("system", "reference", "step"), [("Vie\u0323\u0302t", "Việt", "nfc"), ("한국", "\u1112\u1161\u11ab국", "nfd")]
)
def test_unicode_forms_that_differ(told, system, reference, step):
    load_corpus(Inputs.of({"A": [system]}, references=[[f"{system} a"]]))
    assert not told()
    assert load_corpus(Inputs.of({"A": [system]}, references=[[reference]])).pool.texts[0] == system
    assert f"--postprocess {step}" in told()


def test_a_tag_that_the_source_has_too_is_text(told):
    load_corpus(Inputs.of({"A": ["<s>old</s>"]}, sources={"": ["<s>alt</s>"]}))
    assert not told()


def test_blank_references(told):
    corpus = load_corpus(
        Inputs.of({"A": ["a", "b", "c"]}, references=[["x", "y", ""], ["x", "NO TRANSLATION AVAILABLE", " "]])
    )
    assert corpus.references[1][1] == ""
    assert "references[1]: blank for 1 segment, from line 2" in told()
    assert "every reference is blank for 1 segment, from line 3" in told()


def test_no_false_alarm_on_real_tasks(data, told):
    halves = sorted(data.glob("systems/*/*"))
    for half in halves:
        load_corpus(
            Inputs.of(sorted(half.glob("systems/*")), references=sorted(half.glob("ref*")), sources=half / "source.txt")
        )
    assert len(halves) >= 16
    assert not re.search(
        "shifted|same text|different texts|named like|marks|pieces|spans|factors|control tokens|NFC", told()
    )


@pytest.mark.parametrize("task", ["wmt22-en-zh", "wmt24-en-de", "flores-ar-en"])
def test_a_shift_in_real_output_is_found(data, told, task):
    half = data / "systems" / task / "dev"
    lines = read_lines(min(half.glob("systems/*")))
    load_corpus(Inputs.of({"A": without(lines, 400)}, references=[half / "ref.A.txt"]))
    assert shifted(told) == [("system A", pytest.approx(401, abs=10))]


@pytest.mark.parametrize("text", ["pay ##NUMBER# now", "dear ##NAME## and all", "dear @@name@@ and all"])
def test_a_placeholder_is_no_subword_mark(told, text):
    load_corpus(Inputs.of({"A": [text]}))
    assert not told()


@pytest.mark.parametrize(
    ("text", "steps", "cure"),
    [
        ("This is short. </think> We missed it.", (), "Remove it with --postprocess control"),
        ("so it is </think> we missed it", ["control"], "remove the rest yourself"),
        ("<|channel|>commentary<|message|>We missed it.", ["control"], "remove the rest yourself"),
    ],
)
def test_reasoning_in_one_line_draws_a_warning_while_its_marks_remain(told, text, steps, cure):
    load_corpus(Inputs.of({"A": ["Yes."] * 30 + [text]}), ReadOptions.of(postprocess=steps))
    assert cure in told()
