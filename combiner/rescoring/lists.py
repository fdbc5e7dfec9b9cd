"""Candidates with their features, as lists that other tools read."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import islice

import numpy as np

from combiner.model.model import FileColumn
from combiner.model.selection import is_guard
from combiner.model.weights import short_names, sparse_names
from combiner.rescoring.rescorer import RescoredBlock
from features.groups.base import FeatureValues
from features.groups.given import SHARED, column_name, score_name
from nbest.compute.arrays import Floats, offsets_of
from nbest.pool.columns import Columns
from nbest.pool.pool import TOTAL, Pool, SystemList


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
