"""For each segment: which candidate won, against which, and by which features."""

import json
import math
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any, TextIO

import numpy as np

from combiner.model.explanation import Explanation, text_checksum
from combiner.model.reasons import DECODER, NOT_FINITE, PER_DOCUMENT, SYSTEM, reason_of
from combiner.rescoring.lists import FUSED, best_texts, raw_scores, source_at
from combiner.rescoring.rescorer import RescoredBlock
from combiner.rules.tiers import Tier
from nbest.compute.arrays import Floats
from nbest.formats.jsonl import id_value
from nbest.pool.pool import Pool

_MOST_REASONS = 8
_KEYS = tuple(Explanation.model_fields)


def write_explanations(file: TextIO, block: RescoredBlock) -> None:
    file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in explain_choices(block))


def explain_choices(block: RescoredBlock) -> Iterator[dict[str, Any]]:
    """A record for each segment of the input."""
    return _explain_documents(block) if block.corpus.pieces else _explain_segments(block)


def _explain_documents(block: RescoredBlock) -> Iterator[dict[str, Any]]:
    """Each has its units' records as `pieces`. One that comes from several candidates is described as a fused text."""
    assert block.corpus.pieces is not None
    corpus, units, spaced = block.corpus.whole, _explain_segments(block), block.spaced_texts
    pool, origins = corpus.pool, corpus.origins
    for segment, (start, stop) in enumerate(pairwise(block.corpus.pieces.offsets)):
        text, winner = block.whole_texts[segment], block.whole_winners[segment]
        pieces = [
            {key: unit[key] for key in unit if key != "scorers"} | {"id": number}
            for number, unit in enumerate(islice(units, stop - start))
        ]
        record: dict[str, Any] = {"id": corpus.first_segment + segment}
        if origins and (segment_id := id_value(origins.ids[segment])) != record["id"]:
            record["segment_id"] = segment_id
        record |= _fused(text) | {"runner_up": None, "reasons": {}, "agreeing": _agreeing(pool, segment, text)}
        if text == pool.texts[winner]:
            record |= {"system": pool.systems[pool.system[winner]], "rank": int(pool.rank[winner])}
        else:
            pairs = zip(pieces, spaced[start:stop], strict=True)
            record["spans"] = [{"system": piece["system"], "text": span} for piece, span in pairs]
        if block.model.scorers:
            record["scorers"] = block.model.scorers
        yield record | {"pieces": pieces}


def _explain_segments(block: RescoredBlock) -> Iterator[dict[str, Any]]:
    pool, origins = block.corpus.pool, block.corpus.origins
    scores = raw_scores(block.corpus, block.winners)
    for segment, against in enumerate(_against_each_system(block)):
        winner, *others = block.ranking(segment, 2)
        record = {"id": int(block.corpus.first_segment) + segment, **_candidate(block, winner)}
        record |= {"runner_up": None, "reasons": {}}
        if fused := block.fused.get(segment):
            spans = [{"system": pool.systems[pool.system[row]], "text": text} for row, text in fused.spans]
            record |= _fused(fused.text) | {"spans": spans}
            record |= {"runner_up": _candidate(block, winner), "reasons": {"fusion": round(float(fused.gain), 4)}}
        elif others:
            record |= {"runner_up": _candidate(block, others[0]), "reasons": _reasons(block, winner, others[0])}
        agreeing = [] if block.failed[segment] else _agreeing(pool, segment, record["text"])
        more: dict[str, Any] = {"barred": _demoted_systems(block, segment), "scorers": dict(block.model.scorers)}
        more |= {"source": source_at(block.corpus, winner), "scores": {} if fused else scores[segment]}
        record |= {key: value for key, value in more.items() if value}
        if origins and (segment_id := id_value(origins.ids[segment])) != record["id"]:
            record["segment_id"] = segment_id
        record |= {"agreeing": agreeing}
        yield {key: record[key] for key in _KEYS if key in record} | {"against": against}


