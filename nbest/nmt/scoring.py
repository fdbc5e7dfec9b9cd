"""Forced scoring: what a model makes of translations that it is given."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nbest.compute.arrays import Floats, Ints
from nbest.compute.progress import progress
from nbest.decoders.base import prepare_sources
from nbest.errors import InputError, log
from nbest.nmt.batches import lengths_of, padded, run_batches, to_device
from nbest.nmt.devices import computing
from nbest.nmt.translator import Pieces, Translator

_BATCH_TOKENS = {"cpu": 1500, "cuda": 12000}
_LEAST_ATTENTION = 1e-4


class Forced(NamedTuple):
    """(targets,) each."""

    log_probability: Floats
    """Natural log, the end symbol included."""
    distortion: Floats
    """Minus the total jump of the attention peak, in source pieces. A step to the next piece is no jump."""
    coverage: Floats
    """The sum over source pieces of log(min(attention received, 1)). 0 is full coverage."""


def score_pairs(
    model: Translator, sources: Sequence[str], targets: Sequence[str], threads: int | None = None
) -> tuple[Floats, Ints]:
    """log p(targets[i] | sources[i]) in natural logs, and each target's number of pieces. Both count the end symbol.

    Both sides are raw text: the model applies its own scheme and casing. Each distinct source is preprocessed once
    and each distinct pair is scored once. For a target-to-source model, swap the arguments.
    """
    if len(sources) != len(targets):
        raise InputError(f"{len(sources)} sources, but {len(targets)} targets", hint="Give a source for each target.")
    if not len(sources):
        return np.zeros(0), np.zeros(0, np.int64)
    source_index: dict[str, int] = {}
    pair_index: dict[tuple[int, str], int] = {}
    rows = [
        pair_index.setdefault((source_index.setdefault(source, len(source_index)), target), len(pair_index))
        for source, target in zip(sources, targets, strict=True)
    ]
    encoded = model.encode_sources(prepare_sources(list(source_index), model.scheme, model.lowercase))
    if too_long := cut_sources(model, encoded):
        log.warning(f"{model.name} reads only the first {model.max_source_length} pieces of {len(too_long)} source(s)")
    pieces = model.encode_targets([target for _, target in pair_index])
    with computing(threads):
        forced = force_pieces(model, encoded, np.array([owner for owner, _ in pair_index]), pieces)
    return forced.log_probability[rows], lengths_of(pieces)[rows]


def cut_sources(model: Translator, sources: list[Pieces]) -> list[int]:
    """Shorten, in place, the sources that are too long for the model, and return their indices."""
    too_long = [index for index, pieces in enumerate(sources) if len(pieces) > model.max_source_length]
    for index in too_long:
        pieces, ending = sources[index], model.source_ending
        sources[index] = pieces[: model.max_source_length - ending] + pieces[-ending:]
    return too_long


@torch.inference_mode()
def force_pieces(model: Translator, sources: Sequence[Pieces], owners: Ints, targets: Sequence[Pieces]) -> Forced:
    """Score `targets[i]` as a translation of `sources[owners[i]]`. A batch encodes each of its sources once."""
    source_lengths, target_lengths = lengths_of(sources)[owners], lengths_of(targets)

    def score(batch: Ints) -> Floats:
        distinct, places = np.unique(owners[batch], return_inverse=True)
        tokens = to_device(padded([targets[row] for row in batch]), model.device)
        scores, attention = model.force([sources[owner] for owner in distinct], to_device(places, model.device), tokens)
        steps = torch.arange(tokens.shape[1], device=model.device)
        real = steps < to_device(target_lengths[batch], model.device)[:, None]
        total = scores.double().masked_fill(~real, 0).sum(1)
        if attention is None:
            return np.stack([total.cpu().numpy(), np.zeros(len(batch)), np.zeros(len(batch))])
        coverage = _coverage(attention, real, to_device(source_lengths[batch], model.device))
        return torch.stack([total, _distortion(attention, real).double(), coverage.double()]).cpu().numpy()

    # A source's targets stay together, so that few batches have to encode it.
    longest = np.zeros(len(sources), np.int64)
    np.maximum.at(longest, owners, target_lengths)
    order = np.lexsort((owners, source_lengths, longest[owners]))
    columns = np.zeros((3, len(targets)))
    lengths = np.maximum(source_lengths, target_lengths)
    with progress(f"scoring with {model.name}", len(targets)) as advance:
        for batch, values in run_batches(score, order, lengths, _BATCH_TOKENS[model.device.type]):
            columns[:, batch] = values
            advance(len(batch))
    return Forced(*columns)


def _distortion(attention: Tensor, real: Tensor) -> Tensor:
    peaks = attention.argmax(2)
    jumps = (peaks - torch.nn.functional.pad(peaks[:, :-1], (1, 0), value=-1) - 1).abs()
    return -(jumps * real).sum(1)


def _coverage(attention: Tensor, real: Tensor, source_lengths: Tensor) -> Tensor:
    received = (attention * real[:, :, None]).sum(1).clamp(_LEAST_ATTENTION, 1)
    padding = torch.arange(attention.shape[2], device=attention.device) >= source_lengths[:, None]
    return received.log().masked_fill(padding, 0).sum(1)
