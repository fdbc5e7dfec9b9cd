"""Scores that name no system or segment: a row of numbers for each candidate, in a file or in memory."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from nbest.errors import InputError, counted
from nbest.files.reading import count_lines
from nbest.formats.base import NUMBER, OpenedFile
from nbest.formats.lines import ALIGNMENT
from nbest.formats.records.reader import BY_POSITION
from nbest.formats.scores.base import MISSING, SCORE, BatchBuilder, ScoreBatch, ScoreQuery, Sheet, Sheets, or_nan

_ROW = re.compile(rf"[ \t]*+(?:{SCORE}(?:[ \t]++|$))+")
_MISSING = re.compile(rf"{MISSING}(?!\S)")

_NO_TEXT = re.compile(rf"\s*+(?:{ALIGNMENT}|WordScores=.*|.*<(?:unk|0x..)>.*|)")


def read_numbers(file: OpenedFile, query: ScoreQuery) -> Sheets | None:
    """Any file that starts with a number is read in this format, so that errors speak of numbers."""
    if any(key.isdigit() for key in file.selection.named("score")):
        return None
    starts_with_number = not file.sample or re.fullmatch(rf"\s*+(?:{SCORE}(?:[\s,;]++|$))+", file.sample[0])
    if not starts_with_number:
        return None
    _check_for_ids(file)
    return {"": Sheet(_paragraph_rows(file) if query.by_paragraph else number_rows(file))}


def _check_for_ids(file: OpenedFile) -> None:
    """Beside other numbers, a first column that numbers the rows is hardly a score."""
    firsts = [row[0] for row in map(str.split, file.sample) if len(row) > 1 and re.fullmatch("[0-9]{1,9}", row[0])]
    numbers = list(map(int, firsts))
    if len(set(numbers)) < max(3, len(file.sample)) or max(numbers) > count_lines(file.head):
        return
    hint = "If it has the ids, give --field id=1 --field score=2."
    if file.selection.is_by_position:
        file.selection.used.add(("id", ""))
    elif numbers != sorted(numbers) and len(numbers) > 4:  # a shorter one may do so by chance
        raise file.error(
            "has a first column that numbers the rows in another order", None, f"{hint} If not, {BY_POSITION}."
        )
    else:
        file.warn(f"its first column is read as a score, though it numbers the rows. {hint}")


def _paragraph_rows(file: OpenedFile) -> Iterator[ScoreBatch]:
    rows, blanks = BatchBuilder(), []
    for number, line in file.lines():
        if not line.strip():
            blanks.append(number)
            continue
        for blank in blanks:
            rows.add(blank, np.nan)
        rows.add_paragraphs(number, list(map(float, _fields(file, number, line))))
        blanks = []
    if rows:
        yield rows.batch()
    if blanks:
        yield ScoreBatch(np.full((len(blanks), 1), np.nan), np.array(blanks), optional=True)


def _fields(file: OpenedFile, number: int, line: str) -> list[str]:
    if not _ROW.fullmatch(line):
        hint = "Write numbers with a decimal point, separated by blanks or tabs, and None for a missing one. "
        hint += "For a table with a header, name the column with --field score=KEY, or the file *.csv."
        raise file.error(f"expected numbers, found {line[:60]!r}", number, hint)
    return _MISSING.sub("nan", line).split()


def number_rows(file: OpenedFile) -> Iterator[ScoreBatch]:
    """A blank line is a row of NaN."""
    width = blanks = done = 0
    for batch in file.batches():
        rows: list[Sequence[str]] = []
        for number, line in batch:
            if not line.strip():
                blanks += 1
                continue
            fields = _fields(file, number, line)
            if not width:
                file.check_width(width := len(fields), number)
            if len(fields) != width:
                problem = f"has {counted(len(fields), 'number')}, but the first row has {width}"
                hint = "Give every row the same columns. If they score paragraphs or sentences, give --split."
                raise file.error(problem, number, hint)
            rows += [["nan"] * width] * blanks + [fields]
            blanks = 0
        if rows:
            yield ScoreBatch(np.array(rows, np.float64), done + 1 + np.arange(len(rows)))
            done += len(rows)
    if blanks:
        yield ScoreBatch(np.full((blanks, width or 1), np.nan), done + 1 + np.arange(blanks), optional=True)


def sheet_in_memory(numbers: ArrayLike, label: str, by_paragraph: bool = False) -> Sheet:
    if by_paragraph and isinstance(numbers, Sequence | np.ndarray) and len(numbers):
        rows = BatchBuilder()
        for line, row in enumerate(numbers, 1):
            (batch,) = sheet_in_memory(row if isinstance(row, Sequence | np.ndarray) else [row], label).batches
            rows.add_paragraphs(line, batch.values.ravel().tolist())
        return Sheet([rows.batch()])
    try:
        cells = np.asarray(numbers)
        table = np.array(cells if cells.dtype.kind in "biuf" else np.frompyfunc(or_nan, 1, 1)(cells), np.float64)
    except (TypeError, ValueError, OverflowError):
        table = np.zeros(())
    if table.ndim not in (1, 2) or 0 in table.shape[1:]:
        raise InputError("is not numbers", path=label, hint="Give a path, or a number or a row for each candidate.")
    return Sheet([ScoreBatch(table[:, None] if table.ndim == 1 else table, 1 + np.arange(len(table)))])


def read_rescored(file: OpenedFile, query: ScoreQuery) -> Sheets | None:
    """marian-scorer with alignments or word scores, and CTranslate2's `score_file`: a score, `|||`, and more."""
    if not file.mostly(rf"\s*+{NUMBER} ?\|\|\|"):
        return None
    if all(re.match(r"\s*+[0-9]++ ?\|\|\|", line) for line in file.sample):
        hint = "Give it as the system: its features, such as marian-scorer's `Score`, are then read with it."
        raise file.error("is an n-best list, whose lines start with an id and not a score", None, hint)
    return {"": Sheet(_rescored_rows(file), exact_texts=False)}


def _rescored_rows(file: OpenedFile) -> Iterator[ScoreBatch]:
    for batch in file.batches():
        rows = BatchBuilder()
        for number, line in batch:
            if line.strip():
                score, text, *_ = *line.split("|||"), ""
                text = text.strip().removesuffix("</s>")
                value = file.number(str(or_nan(score)), number)
                rows.add(number, value, text=None if _NO_TEXT.fullmatch(text) else text)
        if rows:
            yield rows.batch()
