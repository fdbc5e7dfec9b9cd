"""Lines without ids: plain text, OpenNMT-py's and CTranslate2's lists, and Sockeye's and Marian's one-best."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile

import numpy as np

from nbest.formats.base import NUMBER, Format, OpenedFile, is_number
from nbest.formats.order import check_order
from nbest.formats.rows import RowBuilder, Rows
from nbest.pool.columns import Columns
from nbest.pool.pool import TOTAL
from nbest.pool.texts import Texts

ALIGNMENT = r"(?:[0-9]++-[0-9]++ *+)+|(?:[0-9.e-]++(?:,[0-9.e-]++)+ *+)+"
"""Hard or soft."""

_EXTRA_FIELD = re.compile(rf"{ALIGNMENT}|WordScores=.*")
_TOKEN_SCORES = re.compile(rf"(?:{NUMBER}(?: ++|$))+")


def read_plain(file: OpenedFile) -> Iterator[Rows]:
    for first_line, chunk in file.chunks():
        texts = Texts.of_lines(np.frombuffer(bytearray(chunk), np.uint8))
        lines = first_line + np.arange(len(texts))
        yield Rows(texts, lines - 1, lines, Columns(len(texts)))


def read_opennmt(file: OpenedFile) -> Iterator[Rows]:
    """Eole writes its estimate of quality after the score."""
    more = min(filter(None, map(_trailing_numbers, file.sample)), default=1) - 1
    names = [TOTAL, "estim"] if more == 1 else [TOTAL, *(f"estim.{index}" for index in range(more))]

    def parse(line: str, number: int) -> tuple[str, dict[str, float]]:
        text, *scores = line.rstrip().rsplit("\t", len(names))
        if len(scores) < len(names):
            expected = "a text, a tab and a score" if len(names) == 1 else f"a text and {len(names)} numbers after tabs"
            raise file.unexpected(expected, line, number)
        return strip_extra_fields(text), {n: file.number(score, number) for n, score in zip(names, scores, strict=True)}

    return check_order(file, _read_scored(file, parse), block=file.nbest_size or 1)


def _trailing_numbers(line: str) -> int:
    return len(list(takewhile(is_number, (field.strip(" ") for field in line.rstrip().split("\t")[:0:-1]))))


def read_ctranslate2(file: OpenedFile) -> Iterator[Rows]:
    def parse(line: str, number: int) -> tuple[str, dict[str, float]]:
        score, bars, text = line.partition(" |||")
        if not bars:
            raise file.unexpected("`score ||| text`", line, number)
        text = text.removeprefix(" ")
        before, bars, last = text.rpartition(" ||| ")
        if bars and "." in last and _TOKEN_SCORES.fullmatch(last):
            text = before
        return text, {TOTAL: file.number(score, number)}

    return check_order(file, _read_scored(file, parse), block=file.nbest_size or 1)


def read_sockeye_text(file: OpenedFile) -> Iterator[Rows]:
    def parse(line: str, number: int) -> tuple[str, dict[str, float]]:
        cost, _, text = line.partition("\t")
        return text, {TOTAL: score_of_cost(file.number(cost, number), text)}

    return _read_scored(file, parse)


def read_marian_text(file: OpenedFile) -> Iterator[Rows]:
    file.notice("alignments and word scores after `|||` are not read as text")
    rows = RowBuilder(file)
    for batch in file.batches():
        for number, line in batch:
            rows.add(strip_extra_fields(line), number - 1, number, {})
        yield from rows.flush()


def score_of_cost(cost: float, text: str) -> float:
    """Sockeye's -inf for a blank input is a marker. The blank output is certain, so its log-probability is 0."""
    return 0.0 if cost == float("-inf") and not text.strip() else -cost


def strip_extra_fields(line: str) -> str:
    """The text before any alignment and word scores. An alignment without a link is an empty field."""
    fields = f"{line} ".split(" ||| ") if line.endswith(" |||") else line.split(" ||| ")
    while len(fields) > 1 and (_EXTRA_FIELD.fullmatch(fields[-1]) or not fields[-1].strip()):
        fields.pop()
    return " ||| ".join(fields)


def _read_scored(file: OpenedFile, parse: Callable[[str, int], tuple[str, dict[str, float]]]) -> Iterator[Rows]:
    rows = RowBuilder(file)
    for batch in file.batches():
        for number, line in batch:
            if line.strip():
                text, scores = parse(line, number)
                rows.add(text, number - 1, number, scores)
            else:
                rows.add("", number - 1, number, None)
        yield from rows.flush()


def _is_ctranslate2(file: OpenedFile) -> bool:
    """CTranslate2 writes `score ||| text`, and prints the score 0, which looks like an id, when it has none."""
    if not file.mostly(rf"\s*+{NUMBER} \|\|\|"):
        return False
    lines = [line.split("|||") for line in file.sample]
    if 2 * sum(len(fields) > 3 or (len(fields) == 3 and "=" in fields[2]) for fields in lines) >= len(lines):
        return False
    firsts = {fields[0].strip() for fields in lines if len(fields) > 1}
    if firsts != {"0"}:
        return not all(first.isdigit() for first in firsts) and not any(f.isdigit() and f != "0" for f in firsts)
    if any(len(fields) > 2 for fields in lines):
        return False
    if not file.nbest_size:
        hint = "Give --nbest-size N for CTranslate2's output, or --input-format moses."
        raise file.undecided("has lines `0 ||| text`, where 0 may be a score or an id", hint)
    return True


def _is_opennmt(file: OpenedFile) -> bool:
    return b"\t" in file.head and file.mostly(rf".*\t{NUMBER} *+$")


def _is_marian_text(file: OpenedFile) -> bool:
    return 2 * sum(strip_extra_fields(line) != line for line in file.sample) > len(file.sample)


def _is_sockeye_text(file: OpenedFile) -> bool:
    if file.mostly(rf"{NUMBER}\t"):
        hint = "For Sockeye's costs give --input-format sockeye-text, and for ids --field id=1 --field text=2."
        raise file.undecided("has a number and a tab before each text", hint)
    return False


PLAIN = Format("plain", read_plain)
BLOCKS = Format("blocks", read_plain, lambda file: bool(file.nbest_size), blocks=True)
OPENNMT = Format("opennmt", read_opennmt, _is_opennmt, blocks=True, log_total=True)
CTRANSLATE2 = Format("ctranslate2", read_ctranslate2, _is_ctranslate2, blocks=True, log_total=True)
MARIAN_TEXT = Format("marian-text", read_marian_text, _is_marian_text)
SOCKEYE_TEXT = Format("sockeye-text", read_sockeye_text, _is_sockeye_text, log_total=True)
