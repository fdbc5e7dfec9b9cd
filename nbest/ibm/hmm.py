"""Word alignment by an HMM (Vogel et al., 1996) in each direction, trained to agree (Liang et al., 2006).

The translation tables start from IBM model 1. A cell is one pair of a target and a source position in a sentence pair.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from nbest.compute.arrays import Floats, Ints, group_of, group_ranges, offsets_of
from nbest.compute.kernels import kernel
from nbest.compute.progress import progress
from nbest.compute.threads import count_jobs, thread_stream
from nbest.ibm.model import N_LINK_WEIGHTS, IbmModel, IndexedBitext
from nbest.ibm.train import normalized
from nbest.tokens.tokenizer import Tokens

UNALIGNED = -1
NULL_PROBABILITY = 0.2
LONGEST_JUMP = 7
"""Longer jumps share one weight, which comes last in an array of jump weights."""
_LEAST = 1e-12
_BLOCK_CELLS = 1 << 20


class Links(NamedTuple):
    """For each token, the position in the other sentence that most probably gave it, or UNALIGNED."""

    of_target: Ints
    of_source: Ints


def align_words(source: Tokens, target: Tokens, iterations: int = 5, jobs: int | None = None) -> Links:
    """Train model 1 and then the HMMs for `iterations` each, and align. No sentence may be empty."""
    n_source, n_target = int(source.ids.max()) + 1, int(target.ids.max()) + 1
    with progress("Aligning words", 3 * iterations + 1) as advance:
        bitext = IndexedBitext.of(source, target, n_target)
        forward, target_null = _model1(bitext, n_source, iterations, jobs)
        advance(iterations)
        backward, source_null = _model1(IndexedBitext.of(target, source, n_source), n_target, iterations, jobs)
        advance(iterations)
        forward.sort_indices()
        translation = np.stack([forward.data, backward.T.tocsr().data], axis=1)
        pair_offsets, pair_source = forward.indptr.astype(np.int64), forward.indices.astype(np.int32)
        del forward, backward

        cell_offsets = offsets_of(source.lengths * target.lengths)
        cell_pairs = np.empty(cell_offsets[-1], np.int32)
        words = bitext.sentence, bitext.tokens, bitext.word_offsets, pair_offsets, pair_source
        _find_pairs(source.ids, source.offsets, target.offsets, *words, cell_offsets, cell_pairs, n_source)
        jumps = np.tile(np.append(1 / (1 + np.abs(np.arange(-LONGEST_JUMP, LONGEST_JUMP + 1) - 1)), 0.05), (2, 1))
        links = Links(np.empty(len(target.ids), np.int32), np.empty(len(source.ids), np.int32))
        pair_target = group_of(pair_offsets).astype(np.int32)

        def expect(sentences: tuple[int, int]) -> tuple[int, Floats, Floats]:
            first, stop = sentences
            agreed, jump_counts = np.empty(cell_offsets[stop] - cell_offsets[first], np.float32), np.zeros_like(jumps)
            corpus = source.offsets, target.offsets, cell_offsets, cell_pairs
            model = translation, nulls[0], nulls[1], jumps
            _expect(first, stop, *corpus, *model, agreed, jump_counts, *links)
            return first, agreed, jump_counts

        for _ in range(iterations + 1):  # the last pass only aligns
            nulls = target_null[target.ids], source_null[source.ids]  # the kernel turns these into posteriors
            counts, all_jumps = np.full(len(pair_source), _LEAST, np.float32), np.full_like(jumps, 0.5)
            blocks = group_ranges(cell_offsets, _BLOCK_CELLS)
            for first, agreed, jump_counts in thread_stream(expect, blocks, count_jobs(jobs)):
                _add_counts(cell_pairs[cell_offsets[first] :], agreed, counts)
                all_jumps += jump_counts
            translation[:, 0] = counts / np.bincount(pair_source, counts).astype(np.float32)[pair_source]
            translation[:, 1] = counts / np.add.reduceat(counts, pair_offsets[:-1])[pair_target]
            target_null = (np.bincount(target.ids, nulls[0]) / nulls[0].sum()).astype(np.float32)
            source_null = (np.bincount(source.ids, nulls[1]) / nulls[1].sum()).astype(np.float32)
            jumps = all_jumps / all_jumps.sum(axis=1, keepdims=True)
            jumps[:, -1] /= 2 * LONGEST_JUMP  # about so many positions share it
            advance()
    return links


def _model1(bitext: IndexedBitext, n_given: int, iterations: int, jobs: int | None) -> tuple[csr_array, Floats]:
    """p(emitted | given) as (emitted words, given words), and p(emitted | null)."""
    pairs = bitext.cooccurring(n_given)
    model = IbmModel(pairs, np.ones(len(pairs.given), np.float32), np.ones(N_LINK_WEIGHTS))
    counts = np.zeros(len(pairs.given))
    for _ in range(iterations):
        bitext.expect(model, counts, jobs)
        model = IbmModel(pairs, normalized(counts, pairs), model.links)
    is_word, n_emitted = pairs.given < n_given, len(pairs.offsets) - 1
    offsets = (pairs.offsets - np.arange(n_emitted + 1)).astype(np.int32)  # each row had one entry for null
    table = csr_array((model.translation[is_word], pairs.given[is_word], offsets), shape=(n_emitted, n_given))
    return table, model.translation[~is_word]


@kernel
def _find_pairs(
    source: Ints,
    source_offsets: Ints,
    target_offsets: Ints,
    sentence: Ints,
    tokens: Ints,
    word_offsets: Ints,
    pair_offsets: Ints,
    pair_source: Ints,
    cell_offsets: Ints,
    cell_pairs: Ints,
    n_source: int,
) -> None:
    pair_of = np.empty(n_source, np.int32)
    for word in range(len(word_offsets) - 1):
        for pair in range(pair_offsets[word], pair_offsets[word + 1]):
            pair_of[pair_source[pair]] = pair
        for index in range(word_offsets[word], word_offsets[word + 1]):
            line = sentence[tokens[index]]
            start, length = source_offsets[line], source_offsets[line + 1] - source_offsets[line]
            cell = cell_offsets[line] + (tokens[index] - target_offsets[line]) * length
            for position in range(length):
                cell_pairs[cell + position] = pair_of[source[start + position]]


@kernel
def _add_counts(cell_pairs: Ints, agreed: Floats, counts: Floats) -> None:
    for cell in range(len(agreed)):
        if agreed[cell] > 1e-9:
            counts[cell_pairs[cell]] += agreed[cell]


@kernel
def _expect(
    first: int,
    stop: int,
    source_offsets: Ints,
    target_offsets: Ints,
    cell_offsets: Ints,
    cell_pairs: Ints,
    translation: Floats,
    target_null: Floats,
    source_null: Floats,
    jumps: Floats,
    agreed: Floats,
    jump_counts: Floats,
    target_links: Ints,
    source_links: Ints,
) -> None:
    """Fill `agreed` with the product of the two directions' posteriors of each cell of these sentences."""
    for line in range(first, stop):
        source = slice(source_offsets[line], source_offsets[line + 1])
        target = slice(target_offsets[line], target_offsets[line + 1])
        n, m, cell = source.stop - source.start, target.stop - target.start, cell_offsets[line]
        forward, backward = np.empty((m, n)), np.empty((n, m))
        for j in range(m):
            for i in range(n):
                pair = cell_pairs[cell + j * n + i]
                forward[j, i], backward[i, j] = translation[pair, 0] + _LEAST, translation[pair, 1] + _LEAST
        posteriors(forward, target_null[target], jumps[0], jump_counts[0], target_links[target])
        posteriors(backward, source_null[source], jumps[1], jump_counts[1], source_links[source])
        for j in range(m):
            for i in range(n):
                agreed[cell - cell_offsets[first] + j * n + i] = forward[j, i] * backward[i, j]


