"""Ridge regression of ratings within segments, which starts from the built-in weights.

It learns from every rated candidate, but most from those that are likely to be chosen.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from features.models.quality.built_in import starting_weights
from features.models.quality.estimates import Bounded, Estimates, in_order, system_means
from features.models.quality.scales import target
from features.models.quality.terms import SIMILARITY_SCALE, QualityFeatures
from nbest.compute.arrays import Bools, Floats, Ints, group_of
from nbest.compute.segments import centred, means
from nbest.files.schema import Schema
from nbest.pool.pool import ALL_SYSTEMS

Sparse = Any
"""One of scipy's arrays, in CSR form."""

_PENALTIES = {"terms": 1000, "scores": 1000, "voters": 2000, "systems": 100, "words": 500}
"""Ridge penalties, for a target of unit variance. Results are flat over a factor of about 3."""
_QUALITY_PENALTY = 30
_FIXED_TERMS = ("system", "neighbours")
"""They keep their built-in weights: the same ratings gave the qualities, so these terms would look too good."""
_UNUSED_TERMS = {1: ("leader", "similarity"), 2: ("leader",)}
"""By the version of the feature group."""
_RATING_PER_ESTIMATE = 0.6
_FOCUS = 2
"""A candidate counts in the fit in proportion to exp(this * its predicted rating before the fit)."""
_MOST_WORDS = 2000
_MOST_IN_SEGMENT, _MOST_ROWS = 32, 60_000
"""Centring gives each row the words of its whole segment, so long lists and large sets are thinned for fitting."""
_PART_OF_TERM = {
    "neighbours": "system",
    "similarity": "agreement",
    "document": "estimate",
    "long": "length",
    "short": "length",
    "copied": "words",
}


class Regression(Schema):
    estimates: Estimates | None
    has_source: bool
    has_documents: bool
    """Whether the weights rely on these inputs."""
    quality: dict[str, Bounded]
    """By system."""
    terms: dict[str, Bounded]
    scores: dict[str, Bounded]
    """The weight of each estimate, in addition to its share in their mean."""
    voters: dict[str, Bounded]
    """The weight of the similarity to each system."""
    systems: dict[str, Bounded]
    words: dict[str, Bounded]

    def parts(self, features: QualityFeatures, version: int = 2) -> dict[str, Floats]:
        """(candidates,) each. Their sum is the predicted rating, in standard deviations from the segment's mean."""
        pool, each = features.corpus.pool, features.estimated.each if features.estimated else {}
        words = np.array([self.words.get(word, 0.0) for word in features.vocabulary])
        parts = {
            "system": np.array(in_order(self.systems, pool.systems))[pool.system],
            "agreement": SIMILARITY_SCALE * (features.similarity * in_order(self.voters, pool.systems)).sum(axis=1),
            "words": features.word_sums(words),
        }
        terms = features.terms(np.array(in_order(self.quality, pool.systems)))
        terms = {name: values for name, values in terms.items() if name not in _UNUSED_TERMS[version]}
        for (name, values), weight in zip(terms.items(), in_order(self.terms, list(terms)), strict=True):
            part = _PART_OF_TERM.get(name, name)
            parts[part] = parts.get(part, 0) + weight * values
        for values, weight in zip(each.values(), in_order(self.scores, list(each)), strict=True):
            parts["estimate"] += weight * values
        return {name: centred(values, pool.offsets) for name, values in parts.items()}


