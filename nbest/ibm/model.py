"""IBM models 1 and 2 (Brown et al., 1993) in one direction: emitted words are explained by given ones.

Model 2 weighs a link by its distance from the diagonal (Vogel et al., 1996) and not by a table for every pair of
sentence lengths, so it works for lengths that it has never seen. Model 1 is the case of equal weights.
"""

from dataclasses import dataclass

import numpy as np

from nbest.compute.arrays import Floats, Ints, group_of, group_ranges, offsets_of
from nbest.compute.kernels import kernel
from nbest.compute.threads import thread_map
from nbest.tokens.tokenizer import Tokens

FLOOR = 1e-7
"""The least probability that a word gets in scoring, and so that of an unknown word."""

REACH = 50
"""Links further from the diagonal than this share a weight."""

N_LINK_WEIGHTS = 2 * REACH + 2
"""One for each distance from -REACH to REACH, then one for the null word."""

_BLOCK_TOKENS = 50_000


@dataclass(frozen=True, eq=False)
class Pairs:
    """The word pairs that have a probability, in one row for each emitted word."""

    offsets: Ints
    """(emitted words + 1,)"""
    given: Ints
    """(pairs,) int32. The null word is number `n_given`."""
    n_given: int


@dataclass(frozen=True, eq=False)
class IbmModel:
    pairs: Pairs
    translation: Floats
    """(pairs,) float32 p(emitted word | given word)."""
    links: Floats
    """(N_LINK_WEIGHTS,) in proportion to the probability of a link."""

    def logprob(self, given: Tokens, emitted: Tokens, jobs: int | None = None) -> Floats:
        """(sentences,) natural log of p(emitted | given), over all alignments, with no term for length.

        An id of -1 is an unknown word.
        """
        bitext = IndexedBitext.of(given, emitted, len(self.pairs.offsets) - 1)
        probability = bitext.expect(self, None, jobs)[0]
        logs = np.log(np.maximum(probability, FLOOR))
        return np.bincount(bitext.sentence, logs, len(emitted)).astype(float)


@dataclass(frozen=True, eq=False)
class IndexedBitext:
    """Sentence pairs, with the emitted tokens grouped by word.

    Taking one word at a time, its row of the table is spread over a dense array, so that a link costs no search.
    Threads then write to different rows.
    """

    given: Tokens
    emitted: Tokens
    sentence: Ints
    """(emitted tokens,)"""
    tokens: Ints
    """The known emitted tokens, by word."""
    word_offsets: Ints
    """(emitted words + 1,) into `tokens`."""

    @classmethod
    def of(cls, given: Tokens, emitted: Tokens, n_emitted: int) -> "IndexedBitext":
        tokens = np.argsort(emitted.ids, kind="stable")[np.count_nonzero(emitted.ids < 0) :]
        word_offsets = offsets_of(np.bincount(emitted.ids[tokens], minlength=n_emitted))
        return cls(given, emitted, group_of(emitted.offsets), tokens, word_offsets)

    def cooccurring(self, n_given: int) -> Pairs:
        """Every pair of words that meet in a sentence pair, the null word included."""
        offsets = np.zeros(len(self.word_offsets), np.int64)
        corpus = self.given.ids, self.given.offsets, self.sentence, self.tokens, self.word_offsets
        _list_pairs(*corpus, np.full(n_given, -1), offsets, np.empty(0, np.int32))
        given = np.empty(offsets[-1], np.int32)
        _list_pairs(*corpus, np.full(n_given, -1), offsets, given)
        return Pairs(offsets, given, n_given)

    def expect(self, model: IbmModel, counts: Floats | None, jobs: int | None) -> tuple[Floats, Floats]:
        """The E-step, which fills `counts` (pairs,) if it is given.

        Return each emitted token's probability, and (2, N_LINK_WEIGHTS): the expected number of links of each kind,
        and the chances that there were to choose one, each divided by the total weight on offer.
        """
        pairs, probability = model.pairs, np.zeros(len(self.sentence))
        n_slots = pairs.n_given + 2
        given: Ints = np.where(self.given.ids < 0, np.int32(n_slots - 1), self.given.ids)
        corpus = given, self.given.offsets, self.emitted.offsets, self.sentence, self.tokens, self.word_offsets
        table = pairs.offsets, pairs.given, model.translation, model.links
        pair_counts = np.empty(0) if counts is None else counts

        def run(words: tuple[int, int]) -> Floats:
            link_counts = np.zeros((2, N_LINK_WEIGHTS))
            _expect(words[0], words[1], *corpus, *table, np.zeros((n_slots, 2)), probability, pair_counts, link_counts)
            return link_counts

        blocks = thread_map(run, group_ranges(self.word_offsets, _BLOCK_TOKENS), jobs)
        return probability, np.sum(blocks, axis=0)


