"""Where neural models run."""

import re

import torch

from nbest.errors import InputError


def pick_device(name: str) -> torch.device:
    """The device for `auto` (a GPU if there is one), `cpu`, `cuda` or `cuda:N`."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cpu":
        return torch.device("cpu")
    match = re.fullmatch(r"cuda(?::([0-9]{1,4}))?", name)
    if not match:
        raise InputError(f"unknown device {name!r}", cure="Choose from: auto, cpu, cuda, cuda:N.")
    index, present = int(match[1] or 0), torch.cuda.device_count()
    if index >= present:
        raise InputError(
            f"device {name} was asked for, but PyTorch sees {present} GPU(s)",
            cure="Give --device cpu, or a GPU that exists." if present else "Give --device cpu.",
        )
    return torch.device("cuda", index)
