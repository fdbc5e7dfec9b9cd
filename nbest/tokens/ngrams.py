"""The distinct (n-gram, k-th occurrence) items of each segment's texts.

Two texts share exactly as many items as they have clipped n-gram matches, so agreement between texts, and with a
reference, becomes arithmetic on sets.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbest.compute.arrays import Bools, Floats, Ints, group_of
from nbest.compute.kernels import kernel
from nbest.tokens.tokenizer import Tokens

_FIRST_TABLE_SIZE = 1 << 12


@dataclass(frozen=True, eq=False)
class Items:
    tokens: Tokens
    member: Ints
    """(tokens, orders) the item that ends at each token, or -1 where the text has too few tokens before it."""
    offsets: Ints
    """(segments + 1,) offsets of each segment's items."""
    order: Ints
    """(items,) n - 1."""
    occurrence: Ints
    """(items,) k - 1."""
    position: Ints
    """(items,) the first token at which the item ends."""

    def __len__(self) -> int:
        return len(self.order)

    @property
    def n_orders(self) -> int:
        return self.member.shape[1]

    @cached_property
    def segment(self) -> Ints:
        return group_of(self.offsets)

    def vote(self, column: Ints, weight: Floats | Bools, n_columns: int) -> Floats:
        """(items, n_columns): each text adds its `weight` to its `column`, for every item that it holds."""
        votes = np.zeros((len(self), n_columns), np.float32)
        _vote(self.member, self.tokens.offsets, column.astype(np.int32), weight.astype(np.float32), votes)
        return votes

    def total(self, values: Floats) -> Floats:
        """(texts, k): the sums of `values` (items, k) over each text's items."""
        sums = np.zeros((len(self.tokens), values.shape[1]))
        _total(self.member, self.tokens.offsets, np.ascontiguousarray(values, np.float32), sums)
        return sums


def list_items(tokens: Tokens, offsets: Ints, n_orders: int) -> Items:
    """Items of orders 1 to `n_orders`, for texts grouped into segments by `offsets`."""
    most = len(tokens.ids) * n_orders
    member = np.full((len(tokens.ids), n_orders), -1, np.int32)
    order, occurrence, position = (np.empty(most, np.int32) for _ in range(3))
    item_offsets = np.zeros(len(offsets), np.int64)
    done, size = 0, _FIRST_TABLE_SIZE
    while done < len(offsets) - 1:
        # A table that is sized by distinct items stays in the cache. It starts small and grows when it fills.
        keys, work = np.empty(size, np.int64), np.empty((4, size), np.int32)
        done = _list_items(
            tokens.ids, tokens.offsets, offsets, member, item_offsets, order, occurrence, position, keys, work, done
        )
        size *= 4
    count = item_offsets[-1]
    return Items(tokens, member, item_offsets, order[:count].copy(), occurrence[:count].copy(), position[:count].copy())


@kernel
def _list_items(
    ids: Ints,
    text_offsets: Ints,
    offsets: Ints,
    member: Ints,
    item_offsets: Ints,
    order: Ints,
    occurrence: Ints,
    position: Ints,
    keys: Ints,
    work: Ints,
    start_segment: int,
) -> int:
    """Returns the segment at which the table became too full, or the number of segments."""
    n_orders = member.shape[1]
    # `first` is a hash table of n-grams, keyed by their prefix and last token. The others are indexed by item:
    # the item of the next occurrence, and for an n-gram the last text that held it and its latest item there.
    first, following, last_text, latest = work[0], work[1], work[2], work[3]
    count = item_offsets[start_segment]
    for segment in range(start_segment, len(offsets) - 1):
        base = count
        size = 2
        n_tokens = text_offsets[offsets[segment + 1]] - text_offsets[offsets[segment]]
        while size < min(4 * n_orders * (n_tokens + 1), len(keys)):
            size *= 2
        for slot in range(size):
            keys[slot] = -1
        for text in range(offsets[segment], offsets[segment + 1]):
            end = text_offsets[text + 1]
            for start in range(text_offsets[text], end):
                if 3 * (count - base) > size:
                    return segment
                ngram = -1
                for n in range(min(n_orders, end - start)):
                    key = ((ngram + 1) << 32) | ids[start + n]
                    slot = ((key * 0x2545F4914F6CDD1D) >> 34) & (size - 1)
                    while keys[slot] != key and keys[slot] != -1:
                        slot = (slot + 1) & (size - 1)
                    fresh, repeats = count - base, 0
                    if keys[slot] == -1:
                        keys[slot], first[slot] = key, fresh
                        ngram = item = fresh
                    else:
                        ngram = item = first[slot]
                        if last_text[ngram] == text:
                            before = latest[ngram]
                            if following[before] == -1:
                                following[before] = fresh
                            item, repeats = following[before], occurrence[base + before] + 1
                    if item == fresh:
                        order[count], occurrence[count], position[count] = n, repeats, start + n
                        following[item] = -1
                        count += 1
                    last_text[ngram], latest[ngram] = text, item
                    member[start + n, n] = base + item
        item_offsets[segment + 1] = count
    return len(offsets) - 1


@kernel
def _vote(member: Ints, text_offsets: Ints, column: Ints, weight: Floats, votes: Floats) -> None:
    for text in range(len(column)):
        if weight[text] != 0:
            for token in range(text_offsets[text], text_offsets[text + 1]):
                for n in range(min(member.shape[1], token - text_offsets[text] + 1)):
                    votes[member[token, n], column[text]] += weight[text]


@kernel
def _total(member: Ints, text_offsets: Ints, values: Floats, sums: Floats) -> None:
    for text in range(len(sums)):
        for token in range(text_offsets[text], text_offsets[text + 1]):
            for n in range(min(member.shape[1], token - text_offsets[text] + 1)):
                item = member[token, n]
                for k in range(values.shape[1]):
                    sums[text, k] += values[item, k]