@kernel
def _list_pairs(
    given: Ints,
    given_offsets: Ints,
    sentence: Ints,
    tokens: Ints,
    word_offsets: Ints,
    last_met: Ints,
    pair_offsets: Ints,
    pair_given: Ints,
) -> None:
    """With an empty `pair_given`, only count."""
    count, filling = 0, len(pair_given) > 0
    for word in range(len(word_offsets) - 1):
        for index in range(word_offsets[word], word_offsets[word + 1]):
            line = sentence[tokens[index]]
            for position in range(given_offsets[line], given_offsets[line + 1]):
                if last_met[given[position]] != word:
                    last_met[given[position]] = word
                    if filling:
                        pair_given[count] = given[position]
                    count += 1
        if filling:
            pair_given[count] = len(last_met)
        count += 1
        pair_offsets[word + 1] = count


@kernel
def _expect(
    first_word: int,
    stop_word: int,
    given: Ints,
    given_offsets: Ints,
    emitted_offsets: Ints,
    sentence: Ints,
    tokens: Ints,
    word_offsets: Ints,
    pair_offsets: Ints,
    pair_given: Ints,
    translation: Floats,
    links: Floats,
    row: Floats,
    probability: Floats,
    counts: Floats,
    link_counts: Floats,
) -> None:
    """`row` is zeroed scratch: a probability and a count for each given word, then null, then unknown."""
    null, null_link, training = len(row) - 2, len(links) - 1, len(counts) > 0
    for word in range(first_word, stop_word):
        if word_offsets[word] == word_offsets[word + 1]:
            continue
        for pair in range(pair_offsets[word], pair_offsets[word + 1]):
            row[pair_given[pair], 0] = translation[pair]
        for index in range(word_offsets[word], word_offsets[word + 1]):
            token = tokens[index]
            line = sentence[token]
            start, stop = given_offsets[line], given_offsets[line + 1]
            place, length = token - emitted_offsets[line], emitted_offsets[line + 1] - emitted_offsets[line]
            diagonal = start + (2 * place + 1) * (stop - start) // (2 * length)
            offered = links[null_link]
            total = offered * row[null, 0]
            for position in range(start, stop):
                weight = links[min(max(position - diagonal, -REACH), REACH) + REACH]
                offered += weight
                total += weight * row[given[position], 0]
            probability[token] = total / offered
            if not training or total == 0:
                continue
            per_total, per_offered = 1 / total, 1 / offered
            for position in range(start, stop + 1):
                link, partner = null_link, null
                if position < stop:
                    link, partner = min(max(position - diagonal, -REACH), REACH) + REACH, given[position]
                share = links[link] * row[partner, 0] * per_total
                row[partner, 1] += share
                link_counts[0, link] += share
                link_counts[1, link] += per_offered
        for pair in range(pair_offsets[word], pair_offsets[word + 1]):
            if training:
                counts[pair] = row[pair_given[pair], 1]
            row[pair_given[pair], 0] = row[pair_given[pair], 1] = 0.0
