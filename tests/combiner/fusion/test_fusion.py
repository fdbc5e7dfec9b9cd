from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import corpus_bleu

import combiner
from combiner.fusion.pieces import protected_parts, split_pieces
from combiner.fusion.search import fuse_winners
from combiner.fusion.splicing import _differences
from features.metrics.base import MetricSettings
from features.models.posterior.evidence import NgramSettings
from nbest.pool.texts import Texts
from nbest.tokens.ngrams import list_items
from nbest.tokens.tokenizer import Tokenizer


class KnownReference:
    """A posterior that is certain of the reference, so that the best fusion is known."""

    def __init__(self, reference, tokenize):
        self.reference = reference
        self.settings = NgramSettings(characters=False, tokenize=tokenize, lowercase=False, deep=False)

    def expected_gains(self, evidence):
        return evidence.labels([[self.reference]])


@pytest.fixture(scope="module")
def fuse(feature_inputs):
    def run(texts, reference, tokenize="13a", barred=()):
        inputs = replace(
            feature_inputs({f"s{n}": [text] for n, text in enumerate(texts)}), settings=MetricSettings(tokenize)
        )
        allowed = ~np.isin(np.arange(len(inputs.corpus.pool)), barred)
        return fuse_winners(inputs, KnownReference(reference, tokenize), np.array([0]), allowed, 0.5).get(0)

    return run


@given(st.text(" \ta<>/é中。\n", max_size=20))
def test_pieces_join_to_the_text(text):
    assert "".join(space + piece for space, piece in split_pieces(text)) == text


def test_spans_keep_their_own_spacing_and_case(fuse):
    fused = fuse(["The  old cat sat on a rug.", "A young cat sat on the\u00a0Mat."], "The old cat sat on the Mat.")
    assert fused.spans == [(0, "The  old cat sat on"), (1, " the\u00a0Mat.")]


def test_a_flagged_candidate_lends_nothing(fuse):
    texts, reference = ["an old cat sat on a rug", "a young cat sat on the mat"], "an old cat sat on the mat"
    assert fuse(texts, reference).text == reference
    assert fuse(texts, reference, barred=[1]) is None


def test_a_fusion_is_not_shorter_than_every_candidate(fuse):
    texts = ["well then it began and it ended", "it began and it ended at last"]
    assert fuse(texts, "it began and it ended") is None
    assert fuse([*texts, "so be it"], "it began and it ended").text == "it began and it ended"


def test_a_phrase_that_two_systems_place_differently_is_not_kept_twice(fuse):
    texts = ["she left the old town last week", "last week she left the old town", "x " * 30]
    twice = "last week she left the old town last week"
    assert fuse(texts, twice) is None
    assert fuse([*texts[:2], [texts[2], twice]], twice) is None
    assert fuse([*texts, twice], twice).text == twice


def test_unspaced_text_is_fused_without_spaces(fuse):
    assert fuse(["我们今天去学校了。", "他们明天去公园了。"], "我们今天去公园了。", "zh").text == "我们今天去公园了。"


@pytest.mark.parametrize(
    ("winner", "donor"),
    [
        ("he paid 120 dollars for it", "he paid 210 dollars for it"),
        ("it fell to 5 degrees at night", "it fell to -5 degrees at night"),
        ('he said "come in now" to us', 'he said come in now" to us'),
        ("he said 'come in' to all of us", "he said come in' to all of us"),
        ("a cat (a small one) sat here", "a cat a small one) sat here"),
        ("go to https://a.example/x for more", "go to https://a.example/y for more"),
        ('press <a class="x y">this link</a> now', 'press <a class="x z">this link</a> now'),
        ("we sent {name} a letter", "we sent {Name} a letter"),
        ("we sent ${name} a letter", "we sent {name} a letter"),
        ("we sent %(user)s a letter", "we sent %(Benutzer)s a letter"),
        ("we sent %1$s a letter", "we sent %1$d a letter"),
        ("we sent %i more letters", "we sent many more letters"),
    ],
)
def test_protected_parts_stay_even_against_the_reference(fuse, winner, donor):
    assert fuse([f"{winner} and so on wrong", f"{donor} and so on right"], f"{donor} and so on right").text == (
        f"{winner} and so on right"
    )


