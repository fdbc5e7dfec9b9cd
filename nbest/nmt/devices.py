"""Fitting PyTorch to the machine: devices, threads, precision and the choice of kernels."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from nbest.compute.threads import count_jobs
from nbest.errors import InputError

# oneDNN builds a kernel for each shape and keeps 1,024. An epoch needs more, and rebuilding them costs a fifth of
# its time. PyTorch has no setting for this; the variables are read when the first kernel is built.
_CACHE_SIZES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "8192", "LRU_CACHE_CAPACITY": "8192"}

_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
# PyTorch keeps this operator private, so `linear` does without it where it is missing.
_ONEDNN_LINEAR = _AVX512 and hasattr(torch.ops.mkldnn, "_linear_pointwise")
_LEAST_ONEDNN_VALUES = 8192
_NEW_TF32_SWITCH = hasattr(torch.backends, "fp32_precision")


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
        hint = "Give --device cpu, or a GPU that exists." if present else "Give --device cpu."
        raise InputError(f"device {name} was asked for, but PyTorch sees {present} GPU(s)", hint=hint)
    return torch.device("cuda", index)


@contextmanager
def computing(threads: int | None) -> Iterator[None]:
    """Use this many CPU threads (None leaves them as they are), and full float32 wherever float32 is asked for."""
    # With cuDNN's TF32, search and forced scores would differ in the third digit. PyTorch 2.9 gave it a new switch,
    # and once a caller has used that, reading the old one is an error.
    cudnn: Any = torch.backends.cudnn
    owner, switch, off = (cudnn.rnn, "fp32_precision", "ieee") if _NEW_TF32_SWITCH else (cudnn, "allow_tf32", False)
    threads_before, tf32_before = torch.get_num_threads(), getattr(owner, switch)
    if threads is not None:
        torch.set_num_threads(count_jobs(threads))
    setattr(owner, switch, off)
    added = {name: size for name, size in _CACHE_SIZES.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
        torch.set_num_threads(threads_before)
        setattr(owner, switch, tf32_before)


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    from llvmlite.binding import get_host_cpu_features

    return _AVX512 and get_host_cpu_features()["avx512bf16"]


def linear(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """`functional.linear`. In search and scoring it takes oneDNN, which on AMD is over twice as fast as the default."""
    if _ONEDNN_LINEAR and inputs.is_cpu and inputs.is_inference() and inputs.numel() >= _LEAST_ONEDNN_VALUES:
        return torch.ops.mkldnn._linear_pointwise(inputs.contiguous(), weight, bias, "none", [], "")
    return torch.nn.functional.linear(inputs, weight, bias)
