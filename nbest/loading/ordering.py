"""From batches in the order of a file to whole segments in the order of their ids."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from nbest.errors import InputError, log
from nbest.formats.rows import Rows
from nbest.loading.candidates import Listing


def whole_segments(batches: Iterator[Rows], listing: Listing) -> Iterator[Rows]:
    """Stream while the ids count up. From the first that does not, read all the rest and sort it.

    Lines of one segment that are apart usually mean that two files were joined. They are an error, unless the
    format allows `scattered` lines and they show before any segment was handed on.
    """
    held: list[Rows] = []
    handed_on, last = 0, -1
    for batch in batches:
        steps = np.diff(batch.segment, prepend=last)
        if ((steps < 0) | (steps > 1)).any():
            rest = Rows.concatenate(chain(held, [batch], batches))
            yield _sorted(rest, handed_on, listing)
            return
        last = int(batch.segment[-1])
        if last > handed_on:
            first, cut = np.searchsorted(batch.segment, [handed_on + 1, last]).tolist()
            yield Rows.concatenate([*held, batch.take(slice(first))])
            if first < cut:
                yield batch.take(slice(first, cut))
            held, handed_on, batch = [], last, batch.take(slice(cut, None))
        held.append(batch)
    if held:
        yield Rows.concatenate(held)


def _sorted(rows: Rows, handed_on: int, listing: Listing) -> Rows:
    starts = rows.run_offsets[:-1]
    again = np.ones(len(starts), bool)
    again[np.unique(rows.segment[starts], return_index=True)[1]] = False
    repeats = starts[again | (rows.segment[starts] < handed_on)]
    if len(repeats):
        line = int(rows.line[repeats[0]])
        problem = f"id {listing.id_of(int(rows.segment[repeats[0]]))} comes again after other ids"
        if handed_on or not listing.scattered:
            hint = (
                "If parts of a test set were joined, renumber them so that the ids run on. "
                "If these are more candidates for the same segments, sort the lines by id (sort -s -n -k1,1)."
            )
            raise InputError(problem, path=listing.origin, line=line, hint=hint)
        log.warning("%s, line %d: %s; all lines with one id are taken as one segment", listing.origin, line, problem)
    return rows.take(np.argsort(rows.segment, kind="stable"))
