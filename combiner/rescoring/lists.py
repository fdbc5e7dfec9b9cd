"""Candidates with their features, as lists that other tools read."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from combiner.model.model import FileColumn
from combiner.model.selection import is_guard
from combiner.model.weights import short_names, sparse_names
from combiner.rescoring.rescorer import RescoredBlock
from features.groups.base import FeatureValues
from features.groups.given import SHARED, column_name, score_name
from features.groups.quality import QUALITY
from nbest.compute.arrays import Floats, Ints, offsets_of
from nbest.pool.columns import Columns
from nbest.pool.pool import TOTAL, Corpus, Pool, SystemList

FUSED = "fused"
"""Stands for the system of a text that was made from several candidates."""


def pool_list(
    pool: Pool, columns: FeatureValues, totals: Floats | None, file_columns: Collection[FileColumn]
) -> SystemList:
    """Every candidate in the pool's order, under the feature names that `combiner weights` writes."""
    short = short_names(columns, pool.systems)
    sparse = frozenset(sparse_names(file_columns, short))
    columns = _keep_losing(pool, columns, {name for name in columns if short[name] in sparse})
    renamed = {short[name]: values for name, values in columns.items()}
    if totals is not None:
        renamed[TOTAL] = totals
    return SystemList(pool.texts, pool.offsets, renamed, sparse)


def scored_list(block: RescoredBlock) -> SystemList:
    """Every candidate, with the model's features and its score."""
    model, columns = block.model, block.columns
    if not (model.settings.method or model.posteriors):  # an untuned sort by one number lists only that number
        columns = {feature.name: columns[feature.name] for feature in model.features if not is_guard(feature.group)}
    return pool_list(block.corpus.pool, columns, block.scores, model.columns)


def reranked_list(block: RescoredBlock, most: int) -> SystemList:
    """Each segment's best distinct texts. A fused text has no features, so a model that fuses gives only totals."""
    lists = [best_texts(block, segment, most) for segment in range(block.corpus.pool.n_segments)]
    rows, offsets = np.array([row for best in lists for row in best.values()]), offsets_of(list(map(len, lists)))
    if block.model.fusion:
        totals = block.scores[rows]
        for segment, fused in block.fused.items():
            totals[offsets[segment]] += fused.gain
        return replace(SystemList.of([list(best) for best in lists]), columns={TOTAL: totals})
    whole = scored_list(block)
    columns: Mapping[str, Floats] = {name: values[rows] for name, values in whole.columns.items()}
    return SystemList(whole.texts.take(rows), offsets, columns, whole.sparse)


def described_list(block: RescoredBlock, most: int) -> tuple[SystemList, list[dict[str, Any]]]:
    """`reranked_list` without the guards and built-in terms, and each text's system, raw scores and source."""
    corpus, pool, ranked = block.corpus, block.corpus.pool, reranked_list(block, most)
    internal = {feature.name for feature in block.model.features if is_guard(feature.group) or feature.group == QUALITY}
    rows = [row for segment in range(pool.n_segments) for row in best_texts(block, segment, most).values()]
    details: list[dict[str, Any]] = []
    for row, scores in zip(rows, raw_scores(corpus, np.array(rows)), strict=True):
        details.append({"system": pool.systems[pool.system[row]], "scores": scores})
        if (source := source_at(corpus, row)) is not None:
            details[-1]["source"] = source
    for segment in block.fused:
        details[ranked.offsets[segment]] |= {"system": FUSED, "scores": {}}
    return replace(
        ranked, columns={name: ranked.columns[name] for name in ranked.columns if name not in internal}
    ), details


def raw_scores(corpus: Corpus, rows: Ints) -> list[dict[str, float | None]]:
    """These candidates' outside scores, with the signs that they came with. None where one is not finite."""
    negated = corpus.negated_scores | corpus.negated_scorers
    by_row: list[dict[str, float | None]] = [{} for _ in rows]
    for name, values in corpus.pool.scores.items():
        # A file or scorer with several columns names them NAME.SUFFIX.
        given_as = name.rpartition(".")[0]
        is_negated = name in negated or (given_as in negated and given_as not in corpus.pool.scores)
        for scores, value in zip(by_row, (0 - values[rows] if is_negated else values[rows]).tolist(), strict=True):
            scores[name] = value if math.isfinite(value) else None
    return by_row


def source_at(corpus: Corpus, row: int) -> str | None:
    pool = corpus.pool
    if not corpus.sources or (lines := corpus.source_of(pool.systems[pool.system[row]])) is None:
        return None
    return lines[pool.segment[row]]


def best_texts(block: RescoredBlock, segment: int, most: int) -> dict[str, int]:
    """The row of each of the best distinct texts. A fused text comes first, with the row of the one that it beat."""
    rows, fused = block.ranking(segment, most), block.fused.get(segment)
    best = {fused.text: rows[0]} if fused else {}
    for row in rows:
        best.setdefault(block.corpus.pool.texts[row], row)
    return dict(islice(best.items(), most))


def _keep_losing(pool: Pool, columns: FeatureValues, sparse: Collection[str]) -> FeatureValues:
    """Features have 0 for a NaN or infinite value, and that may be the best there is. Put such values back."""
    rows = np.flatnonzero(~pool.finite)
    if not len(rows):
        return columns
    dense = Columns.of(pool.columns, len(pool), pool.sparse).take(rows).dense
    originals = [(score_name(name), values[rows]) for name, values in pool.scores.items()]
    originals += [(column_name(system, key[1]), values) for key, values in dense.items() for system in (key[0], SHARED)]
    columns, marked = dict(columns), np.zeros(len(rows), bool)
    for name, values in originals:
        if name in columns and (bad := ~np.isfinite(values)).any():
            columns[name] = np.array(columns[name], np.float64)
            columns[name][rows[bad]] = values[bad]
            marked |= bad
    if not marked.all() and (name := next((name for name in columns if name not in sparse), "")):
        columns[name] = np.array(columns[name], np.float64)  # the cause is not among the features
        columns[name][rows[~marked]] = np.nan
    return columns
