"""What all scorers share: each distinct item is computed once, in order of length, and saved as it arrives."""

import glob
import threading
from abc import ABC, abstractmethod
from collections.abc import Collection, Generator, Sequence
from contextlib import AbstractContextManager, closing
from itertools import compress
from pathlib import Path
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from features.scorers.cache import BYPASS, ScoreCache, fingerprint
from nbest.compute.arrays import Floats
from nbest.compute.progress import Advance, progress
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
    if_missing: ClassVar[str] = ""
    """Advice on values that are NaN. Without any, such a value is an error."""
    if_cut: ClassVar[str] = ""
    """What becomes of an input that is too long. If this is set, `compute` adds a last column that marks them."""

    def __init__(self, location: str, device: str = "auto", jobs: int | None = None) -> None:
        self.location, self.device, self.jobs = location, device, jobs
        self.label = f"{self.kind}:{location}"
        """For messages."""
        self.remote: Remote | None = None
        self.lock = threading.RLock()
        self._cache = ScoreCache()
        self._has_run = self._has_computed = False

    @property
    @abstractmethod
    def identity(self) -> str:
        """A cache key that changes with the weights, the settings and the precision."""

    @abstractmethod
    def compute(self, items: Sequence[Item]) -> Floats:
        """The values of a batch, as (items,) or (items, width)."""

    def parts(self, items: Sequence[Item]) -> Parts:
        with self.progress(items) as advance:
            for start in range(0, len(items), self.part_size):
                part = items[start : start + self.part_size]
                yield self.identity, part, self.compute(part)
                advance(len(part))

    def progress(self, items: Sequence[Item]) -> AbstractContextManager[Advance]:
        return progress(f"Scoring with {self.label}", len(items))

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
            if absent := sorted((item for item in distinct if item not in known), key=self.order):
                if not self._has_computed:
                    log.info(f"scoring {counted(len(absent), 'distinct text')} with {self.label}; {len(known)} cached")
                self._has_computed = True
                known |= self._compute_and_save(absent)
            elif not self._has_run:
                log.info(f"{self.label} has {counted(len(known), 'text')} cached, and none to score. {BYPASS}.")
            self._has_run = True
        if self.if_cut or self.if_missing:
            self._warn_of_gaps(self._table(known.values()))
        table = self._table([known[item] for item in items])
        return table[:, :-1] if self.if_cut else table

    def _table(self, rows: Collection[bytes]) -> Floats:
        return np.frombuffer(bytearray().join(rows), self.dtype).reshape(len(rows), -1)

    def _warn_of_gaps(self, table: Floats) -> None:
        of_all = f"of {counted(len(table), 'distinct text')}"
        if self.if_cut and (cut := np.count_nonzero(table[:, -1])):
            log.warning(
                f"{self.label} cut {cut} {of_all} at its length limit. {self.if_cut} "
                "Give shorter segments, or --split sentences."
            )
        if missing := np.isnan(table[:, 0]).sum():
            log.warning(f"{self.label} gave NaN for {missing} {of_all}, which counts as missing. {self.if_missing}")

    def _compute_and_save(self, items: Sequence[Item]) -> dict[Item, bytes]:
        """A NaN is not saved, since its cause may pass."""
        fresh: dict[Item, bytes] = {}
        with closing(self.remote.parts(self, items) if self.remote else self.parts(items)) as parts:
            for identity, part, values in parts:
                table: Floats = np.asarray(values, self.dtype).reshape(len(part), -1)
                is_missing = np.asarray(np.isnan(table).any(axis=1))
                if np.isinf(table).any() or (is_missing.any() and not self.if_missing):
                    hint = "Check the model. On a GPU, give --device cpu, for float32."
                    raise InputError(f"{self.label} gave a score that is not finite", hint=hint)
                fresh.update(zip(part, (row.tobytes() for row in table), strict=True))
                sound = list(compress(part, ~is_missing))
                self._cache.put(
                    [fingerprint(self.kind, identity, item) for item in sound], map(fresh.__getitem__, sound)
                )
        return fresh


class Scorer(CachedModel):
    """A scorer of translations, which `--scorer` can name."""

    higher_is_better: ClassVar[bool] = True
    """The direction of the values that `score` returns."""
    if_missing = "On a GPU, --device cpu computes in float32, which may help."

    @classmethod
    def paths(cls, location: str) -> list[Path]:
        """The files that a scorer of this kind may read. They need not exist."""
        return [Path(location), *map(Path, glob.glob(f"{glob.escape(location)}/*"))]  # noqa: PTH207 (Path raises on a long name)

    @property
    def spec(self) -> str:
        """Its name in model files and signatures."""
        return self.label

    @property
    def reads_references(self) -> bool:
        """Whether a reference that it is given changes its scores."""
        return True

    def score(self, requests: Sequence[ScorerInput]) -> Floats:
        """(requests,) the scores, on the scale of the scorer itself. NaN marks a missing one."""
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
