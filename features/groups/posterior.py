"""The posterior as features of candidates: applied to new text, or cross-fitted on the tuning set."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from features.groups.base import Columns, FeatureInputs
from features.models.posterior.evidence import Evidence, Settings
from features.models.posterior.model import Posterior, StoredPosterior
from nbest.compute.arrays import Floats, Ints, group_ranges, offsets_of, take_groups
from nbest.compute.progress import progress
from nbest.compute.threads import thread_map
from nbest.pool.pool import Pool

T = TypeVar("T")

WORDS, CHARACTERS = "posterior", "char-posterior"
POSTERIORS = (WORDS, CHARACTERS)
VERSION = 1

_BLOCK_TOKENS = 200_000
_MOST_ITEMS = 1_000_000
_MOST_TOKENS = 5_000_000
"""With `_MOST_ITEMS`, this bounds the memory of fitting. Larger sets are fitted on evenly spaced segments."""
_PROBED_SEGMENTS = 40


def column_names(group: str) -> tuple[str, str]:
    """A candidate's expected matches, weighted by order, and its length in the same units."""
    return f"{group}.matches", f"{group}.length"


def posterior_columns(group: str, posterior: Posterior, inputs: FeatureInputs) -> Columns:
    pool = inputs.corpus.pool
    values = np.empty((2, len(pool)))

    def fill(evidence: Evidence, segments: Ints) -> None:
        values[:, take_groups(pool.offsets, segments)[0]] = _expected(evidence, [posterior])[0]

    each_block(inputs, posterior.settings, [np.arange(pool.n_segments)], fill)
    return dict(zip(column_names(group), values, strict=True))


@dataclass(frozen=True, eq=False)
class CrossFit:
    stored: StoredPosterior
    """Fitted on every fold, for new text."""
    held_out: list[Posterior]
    """For each fold, fitted on the others."""
    views: Floats
    """(folds, 2, candidates) the columns as they would be if that fold had no references.

    In view v, a candidate of fold f is scored by a posterior that saw neither v nor f.
    """


def cross_fit(group: str, inputs: FeatureInputs, fold: Ints) -> CrossFit:
    """`fold` is (segments,), from 0."""
    pool, folds = inputs.corpus.pool, range(int(fold.max()) + 1)
    settings = Settings(
        characters=group == CHARACTERS, tokenize=inputs.tokenize, lowercase=inputs.lowercase, deep=bool(pool.rank.any())
    )
    stored, fitted = _fit_all(inputs, settings, fold)
    views = np.empty((len(folds), 2, len(pool)), np.float32)

    def fill(block: Evidence, segments: Ints) -> None:
        own = fold[segments[0]]
        posteriors = [fitted[min(own, view), max(own, view)] for view in folds]
        views[:, :, take_groups(pool.offsets, segments)[0]] = _expected(block, posteriors)

    each_block(inputs, settings, [np.flatnonzero(fold == number) for number in folds], fill)
    return CrossFit(stored, [fitted[number, number] for number in folds], views)


def _fit_all(
    inputs: FeatureInputs, settings: Settings, fold: Ints
) -> tuple[StoredPosterior, dict[tuple[int, int], Posterior]]:
    """The posterior of all folds, and one for each fold and each pair of folds left out."""
    pairs = list(combinations_with_replacement(range(int(fold.max()) + 1), 2))
    with progress("Learning which n-grams to trust", len(pairs) + 1) as advance, threadpool_limits(1):
        evidence, labels, sample = labelled_sample(inputs, inputs.corpus.pool, settings)
        whole = Posterior.fit(evidence, labels, np.ones(len(sample), bool))
        advance()

        def fit_without(pair: tuple[int, int]) -> Posterior:
            posterior = Posterior.fit(evidence, labels, ~np.isin(fold[sample], pair), near=whole)
            advance()
            return posterior

        fitted = dict(zip(pairs, thread_map(fit_without, pairs, inputs.jobs), strict=True))
    return whole.store(evidence), fitted


def labelled_sample(inputs: FeatureInputs, pool: Pool, settings: Settings) -> tuple[Evidence, Floats, Ints]:
    """The evidence for as many segments as fit in memory, its labels, and which segments those are."""
    probe = Evidence(pool.take_segments(_spaced(pool.n_segments, _PROBED_SEGMENTS)), settings, inputs.tokenizer)
    load = max(len(probe.items) / _MOST_ITEMS, len(probe.items.tokens.ids) / _MOST_TOKENS, 1e-9)
    sample = _spaced(pool.n_segments, max(int(probe.pool.n_segments / load), 1))
    evidence = Evidence(pool.take_segments(sample), settings, inputs.tokenizer)
    references = [[lines[segment] for segment in sample] for lines in inputs.corpus.references]
    return evidence, evidence.labels(references), sample


def each_block(
    inputs: FeatureInputs, settings: Settings, parts: Iterable[Ints], work: Callable[[Evidence, Ints], T]
) -> list[T]:
    """Call `work(evidence, segments)` on threads, for blocks of bounded size that each lie within one part."""
    pool = inputs.corpus.pool
    sizes = np.add.reduceat(pool.texts.ends - pool.texts.starts + 1, pool.offsets[:-1])
    most = _BLOCK_TOKENS if settings.characters else 5 * _BLOCK_TOKENS
    blocks = [part[start:stop] for part in parts for start, stop in group_ranges(offsets_of(sizes[part]), most)]
    tokenizer = inputs.tokenizer
    with progress("Weighing n-grams", len(blocks)) as advance:

        def run(segments: Ints) -> T:
            result = work(Evidence(pool.take_segments(segments), settings, tokenizer), segments)
            advance()
            return result

        return thread_map(run, blocks, inputs.jobs)


def _expected(evidence: Evidence, posteriors: list[Posterior]) -> Floats:
    """(posteriors, 2, candidates)"""
    worth = np.stack([posterior.worth(evidence) for posterior in posteriors], axis=1)
    matches = evidence.items.total(worth).T
    return np.stack([matches, np.broadcast_to(evidence.items.tokens.lengths, matches.shape)], axis=1)


def _spaced(n_segments: int, most: int) -> Ints:
    count = min(n_segments, most)
    return np.arange(count) * n_segments // count
