"""Consensus: a candidate's mean chrF against the others, which is the utility of minimum Bayes risk decoding."""

import numpy as np

from features.groups.base import FeatureGroup, FeatureInputs, FeatureValues
from features.metrics.chrf import ORDER
from features.tokens.ngrams import list_items
from features.tokens.tokenizer import characters
from nbest.compute.arrays import Floats, Ints, group_ranges, offsets_of
from nbest.compute.kernels import kernel
from nbest.compute.threads import thread_map
from nbest.pool.pool import Pool

CONSENSUS = "consensus.chrf"
_MOST_VOTERS = 100
"""Candidates a segment that serve as pseudo-references, shared equally among the systems. It keeps time linear."""
_CHUNK_BYTES = 1 << 16


def consensus_columns(inputs: FeatureInputs) -> FeatureValues:
    """The mean over systems, and each system's own column: tuning their weights is weighted minimum Bayes risk."""
    pool = inputs.corpus.pool
    agreement = chrf_agreement(pool, inputs.settings.lowercase, inputs.jobs)
    columns = {CONSENSUS: agreement.mean(axis=1)}
    if len(pool.systems) > 1:
        columns |= {f"consensus[{name}]": agreement[:, index] for index, name in enumerate(pool.systems)}
    return columns


def chrf_agreement(pool: Pool, lowercase: bool = False, jobs: int | None = None) -> Floats:
    """(candidates, systems) the mean sentence chrF, from 0 to 100, against each system's first candidates."""
    voter = np.where(pool.rank < max(1, _MOST_VOTERS // len(pool.systems)), pool.system, -1).astype(np.int32)
    agreement = np.zeros((len(pool), len(pool.systems)))

    def fill(segments: tuple[int, int]) -> None:
        offsets = pool.offsets[segments[0] : segments[1] + 1]
        rows, offsets = slice(offsets[0], offsets[-1]), offsets - offsets[0]
        items = list_items(characters(pool.texts.take(rows), lowercase), offsets, ORDER)
        _agree(items.member, items.tokens.offsets, items.offsets, offsets, voter[rows], agreement[rows])

    sizes = offsets_of(pool.texts.ends - pool.texts.starts + 1)[pool.offsets]
    thread_map(fill, group_ranges(sizes, _CHUNK_BYTES), jobs)
    return agreement


@kernel
def _agree(member: Ints, text_offsets: Ints, item_offsets: Ints, offsets: Ints, voter: Ints, agreement: Floats) -> None:
    """Each item gets a byte for each voter, so that a candidate's matches with all voters are one sum of vectors."""
    n_orders = member.shape[1]
    for segment in range(len(offsets) - 1):
        base = item_offsets[segment]
        voters = np.empty(offsets[segment + 1] - offsets[segment], np.int64)
        counts = np.zeros(agreement.shape[1])
        n_voters = 0
        for text in range(offsets[segment], offsets[segment + 1]):
            if voter[text] >= 0:
                voters[n_voters] = text
                counts[voter[text]] += 1
                n_voters += 1
        width = (n_voters + 31) // 32 * 32
        holds = np.zeros((item_offsets[segment + 1] - base, width), np.uint8)
        sizes = np.zeros(width)
        for column in range(n_voters):
            start, end = text_offsets[voters[column]], text_offsets[voters[column] + 1]
            sizes[column] = end - start
            for token in range(start, end):
                for n in range(min(n_orders, token - start + 1)):
                    holds[member[token, n] - base, column] = 1
        matches = np.empty(width, np.int32)
        precision, recall = np.empty(width), np.empty(width)
        for text in range(offsets[segment], offsets[segment + 1]):
            start, end = text_offsets[text], text_offsets[text + 1]
            for column in range(width):
                precision[column] = recall[column] = 0
            for n in range(min(n_orders, end - start)):
                for column in range(width):
                    matches[column] = 0
                for token in range(start + n, end):
                    held = holds[member[token, n] - base]
                    for column in range(width):
                        matches[column] += held[column]
                for column in range(width):
                    precision[column] += matches[column] / (end - start - n)
                    recall[column] += matches[column] / max(sizes[column] - n, 1.0)
            for column in range(n_voters):
                if precision[column] > 0:
                    score = 500 * precision[column] * recall[column] / (4 * precision[column] + recall[column])
                    system = voter[voters[column]]
                    agreement[text, system] += score / min(n_orders, end - start, sizes[column]) / counts[system]


GROUP = FeatureGroup("consensus", consensus_columns)
