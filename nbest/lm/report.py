"""What the user is told about a model's scores."""

from collections.abc import Iterator

import numpy as np

from nbest.errors import log
from nbest.lm.model import LineScores

# A small model of another domain stays below this; a mismatch of language, case or scheme usually does not.
_SUSPICIOUS_OOV_RATE = 0.4
_ENOUGH_WORDS = 20


def summary_rows(scores: LineScores) -> Iterator[str]:
    """Tab-separated names and values."""
    yield f"perplexity\t{scores.perplexity:.2f}"
    yield f"perplexity without OOVs\t{scores.perplexity_without_oovs:.2f}"
    yield f"OOVs\t{scores.oovs.sum()}"
    yield f"tokens\t{scores.tokens}"
    yield f"lines\t{len(scores.words)}"
    yield f"log10 probability\t{scores.log10.sum():.4f}"


def line_rows(scores: LineScores) -> Iterator[str]:
    """Tab-separated log10 probability, perplexity, words and OOVs."""
    perplexities = np.exp(scores.log_perplexity)
    for log10, perplexity, words, oovs in zip(scores.log10, perplexities, scores.words, scores.oovs, strict=True):
        yield f"{log10:.6f}\t{perplexity:.6g}\t{words}\t{oovs}"


def warn_of_mismatch(model: str, text: str, oovs: int, words: int, settings: str) -> None:
    """`settings` names the options with which the user could put it right."""
    if words >= _ENOUGH_WORDS and oovs > _SUSPICIOUS_OOV_RATE * words:
        log.warning(
            f"{oovs / words:.0%} of the words in {text} are unknown to {model}. Check that the model is for this "
            f"language, and that the text is prepared as its training text was ({settings})"
        )
