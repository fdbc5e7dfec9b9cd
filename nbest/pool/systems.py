"""A corpus of some of another's systems."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nbest.compute.arrays import Ints, offsets_of
from nbest.pool.columns import Columns
from nbest.pool.pool import ALL_SYSTEMS, Corpus, Pieces, Pool


def take_systems(corpus: Corpus, systems: Sequence[int]) -> Corpus:
    """The corpus for tuning on these systems alone. They are indices in rising order. No output is marked as failed."""
    rows = np.flatnonzero(np.isin(corpus.pool.system, systems))
    pool = _take_rows(corpus.pool, rows, systems)
    return replace(
        corpus,
        pool=pool,
        given_order=tuple(name for name in corpus.given_order if name in pool.systems),
        sources={name: lines for name, lines in corpus.sources.items() if name in (ALL_SYSTEMS, *pool.systems)},
        metric_scores=corpus.metric_scores and {name: values[rows] for name, values in corpus.metric_scores.items()},
        positions=None if corpus.positions is None else corpus.positions[rows],
        origins=None,
        paragraph_scores={},
        pieces=corpus.pieces and _take_pieces(corpus.pieces, rows, systems),
    )


def _take_pieces(pieces: Pieces, rows: Ints, systems: Sequence[int]) -> Pieces:
    """The units stay those that all the systems share."""
    whole_rows = np.flatnonzero(np.isin(pieces.whole.pool.system, systems))
    return Pieces(
        whole=take_systems(pieces.whole, systems),
        offsets=pieces.offsets,
        parent=np.searchsorted(whole_rows, pieces.parent[rows]),
        spaced=pieces.spaced.take(rows),
        sentences=pieces.sentences[rows],
        contexts=pieces.contexts[rows],
        ends_as_source=pieces.ends_as_source[rows],
    )


def _take_rows(pool: Pool, rows: Ints, systems: Sequence[int]) -> Pool:
    names = tuple(pool.systems[system] for system in systems)
    columns = Columns.of(pool.columns, len(pool), pool.sparse).take(rows)
    dense = {key: columns.dense[key] for key in columns.dense if key[0] in names}
    sparse = tuple(key for key in columns.sparse if key[0] in names)
    renumbered = np.cumsum([key[0] in names for key in columns.sparse], dtype=np.int64) - 1
    entries = replace(columns.entries, column=renumbered[columns.entries.column])
    return Pool(
        systems=names,
        texts=pool.texts.take(rows),
        offsets=offsets_of(np.bincount(pool.segment[rows])),
        system=np.searchsorted(systems, pool.system[rows]).astype(np.int32),
        rank=pool.rank[rows],
        columns=Columns(len(rows), dense, sparse, entries),
        sparse=frozenset(sparse),
        scores={name: values[rows] for name, values in pool.scores.items()},
    )
