"""Synthetic training phrases, for what an edited news treebank has too little of."""

import random
from collections.abc import Iterator, Sequence

from nbest.arabic.training.treebank import Gold, Sentence

_PERSONAL_SHARE = 0.3


def personal(sentences: Sequence[Sentence], rng: random.Random) -> Iterator[Sentence]:
    """Phrases with I or you in place of a third-person clitic. News has few, and conversation is full of them."""
    for sentence in sentences:
        for index, (token, gold) in enumerate(sentence):
            host = token.removesuffix("ها") if token.endswith("ها") else token.removesuffix("ه")
            if gold and gold.has_pronoun and host != token and rng.random() < _PERSONAL_SHARE:
                changed = (_with_pronoun(host, gold, rng.choice(["ي", "ك", "كم"])), gold)
                yield [*sentence[:index][-1:], changed, *sentence[index + 1 :][:2]]


def _with_pronoun(host: str, gold: Gold, enclitic: str) -> str:
    if enclitic == "ي" and gold.upos in ("VERB", "AUX"):
        return host + "ني"
    return host if host.endswith("ي") and enclitic == "ي" else host + enclitic
