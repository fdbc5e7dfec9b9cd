"""Fusing each segment's winner with the next best candidates."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from combiner.fusion.pieces import protected_codes, protected_parts, split_pieces
from combiner.fusion.splicing import build_table, splice
from features.groups.base import FeatureInputs
from features.models.posterior.cross_fit import each_block
from features.models.posterior.evidence import NgramEvidence
from features.models.posterior.model import Posterior
from nbest.compute.arrays import Bools, Floats, Ints, offsets_of, take_groups
from nbest.errors import counted, log
from nbest.pool.texts import Texts
from nbest.tokens.tokenizer import Tokens

EDIT_COST = 0.25
"""Expected matches that an exchange must gain. Each one risks the grammar, so a slight gain is not worth it."""
_LENGTH_SLACK = 1.1
"""A fusion far outside the candidates' lengths has taken every system's omissions, or every system's additions."""
_MOST_DONORS = 16
_MOST_BYTES = 8000
"""Longer candidates take no part, since aligning two takes quadratic time."""
_BLOCK_BYTES = 400_000
"""The size of a block when one length cost is tried. It is divided by the number of costs."""


@dataclass(frozen=True)
class Fused:
    spans: list[tuple[int, str]]
    """The pool's row that each part came from, and the part with the whitespace before it."""
    gain: float
    """Its gain in expected matches over the winner."""

    @property
    def text(self) -> str:
        return "".join(text for _, text in self.spans)


def fuse_winners(
    inputs: FeatureInputs, posterior: Posterior, winners: Ints, allowed: Bools, length_cost: float
) -> dict[int, Fused]:
    """By segment, the new candidates that beat the winners. Only the rows that are `allowed` take part."""
    return fuse_parts(inputs, [posterior], np.zeros(len(winners), np.int64), winners, allowed, [length_cost])[0]