def _against_each_system(block: RescoredBlock) -> Iterator[dict[str, dict[str, Any]]]:
    """For each segment, the fields of `Beaten` by system."""
    pool, rows = block.corpus.pool, block.corpus.pool.firsts.ravel()
    names, shares = _shares_of_reasons(block)
    firsts = zip(pool.texts.take(rows), raw_scores(block.corpus, rows), shares.tolist(), strict=True)
    for segment, winner in enumerate(block.texts):
        against = {}
        for system, (text, scores, parts) in zip(pool.systems, firsts, strict=False):
            if text == winner:
                continue
            against[system] = beaten = dict[str, Any](checksum=text_checksum(text))
            if scores:
                beaten["scores"] = scores
            if segment not in block.fused:
                beaten["reasons"] = {name: part for name, part in zip(names, parts, strict=True) if part}
        yield against


def _shares_of_reasons(block: RescoredBlock) -> tuple[list[str], Floats]:
    """The reasons, and (segments * systems, reasons) their shares in the winner's lead over each first candidate."""
    pool, weights = block.corpus.pool, block.model.weights
    parts = {name: -penalties for name, penalties in block.tiers.demotions.items()}
    parts[NOT_FINITE] = -Tier.NOT_FINITE.value * ~np.isfinite(block.scores)
    for name, values in block.columns.items():
        reason = reason_of(name)
        parts[reason] = parts.get(reason, 0) + weights[name] * values
    if DECODER in parts:  # A list's columns are 0 in other systems' rows, and the systems' weights make up for that.
        parts[DECODER] = parts[DECODER] + parts.pop(SYSTEM, 0)
    table = np.column_stack(list(parts.values()))
    leads = (table[block.winners, None] - table[pool.firsts]).reshape(-1, len(parts))
    totals = np.abs(leads).sum(axis=1, keepdims=True)
    return list(parts), (leads / np.where(totals > 0, totals, 1)).round(2)


def ranked_lists(block: RescoredBlock, most: int) -> Iterator[list[dict[str, Any]]]:
    """Each segment's best distinct texts, in the form that an explanation has for its runner-up, and raw scores."""
    for segment in range(block.corpus.pool.n_segments):
        rows = list(best_texts(block, segment, most).values())
        ranked = [_candidate(block, row) for row in rows]
        if block.corpus.pool.scores:
            ranked = [
                candidate | {"scores": scores}
                for candidate, scores in zip(ranked, raw_scores(block.corpus, np.array(rows)), strict=True)
            ]
        if fused := block.fused.get(segment):
            ranked[0] = _fused(fused.text)
        yield ranked


def _fused(text: str) -> dict[str, Any]:
    return {"system": FUSED, "rank": None, "text": text, "score": None}


def _candidate(block: RescoredBlock, row: int) -> dict[str, Any]:
    pool, score = block.corpus.pool, float(block.scores[row])
    return {
        "system": pool.systems[pool.system[row]],
        "rank": int(pool.rank[row]),
        "text": pool.texts[row],
        "score": float(f"{score:.6g}") if math.isfinite(score) else None,
    }


def _reasons(block: RescoredBlock, winner: int, loser: int) -> dict[str, float]:
    """Each feature's part of the winner's margin, largest first."""
    columns, weights = block.columns, block.model.weights
    parts = {name: float(weights[name] * (values[winner] - values[loser])) for name, values in columns.items()}
    parts |= {name: float(values[loser] - values[winner]) for name, values in block.tiers.demotions.items()}
    largest = sorted(filter(parts.get, parts), key=lambda name: -abs(parts[name]))[:_MOST_REASONS]
    return {name: float(f"{parts[name]:.4g}") for name in largest}


def _demoted_systems(block: RescoredBlock, segment: int) -> dict[str, list[str]]:
    """For each rule or kind of failure, the systems of which it demotes a candidate."""
    pool = block.corpus.pool
    demoted = {"blank": list(pool.systems)} if block.failed[segment] else {}
    rows = slice(*pool.offsets[segment : segment + 2])
    for name, penalties in block.tiers.demotions.items():
        if name != PER_DOCUMENT and (systems := set(pool.system[rows][penalties[rows] > 0])):
            demoted[name] = [pool.systems[index] for index in sorted(systems)]
    return demoted


def _agreeing(pool: Pool, segment: int, text: str) -> list[str]:
    start, stop = pool.offsets[segment : segment + 2]
    as_long = start + np.flatnonzero(pool.texts.ends[start:stop] - pool.texts.starts[start:stop] == len(text.encode()))
    return sorted({pool.systems[pool.system[row]] for row in as_long if pool.texts[row] == text})
