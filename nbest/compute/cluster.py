"""Connecting to a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nbest.errors import InputError, require_extra

_CONNECT_SECONDS = 10


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of the scheduler at this address, which has at least one worker."""
    require_extra("cluster")
    from distributed import Client

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        hint = "Start `dask scheduler`, and give the address that it prints."
        raise InputError(f"no Dask scheduler answers at {address} ({error})", hint=hint) from None
    with client:
        if not client.nthreads():
            raise InputError("the Dask cluster has no workers", hint=f"Start some: dask worker {address} --nthreads 1")
        yield client
