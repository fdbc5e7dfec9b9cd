"""Scores kept on disk, so that tuning again does not run the network again."""

import hashlib
import os
import sqlite3
from collections.abc import Collection, Iterable, Mapping
from contextlib import closing
from pathlib import Path

from nbest.errors import log

Score = tuple[float, int]
"""Natural log-probability, and the number of tokens that it covers."""

_FILE = "causal-lm-1.sqlite"  # the number is raised when the meaning of a score changes
_CREATE = "CREATE TABLE IF NOT EXISTS scores (key BLOB PRIMARY KEY, logprob, tokens) WITHOUT ROWID"


def cache_folder() -> Path:
    if chosen := os.environ.get("COMBINER_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "nbest-combiner"


class ScoreCache:
    """One model's scores, by a hash of the text. A cache that cannot be used costs a warning and time."""

    def __init__(self, model_identity: str) -> None:
        self._identity, self._path = model_identity, cache_folder() / _FILE
        self._usable = True

    def get(self, texts: Collection[str]) -> dict[str, Score]:
        rows = self._execute("SELECT logprob, tokens FROM scores WHERE key = ?", ((self._key(text),) for text in texts))
        return {text: row for text, row in zip(texts, rows, strict=False) if row}

    def put(self, scores: Mapping[str, Score]) -> None:
        rows = ((self._key(text), *score) for text, score in scores.items())
        self._execute("INSERT OR IGNORE INTO scores VALUES (?, ?, ?)", rows)

    def _key(self, text: str) -> bytes:
        return hashlib.blake2b(f"{self._identity}\n{text}".encode(), digest_size=16).digest()

    def _execute(self, statement: str, rows: Iterable[tuple]) -> list[Score | None]:
        """The statement's result for each row of parameters, or nothing if the cache cannot be used."""
        if not self._usable:
            return []
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
                database.execute(_CREATE)
                return [database.execute(statement, row).fetchone() for row in rows]
        except (OSError, sqlite3.Error) as error:
            self._usable = False
            log.warning(
                f"cannot use the cache {self._path} ({error}). Delete it, or set COMBINER_CACHE to another folder"
            )
            return []
