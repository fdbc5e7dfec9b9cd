"""The decorator for compiled kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from nbest.errors import log

F = TypeVar("F", bound=Callable[..., Any])


class _CompileNotice(event.Listener):
    """Explains the pause of a first run. A kernel loaded from the cache raises no event."""

    told = False

    def on_start(self, _: object) -> None:
        if not self.told:
            self.told = True
            log.info("compiling for this machine, which takes a few seconds; later runs reuse the result")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompileNotice())


def kernel(function: F) -> F:
    """Compile on first call, cache on disk, and release the GIL so that `thread_map` runs it in parallel.

    numba's cache notices edits to the kernel's own file only, so a kernel calls no kernel of another file.
    Division by zero follows numpy and does not raise.
    """
    try:
        return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    except RuntimeError:  # neither the install nor the user's cache folder is writable
        return cast(F, numba.njit(nogil=True, error_model="numpy")(function))
