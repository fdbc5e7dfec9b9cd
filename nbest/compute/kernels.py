"""The decorators for compiled kernels. numba is imported, and a kernel set up, only when it is first needed."""

import inspect
import threading
import zlib
from collections import defaultdict
from collections.abc import Callable
from functools import update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_FALLBACK_SECONDS = 0.5
"""How long plain code may stand in for one kernel in one process. Compiling it takes up to 3 seconds."""
_LOADING_SECONDS = 0.05
"""The same for a kernel that only has to be loaded."""
_seconds_without: defaultdict[object, float] = defaultdict(float)
_setting_up = threading.Lock()


class _Kernel:
    def __init__(self, function: Callable[..., Any], is_inlined: bool) -> None:
        update_wrapper(self, function)
        self._function, self._is_inlined = function, is_inlined
        self._dispatcher: Any = None

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.dispatcher(*arguments, **keywords)

    @property
    def _numba_type_(self) -> Any:
        """numba asks for this when one kernel calls another."""
        return self.dispatcher._numba_type_

    @property
    def dispatcher(self) -> Any:
        if self._dispatcher is None:
            with _setting_up:
                self._dispatcher = self._dispatcher or self._set_up()
        return self._dispatcher

    def _set_up(self) -> Any:
        from nbest.compute.compiler import make_dispatcher

        # numba's cache watches only the kernel's own file. The other files go into the name that it is stored under.
        function = self._function
        callees = [value._function for value in function.__globals__.values() if isinstance(value, _Kernel)]
        for path in sorted({*map(inspect.getfile, callees)} - {inspect.getfile(function)}):
            function.__qualname__ += f"_{zlib.crc32(Path(path).read_bytes()):x}"
        return make_dispatcher(function, self._is_inlined)


def kernel(function: F) -> F:
    """Compile on first call, cache on disk, and release the GIL so that `thread_map` runs it in parallel.

    It may call the kernels of its own file, and `inlined` ones that the file imports by name.
    Division by zero follows numpy and does not raise.
    """
    return cast(F, _Kernel(function, is_inlined=False))


def inlined(function: F) -> F:
    """A helper that is compiled into the kernels that call it. It calls only those of its own file.

    As a true call, a look-up in a hash table takes 1.6 times as long.
    """
    return cast(F, _Kernel(function, is_inlined=True))


def is_worth_calling(function: Any, plain_seconds: float) -> bool:
    """Whether to call this kernel rather than plain code that gives the same result in about `plain_seconds`.

    It is True once plain code has taken too long. That is much sooner if this run or an earlier one has compiled it.
    """
    spent = _seconds_without[function] = _seconds_without[function] + plain_seconds
    return spent >= _FALLBACK_SECONDS or (spent >= _LOADING_SECONDS and _is_compiled(function))


def _is_compiled(function: _Kernel) -> bool:
    if function.dispatcher.overloads:
        return True
    from nbest.compute.compiler import is_stored

    return is_stored(function.dispatcher)


def row_callback(function: Callable[[Any], float]) -> Any:
    """A function of a float64 row, compiled and cached so that kernels can call it by its address, `.ctypes`."""
    from nbest.compute.compiler import compile_callback

    return compile_callback(function)
