"""Grouping sentences of like length, and moving them to the device."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from nbest.compute.arrays import Ints
from nbest.errors import InputError, log

R = TypeVar("R")


def lengths_of(sequences: Sequence[Sequence[int]]) -> Ints:
    return np.fromiter(map(len, sequences), np.int64, len(sequences))


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """Through pinned memory for a GPU, so that the copy does not stall the host."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def padded(sequences: Sequence[Sequence[int]], fill: int = 0) -> Ints:
    """(sequences, longest)"""
    lengths = lengths_of(sequences)
    array = np.full((len(sequences), lengths.max()), fill, np.int64)
    array[np.arange(array.shape[1]) < lengths[:, None]] = list(chain.from_iterable(sequences))
    return array


def cut_batches(order: Ints, lengths: Ints, tokens: int) -> list[Ints]:
    """Cut `order` into runs that hold at most `tokens` once padded, or a single sentence."""
    batches, start, longest = [], 0, 0
    for place, length in enumerate(lengths[order].tolist()):
        longest = max(longest, length)
        if (place - start + 1) * longest > tokens and place > start:
            batches.append(order[start:place])
            start, longest = place, length
    return [*batches, order[start:]] if len(order) else []


def shuffled_batches(source_lengths: Ints, target_lengths: Ints, tokens: int, rng: np.random.Generator) -> list[Ints]:
    """One epoch. Every epoch has batches of the same shapes, which lets the maths library reuse its kernels."""
    longer = np.maximum(source_lengths, target_lengths)
    # Back and forth, so that a batch that spans two lengths joins like with like.
    skew = np.where(longer % 2, 1, -1) * (source_lengths - target_lengths)
    batches = cut_batches(np.lexsort((rng.random(len(longer)), skew, longer)), longer, tokens)
    return [batches[index] for index in rng.permutation(len(batches))]


def run_batches(work: Callable[[Ints], R], order: Ints, lengths: Ints, tokens: int) -> Iterator[tuple[Ints, R]]:
    """Yield each batch with `work(batch)`. After running out of memory, go on with batches half the size."""
    waiting = cut_batches(order, lengths, tokens)[::-1]
    while waiting:
        batch = waiting[-1]
        try:
            result = work(batch)
        except torch.cuda.OutOfMemoryError:
            tokens = smaller_batch(len(batch), int(lengths[batch].max()))
            waiting = cut_batches(np.concatenate(waiting[::-1]), lengths, tokens)[::-1]
        else:
            yield waiting.pop(), result


def smaller_batch(sentences: int, longest: int) -> int:
    """The token budget to try after a batch of this shape did not fit in memory."""
    if sentences == 1:
        hint = "Use a smaller model or beam, or --device cpu."
        raise InputError("the GPU's memory is too small for a single sentence", hint=hint) from None
    log.warning("out of GPU memory; going on with smaller batches")
    return sentences // 2 * longest