@kernel
def posteriors(emission: Floats, null: Floats, jumps: Floats, jump_counts: Floats, links: Ints) -> None:
    """Forward-backward. `emission` (emitted, given) and `null` (emitted,) become the posteriors of the links.

    The chain starts at the first given position, and a null link keeps the position (Och and Ney, 2003).
    """
    m, n = emission.shape
    reach, width, far = LONGEST_JUMP, 2 * LONGEST_JUMP + 1, jumps[-1]
    # The weight of a jump is `far` plus its entry in `near`, so a step costs `width` and not n for each position.
    near, to_word = np.empty(2 * LONGEST_JUMP + 1), np.empty(n)
    for d in range(width):
        near[d] = jumps[d] - far
    for i in range(n):
        total = far * n
        for d in range(max(0, reach - i), min(width, n + reach - i)):
            total += near[d]
        to_word[i] = (1 - NULL_PROBABILITY) / total
    alpha, scales, padded = np.zeros((m + 1, n)), np.empty(m), np.zeros(n + 2 * reach)
    alpha[0, 0] = 1.0
    arriving = np.empty((m, n))
    for j in range(m):
        leaving = 0.0
        for i in range(n):
            padded[reach + i] = alpha[j, i] * to_word[i]
            leaving += padded[reach + i]
        to_null, total = NULL_PROBABILITY * (null[j] + _LEAST), 0.0
        for i in range(n):
            mass = far * leaving
            for d in range(2 * LONGEST_JUMP + 1):
                mass += near[d] * padded[np.uint64(i + 2 * LONGEST_JUMP - d)]
            arriving[j, i] = mass * emission[j, i]
            alpha[j + 1, i] = arriving[j, i] + alpha[j, i] * to_null
            total += alpha[j + 1, i]
        scales[j] = 1 / total
        for i in range(n):
            alpha[j + 1, i] *= scales[j]
    beta, near_counts, all_links = np.ones(n), np.zeros(2 * LONGEST_JUMP + 1), 0.0
    for j in range(m - 1, -1, -1):
        to_null, ahead, linked, best = NULL_PROBABILITY * (null[j] + _LEAST) * scales[j], 0.0, 0.0, 0
        for i in range(n):
            padded[reach + i] = emission[j, i] * beta[i] * scales[j]
            ahead += padded[reach + i]
            emission[j, i] = arriving[j, i] * beta[i] * scales[j]
            linked += emission[j, i]
            if emission[j, i] > emission[j, best]:
                best = i
        null[j], all_links = max(1 - linked, _LEAST), all_links + linked
        links[j] = best if emission[j, best] > null[j] else UNALIGNED
        for i in range(n):
            mass, leaving = far * ahead, alpha[j, i] * to_word[i]
            for d in range(2 * LONGEST_JUMP + 1):
                mass += near[d] * padded[np.uint64(i + d)]
                near_counts[d] += leaving * padded[np.uint64(i + d)]
            beta[i] = mass * to_word[i] + beta[i] * to_null
    for d in range(width):
        jump_counts[d] += near_counts[d] * jumps[d]
        all_links -= near_counts[d] * jumps[d]
    jump_counts[width] += max(all_links, 0.0)
