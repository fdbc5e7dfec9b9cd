"""Compiling with numba, and keeping the result on disk.

The cache uses private parts of numba, so pyproject.toml allows no release newer than the one that the tests ran on.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.ccallback import CFunc

from nbest.errors import log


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


class _WithoutNumpyModules(CompileResultCacheImpl):
    def reduce(self, compiled: object) -> tuple[object, ...]:
        # Stored code names the module of numba that implements each numpy function in it, and loading imports them
        # all, with SciPy. It needs them only for the Python objects that they hold.
        *stored, environments = super().reduce(compiled)
        needed = [each for each in environments if each.consts or not each.globals["__name__"].startswith("numba.np.")]
        return *stored, tuple(needed)


class _TolerantCache(FunctionCache):
    """numba's own cache fails on every later run once a file of it is cut short, and fails on a full disk."""

    _impl_class = _WithoutNumpyModules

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


def make_dispatcher(function: Callable[..., Any], is_inlined: bool) -> Any:
    """numba's stand-in for the function, which compiles it, or loads it, for the types that it is called with."""
    if is_inlined:
        return numba.njit(forceinline=True, error_model="numpy")(function)
    return _cached(numba.njit(nogil=True, no_cfunc_wrapper=True, error_model="numpy")(function), function)


def is_stored(dispatcher: Any) -> bool:
    with suppress(Exception):  # it has no cache, or a damaged one
        return bool(dispatcher._cache._cache_file._load_index())
    return False


def compile_callback(function: Callable[[Any], float]) -> Any:
    signature = (numba.types.CPointer(numba.float64),), numba.float64
    callback = _cached(CFunc(function, signature, {}, {"error_model": "numpy"}), function)
    callback.compile()
    return callback
