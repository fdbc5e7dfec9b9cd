"""The `posterior` and `char-posterior` groups: a candidate's expected n-gram matches with the unseen reference."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from features.groups.base import CrossFit, FeatureGroup, FeatureInputs, FeatureValues
from features.models.posterior.cross_fit import each_block, fit_parts
from features.models.posterior.evidence import NgramEvidence, NgramSettings
from features.models.posterior.learning import TrainingFold
from features.models.posterior.model import Posterior, StoredPosterior
from nbest.compute.arrays import Floats, Ints, take_groups
from nbest.compute.threads import thread_map

WORDS, CHARACTERS = "posterior", "char-posterior"


def column_names(group: str) -> tuple[str, str]:
    """A candidate's expected matches, weighted by order, and its length in the same units."""
    return f"{group}.matches", f"{group}.length"


def learned_posterior(group: str, inputs: FeatureInputs) -> Posterior:
    return inputs.resources.once(group, lambda: Posterior.restore(inputs.learned[group]))


def _compute(group: str, inputs: FeatureInputs) -> FeatureValues:
    one_part = np.zeros(inputs.corpus.pool.n_segments, np.int64)
    (matches,), lengths = _expected(inputs, [[learned_posterior(group, inputs)]], one_part, np.float64)
    return dict(zip(column_names(group), (matches, lengths), strict=True))


def _fit(group: str, inputs: FeatureInputs, fold: Ints) -> CrossFit:
    corpus, folds = inputs.corpus, range(int(fold.max()) + 1)
    settings = NgramSettings(characters=group == CHARACTERS, deep=bool(corpus.pool.rank.any()), **vars(inputs.settings))
    training, fitted = fit_parts(corpus, settings, inputs.tokenizer, fold, inputs.jobs)
    stored = fitted[frozenset()].store([part.evidence for part in training])
    by_fold = [[fitted[frozenset((number, view))] for view in folds] for number in folds]
    matches_name, length_name = column_names(group)
    views, lengths = _expected(inputs, by_fold, fold, np.float32, training)
    return CrossFit(stored, {matches_name: views}, {length_name: lengths}, [by_fold[view][view] for view in folds])


def _expected(
    inputs: FeatureInputs,
    posteriors: Sequence[Sequence[Posterior]],
    part: Ints,
    dtype: type,
    training: Sequence[TrainingFold] = (),
) -> tuple[Floats, Floats]:
    """(posteriors, candidates) matches under each of `posteriors[part[segment]]`, and (candidates,) lengths."""
    pool = inputs.corpus.pool
    matches: Floats = np.empty((len(posteriors[0]), len(pool)), dtype)
    lengths: Floats = np.empty(len(pool), dtype)

    def fill(evidence: NgramEvidence, segments: Ints) -> None:
        gains = np.stack([posterior.expected_gains(evidence) for posterior in posteriors[part[segments[0]]]], axis=1)
        rows = take_groups(pool.offsets, segments)[0]
        matches[:, rows], lengths[rows] = evidence.items.total(gains).T, evidence.items.tokens.lengths

    remaining = part.copy()
    for fold in training:
        remaining[fold.segments] = -1
    thread_map(lambda fold: fill(fold.evidence, fold.segments), training, inputs.jobs)
    each_block(pool, posteriors[0][0].settings, inputs.tokenizer, remaining, fill, inputs.jobs)
    return matches, lengths


def _references(inputs: FeatureInputs) -> str | None:
    return None if inputs.corpus.references or inputs.learned else "--ref FILE"


GROUPS = [
    FeatureGroup(
        name, partial(_compute, name), [_references], fit=partial(_fit, name), stores=StoredPosterior, suits=suits
    )
    for name, suits in ((WORDS, lambda metric: True), (CHARACTERS, lambda metric: metric.counts_characters))
]