def test_a_placeholder_with_spaces_is_not_altered(fuse):
    texts = ["we sent {{ name }} a letter today", "we sent {{ Name }} a letter"]
    assert fuse(texts, "we sent {{ Name }} a letter today") is None


WORDS = st.lists(st.sampled_from(["a", "b", "c", "d,", "(", ")", '"', "7"]), max_size=10).map(" ".join)


@given(st.lists(WORDS, min_size=2, max_size=4), WORDS)
def test_the_reported_gain_is_the_plain_difference_in_worth(fuse, texts, reference):
    fused = fuse(texts, reference)
    if fused is None:
        return
    everything = [*texts, reference, fused.text]
    tokens = Tokenizer().encode(Texts.of(everything))
    items = list_items(tokens, np.array([0, len(everything)]), 4)
    holds = items.vote(np.arange(len(everything)), np.ones(len(everything)), len(everything))
    worth = (holds[:, :-2].any(axis=1) * holds[:, -2]) @ holds - 0.5 * tokens.lengths
    assert fused.gain == pytest.approx(worth[-1] - worth[0])
    assert protected_parts(fused.text) == protected_parts(texts[0])
    assert all(span.strip() in texts[row] for row, span in fused.spans)


def test_fusion_beats_selection_and_explains_itself(make_task):
    dev, test = (make_task(dict.fromkeys("ABCD", 0.2), segments=80, seed=seed) for seed in (0, 1))
    tuning = combiner.tune(dev.systems, dev.references, fuse=True)
    fused = combiner.combine(test.systems, tuning.model)
    selected = combiner.combine(test.systems, tuning.model.model_copy(update={"fusion": None}))
    assert corpus_bleu(fused.texts, test.references).score > corpus_bleu(selected.texts, test.references).score + 5
    assert tuning.validation.fused_gain.value > tuning.validation.gain.value + 5
    records = [record for record in fused.explanations if record["system"] == "fused"]
    assert records
    for record in records:
        assert "".join(span["text"] for span in record["spans"]) == record["text"] == fused.texts[record["id"]]
        assert all(span["text"].strip() in test.systems[span["system"]][record["id"]] for span in record["spans"])


@pytest.mark.parametrize(("n", "m"), [(0, 5), (5, 0), (9, 7), (63, 64), (64, 65), (200, 150)])
def test_differences_equal_a_plain_alignments(n, m):
    piece = np.random.default_rng(n).integers(1, 6, n + m + 2)
    piece[[n, -1]] = 0
    text, donor = piece[: n + 1], piece[n + 1 :]
    longest = np.zeros((n + 2, m + 2), int)
    for i, j in product(reversed(range(n)), reversed(range(m))):
        longest[i, j] = longest[i + 1, j + 1] + 1 if text[i] == donor[j] else max(longest[i + 1, j], longest[i, j + 1])
    expected, i, j = [], 0, 0
    while i < n or j < m:
        start = i, j
        while text[i] != donor[j]:
            i, j = (i + 1, j) if j == m or (i < n and longest[i + 1, j] >= longest[i, j + 1]) else (i, j + 1)
        expected += [[start[0], i, n + 1 + start[1], n + 1 + j]] * (start != (i, j))
        i, j = i + 1, j + 1
    assert _differences(np.arange(n + 1), n + 1, n + m + 2, piece, 0).tolist() == expected


def test_a_segment_too_long_to_fuse_is_named(fuse, caplog):
    caplog.set_level("INFO")
    assert fuse(["word " * 2000 + "wrong", "word " * 2000 + "right"], "right") is None
    assert "fusion skips 1 segment of over 8,000 bytes" in caplog.text
