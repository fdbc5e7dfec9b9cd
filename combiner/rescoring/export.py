"""Writing a block's result as text, as a list or as records."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import TextIO

from combiner.rescoring.lists import best_texts, described_list, reranked_list
from combiner.rescoring.rescorer import RescoredBlock
from nbest.errors import InputError, check_choice, log
from nbest.formats.jsonl import write_jsonl
from nbest.formats.records.tables import table_suffix
from nbest.formats.records.writing import Choice, RecordWriter
from nbest.formats.table import WRITERS
from nbest.formats.writing import OneLine
from nbest.loading.options import ReadOptions
from nbest.pool.pool import Corpus, SystemList

_SUBMISSION = "submission"
_RECORDS = {_SUBMISSION: "", "records": "", "csv": ".csv", "tsv": ".tsv"}
"""The names for `--format` that write a record for each winner, and the suffix whose form they force."""


class BlockWriter:
    """How `combine` writes its result, for `--format` and `--nbest`. It takes the blocks in order."""

    def __init__(self, name: str | None, nbest: int | None, output: object = None) -> None:
        self._name, self._nbest, self._output = name or ("moses" if nbest else "text"), nbest, output
        check_choice(["text", *WRITERS, *_RECORDS], self._name, "--format")
        if self._name == _SUBMISSION and nbest:
            raise InputError("a submission has one text for each id", hint="Leave out --nbest.")
        self._one_line = OneLine("plain text", "--format submission and --format records keep them.")
        self._records: RecordWriter | None = None
        if not name and (table_suffix(output) or str(output).endswith(".jsonl")):
            log.warning(
                "%s is written as %s, whatever its suffix. For records, give --format records.", output, self._name
            )

    def reading(self, options: ReadOptions) -> ReadOptions:
        """The options with which the blocks must have been read."""
        return replace(options, keep_records=self._name in _RECORDS)

    def __call__(self, file: TextIO, block: RescoredBlock) -> None:
        nbest, origins = self._nbest, block.corpus.whole.origins
        if self._name in WRITERS and block.corpus.pieces:  # a text of several pieces has no features of its own
            write_list(file, self._name, SystemList.of(block.whole_texts), block.corpus.whole)
        elif self._name == "jsonl":
            candidates, details = described_list(block, nbest or 1)
            write_jsonl(file, candidates, block.corpus.first_segment, origins.ids if origins else (), details)
        elif self._name in WRITERS:
            write_list(file, self._name, reranked_list(block, nbest or 1), block.corpus)
        elif self._name in _RECORDS:
            assert origins is not None
            if self._records is None:
                self._records = RecordWriter(
                    file, origins, self._output, _RECORDS[self._name], is_submission=self._name == _SUBMISSION
                )
            self._records.write(origins, _choices(block, nbest))
        else:
            lines = _padded_lines(reranked_list(block, nbest), nbest) if nbest else block.whole_texts
            file.writelines(self._one_line(line) + "\n" for line in lines)


def write_list(file: TextIO, form: str, candidates: SystemList, corpus: Corpus) -> None:
    """JSON Lines keep the records' own ids. Moses's format can only number the segments."""
    if corpus.origins and form == "jsonl":
        write_jsonl(file, candidates, ids=corpus.origins.ids)
    else:
        WRITERS[form](file, candidates, corpus.first_segment)


def _choices(block: RescoredBlock, nbest: int | None) -> Iterator[Choice]:
    pool = block.corpus.whole.pool
    for segment in range(pool.n_segments):
        winner = {block.whole_texts[segment]: block.whole_winners[segment]}
        for text, row in (best_texts(block, segment, nbest) if nbest else winner).items():
            yield segment, pool.systems[pool.system[row]], int(pool.rank[row]), text


def _padded_lines(candidates: SystemList, size: int) -> Iterator[str]:
    """Fixed blocks: `size` lines for each segment, filled up with blank ones."""
    for start, stop in pairwise(candidates.offsets):
        yield from candidates.texts.take(slice(start, stop))
        yield from [""] * (size - (stop - start))
