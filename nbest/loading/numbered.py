"""A corpus whose candidates know their place in their system's file, so that scores can be written in that order."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nbest.formats.rows import Rows
from nbest.loading.blocks import Streams
from nbest.loading.candidates import CandidateStream, Treatment
from nbest.loading.listings import OpenInputs
from nbest.loading.options import ReadOptions
from nbest.pool.pool import Corpus

PLACE = "place:"
"""In `pool.scores`, the row of a score file that belongs to the candidate. NaN for a missing segment's stand-in."""


class NumberedCorpus:
    """Every candidate but padding, with repeats kept."""

    def __init__(self, opened: OpenInputs, options: ReadOptions) -> None:
        self.rows = dict.fromkeys(opened.systems, 0)
        """By system, how many rows its score file needs for what has been read."""
        systems = {
            name: CandidateStream(
                replace(listing, batches=self._numbered(name, listing.batches)),
                Treatment(steps=opened.steps_of(name), allow_missing=options.allow_missing),
            )
            for name, listing in opened.systems.items()
        }
        self._streams = Streams(systems, opened.references, opened.sources, opened.documents, options=options)

    def blocks(self, candidates: int) -> Iterator[Corpus]:
        return self._streams.blocks(candidates)

    def _numbered(self, system: str, batches: Iterator[Rows]) -> Iterator[Rows]:
        for batch in batches:
            places = self.rows[system] + np.arange(len(batch), dtype=np.float64)
            self.rows[system] += len(batch)
            yield replace(batch, scores={PLACE: places})
