"""Agreement within a document: does a candidate use the words that the rest of its document uses?"""

import numpy as np

from features.groups.base import FeatureGroup, FeatureInputs, FeatureValues
from nbest.compute.arrays import group_of, take_groups

_NEUTRAL_SHARE = 0.5


def document_columns(inputs: FeatureInputs) -> FeatureValues:
    """Sum over a candidate's tokens how much the rest of its document supports each.

    A token's support is the share of systems that use it, averaged over the other segments where any does.
    A half is subtracted from that, so that length alone earns nothing.
    """
    corpus, tokens = inputs.corpus, inputs.tokens
    pool, size = corpus.pool, int(tokens.ids.max(initial=0)) + 1
    assert corpus.documents is not None
    positions, offsets = take_groups(tokens.offsets, pool.firsts.ravel())
    in_list = np.sort(group_of(offsets) * size + tokens.ids[positions])
    in_list = in_list[np.diff(in_list, prepend=-1) > 0]  # np.unique hashes, which takes 50 times as long here
    in_segment, votes = np.unique(in_list // size // len(pool.systems) * size + in_list % size, return_counts=True)
    if not len(in_segment):
        return {"document.agreement": np.zeros(len(pool))}
    _, member = np.unique(corpus.documents[in_segment // size] * size + in_segment % size, return_inverse=True)
    other_votes, others = np.bincount(member, votes)[member] - votes, np.bincount(member)[member] - 1
    support = (other_votes / len(pool.systems) - _NEUTRAL_SHARE * others) / (others + 1)
    row = group_of(tokens.offsets)
    keys = pool.segment[row] * size + tokens.ids
    position = np.searchsorted(in_segment, keys).clip(max=len(in_segment) - 1)
    agreement = np.bincount(row, support[position] * (in_segment[position] == keys), len(pool))
    return {"document.agreement": agreement.astype(np.float64)}


GROUP = FeatureGroup(
    "document", document_columns, [lambda inputs: "--docs FILE" if inputs.corpus.documents is None else None]
)