def fuse_parts(
    inputs: FeatureInputs,
    posteriors: Sequence[Posterior],
    part: Ints,
    winners: Ints,
    allowed: Bools,
    costs: Sequence[float],
) -> list[dict[int, Fused]]:
    """`fuse_winners` for each cost, with the posterior `part[segment]` in each segment."""
    pool = inputs.corpus.pool
    results: list[dict[int, Fused]] = [{} for _ in costs]

    if too_long := int((pool.texts.ends - pool.texts.starts > _MOST_BYTES)[winners].sum()):
        log.info(
            f"fusion skips {counted(too_long, 'segment')} of over {_MOST_BYTES:,} bytes. Split them into shorter ones."
        )

    def work(evidence: NgramEvidence, segments: Ints) -> None:
        shifts = pool.offsets[segments] - evidence.pool.offsets[:-1]
        gains, rows = posteriors[part[segments[0]]].expected_gains(evidence), take_groups(pool.offsets, segments)[0]
        block = _Block(evidence, gains, winners[segments] - shifts, allowed[rows])
        for index, (segment, shift) in enumerate(zip(segments.tolist(), shifts.tolist(), strict=True)):
            for by_segment, fused in zip(results, block.fuse(index, costs, shift), strict=True):
                if abandoned.is_set():
                    return
                if fused:
                    by_segment[segment] = fused

    abandoned = threading.Event()
    try:
        each_block(pool, posteriors[0].settings, inputs.tokenizer, part, work, inputs.jobs, _BLOCK_BYTES // len(costs))
    finally:
        abandoned.set()  # after Ctrl-C, the threads stop at their next search
    return results


class _Block:
    def __init__(self, evidence: NgramEvidence, gains: Floats, winners: Ints, allowed: Bools) -> None:
        self._items, self._gains, self._texts = evidence.items, gains, evidence.pool.texts
        leading = evidence.pool.rank == 0
        leading[winners] = True
        # Somewhere in a deep list every word is repeated, so a repeat counts only if a leading candidate has it.
        in_leading = self._items.vote(np.zeros_like(evidence.pool.system), leading, 1)[:, 0] > 0
        self._usable = in_leading | (self._items.occurrence == 0)
        donors = _choose_donors(evidence, gains, winners, allowed)
        self._rows = [row for rows in donors for row in rows]
        self._segment_offsets = offsets_of([len(rows) for rows in donors])
        split = [split_pieces(self._texts[row]) for row in self._rows]
        self._slots = [slot for slots in split for slot in slots]
        self._donor_offsets = offsets_of([len(slots) for slots in split])
        self._row_of = np.repeat(self._rows, np.diff(self._donor_offsets)).tolist()
        numbers: dict[str, int] = {}
        self._piece = np.array([numbers.setdefault(piece, len(numbers)) for _, piece in self._slots], np.int64)
        tokens, protected = evidence.encode(Texts.of(numbers)), Tokens.of([protected_codes(piece) for piece in numbers])
        self._pieces = (tokens.ids, tokens.offsets), (protected.ids, protected.offsets)

    def fuse(self, segment: int, costs: Sequence[float], shift: int) -> Iterable[Fused | None]:
        """The segment's fusion for each length cost, computed lazily. `shift` turns block rows into pool rows."""
        first, stop = self._segment_offsets[segment : segment + 2]
        if stop - first < 2:
            return [None] * len(costs)
        items, usable = self._items, np.arange(*self._items.offsets[segment : segment + 2])
        usable = usable[self._usable[usable]]
        table = build_table(
            items.tokens.ids, items.position[usable], items.order[usable], items.occurrence[usable], self._gains[usable]
        )
        donors, texts = self._donor_offsets[first : stop + 1], [self._texts[row] for row in self._rows[first:stop]]
        local = np.unique(self._piece[donors[0] : donors[-1]], return_inverse=True)[1]
        results = (splice(donors, self._piece, local, *self._pieces, table, float(cost), EDIT_COST) for cost in costs)
        return (self._assemble(*result, texts, shift) for result in results)

    def _assemble(self, text: Ints, spacing: Ints, gain: float, texts: list[str], shift: int) -> Fused | None:
        """`texts` are the donors, the winner first."""
        if gain <= 0:
            return None
        slots = self._slots
        parts = [
            (self._row_of[slot] + shift, slots[space][0] + slots[slot][1])
            for slot, space in zip(text.tolist(), spacing.tolist(), strict=True)
        ]
        runs = groupby((part for part in parts if part[1]), key=lambda part: part[0])
        fused = Fused([(row, "".join(piece for _, piece in run)) for row, run in runs], gain)
        if not min(map(len, texts)) / _LENGTH_SLACK <= len(fused.text) <= max(map(len, texts)) * _LENGTH_SLACK:
            return None
        # The search compares piece by piece. This also catches a tag or an address that arises across a seam.
        return fused if protected_parts(fused.text) == protected_parts(texts[0]) else None


def _choose_donors(evidence: NgramEvidence, gains: Floats, winners: Ints, allowed: Bools) -> list[list[int]]:
    """For each segment the winner, then the other distinct texts with the highest expected gain per token."""
    pool, items = evidence.pool, evidence.items
    lengths = items.tokens.lengths
    quality = items.total(gains[:, None])[:, 0] / (lengths + 1)
    fits = (lengths > 0) & (pool.texts.ends - pool.texts.starts <= _MOST_BYTES) & allowed
    donors = []
    for winner, start, stop in zip(winners.tolist(), pool.offsets[:-1], pool.offsets[1:], strict=True):
        rows = {pool.texts[winner]: winner} if fits[winner] else {}
        for row in (start + np.argsort(-quality[start:stop], kind="stable")).tolist() if rows else ():
            if fits[row] and len(rows) <= _MOST_DONORS:
                rows.setdefault(pool.texts[row], row)
        donors.append(list(rows.values()))
    return donors
