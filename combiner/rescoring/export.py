"""Candidates with their features, as lists that other tools read."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import TextIO

import numpy as np

from combiner.model.model import FileColumn
from combiner.model.weights import short_names, sparse_names
from combiner.rescoring.rescorer import RescoredBlock
from features.groups.base import FeatureValues
from nbest.compute.arrays import Floats, offsets_of
from nbest.errors import look_up
from nbest.formats.table import WRITERS
from nbest.pool.pool import TOTAL, Pool, SystemList


def block_writer(name: str | None, nbest: int | None) -> Callable[[TextIO, RescoredBlock], None]:
    """How `combine` writes its result, for `--format` and `--nbest`."""
    name = name or ("moses" if nbest else "text")
    write_list = look_up({"text": None, **WRITERS}, name, "--format")

    def write(file: TextIO, block: RescoredBlock) -> None:
        if write_list:
            write_list(file, reranked_list(block, nbest or 1), block.corpus.first_segment)
            return
        lines = padded_lines(reranked_list(block, nbest), nbest) if nbest else block.texts
        # JSON can hold a line break inside a text, and here it would shift every later line.
        file.writelines(line.replace("\n", " ") + "\n" for line in lines)

    return write


def pool_list(
    pool: Pool, columns: FeatureValues, totals: Floats | None, file_columns: Collection[FileColumn]
) -> SystemList:
    """Every candidate in the pool's order, under the feature names that `combiner weights` writes."""
    short = short_names(columns, pool.systems)
    renamed = {short[name]: values for name, values in columns.items()}
    if totals is not None:
        renamed[TOTAL] = totals
    return SystemList(pool.texts, pool.offsets, renamed, frozenset(sparse_names(file_columns, short)))


def scored_list(block: RescoredBlock) -> SystemList:
    """Every candidate, with the model's features and its score."""
    return pool_list(block.corpus.pool, block.columns, block.scores, block.model.columns)


def reranked_list(block: RescoredBlock, most: int) -> SystemList:
    """Each segment's best distinct texts. A fused text has no features, so a model that fuses gives only totals."""
    pool = block.corpus.pool
    rankings = [block.ranking(segment, most) for segment in range(pool.n_segments)]
    if block.model.fusion:
        lists = [dict(_with_fused(block, segment, rows)) for segment, rows in enumerate(rankings)]
        totals = np.array([score for scored in lists for score in list(scored.values())[:most]])
        return replace(SystemList.of([list(scored)[:most] for scored in lists]), columns={TOTAL: totals})
    whole, rows = scored_list(block), np.concatenate(rankings)
    columns: Mapping[str, Floats] = {name: values[rows] for name, values in whole.columns.items()}
    return SystemList(whole.texts.take(rows), offsets_of([len(rows) for rows in rankings]), columns, whole.sparse)


def padded_lines(candidates: SystemList, size: int) -> Iterator[str]:
    """Fixed blocks: `size` lines for each segment, filled up with blank ones."""
    for start, stop in pairwise(candidates.offsets):
        yield from candidates.texts.take(slice(start, stop))
        yield from [""] * (size - (stop - start))


def _with_fused(block: RescoredBlock, segment: int, rows: list[int]) -> Iterator[tuple[str, float]]:
    texts = block.corpus.pool.texts
    fused = block.fused.get(segment)
    if fused:
        yield fused.text, block.scores[rows[0]] + fused.gain
    yield from ((texts[row], block.scores[row]) for row in rows if not fused or texts[row] != fused.text)
