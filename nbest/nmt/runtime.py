"""PyTorch's process-wide settings, changed for the length of one job."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from nbest.threads import count_jobs


@contextmanager
def computing(threads: int | None) -> Iterator[None]:
    """Use this many CPU threads (None leaves them as they are), and full float32 wherever float32 is asked for."""
    threads_before, tf32_before = torch.get_num_threads(), torch.backends.cudnn.allow_tf32
    if threads is not None:
        torch.set_num_threads(count_jobs(threads))
    torch.backends.cudnn.allow_tf32 = False  # with it, search and forced scores would differ in the third digit
    try:
        yield
    finally:
        torch.set_num_threads(threads_before)
        torch.backends.cudnn.allow_tf32 = tf32_before


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
