"""Counting the clipped n-gram matches of candidates, for BLEU and chrF.

A segment's reference n-grams form a trie in which each node also links to its n-gram without the first token.
A candidate then needs about one look-up a token, whatever the order.
"""

import numpy as np

from nbest.compute.arrays import Ints, group_of, take_groups
from nbest.compute.kernels import is_worth_calling, kernel
from nbest.tokens.tokenizer import Tokens

SECONDS_AN_NGRAM = 2e-7


def clipped_matches(candidates: Tokens, offsets: Ints, references: Tokens, against: Ints, order: int) -> Ints:
    """(candidates, order) matches, each n-gram clipped at its highest count in any one reference.

    `against` (segments, references) gives the texts in `references` to compare each segment with.
    """
    # Counting by sorting spares a first run 1.2 s of compiling.
    if not is_worth_calling(_count, SECONDS_AN_NGRAM * order * (len(candidates.ids) + len(references.ids))):
        return count_by_sorting(candidates, offsets, references, against, order)
    longest = int(references.lengths[against].sum(axis=1).max(initial=0))
    against = np.ascontiguousarray(against)
    return _count(
        candidates.ids, candidates.offsets, offsets, references.ids, references.offsets, against, order, longest
    )


def count_by_sorting(candidates: Tokens, offsets: Ints, references: Tokens, against: Ints, order: int) -> Ints:
    """The same counts with no kernel. The references follow the candidates as further texts of their segments."""
    places, spans = take_groups(references.offsets, against.ravel())
    tokens = Tokens.concatenate([candidates, Tokens(references.ids[places], spans)])
    segment = np.concatenate([group_of(offsets), np.arange(len(against)).repeat(against.shape[1])])
    text, last = group_of(tokens.offsets), np.arange(len(tokens.ids))
    ngram = segment[text]  # numbered apart for each segment, and one token longer in each round
    matches = np.zeros((len(candidates), order), np.int32)
    for n in range(order):
        distinct, ngram = np.unique(ngram << 32 | tokens.ids[last], return_inverse=True)
        pairs, counts = np.unique(text << 32 | ngram, return_counts=True)
        holder, held = pairs >> 32, pairs & 0xFFFFFFFF
        candidate, allowed = holder < len(candidates), np.zeros(len(distinct), np.int64)
        np.maximum.at(allowed, held[~candidate], counts[~candidate])
        matches[:, n] = np.bincount(holder[candidate], np.minimum(counts, allowed[held])[candidate], len(candidates))
        goes_on = last + 1 < tokens.offsets[text + 1]
        text, last, ngram = text[goes_on], last[goes_on] + 1, ngram[goes_on]
    return matches


@kernel
def _slot(keys: Ints, mask: int, key: int) -> int:
    """Where the key is, or the empty place where it belongs."""
    slot = (key * 0x2545F4914F6CDD1D >> 36) & mask
    while keys[slot] != key and keys[slot] >= 0:
        slot = (slot + 1) & mask
    return slot


@kernel
def _count(
    ids: Ints, spans: Ints, offsets: Ints, ref_ids: Ints, ref_spans: Ints, against: Ints, order: int, longest: int
) -> Ints:
    matches = np.zeros((len(spans) - 1, order), np.int32)
    keys = np.empty(8 * order * longest + 2, np.int64)  # parent << 32 | token
    children = np.empty(len(keys), np.int32)
    shorter = np.zeros(order * longest + 1, np.int32)
    allowed = np.zeros(len(shorter), np.int32)
    seen = np.zeros(len(shorter), np.int32)
    ending = np.zeros(order + 1, np.int64)  # by length, the nodes of the n-grams that end at the previous token
    for segment in range(len(offsets) - 1):
        size = 0
        for reference in against[segment]:
            size += ref_spans[reference + 1] - ref_spans[reference]
        mask = 1
        while mask < 4 * order * size:
            mask = 2 * mask + 1
        keys[: mask + 1] = -1
        nodes = 1
        for reference in against[segment]:
            seen[:nodes] = 0
            for at in range(ref_spans[reference], ref_spans[reference + 1]):
                parent = suffix = 0
                for length in range(1, min(order, at - ref_spans[reference] + 1) + 1):
                    key = parent << 32 | ref_ids[at]
                    slot = _slot(keys, mask, key)
                    if keys[slot] < 0:
                        keys[slot], children[slot] = key, nodes
                        shorter[nodes], allowed[nodes], seen[nodes] = suffix, 0, 0
                        nodes += 1
                    suffix = children[slot]
                    seen[suffix] += 1
                    allowed[suffix] = max(allowed[suffix], seen[suffix])
                    parent, ending[length] = ending[length], suffix
        for row in range(offsets[segment], offsets[segment + 1]):
            seen[:nodes] = 0
            node = length = 0
            for at in range(spans[row], spans[row + 1]):
                if length == order:
                    node, length = shorter[node], length - 1
                slot = _slot(keys, mask, node << 32 | ids[at])
                while keys[slot] < 0 and length:
                    node, length = shorter[node], length - 1
                    slot = _slot(keys, mask, node << 32 | ids[at])
                if keys[slot] >= 0:
                    node, length = children[slot], length + 1
                    suffix = node
                    for n in range(length - 1, -1, -1):
                        matches[row, n] += seen[suffix] < allowed[suffix]
                        seen[suffix] += 1
                        suffix = shorter[suffix]
    return matches
