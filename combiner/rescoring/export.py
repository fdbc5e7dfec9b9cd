"""Candidates with their features, as lists that other tools read."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import TextIO

import numpy as np

from combiner.model.model import FileColumn
from combiner.model.weights import short_names, sparse_names
from combiner.rescoring.rescorer import RescoredBlock
from features.groups.base import FeatureValues
from features.groups.given import SHARED, column_name
from nbest.compute.arrays import Floats, offsets_of
from nbest.errors import log, look_up
from nbest.formats.jsonl import write_jsonl
from nbest.formats.records.tables import table_suffix
from nbest.formats.records.writing import Choice, RecordWriter
from nbest.formats.table import WRITERS
from nbest.formats.writing import OneLine
from nbest.loading.options import ReadOptions
from nbest.pool.columns import Columns
from nbest.pool.pool import TOTAL, Corpus, Pool, SystemList

_RECORDS = {"records": "", "csv": ".csv", "tsv": ".tsv"}
"""The names for `--format` that write each winner's own record, and the suffix whose form they force."""


class BlockWriter:
    """How `combine` writes its result, for `--format` and `--nbest`. It takes the blocks in order."""

    def __init__(self, name: str | None, nbest: int | None, output: object = None) -> None:
        self._name, self._nbest, self._output = name or ("moses" if nbest else "text"), nbest, output
        look_up({"text": None, **WRITERS, **_RECORDS}, self._name, "--format")
        self._one_line = OneLine("plain text", "--format records keeps them.")
        self._records: RecordWriter | None = None
        if not name and (table_suffix(output) or str(output).endswith(".jsonl")):
            log.warning(
                "%s is written as %s, whatever its suffix. For records, give --format records.", output, self._name
            )

    def reading(self, options: ReadOptions) -> ReadOptions:
        """The options with which the blocks must have been read."""
        return replace(options, keep_records=self._name in _RECORDS)

    def __call__(self, file: TextIO, block: RescoredBlock) -> None:
        nbest, origins = self._nbest, block.corpus.origins
        if self._name in WRITERS:
            write_list(file, self._name, reranked_list(block, nbest or 1), block.corpus)
        elif self._name in _RECORDS:
            assert origins is not None
            self._records = self._records or RecordWriter(file, origins, self._output, _RECORDS[self._name])
            self._records.write(origins, _choices(block, nbest))
        else:
            lines = padded_lines(reranked_list(block, nbest), nbest) if nbest else block.texts
            file.writelines(self._one_line(line) + "\n" for line in lines)


def write_list(file: TextIO, form: str, candidates: SystemList, corpus: Corpus) -> None:
    """JSON Lines keep the records' own ids. Moses's format can only number the segments."""
    if corpus.origins and form == "jsonl":
        write_jsonl(file, candidates, ids=corpus.origins.ids)
    else:
        WRITERS[form](file, candidates, corpus.first_segment)


def _choices(block: RescoredBlock, nbest: int | None) -> Iterator[Choice]:
    """A fused text goes into the record of the candidate that it beat."""
    pool = block.corpus.pool
    for segment, (winner, text) in enumerate(zip(block.winners.tolist(), block.texts, strict=True)):
        ranked = {text: winner}
        for row in block.ranking(segment, nbest) if nbest else ():
            ranked.setdefault(pool.texts[row], row)
        for own, row in list(ranked.items())[:nbest]:
            yield segment, pool.systems[pool.system[row]], int(pool.rank[row]), own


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


def _keep_losing(pool: Pool, columns: FeatureValues, sparse: Collection[str]) -> FeatureValues:
    """Features have 0 for a NaN or infinite value, and that may be the best there is. Put such values back."""
    rows = np.flatnonzero(~pool.finite)
    if not len(rows):
        return columns
    own = Columns.of(pool.columns, len(pool), pool.sparse).take(rows).dense
    given = [(f"score[{name}]", values[rows]) for name, values in pool.scores.items()]
    given += [(column_name(system, key[1]), values) for key, values in own.items() for system in (key[0], SHARED)]
    columns, marked = dict(columns), np.zeros(len(rows), bool)
    for name, values in given:
        if name in columns and (bad := ~np.isfinite(values)).any():
            columns[name] = np.array(columns[name], np.float64)
            columns[name][rows[bad]] = values[bad]
            marked |= bad
    if not marked.all() and (name := next((name for name in columns if name not in sparse), "")):
        columns[name] = np.array(columns[name], np.float64)  # the cause is not among the features
        columns[name][rows[~marked]] = np.nan
    return columns
