"""Progress bars on standard error, drawn only on a terminal and only when notices are on."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from nbest.errors import log, printable

_drawing = threading.Lock()


class Advance(Protocol):
    def __call__(self, steps: float = 1, status: str = "") -> None: ...


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Advance]:
    """Yield a thread-safe `advance(steps, status)`. A bar opened inside another stays hidden."""
    if not (sys.stderr.isatty() and log.isEnabledFor(logging.INFO) and _drawing.acquire(blocking=False)):
        yield lambda steps=1, status="": None
        return
    try:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            TextColumn("{task.fields[status]}", markup=False),
        )
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(printable(description), total=total, status="")
            yield lambda steps=1, status="": bar.update(task, advance=steps, status=status)
    finally:
        _drawing.release()
