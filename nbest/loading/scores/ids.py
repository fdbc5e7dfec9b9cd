"""Finding the segment of each row of scores, by its id or by its place."""

from collections.abc import Iterable, Sequence

import numpy as np

from nbest.errors import InputError, counted, log
from nbest.formats.records.values import counters
from nbest.formats.scores.base import ScoreBatch, ScoreFile, Sheet
from nbest.formats.scores.rows import ScoreRows, ScoreUse
from nbest.formats.scores.segments import SegmentScores
from nbest.loading.candidates import Listing


def rows_for(sheet: Sheet, use: ScoreUse, listing: Listing, peers: Iterable[Listing], allow_missing: bool) -> ScoreRows:
    """`peers` are all the systems that the sheet's file scores."""
    batch = sheet.batches[0] if isinstance(sheet.batches, list) else None
    has_ids, order, numbering = listing.first_id is not None, listing.order, None
    segments: Sequence[int | None]
    if batch and batch.ids and sheet.file:
        if _has_same_ids(sheet.file, listing):
            segments = _by_id(sheet.file, batch, use, listing)
        else:
            numbering, numbers = sheet.file, _numbers(sheet.file, listing, peers)
            segments = [numbers[name] for name in batch.ids]
    elif batch and sheet.by_segment and has_ids and len(batch.lines) == (listing.segments or len(order.ids or ())):
        segments = range(len(batch.lines))
    else:
        return ScoreRows(sheet, use)
    return SegmentScores(sheet, use, segments, None if has_ids else listing.block, allow_missing and has_ids, numbering)


def _has_same_ids(file: ScoreFile, listing: Listing) -> bool:
    """A format that counts from 1 only numbers the segments if their own ids are other names, or count from 0."""
    order = listing.order
    if order.ids is None or listing.selection.first_id is not None:
        return False
    return file.first_id is None or (order.place("0") is None and any(order.place(n) is not None for n in file.ids))


def _by_id(file: ScoreFile, batch: ScoreBatch, use: ScoreUse, listing: Listing) -> list[int | None]:
    order = listing.order
    segments = [order.place(name) for name in batch.ids]
    strays = [row for row, name in enumerate(batch.ids) if segments[row] is None and name not in order.left_out]
    strays = [row for row in strays if not np.isnan(batch.values[row]).all()] if len(strays) < len(segments) else strays
    if strays:
        line = int(batch.lines[strays[0]])
        problem = f"id {batch.ids[strays[0]]} is in no other input, whose ids are such as {order.name(0)}"
        problem += f". In all, it has {counted(len(strays), 'row')} with such an id"
        if not file.other_test_sets:
            hint = "Give the scores of this test set, select with --where, or name the ids with --field id=KEY."
            raise InputError(problem, path=use.origin, line=line, hint=hint)
        file.reporter.warn(f"{problem}. They are not used.", line)
    elif all(segment is None for segment in segments):
        log.warning("%s scores no segment that is given: it has ids such as %s", use.origin, batch.ids[0])
    return segments


def _numbers(file: ScoreFile, listing: Listing, peers: Iterable[Listing]) -> dict[str, int]:
    """The number in each id. This also sets the file's first id, where a flag, the ids or the systems show it."""
    names = file.ids
    if not (numbers := counters(names)[1]):
        odd = next((name for name in names if not name.isdigit()), names[0])
        batches = (batch for sheet in file.sheets for batch in sheet.batches if odd in batch.ids)
        line = min(int(batch.lines[batch.ids.index(odd)]) for batch in batches)
        hint = "Number the segments, or give the systems the same ids. Remove any row that scores no segment."
        raise file.reporter.error(f"id {odd:.60} is no segment's number", line, hint)
    own = {peer.first_id for peer in peers if peer.first_id is not None and not peer.segments}
    file.last_id = max(numbers)
    if (stated := listing.selection.first_id) is not None:
        listing.selection.used.update(pair for pair in listing.selection.fields if pair[0] == "first_id")
        file.first_id = stated
    elif min(numbers) == 0:
        file.first_id = 0
    elif file.first_id is None and len(own) == 1:
        file.first_id = own.pop()
    return {name: number for number, name in numbers.items()}