@dataclass(frozen=True, eq=False)
class RatedSet:
    """A dev set, ready to be fitted on any of its segments."""

    features: QualityFeatures
    estimates: Estimates | None
    ratings: Floats
    """(candidates,) see `shared_ratings`."""

    def fit(self, segments: Bools) -> Regression:
        """Fit the regression to the ratings of these segments only."""
        features, corpus, pool = self.features, self.features.corpus, self.features.corpus.pool
        targets = target(np.where(segments[pool.segment], self.ratings, np.nan), pool.offsets)
        taken = np.flatnonzero(segments[pool.segment[self._rows]])
        rows, quality = self._rows[taken], self.quality(segments, targets)
        terms, prior = features.terms(quality), starting_weights(self.estimates)
        holds = self._words[taken]
        # More candidates than any one segment has, so that no word stands for a single segment.
        common = np.flatnonzero(holds.sum(axis=0) > max(len(pool.systems), self._largest_segment))
        each = features.estimated.each if features.estimated else {}
        dense = {
            "terms": {name: terms[name][rows] for name in prior if name not in _FIXED_TERMS},
            "scores": {name: values[rows] for name, values in each.items()},
            "voters": dict(zip(pool.systems, SIMILARITY_SCALE * features.similarity[rows].T, strict=True)),
            "systems": self._flags(rows),
        }
        keys = [(kind, name) for kind, columns in dense.items() for name in columns]
        keys += [("words", features.vocabulary[word]) for word in common]
        predicted = sum(weight * terms[name][rows] for name, weight in prior.items())
        columns = [values for named in dense.values() for values in named.values()]
        penalties = [_PENALTIES[kind] for kind, _ in keys]
        importance = np.exp(_FOCUS * np.clip(predicted, -5, 5))
        solution = _ridge(
            columns, targets[rows] - predicted, pool.segment[rows], penalties, importance, holds[:, common]
        )
        weights: dict[str, dict[str, float]] = {kind: {} for kind in _PENALTIES}
        for (kind, name), weight in zip(keys, solution.tolist(), strict=True):
            weights[kind][name] = round(weight, 6)
        weights["terms"] = {name: round(start + weights["terms"].get(name, 0), 6) for name, start in prior.items()}
        weights["words"] = dict(sorted(weights["words"].items(), key=lambda w: (-abs(w[1]), w[0]))[:_MOST_WORDS])
        return Regression(
            estimates=self.estimates,
            has_source=ALL_SYSTEMS in corpus.sources,
            has_documents=corpus.documents is not None and self.estimates is not None,
            quality=dict(zip(pool.systems, quality.round(6).tolist(), strict=True)),
            **weights,
        )

    def quality(self, segments: Bools, targets: Floats) -> Floats:
        """(systems,) each system's quality in these segments: half from `targets`, and half from estimates if any."""
        pool, estimated = self.features.corpus.pool, self.features.estimated
        rows = self._rows[segments[pool.segment[self._rows]]]
        flags = list(self._flags(rows).values())
        rated = _ridge(flags, targets[rows], pool.segment[rows], [_QUALITY_PENALTY] * len(flags), np.ones(len(rows)))
        if estimated is None:
            return rated
        by_list = means(estimated.known, pool.list_offsets).reshape(pool.n_segments, -1)
        return (system_means(by_list[segments]) + rated / _RATING_PER_ESTIMATE) / 2

    def _flags(self, rows: Ints) -> Mapping[str, Floats]:
        pool = self.features.corpus.pool
        return {name: (pool.system[rows] == index).astype(float) for index, name in enumerate(pool.systems)}

    @cached_property
    def _rows(self) -> Ints:
        """The rated candidates that are fitted."""
        pool, random = self.features.corpus.pool, np.random.default_rng(0)
        rows = np.flatnonzero(~np.isnan(self.ratings))
        rows = rows[np.lexsort((random.random(len(rows)) * (pool.rank[rows] > 0), pool.segment[rows]))]
        place = np.arange(len(rows)) - np.searchsorted(pool.segment[rows], pool.segment[rows])
        rows = np.sort(rows[place < max(_MOST_IN_SEGMENT, len(pool.systems))])
        return rows[random.random(pool.n_segments)[pool.segment[rows]] * len(rows) < _MOST_ROWS]

    @cached_property
    def _largest_segment(self) -> int:
        return int(np.bincount(self.features.corpus.pool.segment[self._rows]).max(initial=0))

    @cached_property
    def _words(self) -> Sparse:
        """(rows, vocabulary) whether a candidate has a word."""
        from scipy.sparse import csr_array

        text, word = self.features.distinct_words
        shape = (len(self.ratings), len(self.features.vocabulary))
        return csr_array((np.ones(len(text)), (text, word)), shape)[self._rows]


def _ridge(
    columns: list[Floats],
    targets: Floats,
    segment: Ints,
    penalties: list[int],
    importance: Floats,
    sparse_columns: Sparse = None,
) -> Floats:
    """The weights of `columns` and then of `sparse_columns`, with an intercept for each segment.

    `importance` is (rows,), and weighs a row against the others of its segment.
    """
    from scipy.sparse import csr_array, hstack
    from sklearn.linear_model import ridge_regression
    from threadpoolctl import threadpool_limits

    if not len(targets):
        return np.zeros(len(penalties))
    _, segment, sizes = np.unique(segment, return_inverse=True, return_counts=True)
    shares = importance / np.bincount(segment, importance)[segment]
    mean_of = csr_array((shares, (segment, np.arange(len(segment)))))
    design = csr_array(np.column_stack(columns).astype(float))
    if sparse_columns is not None:
        design = hstack([design, sparse_columns], format="csr")
    design, targets = design - (mean_of @ design)[segment], targets - (mean_of @ targets)[segment]
    scale, root = np.power(penalties, -0.5), np.sqrt(shares * sizes[segment])
    design.data *= scale[design.indices] * root[group_of(design.indptr)]
    with threadpool_limits(1):  # the rounding of BLAS depends on its threads
        return scale * ridge_regression(design, root * targets, 1.0, solver="lsqr", tol=1e-6)
