"""From the occurrences of phrase pairs to a table of their scores."""

import numpy as np

from nbest.compute.arrays import Floats, Ints, offsets_of
from nbest.phrase.extraction import Occurrences
from nbest.phrase.symmetrization import Alignment
from nbest.phrase.table import PhraseTable, number_phrases, pack_words
from nbest.tokens.words import WordVocabulary

MOST_TRANSLATIONS = 50
"""For each source phrase. The search weighs these again, and keeps its `table_limit`."""
_RANKING = np.array([0.5, 0.25, 1.0, 0.25], np.float32)
_ORIENTATION_PRIOR = 1.5
"""How many occurrences the corpus's own distribution of orientations counts for."""


def estimate_table(
    occurrences: Occurrences,
    alignment: Alignment,
    tokens: tuple[Ints, Ints],
    vocabularies: tuple[WordVocabulary, WordVocabulary],
    reordering: bool,
) -> PhraseTable:
    """`tokens` and `vocabularies` are of the source and the target."""
    source_spans = occurrences.source_start, occurrences.source_length
    target_spans = occurrences.target_start, occurrences.target_length
    nodes, sources = number_phrases(tokens[0], *source_spans)
    targets = number_phrases(tokens[1], *target_spans)[1]
    keys = sources.astype(np.int64) << 32 | targets
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    del keys
    counts, example = np.diff(firsts, append=len(order)), order[firsts]
    sources, targets = sources[example], targets[example]

    scores = np.empty((len(firsts), 4), np.float32)
    scores[:, 0], scores[:, 2] = _kneser_ney(counts, sources, targets), _kneser_ney(counts, targets, sources)
    sides = (source_spans, *tokens, *alignment), (target_spans, *tokens[::-1], *alignment[::-1])
    for column, ((starts, lengths), *side) in zip((1, 3), sides, strict=True):
        sums = np.append(0, np.cumsum(_lexical_logprobs(*side)))
        # A pair that was seen with several alignments gets its best weight.
        scores[:, column] = np.maximum.reduceat((sums[starts + lengths] - sums[starts])[order], firsts).clip(max=0)

    kept = _best_translations(sources, scores, len(nodes))
    rows: Ints = np.zeros(len(firsts), np.int32)
    orientations: Floats = np.zeros((0, 6), np.float32)
    if reordering:
        rows, orientations = _orientations(occurrences.previous[order], occurrences.next[order], firsts)
    return PhraseTable(
        source_words=pack_words(vocabularies[0]),
        target_words=pack_words(vocabularies[1]),
        nodes=nodes,
        offsets=offsets_of(np.bincount(sources[kept], minlength=len(nodes))).astype(np.int32),
        target_tokens=tokens[1],
        target_start=occurrences.target_start[example[kept]],
        target_length=occurrences.target_length[example[kept]],
        scores=scores[kept],
        reordering=rows[kept],
        orientations=orientations,
    )


def _kneser_ney(counts: Ints, predicted: Ints, given: Ints) -> Floats:
    """(pairs,) log p(predicted phrase | given phrase), smoothed as by Foster, Kuhn and Johnson (2006)."""
    once, twice = np.count_nonzero(counts == 1), np.count_nonzero(counts == 2)
    discount = (once + 1) / (once + 2 * twice + 3)
    lower_order = np.bincount(predicted)[predicted] / len(counts)
    smoothed = counts - discount + discount * np.bincount(given)[given] * lower_order
    return np.log(smoothed / np.bincount(given, counts)[given])


def _lexical_logprobs(predicted: Ints, given: Ints, predicted_links: Ints, given_links: Ints) -> Floats:
    """(predicted tokens,) the log of each one's mean probability given the words that it is linked to, or given null.

    All of a word's links lie within a phrase pair, so a pair's lexical weight is the sum of these over its words.
    """
    n_links = np.bincount(predicted_links, minlength=len(predicted))
    unaligned = np.flatnonzero(n_links == 0)
    null = given.max() + 1
    places = np.concatenate([predicted_links, unaligned])
    partners = np.concatenate([given[given_links], np.full(len(unaligned), null)]).astype(np.int64)
    _, pair, pair_counts = np.unique(partners << 32 | predicted[places], return_inverse=True, return_counts=True)
    partner_counts = np.bincount(partners, minlength=null + 1)
    partner_counts += np.bincount(np.delete(given, given_links), minlength=null + 1)  # its own links to null
    probabilities = pair_counts[pair] / partner_counts[partners]
    return np.log(np.bincount(places, probabilities) / np.maximum(n_links, 1))


def _best_translations(sources: Ints, scores: Floats, n_sources: int) -> Ints:
    """The rows to keep, in order. `sources` is ascending."""
    crowded = np.flatnonzero(np.bincount(sources, minlength=n_sources)[sources] > MOST_TRANSLATIONS)
    ranked = crowded[np.lexsort((-(scores[crowded] * _RANKING).sum(axis=1), sources[crowded]))]
    ranks = np.arange(len(ranked)) - np.searchsorted(sources[ranked], sources[ranked])
    return np.delete(np.arange(len(sources)), ranked[ranks >= MOST_TRANSLATIONS])


def _orientations(previous: Ints, following: Ints, firsts: Ints) -> tuple[Ints, Floats]:
    """Each pair's row, and the distinct rows of log-probabilities. `firsts` has each pair's first occurrence."""
    counts = np.empty((len(firsts), 6), np.int32)
    keys = np.zeros(len(firsts), np.int64)
    for column in range(6):
        counts[:, column] = np.add.reduceat((previous, following)[column // 3] == column % 3, firsts, dtype=np.int32)
        keys = (keys + counts[:, column]) * 0x2545F4914F6CDD1D
    _, examples, rows = np.unique(keys, return_index=True, return_inverse=True)
    overall = counts.sum(axis=0).reshape(2, 3) + 1.0
    smoothed = counts[examples].reshape(-1, 2, 3) + _ORIENTATION_PRIOR * overall / overall.sum(axis=1, keepdims=True)
    logs = np.log(smoothed / smoothed.sum(axis=2, keepdims=True))
    return rows.astype(np.int32), logs.reshape(-1, 6).astype(np.float32)
