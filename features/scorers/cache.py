"""Scorers' values on disk. Each save is a transaction, so a killed run and concurrent runs leave the cache sound."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from nbest.errors import log

_FILE = "scores-1.sqlite"  # the number is raised when the meaning of a value changes
_CREATE = "CREATE TABLE IF NOT EXISTS scores (key BLOB PRIMARY KEY, value BLOB)"


def cache_folder() -> Path:
    if chosen := os.environ.get("COMBINER_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "nbest-combiner"


def fingerprint(*parts: object) -> bytes:
    """A hash of strings, None, and lists of them."""
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).digest()


class ScoreCache:
    """If the file cannot be used, this warns once and then caches nothing."""

    def __init__(self) -> None:
        self._path, self._usable = cache_folder() / _FILE, True

    def get(self, keys: Sequence[bytes]) -> list[bytes | None]:
        rows = self._execute("SELECT value FROM scores WHERE key = ?", zip(keys))
        return [row[0] if row else None for row in rows or [None] * len(keys)]

    def put(self, keys: Iterable[bytes], values: Iterable[bytes]) -> None:
        self._execute("INSERT OR REPLACE INTO scores VALUES (?, ?)", zip(keys, values, strict=True))

    def drop(self, keys: Iterable[bytes]) -> None:
        self._execute("DELETE FROM scores WHERE key = ?", zip(keys))

    def _execute(self, statement: str, rows: Iterable[tuple]) -> list[tuple | None]:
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
