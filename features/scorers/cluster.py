"""Scoring on a Dask cluster. Workers keep their models until the run ends; the cache stays with the client."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from features.scorers.base import CachedModel, Item, Parts
from nbest.compute.arrays import Floats
from nbest.compute.cluster import connect
from nbest.errors import InputError

_Recipe = tuple[type[CachedModel], str, str, int | None]
_loaded: dict[str, dict[_Recipe, CachedModel]] = {}
"""In a worker, each run's scorers."""


def _scorer(run: str, recipe: _Recipe) -> CachedModel:
    kind, *arguments = recipe
    return _loaded.setdefault(run, {}).setdefault(recipe, kind(*arguments))  # type: ignore[arg-type]


def _ask(run: str, recipe: _Recipe, attribute: str) -> object:
    with (scorer := _scorer(run, recipe)).lock:
        return getattr(scorer, attribute)


def _compute(run: str, recipe: _Recipe, items: Sequence[Item]) -> tuple[str, Floats]:
    with (scorer := _scorer(run, recipe)).lock:
        parts = list(scorer.parts(items))
    return parts[-1][0], np.concatenate([values for _, _, values in parts])


def _forget(run: str) -> None:
    _loaded.pop(run, None)


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client, self.run = client, uuid.uuid4().hex

    def ask(self, scorer: CachedModel, attribute: str) -> object:
        return _result(self._submit(_ask, scorer, attribute), scorer)

    def parts(self, scorer: CachedModel, items: Sequence[Item]) -> Parts:
        """Tasks are tied to no worker, so the scheduler gives those of a dead one to another."""
        from distributed import as_completed

        size = min(scorer.part_size, -(-len(items) // max(1, len(self._client.nthreads()))))
        parts = [items[start : start + size] for start in range(0, len(items), size)]
        running = {self._submit(_compute, scorer, part): part for part in parts}
        with scorer.progress(items) as advance:
            for future in as_completed(list(running), loop=self._client.loop):
                (identity, values), part = _result(future, scorer), running.pop(future)
                yield identity, part, values
                advance(len(part))

    def _submit(self, task: Callable[..., Any], scorer: CachedModel, argument: object) -> Any:
        recipe = type(scorer), scorer.location, scorer.device, scorer.jobs
        return self._client.submit(task, self.run, recipe, argument, pure=False)


def _result(future: Any, scorer: CachedModel) -> Any:
    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        hint = "If memory ran out, start the workers with a higher --memory-limit. The same command resumes."
        raise InputError(f"workers keep dying while they score with {scorer.label}", hint=hint) from None


@contextmanager
def open_cluster(address: str | None) -> Iterator[Cluster | None]:
    if address is None:
        yield None
        return
    with connect(address) as client:
        cluster = Cluster(client)
        try:
            yield cluster
        finally:
            if client.status == "running":
                client.run(_forget, cluster.run, on_error="ignore")
