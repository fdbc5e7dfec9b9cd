"""Where neural models run."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from nbest.errors import InputError


def count_gpus() -> int:
    """Those that can be used. Under a driver that is too old, PyTorch still counts the others."""
    return torch.cuda.device_count() if torch.cuda.is_available() else 0


@contextmanager
def fitting_on(device: torch.device, name: str) -> Iterator[None]:
    """Around putting the model of this name on a device."""
    try:
        yield
    except torch.cuda.OutOfMemoryError:
        hint = "Free some of it, or give --device cpu."
        raise InputError(f"{name} does not fit in the memory of {device}", hint=hint) from None


def pick_device(name: str) -> torch.device:
    """The device for `auto` (a GPU if there is one), `cpu`, `cuda` or `cuda:N`."""
    if name == "auto":
        name = "cuda" if count_gpus() else "cpu"
    if name == "cpu":
        return torch.device("cpu")
    match = re.fullmatch(r"cuda(?::([0-9]{1,4}))?", name)
    if not match:
        raise InputError(f"unknown device {name!r}", hint="Choose from: auto, cpu, cuda, cuda:N.")
    index, present = int(match[1] or 0), count_gpus()
    if index >= present:
        raise InputError(
            f"device {name} was asked for, but PyTorch sees {present} GPU(s)",
            hint="Give --device cpu, or a GPU that exists." if present else "Give --device cpu.",
        )
    return torch.device("cuda", index)
