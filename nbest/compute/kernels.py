"""The decorator for compiled kernels."""

import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import is_jitted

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

    It may call the kernels of its own file, and `inlined` ones that the file imports by name.
    Division by zero follows numpy and does not raise.
    """
    # numba's cache watches only the kernel's own file. The other files go into the name that it is stored under.
    files = {inspect.getfile(value.py_func) for value in function.__globals__.values() if is_jitted(value)}
    for path in sorted(files - {inspect.getfile(function)}):
        function.__qualname__ += f"_{zlib.crc32(Path(path).read_bytes()):x}"
    try:
        return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    except RuntimeError:  # neither the install nor the user's cache folder is writable
        return cast(F, numba.njit(nogil=True, error_model="numpy")(function))


def inlined(function: F) -> F:
    """A helper that is compiled into the kernels that call it. It calls only those of its own file.

    As a true call, a look-up in a hash table takes 1.6 times as long.
    """
    return cast(F, numba.njit(forceinline=True, error_model="numpy")(function))
