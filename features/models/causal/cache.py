"""Scores kept on disk, so that tuning again does not run the network again."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from nbest.errors import log

Score = tuple[float, int]
"""Natural log-probability, and the number of tokens that it covers."""

_FILE = "causal-lm-1.sqlite"  # the number is raised when the meaning of a score changes


def cache_folder() -> Path:
    if chosen := os.environ.get("COMBINER_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "nbest-combiner"


class ScoreCache:
    """One model's scores, by a hash of the text. A cache that cannot be used costs a warning and time."""

    def __init__(self, model_identity: str) -> None:
        self._identity, self._path = model_identity, cache_folder() / _FILE
        self._usable = True

    def get(self, texts: Iterable[str]) -> dict[str, Score]:
        found: dict[str, Score] = {}
        with self._tolerating_faults():
            if self._usable:
                with closing(self._connect()) as database:
                    query = "SELECT logprob, tokens FROM scores WHERE key = ?"
                    rows = ((text, database.execute(query, (self._key(text),)).fetchone()) for text in texts)
                    found = {text: row for text, row in rows if row}
        return found

    def put(self, scores: Mapping[str, Score]) -> None:
        with self._tolerating_faults():
            if self._usable:
                with closing(self._connect()) as database, database:
                    rows = ((self._key(text), *score) for text, score in scores.items())
                    database.executemany("INSERT OR IGNORE INTO scores VALUES (?, ?, ?)", rows)

    def _key(self, text: str) -> bytes:
        return hashlib.blake2b(f"{self._identity}\n{text}".encode(), digest_size=16).digest()

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self._path, timeout=60)
        database.execute("CREATE TABLE IF NOT EXISTS scores (key BLOB PRIMARY KEY, logprob, tokens) WITHOUT ROWID")
        return database

    @contextmanager
    def _tolerating_faults(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self._usable = False
            log.warning(
                f"cannot use the cache {self._path} ({error}). Delete it, or set COMBINER_CACHE to another folder"
            )
