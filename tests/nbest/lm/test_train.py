import math
import random
from collections import Counter, defaultdict

import numpy as np
import pytest

from nbest.errors import InputError
from nbest.files.reading import read_lines
from nbest.lm.arpa import read_arpa, write_arpa
from nbest.lm.train import train_lm
from nbest.pool.texts import Texts
from nbest.tokens.words import Tokenization, WordVocabulary


def zipf_lines(n_lines, n_words, seed):
    rng = random.Random(seed)
    weights = [rank**-1.3 for rank in range(1, n_words + 1)]
    return [" ".join(f"w{w}" for w in rng.choices(range(n_words), weights, k=rng.randrange(9))) for _ in range(n_lines)]


class PlainKneserNey:
    """The textbook recursion, in dictionaries."""

    def __init__(self, lines, order):
        padded = [("<s>", *line.split(), "</s>") for line in lines]
        raw = Counter(s[i : i + n] for s in padded for n in range(1, order + 1) for i in range(len(s) - n + 1))
        preceded = Counter(ngram[1:] for ngram in raw)
        self.order, self.words = order, {ngram[0] for ngram in raw} - {"<s>"} | {"<unk>"}
        self.after, seen = defaultdict(dict), Counter()
        for ngram in raw.keys() - {("<s>",)}:
            count = raw[ngram] if len(ngram) == order or ngram[0] == "<s>" else preceded[ngram]
            self.after[ngram[:-1]][ngram[-1]] = count
            seen[len(ngram), count] += 1
        self.discounts = {n: self.estimate([seen[n, count] for count in range(5)]) for n in range(1, order + 1)}

    @staticmethod
    def estimate(n):
        if all(n[1:4]):
            found = [k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k] for k in (1, 2, 3)]
            if min(found) > 0:
                return [0, *found]
        return [0, 0.5, 1, 1.5]

    def probability(self, context, word):
        lower = self.probability(context[1:], word) if context else 1 / len(self.words)
        if context not in self.after:
            return lower
        counts, discount = self.after[context], self.discounts[len(context) + 1]
        spare, count = sum(discount[min(c, 3)] for c in counts.values()), counts.get(word, 0)
        return (count - discount[min(count, 3)] + spare * lower) / sum(counts.values())

    def log10(self, line):
        s = ("<s>", *(word if word in self.words else "<unk>" for word in line.split()), "</s>")
        return sum(math.log10(self.probability(s[max(0, i - self.order + 1) : i], s[i])) for i in range(1, len(s)))


@pytest.mark.parametrize("order", range(1, 7))
def test_scores_equal_the_plain_recursion_before_and_after_writing(order, tmp_path):
    lines, held_out = zipf_lines(400, 300, seed=1), zipf_lines(30, 400, seed=2)
    plain, model = PlainKneserNey(lines, order), train_lm(lines, order)
    assert plain.discounts[min(order, 2)] != [0, 0.5, 1, 1.5]
    expected = [plain.log10(line) for line in held_out + lines[:10]]
    write_arpa(tmp_path / "lm.arpa", model)
    for scorer in (model, read_arpa(tmp_path / "lm.arpa")):
        assert scorer.score(held_out + lines[:10]).log10 == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize("order", [1, 3, 6])
def test_tiny_text_falls_back_with_a_warning_and_sums_to_one(order, caplog):
    model = train_lm(["a b", "a b"], order)
    assert "too small" in caplog.text
    for context in ([], [3], [3, 4], [4, 3], [0]):
        tokens = [np.array([1, *context, word], np.int32) for word in (0, 2, 3, 4)]
        assert sum(10 ** model._token_log10(t, np.arange(len(t)))[-1] for t in tokens) == pytest.approx(1, abs=1e-6)


def test_markers_in_the_training_text_are_left_out(caplog):
    marked, plain = train_lm(["<s> a b </s>", "<s> b </s>"]), train_lm(["a b", "b"])
    assert "left out 4" in caplog.text
    assert marked.score(["a b a"]).log10 == plain.score(["a b a"]).log10


def test_markers_in_scored_text_are_unknown_words():
    scores = train_lm(["a b", "b"]).score(["a <s> b", "a </s> b", "a <unk> b", "a zzz b"])
    assert len(set(scores.log10)) == 1
    assert scores.oovs.tolist() == [1] * 4


@pytest.mark.parametrize(
    ("lines", "order", "message"),
    [
        ([], 3, "no words"),
        (["", " "], 3, "no words"),
        (["a"], 0, "order"),
        (["a"], 7, "order"),
        ("a b", 3, "one string"),
    ],
)
def test_bad_arguments(lines, order, message):
    with pytest.raises(InputError, match=message):
        train_lm(lines, order)


def test_only_blanks_and_tabs_separate_words():
    words, offsets = Tokenization().split([" a\u00a0b\tc  d\u2028e\r", "", "f"])
    assert (list(words), offsets.tolist()) == (["a\u00a0b", "c", "d\u2028e", "f"], [0, 3, 3, 4])


def test_vocabulary_outgrows_its_first_table():
    words = [f"é{number}" for number in range(40_000)]
    vocabulary, ids = WordVocabulary.collect(Texts.of(words + words[::-1]))
    assert list(vocabulary.words) == words
    assert ids.tolist() == [*range(40_000), *reversed(range(40_000))]
    assert vocabulary.ids(Texts.of(["é7", "é", "é400000"])).tolist() == [7, -1, -1]


@pytest.mark.parametrize("order", [2, 3, 6])
def test_kenlm_gives_our_scores(order, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    model, held_out = train_lm(zipf_lines(400, 300, seed=1), order), zipf_lines(50, 400, seed=2)
    write_arpa(tmp_path / "lm.arpa", model)
    peer = kenlm.Model(str(tmp_path / "lm.arpa"))
    assert model.score(held_out).log10 == pytest.approx([peer.score(line) for line in held_out], abs=1e-4)


def test_real_trigram_model_has_lmplz_counts_and_perplexity(data):
    model = train_lm(read_lines(data / "parallel/mixed/train.en"))
    scores = model.score(read_lines(data / "parallel/mixed/test.en"))
    assert [len(ngrams) for ngrams in model.ngrams] == [67_873, 377_867, 694_678]
    assert (scores.oovs.sum(), scores.tokens) == (767, 22_325)
    assert scores.perplexity == pytest.approx(263.89, abs=0.01)
