"""marian-scorer with alignments or word scores, and CTranslate2's `score_file`: a score, `|||`, and more."""

import re
from collections.abc import Iterator

from nbest.formats.base import NUMBER, OpenedFile
from nbest.formats.scored import ALIGNMENT
from nbest.formats.scores.base import BatchBuilder, ScoreBatch, ScoreQuery, Sheet, Sheets, or_nan

_NO_TEXT = re.compile(rf"\s*+(?:{ALIGNMENT}|WordScores=.*|.*<(?:unk|0x..)>.*|)")


def read_rescored(file: OpenedFile, query: ScoreQuery) -> Sheets | None:
    if not file.mostly(rf"\s*+{NUMBER} ?\|\|\|"):
        return None
    if all(re.match(r"\s*+[0-9]++ ?\|\|\|", line) for line in file.sample):
        hint = "Give it as the system: its features, such as marian-scorer's `Score`, are then read with it."
        raise file.error("is an n-best list, whose lines start with an id and not a score", None, hint)
    return {"": Sheet(_batches(file), exact_texts=False)}


def _batches(file: OpenedFile) -> Iterator[ScoreBatch]:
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
