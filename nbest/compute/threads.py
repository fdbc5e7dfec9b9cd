"""Running kernels on several threads, with results that do not depend on how many."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from nbest.errors import InputError

T = TypeVar("T")
R = TypeVar("R")


def count_jobs(jobs: int | None) -> int:
    """The number of workers: `jobs`, or every core that this process may use."""
    if jobs is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if jobs < 1:
        raise InputError(f"jobs is {jobs}", hint="Give 1 or more, or leave it out to use every core.")
    return jobs


def thread_map(function: Callable[[T], R], items: Iterable[T], jobs: int | None = None) -> list[R]:
    """`map` on threads, in order. Ctrl-C waits for running calls, so keep each well under a second."""
    items = list(items)
    workers = min(count_jobs(jobs), len(items))
    if workers <= 1:
        return [function(item) for item in items]
    executor = ThreadPoolExecutor(workers)
    try:
        return list(executor.map(function, items))
    finally:
        executor.shutdown(cancel_futures=True)


def thread_stream(function: Callable[[T], R], items: Iterable[T], workers: int) -> Iterator[R]:
    """A lazy `thread_map`. The threads work a few items ahead, while the caller makes items and uses results."""
    if workers == 1:
        yield from map(function, items)
        return
    executor = ThreadPoolExecutor(workers)
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(function, item))
            if len(pending) > workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
