"""TER (Snover et al. 2006). Statistics: the fewest edits to any reference, and the mean reference length."""

import numpy as np

from features.metrics.formula import Formula
from features.metrics.overlap import OverlapMetric, is_unspaced
from features.metrics.ter_edits import fewest_edits
from nbest.compute.arrays import Bools, Floats, Ints, group_of
from nbest.errors import log
from nbest.pool.pool import Corpus
from nbest.pool.texts import Texts
from nbest.tokens.tokenizer import Tokenizer


def _edit_rate(sums: Floats) -> float:
    if sums[1] > 0:
        return 100 * (sums[0] / sums[1])
    return 100.0 if sums[0] > 0 else 0.0


class Ter(OverlapMetric):
    """As in sacrebleu's defaults, it splits at whitespace and ignores case, whatever the settings."""

    name = "ter"
    label = sacrebleu_class = "TER"
    higher_is_better = False
    formula = Formula(_edit_rate, 2)
    dtype = np.float64
    chunk_rows = 64

    def corpus_statistics(self, corpus: Corpus, jobs: int | None = None) -> Floats:
        if is_unspaced(corpus.references):
            log.warning("the references have no spaces between words, which TER needs. Segment them, or use chrF.")
        return super().corpus_statistics(corpus, jobs)

    def chunk_statistics(self, texts: Texts, offsets: Ints, references: Texts, usable: Bools) -> Floats:
        tokens, wanted = map(Tokenizer("none", lowercase=True).encode, (texts, references))
        lengths = wanted.lengths.reshape(usable.shape).sum(axis=1) / usable.sum(axis=1)
        edits = fewest_edits(tokens.ids, tokens.offsets, offsets, wanted.ids, wanted.offsets, usable)
        return np.column_stack([edits, lengths[group_of(offsets)]])

    def smooth(self, sums: Floats) -> tuple[Floats, Floats]:
        # All of a segment's candidates have the same reference length, so it is only ever 0 for all of them.
        length = np.where(sums[..., 1] > 0, sums[..., 1], 1)
        value = -100 * sums[..., 0] / length
        return value, np.stack([-100 / length, -value / length], axis=-1)
