"""The decorator for compiled kernels.

The cache uses private parts of numba, so pyproject.toml allows no release newer than the one that the tests ran on.
"""

import inspect
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.ccallback import CFunc
from numba.extending import is_jitted

from nbest.errors import log

F = TypeVar("F", bound=Callable[..., Any])

_FALLBACK_SECONDS = 0.5
"""How long plain code may stand in for one kernel in one process. Compiling it takes up to 3 seconds."""
_seconds_without: defaultdict[object, float] = defaultdict(float)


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


class _TolerantCache(FunctionCache):
    """numba's own cache fails on every later run once a file of it is cut short, and fails on a full disk."""

    def load_overload(self, signature: object, context: object) -> object:
        # numba would first set up its whole compiler, and SciPy with it, which takes twice as long as importing numba.
        # Stored code that works only on arrays and numbers needs no more than the memory manager.
        # If another version of numba has no such short cut, the usual way follows.
        with suppress(Exception):
            from numba.core.runtime import rtsys

            rtsys.initialize(context)
            if (stored := self._load_overload(signature, context)) is not None:
                return stored
        with self._discard_on_error():
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with self._discard_on_error():
            super().save_overload(signature, compiled)

    @contextmanager
    def _discard_on_error(self) -> Iterator[None]:
        try:
            yield
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                Path(self._cache_file._index_path).unlink()


def _cached(compiled: Any, function: Callable[..., Any]) -> Any:
    """numba has no public way to choose a cache."""
    with suppress(RuntimeError):  # neither the install nor the user's cache folder is writable
        compiled._cache = _TolerantCache(function)
    return compiled


def kernel(function: F) -> F:
    """Compile on first call, cache on disk, and release the GIL so that `thread_map` runs it in parallel.

    It may call the kernels of its own file, and `inlined` ones that the file imports by name.
    Division by zero follows numpy and does not raise.
    """
    # numba's cache watches only the kernel's own file. The other files go into the name that it is stored under.
    files = {inspect.getfile(value.py_func) for value in function.__globals__.values() if is_jitted(value)}
    for path in sorted(files - {inspect.getfile(function)}):
        function.__qualname__ += f"_{zlib.crc32(Path(path).read_bytes()):x}"
    return cast(F, _cached(numba.njit(nogil=True, no_cfunc_wrapper=True, error_model="numpy")(function), function))


def is_worth_calling(function: Any, plain_seconds: float) -> bool:
    """Whether to call this kernel rather than plain code that gives the same result in about `plain_seconds`.

    It is True once the kernel has been compiled, by this run or an earlier one, or once plain code has taken too long.
    """
    _seconds_without[function] += plain_seconds
    return _seconds_without[function] >= _FALLBACK_SECONDS or _is_compiled(function)


def _is_compiled(function: Any) -> bool:
    with suppress(Exception):  # it has no cache, or a damaged one
        return bool(function.signatures or function._cache._cache_file._load_index())
    return False


def row_callback(function: Callable[[Any], float]) -> Any:
    """A function of a float64 row, compiled and cached so that kernels can call it by its address, `.ctypes`."""
    signature = (numba.types.CPointer(numba.float64),), numba.float64
    callback = _cached(CFunc(function, signature, {}, {"error_model": "numpy"}), function)
    callback.compile()
    return callback


def inlined(function: F) -> F:
    """A helper that is compiled into the kernels that call it. It calls only those of its own file.

    As a true call, a look-up in a hash table takes 1.6 times as long.
    """
    return cast(F, numba.njit(forceinline=True, error_model="numpy")(function))
