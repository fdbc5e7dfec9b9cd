"""What all scorers share: each distinct item is computed once, in order of length, and saved as it arrives."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from features.scorers.cache import ScoreCache, fingerprint
from nbest.compute.arrays import Floats
from nbest.compute.progress import progress
from nbest.errors import InputError, counted, log
from nbest.pool.pool import Corpus

Item = tuple[str | None, ...]
"""The texts that one value depends on."""
Parts = Generator[tuple[str, Sequence[Item], Floats], None, None]
"""Results as they arrive: the identity of what computed them, some of the items, and (items, width) values."""


class ScorerInput(NamedTuple):
    source: str | None
    hypothesis: str
    reference: str | None = None


class MisalignedError(InputError):
    """A run gave the wrong number of values, so none of them is known to belong to its item."""


class Remote(Protocol):
    """Other machines that compute in a scorer's place."""

    def ask(self, scorer: "CachedModel", attribute: str) -> object: ...

    def parts(self, scorer: "CachedModel", items: Sequence[Item]) -> Parts: ...


class CachedModel(ABC):
    """A model or program whose results are cached on disk. It is loaded when an item is first missing from the cache.

    Threads may share it, and take turns.
    """

    kind: ClassVar[str]
    part_size: ClassVar[int] = 256
    """The number of items that are computed between two saves."""
    dtype: ClassVar[type] = np.float64

    def __init__(self, location: str, device: str = "auto", jobs: int | None = None) -> None:
        self.location, self.device, self.jobs = location, device, jobs
        self.label = f"{self.kind}:{location}"
        """For messages."""
        self.remote: Remote | None = None
        self.lock = threading.RLock()
        self._cache, self._announced = ScoreCache(), False

    @property
    @abstractmethod
    def identity(self) -> str:
        """A cache key that changes with the weights, the settings and the precision."""

    @abstractmethod
    def compute(self, items: Sequence[Item]) -> Floats:
        """The values of a batch, as (items,) or (items, width)."""

    def parts(self, items: Sequence[Item]) -> Parts:
        for start in range(0, len(items), self.part_size):
            part = items[start : start + self.part_size]
            yield self.identity, part, self.compute(part)

    def order(self, item: Item) -> tuple:
        """Items are computed in this order, so that a batch needs little padding."""
        return (sum(len(text or "") for text in item),)

    def ask(self, attribute: str) -> object:
        """The value of an attribute on the machine that does the computing."""
        return self.remote.ask(self, attribute) if self.remote else getattr(self, attribute)

    def values(self, items: Sequence[Item]) -> Floats:
        """(items, width) for at least one item."""
        with self.lock:
            identity = self.ask("identity")
            distinct = list(dict.fromkeys(items))
            cached = self._cache.get([fingerprint(self.kind, identity, item) for item in distinct])
            known = {item: value for item, value in zip(distinct, cached, strict=True) if value}
            if missing := sorted((item for item in distinct if item not in known), key=self.order):
                if not self._announced:
                    log.info(f"scoring {counted(len(missing), 'distinct text')} with {self.label}; {len(known)} cached")
                self._announced = True
                known |= self._compute_and_save(missing)
        return np.frombuffer(bytearray().join(known[item] for item in items), self.dtype).reshape(len(items), -1)

    def _compute_and_save(self, items: Sequence[Item]) -> dict[Item, bytes]:
        fresh: dict[Item, bytes] = {}
        saved: list[bytes] = []
        parts = self.remote.parts(self, items) if self.remote else self.parts(items)
        with progress(f"Scoring with {self.label}", len(items)) as advance, closing(parts):
            try:
                for identity, part, values in parts:
                    if not np.isfinite(values).all():
                        hint = "Check the model. On a GPU, give --device cpu, for float32."
                        raise InputError(f"{self.label} gave a score that is not finite", hint=hint)
                    rows = [row.tobytes() for row in np.asarray(values, self.dtype)]
                    keys = [fingerprint(self.kind, identity, item) for item in part]
                    self._cache.put(keys, rows)
                    saved += keys
                    fresh.update(zip(part, rows, strict=True))
                    advance(len(part))
            except MisalignedError:
                if not self.remote:  # a worker sends only the runs that it has counted
                    self._cache.drop(saved)
                raise
        return fresh


class Scorer(CachedModel):
    """A scorer of translations, which `--scorer` can name."""

    higher_is_better: ClassVar[bool] = True
    """The direction of the values that `score` returns."""

    @property
    def spec(self) -> str:
        """Its name in model files and signatures."""
        return self.label

    @property
    def reads_references(self) -> bool:
        """Whether a reference that it is given changes its scores."""
        return True

    def score(self, requests: Sequence[ScorerInput]) -> Floats:
        """(requests,) the scores, on the scale of the scorer itself."""
        return self.values(requests)[:, 0]

    def features(self, corpus: Corpus) -> dict[str, Floats]:
        """(candidates,) each, by the suffix of the column's name. References are withheld."""
        return {"": self.score(list(map(ScorerInput, sources_of(corpus), corpus.pool.texts)))}

    def require(self, requests: Sequence[Item], *, source: bool = False, reference: bool = False) -> None:
        if source and any(request[0] is None for request in requests):
            raise InputError(f"{self.label} needs the source", hint="Give --source FILE.")
        if reference and any(request[2] is None for request in requests):
            raise InputError(
                f"{self.label} needs a reference for every segment, and so cannot be a feature",
                hint="Use it with --ref as the --metric, or as the utility of --mbr, or name a reference-free model.",
            )


def sources_of(corpus: Corpus) -> list[str | None]:
    """(candidates,) the source that each one's system saw, if it is given."""
    pool = corpus.pool
    unknown: Sequence[str | None] = [None] * pool.n_segments
    lines = [corpus.source_of(system) or unknown for system in pool.systems]
    return [lines[system][segment] for system, segment in zip(pool.system.tolist(), pool.segment.tolist(), strict=True)]
