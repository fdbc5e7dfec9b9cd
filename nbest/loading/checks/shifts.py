"""Finding a file that has the right number of lines, but is shifted against the others or holds another text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nbest.compute.arrays import Bools, Floats
from nbest.pool.texts import Texts

_DISTANCES = (1, -1, 2, -2, 3, -3)
_PREFIX_BYTES = 96
_BUCKET_BITS = 8

# A stretch is shifted when this many more of its lines speak for a shift than against it.
NET_LINES = 4
_NET_SOURCE_LINES = 12

LEAST_LINES = 30
_LEAST_SIMILARITY = 0.1
"""Mean cosine. Translations of one text have about 0.5, the very worst systems 0.17, and different texts 0."""
_LEAST_CORRELATION = 0.3
"""The correlation between the line lengths of a source and of its translations is over 0.9 for news."""


class Shift(NamedTuple):
    file: int
    against: int
    start: int
    """The first segment that is out of step."""
    distance: int
    """The file's line i belongs with the other's line i + distance."""


def find_shifts(files: Sequence[Texts]) -> list[Shift]:
    """Compare translations of the same segments with the most typical of them, by their shared letters."""
    if len(files[0]) < NET_LINES:
        return []
    profiles = [_profile(texts) for texts in files]
    anchor, shifts = _most_typical(profiles), []
    for index, profile in enumerate(profiles):
        level = _similarity(profile, profiles[anchor], 0)
        if index == anchor or (level < 0.5).sum() < NET_LINES:
            continue
        stretches = []
        for distance in _DISTANCES:
            moved = _similarity(profile, profiles[anchor], distance)
            wins = (moved > level + 0.2) & (moved > 0.35) & (moved > 2 * level)
            stretches.append((*_best_stretch(wins, np.where(level >= moved, 2.0, 0.25), moved - level), distance))
        net, start, distance = max(stretches, key=lambda stretch: stretch[0])
        if net >= NET_LINES:
            shifts.append(Shift(index, anchor, start, distance))
    return shifts


def find_unrelated(files: Sequence[Texts]) -> list[tuple[int, int]]:
    """Pairs of a file and the most typical one, where their lines have nothing in common."""
    if len(files[0]) < LEAST_LINES:
        return []
    profiles = [_profile(texts) for texts in files]
    anchor, unrelated = _most_typical(profiles), []
    distinctive = [_similarity(profile, profile, 0) > 0.5 for profile in profiles]
    for index, profile in enumerate(profiles):
        level = _similarity(profile, profiles[anchor], 0)[distinctive[index] & distinctive[anchor]]
        if len(level) >= LEAST_LINES and level.mean() < _LEAST_SIMILARITY:
            unrelated.append((index, anchor))
    return unrelated


def is_unrelated_source(source: Texts, translations: Sequence[Texts]) -> bool:
    """Whether the line lengths of the source and the translations vary, and yet are hardly correlated."""
    if len(source) < LEAST_LINES:
        return False
    lengths, expected = _log_lengths(source), _usual_log_lengths(translations)
    can_tell = min(lengths.std(), expected.std()) > 0.2
    return bool(can_tell and np.corrcoef(lengths, expected)[0, 1] < _LEAST_CORRELATION)


def find_source_shift(source: Texts, translations: Sequence[Texts]) -> tuple[int, int] | None:
    """The start and distance of a shift of the source. It is in another language, so only lengths can tell."""
    if len(source) < _NET_SOURCE_LINES:
        return None
    lengths, expected = _log_lengths(source), _usual_log_lengths(translations)
    lengths += np.median(expected) - np.median(lengths)
    level = np.abs(lengths - expected)
    stretches = []
    for distance in _DISTANCES:
        moved = np.abs(lengths - np.roll(expected, -distance))
        wins = (moved < 0.25) & (level > moved + 0.25)
        stretches.append((*_best_stretch(wins, np.where(moved > level + 0.15, 3.0, 0.1), level - moved), distance))
    net, start, distance = max(stretches, key=lambda stretch: stretch[0])
    return (start, distance) if net >= _NET_SOURCE_LINES else None


def _most_typical(profiles: Sequence[Floats]) -> int:
    total = sum(profiles)
    return int(np.argmax([np.vdot(profile, total - profile) for profile in profiles])) if len(profiles) > 2 else 0


def _log_lengths(texts: Texts) -> Floats:
    return np.log(texts.ends - texts.starts + 5.0)


def _usual_log_lengths(translations: Sequence[Texts]) -> Floats:
    return np.median([_log_lengths(texts) for texts in translations], axis=0)


def _profile(texts: Texts) -> Floats:
    """(segments, buckets) unit vectors of the hashed 4-byte sequences that set each line apart from the others."""
    texts = texts.trimmed()
    padded = np.concatenate([texts.data, np.zeros(_PREFIX_BYTES + 4, np.uint8)])
    quads = np.ndarray(len(padded) - 3, "<u4", padded.data, strides=1)
    hashes = sliding_window_view(quads, _PREFIX_BYTES)[texts.starts] * np.uint32(2654435761)
    codes = hashes >> np.uint32(32 - _BUCKET_BITS)
    buckets = 1 << _BUCKET_BITS
    codes[np.arange(_PREFIX_BYTES) >= (texts.ends - texts.starts - 3)[:, None]] = buckets
    counts = np.zeros((len(texts), buckets + 1), np.float32)
    counts.ravel()[codes + (buckets + 1) * np.arange(len(texts))[:, None]] = 1
    profile = counts[:, :buckets]
    filled = profile.sum(axis=1, keepdims=True)
    usual = profile.mean(axis=0)
    profile = profile - usual * (filled / max(float(usual.sum()), 1e-6))
    profile /= np.maximum(np.sqrt(np.einsum("ij,ij->i", profile, profile)), 1e-3)[:, None]
    return profile


def _similarity(one: Floats, other: Floats, distance: int) -> Floats:
    """(segments,) the cosine of each line with the other file's line `distance` further on."""
    similarity = np.zeros(len(one), np.float32)
    start, stop = max(0, -distance), len(one) - max(0, distance)
    if start < stop:
        similarity[start:stop] = np.einsum("ij,ij->i", one[start:stop], other[start + distance : stop + distance])
    return similarity


def _best_stretch(wins: Bools, penalties: Floats, advantage: Floats) -> tuple[float, int]:
    """The highest sum, over consecutive lines, of 1 for a win and minus the penalty otherwise, and where it starts.

    Only clear wins count, so the start is placed by the finer `advantage` of the shift in each line.
    """
    sums = np.append(0, np.cumsum(np.where(wins, 1, -penalties)))
    gains = sums - np.minimum.accumulate(sums)
    stop = int(np.argmax(gains))
    return float(gains[stop]), int(np.argmin(np.append(0, np.cumsum(advantage[:stop] - 0.02))))
