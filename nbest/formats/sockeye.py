"""Sockeye's JSON output, whose ids start at 1 and whose scores are costs."""

from collections.abc import Iterator
from functools import partial
from itertools import count

from nbest.formats.base import Format, OpenedFile
from nbest.formats.jsonl import is_json_lines, iter_records, number_of, sample_records, segment_of, text_of
from nbest.formats.lines import score_of_cost
from nbest.formats.order import check_order
from nbest.formats.rows import RowBuilder, Rows
from nbest.pool.origins import Record
from nbest.pool.pool import TOTAL


def read_sockeye(file: OpenedFile, reranked: bool = False) -> Iterator[Rows]:
    """After `sockeye.rerank` the scores are those of a metric, which saw the references, so they are left out."""
    if reranked:
        file.warn("references chose the order of these lists, so a candidate's rank leaks into tuning")
    return check_order(file, _read(file, reranked), strict=True)


def _read(file: OpenedFile, reranked: bool) -> Iterator[Rows]:
    rows = RowBuilder(file)
    position = count(1)
    for batch in iter_records(file):
        for line, record in batch:
            segment = segment_of(file, record.get("sentence_id", next(position)), "sentence_id", line, first_id=1)
            for text, cost in _hypotheses(file, record, line):
                columns = {} if cost is None or reranked else {TOTAL: score_of_cost(cost, text)}
                rows.add(text, segment, line, columns)
        yield from rows.flush()


def _hypotheses(file: OpenedFile, record: Record, line: int) -> list[tuple[str, float | None]]:
    if record.get("translations"):
        key, texts, costs = "translations", record["translations"], record.get("scores")
    else:
        key, texts, costs = "translation", [record.get("translation")], [record["score"]] if "score" in record else None
    if not isinstance(texts, list):
        raise file.unexpected('a list as "translations"', texts, line)
    texts = [text_of(file, text, key, line) for text in texts]
    if costs is None:
        return [(text, None) for text in texts]
    if not isinstance(costs, list) or len(costs) != len(texts):
        raise file.unexpected(f'{len(texts)} "scores", one for each translation', costs, line)
    main_costs = (cost[0] if isinstance(cost, list) and cost else cost for cost in costs)
    return [(text, number_of(file, cost, "scores", line)) for text, cost in zip(texts, main_costs, strict=True)]


def _is_sockeye(file: OpenedFile) -> bool:
    """Sockeye passes on the keys of its input, so a `text` beside a `translation` is the source."""
    records = sample_records(file) if is_json_lines(file) else []
    if not any(isinstance(record.get("translation"), str) or "translations" in record for record in records):
        return False
    if records[0].keys() & {"text", "translation", "translations"} == {"text"}:
        return False
    lists = [record.get("scores") for record in records]
    flat = [s for s in lists if isinstance(s, list) and all(type(value) in (int, float) for value in s)]
    varied = [scores for scores in flat if len(set(scores)) > 1]
    if varied and all(scores == sorted(scores, reverse=True) for scores in varied):
        hint = "Give --input-format sockeye-reranked if sockeye.rerank wrote them, or sockeye if they are costs."
        raise file.error("has Sockeye's layout, but its scores fall where costs would rise", None, hint)
    return True


SOCKEYE = Format("sockeye", read_sockeye, _is_sockeye, first_id=1, log_total=True)
RERANKED = Format("sockeye-reranked", partial(read_sockeye, reranked=True), first_id=1)
