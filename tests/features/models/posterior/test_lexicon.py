"""The kernels of the lexicon, against plain code on each n-gram's words."""

import math
import random

import numpy as np
import pytest

from features.models.posterior.lexicon import NgramLexicon, Spellings
from nbest.tokens.ngrams import list_items
from nbest.tokens.tokenizer import Tokens

WORDS = ["a", "Bee", "1st", ",", "it’s", "“x’”", "c"]


def spelled_items():
    rng = random.Random(0)
    tokens = Tokens.of([rng.choices(range(len(WORDS)), k=rng.randrange(9)) for _ in range(12)])
    items = list_items(tokens, np.array([0, 5, 12]), 4)
    spans = zip(items.position - items.order, items.position + 1, strict=True)
    return Spellings(items, WORDS.__getitem__), [[WORDS[i] for i in tokens.ids[start:end]] for start, end in spans]


def test_an_item_gets_the_offsets_of_its_symbols_words_pairs_and_ngram():
    (spellings, ngrams), rng = spelled_items(), random.Random(1)
    held = {
        "symbols": [[mark for word in words if len(word) > 1 for mark in "’“”" if mark in word] for words in ngrams],
        "words": ngrams,
        "pairs": [[" ".join(words[at : at + 2]) for at in range(len(words) - 1)] for words in ngrams],
        "ngrams": [[" ".join(words)] for words in ngrams],
    }
    written = {
        kind: {entry: rng.random() for entry in sorted({entry for entries in by_item for entry in entries})[::2]}
        for kind, by_item in held.items()
    }
    lexicon, logits = NgramLexicon.read(written), np.zeros(len(ngrams), np.float32)
    lexicon.adjust(spellings, logits)
    by_kind = [[sum(written[kind].get(entry, 0) for entry in entries) for entries in held[kind]] for kind in held]
    assert logits == pytest.approx(np.sum(by_kind, axis=0), abs=1e-5)
    assert lexicon.write([spellings]) == written


def test_shapes_are_means_over_the_words_of_an_item():
    spellings, ngrams = spelled_items()
    shapes = {word: (word == ",", word == "1st", word == "Bee", math.log(len(word))) for word in WORDS}
    assert spellings.shapes == pytest.approx(np.array([np.mean([shapes[w] for w in words], 0) for words in ngrams]))
