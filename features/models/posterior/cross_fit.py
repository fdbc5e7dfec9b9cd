"""Fitting the posterior on a dev set and on parts of it, and going through a pool in blocks."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from threadpoolctl import threadpool_limits

from features.models.posterior.evidence import NgramEvidence, NgramSettings
from features.models.posterior.learning import Learner, TrainingFold
from features.models.posterior.model import Posterior
from nbest.compute.arrays import Ints, group_ranges, offsets_of
from nbest.compute.progress import progress
from nbest.compute.threads import count_jobs, thread_map, thread_stream
from nbest.pool.pool import Corpus, Pool
from nbest.tokens.tokenizer import Tokenizer

_BLOCK_TOKENS = 200_000
_MOST_ITEMS = 1_000_000
_MOST_TOKENS = 5_000_000
"""With `_MOST_ITEMS`, this bounds the memory of fitting. Larger sets are fitted on evenly spaced segments."""
_PROBED_SEGMENTS = 40


def fit_parts(
    corpus: Corpus, settings: NgramSettings, tokenizer: Tokenizer, fold: Ints, jobs: int | None
) -> tuple[list[TrainingFold], dict[frozenset[int], Posterior]]:
    """The training folds, and the posteriors fitted with zero, one or two folds held out, by the held-out folds.

    Each fit starts from a fit on a subset of its own data, so that nothing leaks from the folds that it holds out.
    """
    folds = frozenset(range(int(fold.max()) + 1))
    stages = [[folds - {seed} for seed in range(3)], *(list(map(frozenset, combinations(folds, n))) for n in (2, 1, 0))]
    fitted: dict[frozenset[int], Posterior] = {}
    with progress("Learning which n-grams to trust", sum(map(len, stages))) as advance, threadpool_limits(1):
        training = prepare_folds(corpus, settings, tokenizer, fold, jobs)
        learner = Learner(training, jobs)

        def fit_without(left_out: frozenset[int]) -> Posterior:
            near = next((fitted[more] for more in reversed(fitted) if more > left_out), None)
            posterior = learner.fit(sorted(folds - left_out), near)
            advance()
            return posterior

        for stage in stages:
            fitted |= zip(stage, thread_map(fit_without, stage, jobs), strict=True)
    return training, fitted


def prepare_folds(
    corpus: Corpus, settings: NgramSettings, tokenizer: Tokenizer, fold: Ints, jobs: int | None
) -> list[TrainingFold]:
    """The training data of each fold, from as many segments as fit in memory."""
    pool = corpus.pool
    probe = NgramEvidence(pool.take_segments(_spaced(pool.n_segments, _PROBED_SEGMENTS)), settings, tokenizer)
    load = max(len(probe.items) / _MOST_ITEMS, len(probe.items.tokens.ids) / _MOST_TOKENS, 1e-9)
    sample = _spaced(pool.n_segments, max(int(probe.pool.n_segments / load), 1))

    def prepare(number: int) -> TrainingFold:
        segments = sample[fold[sample] == number] if number in fold[sample] else np.flatnonzero(fold == number)[:1]
        evidence = NgramEvidence(pool.take_segments(segments), settings, tokenizer)
        references = [[lines[segment] for segment in segments] for lines in corpus.references]
        return TrainingFold.of(segments, evidence, evidence.labels(references))

    return thread_map(prepare, range(int(fold.max()) + 1), jobs)


def each_block(
    pool: Pool,
    settings: NgramSettings,
    tokenizer: Tokenizer,
    part: Ints,
    work: Callable[[NgramEvidence, Ints], None],
    jobs: int | None,
    most_bytes: int | None = None,
) -> None:
    """Call `work(evidence, segments)` on threads, for blocks of bounded size. `part` is (segments,), and no block
    holds two parts. Segments of part -1 are left out. Ctrl-C does not wait for the running calls, so that the caller
    can tell them to stop.
    """
    sizes = np.add.reduceat(pool.texts.ends - pool.texts.starts + 1, pool.offsets[:-1])
    most = most_bytes or (_BLOCK_TOKENS if settings.characters else 5 * _BLOCK_TOKENS)
    parts = [np.flatnonzero(part == number) for number in range(part.max(initial=-1) + 1)]
    blocks = [rows[start:stop] for rows in parts for start, stop in group_ranges(offsets_of(sizes[rows]), most)]
    with progress("Weighing n-grams", len(blocks)) as advance:

        def run(segments: Ints) -> None:
            block = pool if len(segments) == pool.n_segments else pool.take_segments(segments)
            work(NgramEvidence(block, settings, tokenizer), segments)
            advance()

        list(thread_stream(run, blocks, min(count_jobs(jobs), len(blocks)) if len(blocks) > 1 else 1))


def _spaced(n_segments: int, most: int) -> Ints:
    count = min(n_segments, most)
    return np.arange(count) * n_segments // count
