"""Loading a model through transformers."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from nbest.errors import InputError
from nbest.nmt.devices import fitting_on


@contextmanager
def loading(location: str, device: torch.device, what: str, example: str) -> Iterator[None]:
    """Turn any failure into an error that says what `location` should have been."""
    from transformers.utils import logging

    logging.disable_progress_bar()
    try:
        with fitting_on(device, location):
            yield
    except InputError:
        raise
    except Exception as error:  # transformers passes on whatever its file readers raise
        reason = str(error).strip().partition("\n")[0]
        hint = f"Name a model such as {example}, or a folder with its weights and tokenizer."
        raise InputError(f"cannot be loaded as {what} ({reason})", path=location, hint=hint) from error


def placed(network: torch.nn.Module, device: torch.device) -> torch.nn.Module:
    """Ready for inference: in float32 on a CPU, and in its stored type on a GPU."""
    return (network.float() if device.type == "cpu" else network).to(device).eval()
