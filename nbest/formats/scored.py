"""Lines without ids that hold a text and its score: OpenNMT-py, CTranslate2, and Sockeye's and Marian's one-best."""

import re
from collections.abc import Callable, Iterator

from nbest.errors import log
from nbest.files.reading import describe
from nbest.formats.base import OpenedFile, RowBuilder
from nbest.formats.numbers import NUMBER
from nbest.formats.rows import Rows
from nbest.pool.pool import TOTAL

ALIGNMENT = r"(?:[0-9]++-[0-9]++ *+)+|(?:[0-9.e-]++(?:,[0-9.e-]++)+ *+)+"
"""Hard or soft."""

_EXTRA_FIELD = re.compile(rf"{ALIGNMENT}|WordScores=.*")
_TOKEN_SCORES = re.compile(rf"(?:{NUMBER}(?: ++|$))+")


def read_opennmt(file: OpenedFile) -> Iterator[Rows]:
    def parse(line: str, number: int) -> tuple[str, float]:
        text, tab, score = line.rstrip().rpartition("\t")
        if not tab:
            raise file.unexpected("a text, a tab and a score", line, number)
        return strip_extra_fields(text), file.number(score, number)

    return _read_scored(file, parse)


def read_ctranslate2(file: OpenedFile) -> Iterator[Rows]:
    def parse(line: str, number: int) -> tuple[str, float]:
        score, bars, text = line.partition(" |||")
        if not bars:
            raise file.unexpected("`score ||| text`", line, number)
        text = text.removeprefix(" ")
        before, bars, last = text.rpartition(" ||| ")
        if bars and "." in last and _TOKEN_SCORES.fullmatch(last):
            text = before
        return text, file.number(score, number)

    return _read_scored(file, parse)


def read_sockeye_text(file: OpenedFile) -> Iterator[Rows]:
    def parse(line: str, number: int) -> tuple[str, float]:
        cost, _, text = line.partition("\t")
        return text, score_of_cost(file.number(cost, number), text)

    return _read_scored(file, parse)


def read_marian_text(file: OpenedFile) -> Iterator[Rows]:
    log.info("%s: alignments and word scores after `|||` are not read as text", describe(file.path))
    rows = RowBuilder(file)
    for batch in file.batches():
        for number, line in batch:
            rows.add(strip_extra_fields(line), number - 1, number, {})
        yield from rows.flush()


def score_of_cost(cost: float, text: str) -> float:
    """Sockeye's -inf for a blank input is a marker. The blank output is certain, so its log-probability is 0."""
    return 0.0 if cost == float("-inf") and not text.strip() else -cost


def strip_extra_fields(line: str) -> str:
    """The text before any alignment and word scores. An empty text has an empty alignment."""
    fields = f"{line} ".split(" ||| ") if line.endswith(" |||") else line.split(" ||| ")
    while len(fields) > 1 and (_EXTRA_FIELD.fullmatch(fields[-1]) or not (fields[-1].strip() or fields[0])):
        fields.pop()
    return " ||| ".join(fields)


def _read_scored(file: OpenedFile, parse: Callable[[str, int], tuple[str, float]]) -> Iterator[Rows]:
    rows = RowBuilder(file)
    for batch in file.batches():
        for number, line in batch:
            if line.strip():
                text, score = parse(line, number)
                rows.add(text, number - 1, number, {TOTAL: score})
            else:
                rows.add("", number - 1, number, None)
        yield from rows.flush()
