"""Finding the segment of each row of scores, by its id or by its place."""

from collections.abc import Sequence

from nbest.errors import InputError, counted, log
from nbest.formats.base import Reporter
from nbest.formats.jsonl import id_value
from nbest.formats.scores.base import ScoreBatch, Sheet
from nbest.formats.scores.rows import ScoreRows, ScoreUse, SegmentScores
from nbest.loading.candidates import Listing


def rows_for(sheet: Sheet, use: ScoreUse, listing: Listing, allow_missing: bool) -> ScoreRows:
    batch = sheet.batches[0] if isinstance(sheet.batches, list) else None
    has_ids, order = listing.first_id is not None, listing.order
    block, guessed = None if has_ids else listing.block, False
    segments: Sequence[int | None]
    if batch and batch.ids:
        if order.ids is not None and (sheet.first_id is None or order.place(batch.ids[0]) is not None):
            segments = _by_id(sheet, batch, use, listing)
        else:
            segments, guessed = _by_number(sheet, batch, use, listing)
    elif batch and sheet.by_segment and has_ids and len(batch.lines) == (listing.segments or len(order.ids or ())):
        segments = range(len(batch.lines))
    else:
        return ScoreRows(sheet, use)
    return SegmentScores(sheet, use, segments, block, allow_missing and has_ids, guessed)


def _by_id(sheet: Sheet, batch: ScoreBatch, use: ScoreUse, listing: Listing) -> list[int | None]:
    order = listing.order
    segments = [order.place(name) for name in batch.ids]
    strays = [row for row, name in enumerate(batch.ids) if segments[row] is None and name not in order.left_out]
    if strays:
        line = int(batch.lines[strays[0]])
        problem = f"id {batch.ids[strays[0]]} is in no other input, whose ids are such as {order.name(0)}"
        problem += f". In all, it has {counted(len(strays), 'row')} with such an id"
        if not sheet.other_test_sets:
            hint = "Give the scores of this test set, select with --where, or name the ids with --field id=KEY."
            raise InputError(problem, path=use.origin, line=line, hint=hint)
        Reporter(use.origin).warn(f"{problem}. They are not used.", line)
    elif all(segment is None for segment in segments):
        log.warning("%s scores no segment that is given: it has ids such as %s", use.origin, batch.ids[0])
    return segments


def _by_number(sheet: Sheet, batch: ScoreBatch, use: ScoreUse, listing: Listing) -> tuple[list[int], bool]:
    """The segments, and whether it is only a guess that their ids count from 1."""
    numbers = []
    for name, line in zip(batch.ids, batch.lines.tolist(), strict=True):
        if not isinstance(number := id_value(name), int) or number < (sheet.first_id or 0):
            hint = f"Number the segments from {sheet.first_id or 0}, or give the systems the same ids."
            raise InputError(f"id {name} is no segment's number", path=use.origin, line=line, hint=hint)
        numbers.append(number)
    first, guessed = sheet.first_id, False
    if first is None and listing.first_id is not None and not listing.segments:
        first = listing.first_id
    elif first is None:
        first = guessed = min(numbers) == 1 and len(set(numbers)) == max(numbers)
        if min(numbers) > 0 and not guessed:
            log.info("%s: its ids are taken to count from 0", use.origin)
    return [number - first for number in numbers], guessed
